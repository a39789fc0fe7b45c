"""Keeps keys out of the text that a server or program sends back."""

import os
import re
from collections.abc import Sequence

MASK = "[key]"
SHORTEST_SECRET = 8  # local servers take placeholders such as "none", which are also ordinary words
LONGEST_QUOTE = 300
# Long, with a digit, and no path: a variable such as SORT_KEY=created_at holds no secret.
_KEY_SHAPE = re.compile(r"(?=.*\d)\w[\w.~+/=:-]{19,}", re.ASCII)


def keys_in_environment() -> list[str]:
    """Every value that a program which inherits the environment could let slip."""
    values = (value.strip() for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN")))
    return _secret(list(values))


def certain_keys() -> dict[str, str]:
    """By variable, the keys that cannot be ordinary words, and so may be masked wherever they stand."""
    return {
        name: value.strip()
        for name, value in os.environ.items()
        if name.endswith(("_KEY", "_TOKEN", "_SECRET")) and _KEY_SHAPE.fullmatch(value.strip())
    }


def _secret(keys: Sequence[str]) -> list[str]:
    return [key for key in keys if len(key) >= SHORTEST_SECRET]


def scrub(text: str, keys: Sequence[str]) -> str:
    for key in _secret(keys):
        text = text.replace(key, MASK)
    return text


def quote_error(text: str, keys: Sequence[str]) -> str:
    """Another program's message as one short line, without escapes or anything shaped like a key."""
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", scrub(text, keys)[:4000])
    text = re.sub(r"\b(?:sk-|AIza|gsk_|hf_|xai-)[\w*-]{8,}", MASK, text)
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    for key in keys:
        text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return line.rstrip(".") if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}…"


class StreamScrubber:
    """Holds back the end of a piece while it could be the start of a key."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = _secret(keys)
        self._held = ""

    def feed(self, piece: str) -> str:
        text = scrub(self._held + piece, self._keys)
        starts = (
            start
            for key in self._keys
            for start in range(max(len(text) - len(key) + 1, 0), len(text))
            if key.startswith(text[start:])
        )
        cut = min(starts, default=len(text))
        self._held = text[cut:]
        return text[:cut]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held
