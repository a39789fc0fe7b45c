"""Decides from a program's last words which kind of fault it had."""

import re

from roundtable.models.base import FaultKind, ModelError
from roundtable.models.secrets import quote_error

_LOGIN = re.compile(
    r"not (?:logged|signed) in|not authenticated|please (?:\w+ )?/?(?:log|sign)[ -]?in\b|\blogin required"
    r"|(?:run|use) \W?(?:\w+ ){0,2}/?login\b|invalid api key|authentication[ _](?:required|failed|error|page)"
    r"|set an auth method|(?:token|session|login) (?:has )?expired|401 unauthorized|(?:log|sign) in again",
    re.IGNORECASE,
)
_ALLOWANCE = re.compile(
    r"usage limit|hit your (?:\w+ )?limit|credit balance|exhausted your (?:daily )?(?:quota|capacity)"
    r"|quota (?:is )?(?:used up|exceeded)",
    re.IGNORECASE,
)
_OTHERS: list[tuple[str, FaultKind, str, str]] = [
    (r"prompt is too long|context (?:window|length)", "too_long", "found the prompt too long", ""),
    (r"\b(?:429|529)\b|rate.limit|overloaded|at capacity|high demand|per minute", "busy", "is busy", ""),
    (
        r"(?:unknown|unexpected|unrecognized) (?:option|argument|flag)",
        "fatal",
        "does not know one of its options",
        "Update the program, or define the command yourself under `commands`.",
    ),
    (
        r"model.{0,60}(?:not (?:found|exist|supported))|selected model",
        "fatal",
        "cannot use that model",
        "Check the model's name.",
    ),
]
LONGEST_NOTICE = 600


def refusal_to_work(spec: str, said: str, login: str, keys: list[str]) -> ModelError | None:
    """The fault, if the words ask for a login or say that the allowance is spent."""
    if _LOGIN.search(said):
        return ModelError("fatal", f"{spec} is not logged in ({_excerpt(said, keys)}).", login)
    if _ALLOWANCE.search(said) and "per minute" not in said.lower():  # Google calls a rate limit a quota
        cause = f"{spec} has used up its allowance ({_excerpt(said, keys)})."
        return ModelError("fatal", cause, "Wait for it to renew, or choose another model.")
    return None


def is_notice(text: str) -> bool:
    """A reply may well discuss logins, but it is JSON; a program's notice is a few plain lines."""
    return "{" not in text and len(text) <= LONGEST_NOTICE


def failure(spec: str, what: str, said: str, keys: list[str]) -> ModelError:
    quoted = f" ({_excerpt(said, keys)})" if said.strip() else ""
    for pattern, kind, meaning, remedy in _OTHERS:
        if re.search(pattern, said, re.IGNORECASE):
            return ModelError(kind, f"{spec} {meaning}{quoted}.", remedy)
    return ModelError(
        "transient", f"{spec} {what}{quoted}.", "Run the program yourself to see that it works."
    )


def _excerpt(said: str, keys: list[str]) -> str:
    """Start-up chatter comes first and stack frames last, so prefer the lines that name an error."""
    lines = [line for line in said.splitlines() if line.strip() and not line.lstrip().startswith("at ")]
    telling = [line for line in lines if "error" in line.lower() or _LOGIN.search(line)]
    return quote_error(" ".join((telling or lines)[-2:]), keys)
