"""Keeps a key out of the text that a server sends back."""

import re
import textwrap

MASK = "[key]"
SHORTEST_SECRET = 8  # local servers take placeholders such as "none", which are also ordinary words


def scrub(text: str, key: str | None) -> str:
    return text.replace(key, MASK) if key and len(key) >= SHORTEST_SECRET else text


def quote_error(text: str, key: str | None = None) -> str:
    """Another program's message as one short line, without escapes or anything shaped like a key."""
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", scrub(text, key)[:4000])
    text = re.sub(r"\b(?:sk-|AIza|gsk_|hf_|xai-)[\w*-]{8,}", MASK, text)
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    if key:
        text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.shorten(printable, 300, placeholder=" …")


class StreamScrubber:
    """Holds back the end of a piece while it could be the start of the key."""

    def __init__(self, key: str | None) -> None:
        self._key = key if key and len(key) >= SHORTEST_SECRET else ""
        self._held = ""

    def feed(self, piece: str) -> str:
        text = scrub(self._held + piece, self._key)
        sizes = range(min(len(self._key) - 1, len(text)), 0, -1)
        cut = len(text) - next((size for size in sizes if self._key.startswith(text[-size:])), 0)
        self._held = text[cut:]
        return text[:cut]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held
