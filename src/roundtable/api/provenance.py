"""Tracing each stored turn back to the raw text that its seat gave."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from roundtable.engine.events import Event
from roundtable.engine.history import History
from roundtable.engine.parsing import UnusableReplyError, parse_reply
from roundtable.engine.replies import Reply, Schema
from roundtable.engine.templates import without_data

_GUIDE_OPENS = "Reply in JSON:"


class _AnyReply(Reply):
    model_config = ConfigDict(extra="allow")


@dataclass
class Traced:
    compared: int = 0
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


def check_replies(history: History, texts: Mapping[str, str], home: Path) -> Traced:
    traced = Traced()
    for turn in history.all("turn"):
        sources = _pasted(history, turn, home) or _bought(history, turn, texts)
        if not sources:
            traced.problems.append(f"{turn.step}: no call or paste stands behind this reply.")
        elif not all(prompt for _, prompt in sources):
            traced.unchecked.append(turn.step)
        else:
            traced.compared += 1
            if not any(_reads_as(turn.data["reply"], raw, prompt) for raw, prompt in sources):
                traced.problems.append(f"{turn.step}: the reply differs from what {turn.data['seat']} wrote.")
    return traced


def _bought(history: History, turn: Event, texts: Mapping[str, str]) -> list[tuple[str, str]]:
    """Raw replies, each with its prompt. A flagged turn may be one that was sent back and then kept."""
    events = history.at(turn.step)
    prompts = {e.seq: texts.get(e.data["prompt"][-1], "") for e in events if e.kind == "calling"}
    calls = [e.data for e in events if e.kind == "called" and "text" in e.data]
    return [(call["text"], prompts[call["call"]]) for call in (calls if turn.data["flags"] else calls[-1:])]


def _pasted(history: History, turn: Event, home: Path) -> list[tuple[str, str]]:
    if turn.data["model"] != "manual":
        return []
    answers = [e for e in history.all("answered") if e.step.rpartition("/")[0] == turn.step]
    return [(answer.data["text"], _paste_prompt(history, answer.step, home)) for answer in answers[-1:]]


def _paste_prompt(history: History, step: str, home: Path) -> str:
    """The journal has it if the run stopped to wait. Otherwise only the file has."""
    for stop in reversed(history.all("stopped")):
        for question in stop.data.get("questions", []):
            if question["step"] == step:
                return str(question["prompt"])
    asked = history.find("asked", step)
    file = home / "prompts" / history.run / Path(asked.data["prompt_file"]).name if asked else None
    return file.read_text(encoding="utf-8") if file and file.is_file() else ""


def _reads_as(reply: dict[str, Any], raw: str, prompt: str) -> bool:
    """Reads the raw text as the run did, then matches it to the stored values as it would to choices."""
    guide = without_data(prompt).rpartition(_GUIDE_OPENS)[2].partition("\n\n")[0]

    def asked(name: str) -> bool:
        # A field that was not asked for holds its default, whatever the seat volunteered.
        return bool(re.search(rf"^ *- {re.escape(name)}:", guide, re.MULTILINE))

    stored = _only(asked, reply)
    try:
        for exact in (False, True):
            again = parse_reply(raw, _schema_of([stored], exact) | {"title": "reply"}, _AnyReply)
            raw = again.model_dump_json()
    except UnusableReplyError:
        return False
    return bool(stored and again.model_dump() == stored)


def _only(asked: Callable[[str], bool], value: Any) -> Any:
    if isinstance(value, dict):
        unlisted = not any(map(asked, value))  # the guide may leave out a dict's keys
        return {name: _only(asked, part) for name, part in value.items() if unlisted or asked(name)}
    return [_only(asked, part) for part in value] if isinstance(value, list) else value


def _schema_of(values: Sequence[Any], exact: bool) -> Schema:
    """One schema for values that stand in the same place, such as the items of a list."""
    if values and all(isinstance(value, dict) for value in values):
        fields = {name: _schema_of([value[name] for value in values], exact) for name in values[0]}
        # Without a title the reader refuses unknown keys, so a stance cannot be dropped unnoticed.
        keyed_by_id = bool(fields) and all(part["type"] == "object" for part in fields.values())
        return {"type": "object", "properties": fields} | ({} if keyed_by_id else {"title": "part"})
    if values and all(isinstance(value, list) for value in values):
        items = _schema_of([item for value in values for item in value], exact)
        return {"type": "array", "minItems": 0, "items": items}
    if values and all(isinstance(value, float) for value in values):
        return {"type": "number"} | ({"maximum": 1} if max(values) <= 1 else {})
    # A choice such as "2024" may have been written as a number.
    words = all(isinstance(value, str) and not value.isdigit() for value in values)
    return {"type": "string"} | ({} if words and not exact else {"enum": list(dict.fromkeys(values))})
