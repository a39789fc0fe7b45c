"""Hearing the personas: every statement passes the code's gates, or is asked for again."""

from collections.abc import Mapping, Sequence
from itertools import count

from roundtable.engine.asks import TRIES
from roundtable.engine.table import Table
from roundtable.formats.panel import balance
from roundtable.formats.panel.gates import BALANCE, Gates
from roundtable.formats.panel.minutes import Minutes
from roundtable.formats.panel.prompting import Prompter
from roundtable.formats.panel.records import (
    BY_CODE,
    OPENINGS,
    PHASES,
    Checked,
    Cue,
    Settings,
    Statement,
    content_of,
)

MANUAL = "manual"


class Floor:
    """Gates are kept here and not by the engine, since some compare the replies of a closed wave."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.settings = Settings.model_validate(table.plan.settings)
        self.minutes = Minutes(self.settings)
        self.prompter = Prompter(table, self.minutes)
        self.names = list(self.minutes.personas)
        self.phase = OPENINGS
        self.unjudged: list[str] = []  # statements that the moderator has yet to see
        self._gates = Gates(table.plan, self.minutes)
        self._silent: set[str] = set()  # personas that missed their last turn
        self._closed: set[str] = set()  # statements that cannot be asked for again
        self._answered = len(table.said("start"))  # what was said before the start is part of the brief

    @property
    def present(self) -> list[str]:
        return [name for name in self.names if name not in self._silent]

    async def hear(self, step: str, cues: Sequence[Cue], *, title: str = "", quorum: int = 0) -> None:
        """Let the panel answer any interjection first, then go on at the same place."""
        if self.minutes.statements:
            await self.take_interjections(step)
        await self._hear(step, title or phase_title(self.phase), cues, quorum)

    async def take_interjections(self, step: str) -> None:
        for round_ in count(1):
            said = self.table.said(f"{step}+said-{round_}")
            if len(said) == self._answered:
                return
            question, self._answered = "\n\n".join(said[self._answered :]), len(said)
            cues = [
                Cue(kind="interjection", phase=self.phase, persona=n, question=question) for n in self.names
            ]
            await self._hear(f"interjection-{len(said)}", "The panel answers you", cues, 0)

    async def keep_balance(self) -> None:
        """The quietest gets an extra turn, once a phase."""
        step = f"balance-{self.phase}"
        for draft in (1, 2):
            words = {name: n for name, n in self.minutes.words().items() if name in self.present}
            problem = balance.dominance(words)
            self.note(
                Checked(subject=step, draft=draft, phase=self.phase, by=BY_CODE, results={BALANCE: problem})
            )
            if not problem or draft == 2:
                return
            cue = Cue(kind="extra", phase=self.phase, persona=balance.quietest(words))
            await self.hear(step, [cue], title=f"An extra turn: {problem}")

    def note(self, check: Checked) -> None:
        self.minutes.checks.append(check)
        self.table.record(f"{check.subject}@{check.draft}/{check.by}", check)

    async def mend(self, step: str) -> bool:
        """Ask again for each statement that failed a gate, twice at most. True if any was replaced."""
        drafts = len(self.minutes.drafts)
        for round_ in count(1):
            due = {
                statement.id: statement.cue
                for statement in self.minutes.statements.values()
                if statement.draft < TRIES
                and statement.id not in self._closed
                and self.minutes.flags(statement.id)
            }
            if not due:
                break
            reasons = (f"{cue.persona} ({', '.join(self.minutes.flags(name))})" for name, cue in due.items())
            made = await self._take(f"{step}+again-{round_}", f"Sent back: {'; '.join(reasons)}", due, 0)
            self._closed |= due.keys() - made
        return len(self.minutes.drafts) > drafts

    async def _hear(self, step: str, title: str, cues: Sequence[Cue], quorum: int) -> None:
        if not cues:
            return
        speakers = [cue.persona for cue in cues]
        due = {
            f"{step}/{cue.persona}" + (f"/{n}" if speakers.count(cue.persona) > 1 else ""): cue
            for n, cue in enumerate(cues, 1)
        }
        # If several speakers on all of the panel's models fail at once, stop: a resumed run can ask again.
        models = {self.prompter.seat(name).model for name in speakers}
        if len(set(speakers)) > 1 and models == {seat.model for seat in self.table.plan.seats} != {MANUAL}:
            quorum = max(quorum, 1)
        made = await self._take(step, title, due, quorum)
        self._silent = (self._silent | set(speakers)) - {due[name].persona for name in made}
        await self.mend(step)

    async def _take(self, step: str, title: str, due: Mapping[str, Cue], quorum: int) -> set[str]:
        """One wave. Returns the IDs of the statements that came."""
        minutes = self.minutes
        keys = {name: name.removeprefix(f"{step}/") for name in due}
        asks = [
            self.prompter.ask(keys[name], name, cue, list(minutes.flags(name).values()))
            for name, cue in due.items()
        ]
        turns = await self.table.wave(step, title, asks, quorum)
        wave = self.table.history.wave(step)
        assert wave
        made = {name: turns[key] for name, key in keys.items() if key in turns}
        for name, turn in made.items():
            earlier = minutes.statements.get(name)
            draft = earlier.draft + 1 if earlier else 1
            about = {"id": name, "draft": draft, "cue": due[name], "turn": turn.step, "model": turn.model}
            statement = Statement.model_validate(
                about | content_of(turn.reply, minutes.issues, self.settings.personas, earlier)
            )
            minutes.add(statement)
            self.table.record(f"{name}@{draft}", statement)
            results = self._gates.check(statement, wave.said)
            self.note(Checked(subject=name, draft=draft, phase=due[name].phase, by=BY_CODE, results=results))
            if name not in self.unjudged and not self.settings.short:
                self.unjudged.append(name)
            if turn.model == MANUAL:  # another paste is a chore, so a fault is flagged at once
                self._closed.add(name)
        return set(made)


def phase_title(phase: int) -> str:
    return f"Phase {phase}: {PHASES[phase]}" if phase else PHASES[phase]
