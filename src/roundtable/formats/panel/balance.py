"""The balance rule, on words spoken so far."""

from collections.abc import Mapping

LIMIT = 0.4


def imbalance(words: Mapping[str, int]) -> float:
    most = max(words.values(), default=0)
    return (most - min(words.values())) / most if most else 0.0


def quietest(words: Mapping[str, int]) -> str:
    return min(words, key=words.__getitem__)


def dominance(words: Mapping[str, int]) -> str:
    """The problem, or "" if the panel is in balance."""
    if imbalance(words) <= LIMIT:
        return ""
    loud, quiet = max(words, key=words.__getitem__), quietest(words)
    return (
        f"{loud} has spoken {words[loud]:,} words and {quiet} {words[quiet]:,}, "
        f"a gap of {imbalance(words):.0%}"
    )
