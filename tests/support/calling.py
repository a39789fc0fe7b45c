"""Calls one model directly, with no engine between."""

import asyncio

from roundtable.inputs.model_settings import ModelSettings
from roundtable.models.base import ModelError, Request
from roundtable.models.catalog import open_model

SCHEMA = {
    "title": "Ballot",
    "type": "object",
    "additionalProperties": False,
    "required": ["reason", "confidence", "ranking"],
    "properties": {
        "reason": {"type": "string", "x-sentences": 2},
        "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        "ranking": {"type": "array", "minItems": 2, "items": {"type": "string", "enum": ["A", "B"]}},
    },
}
REQUEST = Request("The brief.", "The last round.", "Your vote?", SCHEMA, max_tokens=500, temperature=0.5)
KEY = "test-key-0123456789"


def using(spec, work, **settings):
    """Runs `work(model)` on a prepared model."""

    async def session():
        model = open_model(spec, ModelSettings(**settings))
        try:
            await model.prepare(lambda progress: None)
            return await work(model)
        finally:
            await model.close()

    return asyncio.run(session())


async def outcome(model, request=REQUEST, on_text=lambda piece: None):
    """The completion, or the fault."""
    try:
        return await model.complete(request, on_text)
    except ModelError as fault:
        return fault


def ask(spec, request=REQUEST, on_text=lambda piece: None, **settings):
    return using(spec, lambda model: outcome(model, request, on_text), **settings)


def ask_in_turn(spec, count, request=REQUEST, **settings):
    async def work(model):
        return [await outcome(model, request) for _ in range(count)]

    return using(spec, work, **settings)
