"""GBNF for the numbers within bounds: whole, or with at most two decimals."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

_UNBOUNDED = 10**12
_DECIMALS = '("." [0-9] [0-9]?)?'


def number_expression(schema: dict[str, Any]) -> str:
    if schema["type"] == "integer":
        return _signed(*_bounds(schema, 1), _wholes)
    return _signed(*_bounds(schema, 100), _hundredths)


def _bounds(schema: dict[str, Any], scale: int) -> tuple[int, int]:
    def scaled(key: str, default: int) -> Decimal:
        return Decimal(str(schema.get(key, default))) * scale

    low = max(
        math.ceil(scaled("minimum", -_UNBOUNDED)), math.floor(scaled("exclusiveMinimum", -_UNBOUNDED)) + 1
    )
    high = min(
        math.floor(scaled("maximum", _UNBOUNDED)), math.ceil(scaled("exclusiveMaximum", _UNBOUNDED)) - 1
    )
    if low > high:
        raise ValueError(f"No number fits {schema}")
    return low, high


def _signed(low: int, high: int, spell: Callable[[int, int], list[str]]) -> str:
    options = spell(max(low, 0), high) if high >= 0 else []
    if low < 0:
        options += [f'"-" {option}' for option in spell(max(-high, 1), -low)]
    return f"({' | '.join(options)})"


def _wholes(low: int, high: int) -> list[str]:
    """Cover the range with blocks such as 1300 to 1799, each a fixed start and then free digits."""
    options = []
    while low <= high:
        free = 0
        while low and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        start, first = divmod(low // 10**free, 10)
        count = min(10 - first, (high - low + 1) // 10**free)
        fixed = f'"{start}" ' if start else ""
        options.append(f"{fixed}[{first}-{first + count - 1}]" + " [0-9]" * free)
        low += count * 10**free
    return options


def _hundredths(low: int, high: int) -> list[str]:
    first, last = -(-low // 100), (high + 1) // 100 - 1  # whole parts that take any decimals
    options = [f"{whole} {_DECIMALS}" for whole in _wholes(first, last)]
    edges = {*range(low, min(first * 100, high + 1)), *range(max((last + 1) * 100, low), high + 1)}
    for value in sorted(edges):
        text = f"{value // 100}.{value % 100:02}"
        spellings = {text, text.removesuffix("0"), text.removesuffix(".00")}
        options += [f'"{spelling}"' for spelling in sorted(spellings)]
    return options
