"""Asks for a typed reply in words, for models that take no JSON schema."""

import json
from typing import Any

from roundtable.models.base import Request


def standard_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """A copy without our own x- keywords. A property may have any name, so names are left alone."""
    plain = {key: value for key, value in schema.items() if not key.startswith("x-")}
    if "properties" in plain:
        plain["properties"] = {name: standard_schema(part) for name, part in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = standard_schema(plain["items"])
    if "anyOf" in plain:
        plain["anyOf"] = [standard_schema(part) for part in plain["anyOf"]]
    return plain


def schema_instruction(schema: dict[str, Any]) -> str:
    return (
        "Reply with one JSON object and nothing else. It must be valid under this JSON Schema:\n"
        + json.dumps(standard_schema(schema), ensure_ascii=False)
    )


def prompt_with_schema(request: Request) -> str:
    """The whole request as one text that needs nothing else."""
    return f"{request.prompt}\n\n{schema_instruction(request.schema)}"
