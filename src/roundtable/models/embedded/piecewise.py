"""Write a reply piece by piece, so that the entries of an object marked APART do not see each other.

Asked for a stance on three claims in a row, a small model deals out agree, disagree and nuanced by position.
Asked for each as if it were the only one, it follows what it has just said.
"""

import json
from collections.abc import Callable
from typing import Any

from roundtable.models.base import APART
from roundtable.models.embedded.grammar import compile_member
from roundtable.models.embedded.server import Generated, LlamaServer


def has_pieces(schema: dict[str, Any]) -> bool:
    return any(field.get(APART) for field in schema.get("properties", {}).values())


async def write(
    server: LlamaServer,
    schema: dict[str, Any],
    slot: int,
    prompt: list[int],
    options: dict[str, Any],
    on_text: Callable[[str], None],
) -> Generated:
    """Stands in for `LlamaServer.generate`. Later fields do not see the entries either."""
    text, used, read, cut_off = "", 0, None, False

    def emit(part: str) -> None:
        nonlocal text
        text += part
        on_text(part)

    async def fill(seen: str, key: str, field: dict[str, Any], closer: str) -> str:
        """One member and the mark after it, written as if the reply so far were `seen`."""
        nonlocal used, read, cut_off
        lead = await server.tokenize(seen + _key(key))
        room = options["n_predict"] - max(used, len(lead))
        cut_off = cut_off or room < 1
        if cut_off:
            return ""
        emit(_key(key))
        own = options | {"grammar": compile_member(field, closer), "n_predict": room}
        piece = await server.generate(slot, prompt + lead, own, emit)
        read = max(0, piece.read_tokens - len(lead)) if read is None else read
        used, cut_off = max(used, len(lead)) + piece.output_tokens, piece.hit_limit
        return f"{_key(key)}{piece.text} "

    seen = "{"
    emit(seen)
    for name, field, closer in _members(schema):
        if not (field.get(APART) and field["properties"]):
            seen += await fill(seen, name, field, closer)
        elif not cut_off:
            opening = f"{_key(name)} {{"
            emit(opening)
            for key, entry, entry_closer in _members(field):
                await fill(seen + opening, key, entry, entry_closer)
            emit("" if cut_off else closer)
    return Generated(text, used, read or 0, cut_off)


def _members(schema: dict[str, Any]) -> list[tuple[str, dict[str, Any], str]]:
    fields = schema["properties"]
    return [(key, fields[key], "," if n < len(fields) else "}") for n, key in enumerate(fields, 1)]


def _key(name: str) -> str:
    return f"{json.dumps(name, ensure_ascii=False)}:"
