"""Names as people type them, and names that are safe for files."""

import re
import unicodedata
from collections.abc import Container, Iterable
from difflib import get_close_matches

from roundtable.errors import InputError
from roundtable.inputs.text import one_line, tidy

_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
# File systems allow 255 bytes; the rest is left for a date, a number and a suffix.
_MAX_SLUG_BYTES = 150


def normal_name(text: str) -> str:
    """The one spelling of a name: "Six Hats" and "six_hats" are both "six-hats"."""
    return _SEPARATORS.sub("-", unicodedata.normalize("NFKC", tidy(text)).casefold()).strip("-")


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The known name that was probably meant, if any is close."""
    names = {_bare(name): name for name in known}
    wanted = _bare(typed)
    close = get_close_matches(wanted, names, n=1, cutoff=0.6)
    if not close and len(wanted) > 1:
        close = [name for name in names if name.startswith(wanted)]
    return names[close[0]] if close else None


def pick(typed: str, known: Iterable[str], what: str) -> str:
    """The known name that `typed` spells. `what` is the noun for the error, such as "strategy"."""
    names = list(known)
    for spelling in (str, normal_name, _bare):
        matches = {name for name in names if spelling(name) == spelling(typed)}
        if len(matches) == 1:
            return matches.pop()
    guess = nearest(typed, names)
    hint = f"Did you mean '{guess}'? " if guess else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    raise InputError(f"Unknown {what} '{one_line(typed[:80])}'.", one_line(hint + choices))


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or the first of "name (2)", "name (3)" and so on that is free."""
    free, copy = name, 1
    while free in taken:
        copy += 1
        free = f"{name} ({copy})"
    return free


def slug(text: str, limit: int = 50) -> str:
    """A non-empty, lower-case file name of at most `limit` characters that is valid on every system."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", tidy(text)).casefold())
    folded = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", folded).lower())
    kept: list[str] = []
    for char in folded.replace("'", "").replace("’", ""):
        # Vowel signs belong to their letter; an emoji's variation selector does not.
        is_sign = unicodedata.category(char) in ("Mn", "Mc") and char < "\ufe00"
        kept.append(char if char.isalnum() or (is_sign and kept and kept[-1] != " ") else " ")
    whole = "-".join("".join(kept).split()) or "untitled"
    name = whole[:limit].encode()[:_MAX_SLUG_BYTES].decode(errors="ignore")
    if name != whole and whole[len(name)] != "-" and name.rfind("-") > len(name) // 2:
        name = name[: name.rfind("-")]
    name = name.rstrip("-")
    return f"x-{name}"[:limit] if _WINDOWS_DEVICE.fullmatch(name) else name


def _bare(name: str) -> str:
    return normal_name(name).replace("-", "")
