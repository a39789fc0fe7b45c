"""Turns a reply's schema, which may hold keywords of our own, into standard JSON Schema."""

from typing import Any

from roundtable.models.base import PHRASE, SENTENCES

# llama.cpp applies a pattern to the JSON source, so it must not admit a quote, a backslash or a line break.
# A dot before a digit or small letter, as in 3.11 or app.py, does not end a sentence.
_CLAUSE = r'([^"\\\x00-\x1F.!?。！？]|\.[0-9a-z])+'
_STOP = "[.!?。！？]"


def standard_schema(schema: dict[str, Any], *, tight: bool = False) -> dict[str, Any]:
    """A copy without our keywords. `tight` restates limits in forms that a small model's server enforces.

    Descriptions go too: the prompt lists them, and a schema is billed as input.
    """

    def convert(part: dict[str, Any]) -> dict[str, Any]:
        return standard_schema(part, tight=tight)

    plain = {key: value for key, value in schema.items() if not key.startswith(("x-", "description"))}
    if tight:
        plain |= _enforceable_limits(schema)
    if "properties" in plain:
        plain["properties"] = {name: convert(part) for name, part in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = convert(plain["items"])
    if "anyOf" in plain:
        plain["anyOf"] = [convert(part) for part in plain["anyOf"]]
    return plain


def _enforceable_limits(schema: dict[str, Any]) -> dict[str, Any]:
    if count := 1 if schema.get(PHRASE) else schema.get(SENTENCES):
        more = f"({_STOP}{_CLAUSE}){{0,{count - 1}}}" if count > 1 else ""
        return {"pattern": f"^{_CLAUSE}{more}{_STOP}?$"}
    # llama.cpp and Ollama keep to the bounds of integers only.
    if (schema.get("type"), schema.get("minimum"), schema.get("maximum")) == ("number", 0, 1):
        return {"enum": schema.get("enum") or [tenths / 10 for tenths in range(11)]}
    return {}
