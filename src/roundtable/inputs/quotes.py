"""Check that a quotation is really in a document.

Both texts become a row of tokens with one separator between each two, so spacing stops mattering and a match
covers whole words and whole numbers. Where a cut would change the meaning ("non-blocking", "5k"), the
separator is a bond, at which a match may not begin or end.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from roundtable.inputs.documents import Document
from roundtable.inputs.text import MARKS, UNSPACED, tidy

_BOND = "\x01"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[{MARKS}])"
_ALNUM = rf"[^\W_{UNSPACED}]"
_NUMERAL = "[零〇一二两三四五六七八九十百千万亿]"

_PLAIN = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
    | dict.fromkeys('"‘’‚‛“”„‟«»‹›「」『』ʼ', "'")
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("—―", " - ")
    | dict.fromkeys("`\xad\u200b\u200e\u200f\u2060" + _BOND, "")
    | {"…": "...", "。": ". ", "，": ", "}
)
_BLOCKQUOTE = re.compile(r"^[ \t]*(?:>(?![=\d])[ \t]*)+", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*[*+•](?=[ \t])", re.MULTILINE)
_ESCAPE = re.compile(r"\\(?=[*_|#\[\]])")
# The group holds what only looks like emphasis: 2*3, 2**3, a*b, a * b, snake_case.
_EMPHASIS = re.compile(
    rf"(?=[*_])(?:((?<=\d)\*+(?=\d)|(?<={_ALNUM})(?:\*|_+)(?={_ALNUM})|(?<= )\*+(?= ))|\*+|_+)"
)
_DASHES = re.compile(r"-(?:[ \t]*-)+")
_HYPHEN = re.compile(rf"(?<={_ALNUM})[-/](?={_ALNUM})")
_BONDED = re.compile(
    rf"\d(?={_LETTER}|%|[ \xa0\u202f]\d{{3}}\b)|\d(?<={_LETTER}\d)(?=\.\d)|[不非未无没]|{_NUMERAL}(?={_NUMERAL})"
)
_TOKEN = re.compile(
    rf"{_LETTER}(?:{_ALNUM}+|[_{MARKS}]|'(?={_LETTER}))*"
    rf"|(?:(?<![\w{_BOND}])-[$€£]?|(?<=[{UNSPACED}])-)?(?:(?<![\w.])\.)?\d+(?:[.,:]\d+)*"
    r"|[<>!=]=|\S"
)
_BROKEN_WORD = re.compile(rf"(?<={_LETTER})[-\xad]\n[ \t]*({_LETTER}\S*)")
_FILLER = frozenset(
    re.findall(r"\w+", "a an and are as at be but by for in is it not of on or that the this to")
)


def find_quote(quote: str, text: str) -> int | None:
    """The line, counted from 1, on which the quotation starts, or None if the text does not hold it."""
    needle = _needle(quote)
    if not needle:
        return None
    return next(filter(None, (reading.find(needle) for reading in _readings(text))), None)


def locate(quote: str, documents: Sequence[Document]) -> tuple[str, int] | None:
    """The name of the first document that holds the quotation, and the line."""
    for document in documents:
        if line := find_quote(quote, document.text):
            return document.name, line
    return None


class _Reading:
    """A text as tokens, with the offset at which each line starts."""

    def __init__(self, text: str) -> None:
        rows = [f" {row}" if row else "" for row in _token_rows(text)]
        self.starts = [0]
        for row in rows:
            self.starts.append(self.starts[-1] + len(row))
        self.bonded = "".join(rows) + " "
        self.plain = self.bonded.replace(_BOND, " ")

    def find(self, needle: str) -> int | None:
        start = self.plain.find(needle)
        while start >= 0:
            if _BOND not in (self.bonded[start], self.bonded[start + len(needle) - 1]):
                return bisect_right(self.starts, start)
            start = self.plain.find(needle, start + 1)
        return None


# Big enough for a folder of documents: a look-up goes through all of them in turn.
@lru_cache(maxsize=2048)
def _readings(text: str) -> tuple[_Reading, ...]:
    """The text as it stands and, if it has words hyphenated at line ends, with those joined."""
    text = tidy(text)
    joined = _BROKEN_WORD.sub("\\1\n", text) if "-\n" in text or "\xad\n" in text else text
    return (_Reading(text),) if joined == text else (_Reading(text), _Reading(joined))


def _token_rows(text: str) -> list[str]:
    text = _BULLET.sub("-", _BLOCKQUOTE.sub("", text)).translate(_PLAIN).casefold()
    text = _DASHES.sub(" - ", _EMPHASIS.sub(r"\1", _ESCAPE.sub("", text)))
    text = _BONDED.sub(rf"\g<0>{_BOND}", _HYPHEN.sub(rf"{_BOND}\g<0>{_BOND}", text))
    rows = (" ".join(_TOKEN.findall(line)) for line in text.split("\n"))
    return [row.replace(f" {_BOND} ", _BOND).removesuffix(f" {_BOND}") for row in rows]


@lru_cache(maxsize=64)
def _needle(quote: str) -> str:
    """The tokens to look for, between separators. Empty if they are too slight to be evidence."""
    quote = tidy(quote).strip()
    # At the start of a quotation, "> 5" is a comparison and not a blockquote mark.
    if re.match(r"> *\d", quote) and "\n" not in quote:
        quote = f"'{quote}"
    tokens = " ".join(_token_rows(quote)).replace(_BOND, " ").split()
    while tokens and tokens[0] in ("'", "."):
        tokens.pop(0)
    while tokens and tokens[-1] in ("'", ".", ","):
        tokens.pop()
    telling = [token for token in tokens if token not in _FILLER and any(map(str.isalnum, token))]
    if not telling or (len(tokens) == 1 and len(tokens[0]) < 3):
        return ""
    return f" {' '.join(tokens)} "
