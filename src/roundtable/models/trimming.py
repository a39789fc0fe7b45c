"""Notices from the reported usage that a server read only part of a prompt."""

import math
import re

from roundtable.inputs.text import estimate_tokens

# Tokenizers split at least this finely, so a text has no fewer tokens than these pieces.
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]{1,12}|\d{1,3}|[^\w\s]+")
SMALLEST_WINDOW = 1024
SPARE_TOKENS = 4  # a server that trims may keep a few free for the reply
_MOST_OVERESTIMATE = 1.4


def fewest_tokens(text: str) -> int:
    """A low guess, so that a smaller count cannot be the whole text."""
    return int(0.9 * min(sum(1 for _ in _PIECE.finditer(text)), len(text) / 4))


def was_trimmed(prompt: str, reported: int, window: int | None) -> bool:
    """`window` is what the server said of itself, if it said anything."""
    if reported <= 0:
        return False
    if window is not None and window - SPARE_TOKENS <= reported <= window:
        return True
    # Ollama keeps half a window of a prompt that overflows it.
    if window and abs(reported - window // 2) <= SPARE_TOKENS:
        return estimate_tokens(prompt) > _MOST_OVERESTIMATE * reported
    if reported >= len(prompt) / 4:  # the usual case, settled without counting pieces
        return False
    # Most windows are powers of two. A whole prompt can land on one by chance, so the count must be low too.
    edge = max(2 ** round(math.log2(reported)), SMALLEST_WINDOW)
    low = reported < 0.9 * len(prompt) / 4 and estimate_tokens(prompt) > _MOST_OVERESTIMATE * reported
    if not window and low and abs(reported - edge) <= SPARE_TOKENS:
        return True
    # Some servers count only what was not cached, so a low count alone proves nothing.
    fewest = fewest_tokens(prompt)
    return reported < fewest and (estimate_tokens(prompt) > window if window else fewest > SMALLEST_WINDOW)
