"""Asks for a typed reply in words, for models that take no JSON schema."""

import json
from typing import Any

from roundtable.models.base import Request
from roundtable.models.schemas import standard_schema


def schema_instruction(schema: dict[str, Any]) -> str:
    return (
        "Reply with one JSON object and nothing else. It must be valid under this JSON Schema:\n"
        + json.dumps(standard_schema(schema), ensure_ascii=False)
    )


def prompt_with_schema(request: Request) -> str:
    """The whole request as one text that needs nothing else."""
    return f"{request.prompt}\n\n{schema_instruction(request.schema)}"
