"""Put a question or a design before several language models.

The names in `__all__` are the public API. Each is imported when first used, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Event",
    "InputError",
    "Question",
    "Result",
    "RoundtableError",
    "answer",
    "ask",
    "brainstorm",
    "council",
    "design",
    "discuss",
    "load",
    "panel",
    "reopen",
    "resume",
    "review",
    "specs",
    "stream",
    "verify",
]

if TYPE_CHECKING:
    from roundtable.api.public import (
        Event,
        InputError,
        Question,
        Result,
        RoundtableError,
        answer,
        ask,
        brainstorm,
        council,
        design,
        discuss,
        load,
        panel,
        reopen,
        resume,
        review,
        specs,
        stream,
        verify,
    )
else:  # hidden from type checkers, so that they still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("roundtable.api.public"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
