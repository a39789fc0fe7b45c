"""The kinds of artifact, and their IDs."""

import re
from collections.abc import Callable, Collection
from typing import Any, Literal

from roundtable.engine.replies import as_choice

Prefix = Literal["REQ", "BR", "NFR", "EX", "ARCH", "COMP", "INT", "IDEA", "RISK", "MIT", "OQ", "CONF"]
NOUNS = {
    "REQ": "requirement",
    "BR": "business rule",
    "NFR": "quality target",
    "EX": "exclusion",
    "ARCH": "decision",
    "COMP": "component",
    "INT": "interface",
    "IDEA": "idea",
    "RISK": "risk",
    "MIT": "mitigation",
    "OQ": "open question",
    "CONF": "conflict",
    "ADR": "decision record",
}
RELATIONS = ("realises", "refines", "serves", "joins", "affects", "answers", "supersedes", "about", "record")
# Not \b: an ID may stand against a Chinese character or an underscore.
ID = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(NOUNS)})-([0-9]{{1,9}})(?![0-9])")
# A seat that agrees a risk is grave would block it, so these go on a ballot as things to do.
_AS_ACTION = {"RISK": "Guard against:", "EX": "Leave out:", "OQ": "Find out:"}
_LONGEST_LABEL = 80


def make_id(kind: str, number: int) -> str:
    return f"{kind}-{number:03d}"


def ids_in(text: str) -> list[str]:
    """Each once, in the usual spelling: REQ-7 is REQ-007."""
    return list(dict.fromkeys(make_id(kind, int(number)) for kind, number in ID.findall(text)))


def kind_of(name: str) -> str:
    return name.partition("-")[0]


def number_of(name: str) -> int:
    return int(name.partition("-")[2])


def label(name: str, title: str) -> str:
    """How a seat names an artifact: models confuse bare IDs, and some servers refuse quotes in a choice."""
    action = _AS_ACTION.get(kind_of(name), "")
    text = " ".join(as_choice(f"{name} {action} {title}").split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1].rstrip() + "…"


def without_unknown_ids(text: str, known: Collection[str]) -> str:
    def checked(found: re.Match[str]) -> str:
        name = make_id(found[1], int(found[2]))
        return name if name in known else f"(unknown {NOUNS[found[1]]})"

    return ID.sub(checked, text)


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Plain data with every string changed, at any depth."""
    if isinstance(value, dict):
        return {key: map_text(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [map_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
