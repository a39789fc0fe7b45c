"""Notices from the reported usage that a server read only part of a prompt."""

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
    if window is None:
        return 0 < reported < (fewest := fewest_tokens(prompt)) and fewest > SMALLEST_WINDOW
    if window - SPARE_TOKENS <= reported <= window:
        return True
    # Since 2026 Ollama keeps half a window of a prompt that overflows it.
    if abs(reported - window // 2) <= SPARE_TOKENS:
        return estimate_tokens(prompt) > _MOST_OVERESTIMATE * reported
    # Some servers count only what was not cached, so a low count alone proves nothing.
    return 0 < reported < fewest_tokens(prompt) and estimate_tokens(prompt) > window
