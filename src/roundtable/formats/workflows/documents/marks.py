"""The comments that Roundtable leaves in a document. A model's words cannot forge one: `<` is escaped."""

import re
from collections.abc import Mapping

NUMBERED = re.compile(r"(?<!\\)<!-- roundtable:numbered ([^>]*)-->")
_BLOCK = re.compile(
    r"^[ \t]*<!-- roundtable:start (\w+)[^\n]*\n"
    r"((?:(?![ \t]*<!-- roundtable:start )[^\n]*\n)*?)"
    r"[ \t]*<!-- roundtable:end \1 -->",
    re.MULTILINE,
)


def numbered(run: str, last_numbers: Mapping[str, int]) -> str:
    """Keeps a number used, even after its artifact is deleted."""
    numbers = "".join(f"{kind}={number} " for kind, number in last_numbers.items())
    return f"<!-- roundtable:numbered {run} {numbers}-->"


def runs_in(text: str) -> list[str]:
    return [mark.partition(" ")[0] for mark in NUMBERED.findall(text)]


def marked(name: str, body: str) -> str:
    start = f"<!-- roundtable:start {name} (redrawn by each run, so edit the entries instead) -->"
    return f"{start}\n\n{body.strip()}\n\n<!-- roundtable:end {name} -->"


def blocks_in(text: str) -> list[str]:
    return [found[1] for found in _BLOCK.finditer(text)]


def redrawn(text: str, bodies: Mapping[str, str]) -> str:
    return _BLOCK.sub(lambda old: marked(old[1], bodies[old[1]]) if old[1] in bodies else old[0], text)


def without_redrawn_blocks(text: str) -> str:
    """Every other line keeps its number."""
    return _BLOCK.sub(lambda old: "\n" * old[0].count("\n"), text)
