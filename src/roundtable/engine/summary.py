"""The result of a run in brief: what `--json` prints and the Python API returns."""

from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from roundtable.engine.history import History, Status
from roundtable.engine.plan import FACILITATOR, Seat
from roundtable.engine.questions import Question

_EXIT_CODES = {"done": 0, "planned": 0, "running": 0, "waiting": 3, "interrupted": 130}
_MOST_FILES_NAMED = 5


class SeatSummary(BaseModel):
    name: str
    model: str
    status: Literal["ok", "degraded", "absent"] = "ok"


class Usage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = None  # None is unknown
    unconfirmed_usd: float = 0  # the most that calls lost to a kill or a broken stream may have added
    waves: int = 0  # in a row
    seconds: float = 0


class Verdict(BaseModel):
    model_config = ConfigDict(extra="allow")

    result: str
    decision: str | None = None


class Summary(BaseModel):
    """A format adds keys of its own, such as `findings` or `matrix`."""

    model_config = ConfigDict(extra="allow", populate_by_name=True)

    schema_version: int = Field(default=1, alias="schema")
    id: str | None
    format: str
    status: Status
    topic: str
    created: str | None = None
    parent: str | None = None
    strategy: str | None = None
    outcome: Verdict | None = None
    seats: list[SeatSummary]
    facilitator: SeatSummary
    warnings: list[str] = []
    question: Question | None = None
    error: str | None = None
    files: list[str] = []
    usage: Usage = Usage()

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


def summarise(history: History) -> Summary:
    plan, outcome, ending = history.plan, history.outcome, history.ending
    failed = ending.data if ending and history.status == "failed" else None
    return Summary(
        id=history.run,
        format=plan.format,
        status=history.status,
        topic=plan.topic,
        created=datetime.fromtimestamp(history.events[0].at, UTC).isoformat(timespec="seconds"),
        parent=plan.parent,
        strategy=plan.strategy,
        outcome=Verdict(result=outcome.result, decision=outcome.decision, **outcome.details)
        if outcome
        else None,
        seats=[_seat(history, seat) for seat in plan.seats],
        facilitator=_seat(history, plan.facilitator),
        warnings=warnings(history),
        question=next(iter(history.questions), None),
        error=f"{failed['cause']}\n{failed['remedy']}".strip() if failed else None,
        files=list(history.files),
        usage=usage(history),
        **(outcome.extras if outcome else {}),
    )


def exit_code(history: History) -> int:
    if history.outcome:
        return history.outcome.exit_code
    if history.ending and history.status == "failed":
        return int(history.ending.data["exit_code"])
    return _EXIT_CODES[history.status]


def warnings(history: History) -> list[str]:
    """Failed seats first: they change what the result means."""
    return [
        *_missed_turns(history),
        *dict.fromkeys(
            f"The {e.data['seat']}'s model, {e.data['model']}, failed ({e.data['cause'].rstrip('.')}), "
            f"so {history.label(e.data['to'])} took over."
            for e in history.all("takeover")
        ),
        *_unread_text(history),
        *(event.data["text"] for event in history.all("warning")),
        *_unheard_words(history),
        *history.plan.warnings,
    ]


def usage(history: History) -> Usage:
    finished = [event.data for event in history.all("called") if "error" not in event.data]
    costs = [call["cost_usd"] for call in finished]
    costs += [None for event in history.all("calling") if event.data.get("priced") is False]
    return Usage(
        calls=len(history.all("calling")),
        input_tokens=sum(call["input_tokens"] for call in finished),
        output_tokens=sum(call["output_tokens"] for call in finished),
        cached_tokens=sum(call["cached_tokens"] for call in finished),
        cost_usd=None if None in costs else round(sum(costs), 8),
        unconfirmed_usd=round(_unconfirmed_cost(history), 8),
        waves=max((event.data["depth"] for event in history.all("wave_opened")), default=0),
        seconds=round(_working_seconds(history), 2),
    )


def _unconfirmed_cost(history: History) -> float:
    ended = {event.data["call"]: event.data for event in history.all("called")}
    lost = [event for event in history.all("calling") if event.seq not in ended]
    if history.status == "running":  # those since it last started are only in flight
        started = max((event.seq for event in history.all("resumed")), default=0)
        lost = [event for event in lost if event.seq < started]
    broken = sum(call["charged_usd"] for call in ended.values() if "error" in call)
    return float(broken + sum(event.data["worst_usd"] for event in lost))


def _working_seconds(history: History) -> float:
    """Leaves out waiting for the person, for a restart and for a download."""
    events = [event for event in history.events if event.kind != "said"]
    return sum(b.at - a.at for a, b in pairwise(events) if b.kind not in ("resumed", "answered", "model"))


def _seat(history: History, seat: Seat) -> SeatSummary:
    summary = SeatSummary(name=seat.name, model=seat.model)
    if any(miss.data["seat"] == seat.name for miss in history.misses):
        spoke = any(turn.data["seat"] == seat.name for turn in history.all("turn"))
        summary.status = "degraded" if spoke else "absent"
    return summary


def _missed_turns(history: History) -> list[str]:
    misses = Counter(
        (miss.data["seat"], miss.data["model"], miss.data["cause"].rstrip("."), miss.data["remedy"])
        for miss in history.misses
    )
    return [
        f"{'The ' if seat == FACILITATOR else ''}{seat} ({model}) missed "
        f"{'a turn' if times == 1 else f'{times} turns'}: {cause}. {remedy}".strip()
        for (seat, model, cause, remedy), times in misses.items()
    ]


def _unread_text(history: History) -> list[str]:
    lines = []
    for spec, data in {event.data["spec"]: event.data for event in history.all("coverage")}.items():
        seats = [seat.name for seat in history.plan.everyone if seat.model == spec]
        shares = [f"{min(share, 0.99):.0%} of {name}" for name, share in data["shares"].items()]
        rest = len(shares) - _MOST_FILES_NAMED
        others = f", and part or none of {rest} more files" if rest > 0 else ""
        lines.append(
            f"Not all the context fits {data['model']}, so {', '.join(seats) or 'it'} saw the most relevant "
            f"{', '.join(shares[:_MOST_FILES_NAMED])}{others}."
        )
    return lines


def _unheard_words(history: History) -> list[str]:
    if history.status != "done":
        return []
    heard = max((len(event.data["said"]) for event in history.all("wave_opened")), default=0)
    return [f"No seat heard this, as it came too late: {e.data['text']}" for e in history.all("said")[heard:]]
