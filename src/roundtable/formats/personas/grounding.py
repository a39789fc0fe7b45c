"""Checking that a persona's words rest on its own material. Each check returns a problem, or ""."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from roundtable.formats.personas.persona import Element, Persona
from roundtable.formats.personas.prose import sentences

Figure = tuple[str, bool]  # its digits, and whether it is a percentage

_BRACKETED = re.compile(r"(?<![\w\]])\[([^\[\]\s]{1,80})\](?!\()")
_LOOKS_LIKE_ID = re.compile(r"[A-Za-z][\w.]*(?:-[\w.-]+|\d)")
_FIGURE = re.compile(
    r"(?<![A-Za-z\d.])(?P<money>[$€£¥] ?)?(?P<digits>\d+(?:[.,]\d+)*)"
    r"(?P<percent>[ -]?(?:%|per ?cent\b|por ?ci?ento\b|pour ?cent\b|prozent\b))?"
    r"(?P<scale>[kmx×]\b| (?:million|billion))?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[.,](?=\d{3}(?!\d))")
_SUPPOSED = re.compile(
    r"^if\b|\b(?:assum|suppos|guess|estimat|hypothe|imagin|propos|suggest|recommend|supon|supong|angenommen)"
    r"|\b(?:let's|let us) say\b|, say,|假设|仮に",
    re.IGNORECASE,
)
_LARGEST_COUNT = 12  # bare numbers up to this count steps and months; they are not statistics
_MOST_IDS_NAMED = 6


def citations(cites: Iterable[str], text: str, panel: Sequence[Persona]) -> list[str]:
    """All that a reply cites: in its list, as `ID` or `ID: text`, and in brackets in its text."""
    inline = [
        name
        for name in _BRACKETED.findall(text)
        if _LOOKS_LIKE_ID.fullmatch(name) or any(persona.element(name) for persona in panel)
    ]
    listed = (name.partition(": ")[0].strip("[] ") for name in cites)
    return list(dict.fromkeys([*listed, *inline]))


def cited_elements(cites: Iterable[str], persona: Persona) -> list[Element]:
    return list({element.id: element for name in cites if (element := persona.element(name))}.values())


def ungrounded(cites: Sequence[str], persona: Persona, panel: Sequence[Persona]) -> str:
    problems = [] if cites else [f"it cites none of {persona.title}'s elements"]
    for name in cites:
        if not persona.element(name):
            owner = next((other for other in panel if other.element(name)), None)
            whose = f"belongs to {owner.title}" if owner else "does not exist"
            problems.append(f"it cites {name[:60]}, which {whose}")
    return "; ".join(problems[:_MOST_IDS_NAMED])


def figures(texts: Iterable[str]) -> set[Figure]:
    return {_figure(found) for text in texts for found in _FIGURE.finditer(_plain(text))}


def own_figures(persona: Persona) -> set[Figure]:
    return figures([persona.soul, persona.memory, *(f"{e.id} {e.text}" for e in persona.elements)])


def out_of_bounds(texts: Iterable[str], assumptions: Iterable[str], known: set[Figure]) -> str:
    """A figure must be known, or marked: in `assumptions`, or by its own sentence."""
    parts = [sentence for text in texts for sentence in sentences(_plain(_BRACKETED.sub("", text)))]
    marked = figures([*assumptions, *filter(_SUPPOSED.search, parts)])
    loose = [
        found[0].strip()
        for sentence in parts
        for found in _FIGURE.finditer(sentence)
        if _is_statistic(found) and _figure(found) not in known and _figure(found) not in marked
    ]
    if not loose:
        return ""
    named = ", ".join(list(dict.fromkeys(loose))[:_MOST_IDS_NAMED])
    return f"it gives {named} with no source, and not as an assumption"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _figure(found: re.Match[str]) -> Figure:
    digits = _THOUSANDS.sub("", found["digits"]).replace(",", ".")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits, bool(found["percent"])


def _is_statistic(found: re.Match[str]) -> bool:
    digits = found["digits"]
    bare = not (found["money"] or found["percent"] or found["scale"])
    return not (bare and digits.isdigit() and len(digits) < 3 and int(digits) <= _LARGEST_COUNT)
