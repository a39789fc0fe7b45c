"""What code can check in the moderator's own work. Each gate gives a problem, or "" if it passes."""

import re
from collections.abc import Iterable, Sequence

from roundtable.formats.panel.gates import copies
from roundtable.formats.panel.matrix import Row
from roundtable.formats.panel.minutes import Minutes, holds_quotation
from roundtable.formats.panel.records import Recommendation
from roundtable.formats.panel.replies import Advice, Directed, Framing, Synthesis
from roundtable.formats.personas import prose
from roundtable.inputs.text import words

FAITHFUL, ATTRIBUTED = "faithful summary", "sourced advice"
FEWEST_ISSUES = 3

_OPINION = re.compile(r"\b(?:I (?:think|believe|recommend|suggest)|in my (?:view|opinion))\b", re.I)
_OPEN_QUESTION = re.compile(r"(?:what|how|why|which|who|when|where)\b.*\?$", re.I)
_UNANIMITY = re.compile(
    r"\b(?:unanimous(?:ly)?|(?:everyone|everybody|the (?:whole )?panel) agrees"
    r"|all (?:\w+ ){0,3}agreed?|(?:is|was|reached|full|clear) (?:a )?consensus)\b",
    re.I,
)
_DENIAL = re.compile(r"\b(?:no|not|never|without)\b|n['’]t\b", re.I)


def check_framing(framing: Framing) -> dict[str, str]:
    problems = [
        f"“{issue}” is a question, not a claim" for issue in framing.claims if _OPEN_QUESTION.match(issue)
    ]
    if len(distinct(framing.claims)) < FEWEST_ISSUES:
        problems.append(f"it needs {FEWEST_ISSUES} issues that differ from each other")
    return {"debatable issues": "; ".join(problems), "neutral": _opinion([framing.framing])}


def distinct(texts: Iterable[str]) -> list[str]:
    first: dict[tuple[str, ...], str] = {}
    for text in texts:
        first.setdefault(tuple(words(text)), prose.flat(text))
    return list(first.values())


def check_questions(questions: Sequence[Directed], rows: Sequence[Row], minutes: Minutes) -> dict[str, str]:
    generic = []
    for position, asked in enumerate(questions):
        spoken = [passage for said in minutes.said_by(asked.persona) for passage in said.passages]
        subject = prose.terms(" ".join([*spoken, minutes.issue(asked.issue).text]))
        if not prose.terms(asked.question) & subject:
            generic.append(f"“{asked.question}” takes up nothing that {minutes.title(asked.persona)} said")
        elif any(
            q.persona == asked.persona and copies(asked.question, q.question) for q in questions[:position]
        ):
            generic.append(f"“{asked.question}” is asked twice")
    disputed = [row for row in rows if row.disputed]
    met = any(
        minutes.issue(q.issue) == row.issue and q.persona in row.sides for q in questions for row in disputed
    )
    missed = f"no question takes up the disagreement on “{disputed[0].issue.text}”" if disputed else ""
    return {
        "specific questions": "; ".join(generic),
        "real disagreements": "" if met else missed,
        "neutral": _opinion(asked.question for asked in questions),
    }


def check_synthesis(synthesis: Synthesis, rows: Sequence[Row], minutes: Minutes) -> dict[str, str]:
    agreed = any(row.consensus for row in rows)
    # A crux is about an open issue; the overview may speak of agreement only if there is some.
    claims = [*synthesis.cruxes.values(), *([] if agreed else [synthesis.overview])]
    false = [
        sentence
        for text in claims
        for sentence in prose.sentences(text)
        if (found := _UNANIMITY.search(sentence)) and not _DENIAL.search(sentence[: found.end()])
    ]
    results = {
        FAITHFUL: f"“{false[0]}” claims an agreement that was not declared" if false else "",
        "neutral": _opinion([synthesis.overview, *synthesis.cruxes.values()]),
    }
    if synthesis.recommendations:
        statements = list(minutes.statements.values())
        results[ATTRIBUTED] = "; ".join(
            f"no adviser said “{quote}”"
            for advice in synthesis.recommendations
            for quote in advice.quotes
            if not holds_quotation(statements, quote)
        )
    return results


def attribute(advice: Advice, minutes: Minutes) -> Recommendation:
    """A recommendation rests on those who really said the words that it quotes."""
    quotes = [
        (name, quote)
        for name in minutes.personas
        for quote in dict.fromkeys(advice.quotes)
        if holds_quotation(minutes.said_by(name), quote)
    ]
    return Recommendation(action=advice.action, personas=list(dict(quotes)), quotes=quotes)


def _opinion(texts: Iterable[str]) -> str:
    unquoted = (re.sub(r'“[^”]*”|"[^"]*"', "", text) for text in texts)
    found = next(filter(None, map(_OPINION.search, unquoted)), None)
    return f"“{found[0]}” gives the moderator's own opinion" if found else ""
