"""Guesses a model's size from its name."""

import re

SMALL_BELOW_BILLIONS = 5

# "a3b" counts a mixture's active parameters and "8x7b" one expert's; "e4b" is Gemma's effective size.
_PARAMETERS = re.compile(r"(?<![a-z0-9.])e?(\d+(?:\.\d+)?)([mb])(?![a-z0-9])", re.IGNORECASE)


def is_small(name: str) -> bool:
    """Whether the name gives a parameter count, such as 135m or 1.7b, of about 4B or fewer."""
    counts = [
        float(number) / (1000 if unit in "mM" else 1)
        for number, unit in _PARAMETERS.findall(name)
        if unit in "bB" or float(number) >= 50  # "1m" is a context length
    ]
    return bool(counts) and max(counts) < SMALL_BELOW_BILLIONS
