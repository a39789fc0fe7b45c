"""A run as its journal tells it. Replay and reports both read this, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from roundtable.engine import locks
from roundtable.engine.events import Event, Kind
from roundtable.engine.plan import Caps, Outcome, Plan, Seat
from roundtable.engine.questions import Question
from roundtable.engine.store import Store

Status = Literal["done", "waiting", "failed", "interrupted", "running", "planned"]
M = TypeVar("M", bound=BaseModel)
M_co = TypeVar("M_co", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Turn(Generic[M_co]):
    step: str
    seat: str
    model: str  # the one that really spoke
    reply: M_co
    flags: list[str]  # gates that it still failed when it was kept


@dataclass(frozen=True)
class Wave:
    """A closed wave."""

    step: str
    title: str
    turns: dict[str, Event]  # by the key of each ask, in the order asked
    absent: dict[str, str]  # key -> cause
    said: list[str]


class History:
    def __init__(self, run: str, events: Iterable[Event] = (), *, live: bool = False) -> None:
        self.run = run
        self.live = live
        self.events: list[Event] = []
        self._by_kind: dict[Kind, list[Event]] = defaultdict(list)
        self._by_step: dict[str, list[Event]] = defaultdict(list)
        self.extend(events)

    @classmethod
    def load(cls, store: Store, typed: str) -> "History":
        run = store.resolve(typed)
        live = locks.is_live(store.home, run)  # first, so a run that ends just now never looks interrupted
        return cls(run, store.events(run), live=live)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events.append(event)
            self._by_kind[event.kind].append(event)
            self._by_step[event.step].append(event)
            if event.kind in ("resumed", "seated"):
                self.__dict__.pop("plan", None)

    def all(self, kind: Kind) -> list[Event]:
        return self._by_kind.get(kind, [])

    def at(self, step: str) -> list[Event]:
        return self._by_step.get(step, [])

    def find(self, kind: Kind, step: str) -> Event | None:
        return next((event for event in reversed(self.at(step)) if event.kind == kind), None)

    @cached_property
    def plan(self) -> Plan:
        """The plan with the caps and models now in force."""
        plan = Plan.model_validate(self.events[0].data["plan"])
        for event in sorted([*self.all("resumed"), *self.all("seated")], key=lambda event: event.seq):
            if event.kind == "seated":
                plan = plan.model_copy(update={"seats": list(map(Seat.model_validate, event.data["seats"]))})
            else:
                plan = plan.changed(Caps.model_validate(event.data["caps"]), event.data["models"])
        return plan

    @property
    def ending(self) -> Event | None:
        """The `stopped` event, unless the run has gone on since."""
        marks = [*self.all("stopped")[-1:], *self.all("resumed")[-1:]]
        last = max(marks, key=lambda event: event.seq, default=None)
        return last if last and last.kind == "stopped" else None

    @property
    def status(self) -> Status:
        if self.ending:
            status: Status = self.ending.data["status"]
            return status
        return "running" if self.live else "interrupted"

    @property
    def outcome(self) -> Outcome | None:
        stored = self.ending.data.get("outcome") if self.ending else None
        return Outcome.model_validate(stored) if stored else None

    @property
    def questions(self) -> list[Question]:
        stored = self.ending.data.get("questions", []) if self.ending else []
        return [Question.model_validate(question) for question in stored]

    @property
    def waves(self) -> list[Wave]:
        """Closed waves only, so nobody reads a peer's reply while their own is still due."""
        return [wave for event in self.all("wave_opened") if (wave := self.wave(event.step))]

    def wave(self, step: str) -> Wave | None:
        opened, closed = self.find("wave_opened", step), self.find("wave_closed", step)
        if not opened or not closed:
            return None
        turns = {key: turn for key in closed.data["replied"] if (turn := self.find("turn", f"{step}/{key}"))}
        return Wave(step, opened.data["title"], turns, closed.data["absent"], opened.data["said"])

    def turns(self, step: str, reply: type[M]) -> dict[str, Turn[M]]:
        """The replies of one closed wave, by key."""
        wave = self.wave(step)
        return {key: as_turn(event, reply) for key, event in wave.turns.items()} if wave else {}

    def records(self, kind: type[M]) -> dict[str, M]:
        """What the format recorded of one type, by step, in order."""
        return {
            event.step: kind.model_validate(event.data["value"])
            for event in self.all("recorded")
            if event.data["type"] == kind.__name__
        }

    def record(self, kind: type[M]) -> M | None:
        """The last record of one type."""
        return next(reversed(self.records(kind).values()), None)

    @property
    def misses(self) -> list[Event]:
        """Turns that were asked for and never came."""
        latest = {event.step: event for event in self.all("missed")}
        return [event for step, event in latest.items() if not self.find("turn", step)]

    @property
    def files(self) -> dict[str, str]:
        """Published text by path."""
        return {event.data["path"]: event.data["text"] for event in self.all("published")}

    def label(self, spec: str) -> str:
        """Which model a spec such as `local` turned out to be."""
        labels = {event.data["spec"]: event.data["label"] for event in self.all("model")}
        return str(labels.get(spec, spec))


def as_turn(event: Event, reply: type[M]) -> Turn[M]:
    data = event.data
    return Turn(event.step, data["seat"], data["model"], reply.model_validate(data["reply"]), data["flags"])
