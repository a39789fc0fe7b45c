"""Notices from the reported usage that a server read only part of a prompt."""

import re

# Tokenizers split at least this finely, so a text has no fewer tokens than these pieces.
_PIECE = re.compile(r"[^\w\s]?[^\W\d_]{1,12}|\d{1,3}|[^\w\s]+")
SMALLEST_WINDOW = 1024


def fewest_tokens(text: str) -> int:
    return int(0.9 * min(sum(1 for _ in _PIECE.finditer(text)), len(text) / 4))


def was_trimmed(prompt: str, reported: int, window: int | None) -> bool:
    """`window` is what the server said of itself, if it said anything."""
    if reported <= 0 or reported >= len(prompt) / 4:
        return False
    fewest = fewest_tokens(prompt)
    return reported < fewest and fewest > min(window or SMALLEST_WINDOW, SMALLEST_WINDOW)
