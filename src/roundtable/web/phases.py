"""A run's waves as the table shows them: phases, each with a card for every seat that was asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from roundtable.engine.events import Event
from roundtable.engine.history import History
from roundtable.web.lines import Line, of_draft, of_reply

State = Literal["preparing", "queued", "writing", "spoke", "sealed", "missed", "paste", "stopped"]


@dataclass(frozen=True)
class Card:
    seat: str
    model: str
    state: State
    lines: list[Line] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)


@dataclass
class Phase:
    """Waves in a row with one title, so that seats who speak in turn also stand side by side."""

    seq: int
    title: str
    said: list[str]  # what the person added just before it
    cards: list[Card] = field(default_factory=list)
    closed: bool = True


def of(history: History, drafts: Mapping[str, str]) -> list[Phase]:
    phases: list[Phase] = []
    heard = 0
    for opened in history.all("wave_opened"):
        title, said = opened.data["title"], opened.data["said"][heard:]
        heard += len(said)
        if said or not phases or phases[-1].title != title:
            phases.append(Phase(opened.seq, title, said))
        closed = bool(history.find("wave_closed", opened.step))
        phases[-1].cards += _cards(history, opened, drafts, closed=closed)
        phases[-1].closed &= closed
    return phases


def _cards(history: History, opened: Event, drafts: Mapping[str, str], *, closed: bool) -> list[Card]:
    specs = {seat.name: seat.model for seat in history.plan.everyone}
    steps = {f"{opened.step}/{key}": seat for key, seat in opened.data["seats"].items()}
    # Whoever fetches a manual seat's reply must not have read the others' first.
    blind = not closed and any(
        specs.get(seat) == "manual" and not history.find("turn", step) for step, seat in steps.items()
    )
    return [
        _card(history, step, seat, specs.get(seat, ""), drafts.get(step, ""), blind=blind)
        for step, seat in steps.items()
    ]


def _card(history: History, step: str, seat: str, spec: str, draft: str, *, blind: bool) -> Card:
    events = history.at(step)
    model = next((e.data["model"] for e in reversed(events) if "model" in e.data), history.label(spec))
    if turn := history.find("turn", step):
        if blind:
            return Card(seat, model, "sealed")
        flags = [f"Kept, but flagged: {flag}" for flag in turn.data["flags"]]
        return Card(seat, model, "spoke", of_reply(turn.data["reply"]), flags)
    if events and events[-1].kind == "missed":
        miss = events[-1].data
        return Card(
            seat, model, "missed", troubles=[f"{miss['cause'].rstrip('.')}. {miss['remedy']}".strip()]
        )
    troubles = [] if blind else [words for event in events if (words := _trouble(event))][-1:]
    if spec == "manual":
        return Card(seat, model, "paste")
    if not history.live:
        return Card(seat, model, "stopped", troubles=troubles)
    if events and events[-1].kind == "calling":
        return Card(seat, model, "writing", [] if blind else of_draft(draft), troubles)
    ready = any(event.data["spec"] == spec for event in history.all("model"))
    return Card(seat, model, "queued" if ready else "preparing", troubles=troubles)


def _trouble(event: Event) -> str | None:
    data = event.data
    match event.kind:
        case "sent_back":
            return f"Asked again: {'; '.join(data['problems'])}"
        case "takeover":
            return f"{data['model']} failed ({data['cause'].rstrip('.')}), so another model takes over."
        case "called" if data.get("fault") in ("busy", "transient"):
            return f"Trying again: {data['error']}"
    return None
