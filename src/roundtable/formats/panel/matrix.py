"""Who stands where. Everything here is read from the personas' own declared stances."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from roundtable.formats.panel.records import Issue, Statement
from roundtable.formats.panel.replies import Stance

_SCALE: dict[Stance, int] = {"agree": 1, "nuanced": 0, "disagree": -1}
OPPOSED = 2
FEWEST_EXCHANGES, MOST_EXCHANGES = 2, 3


@dataclass(frozen=True)
class Row:
    issue: Issue
    stances: dict[str, Stance]
    views: dict[str, str]

    @property
    def consensus(self) -> Stance | None:
        held = set(self.stances.values())
        return held.pop() if held in ({"agree"}, {"disagree"}) else None

    @property
    def sides(self) -> list[str]:
        return [name for name, stance in self.stances.items() if stance in _SCALE]

    @property
    def disputed(self) -> bool:
        return len({self.stances[name] for name in self.sides}) > 1


@dataclass(frozen=True)
class Shift:
    persona: str
    issue: Issue
    before: Stance
    after: Stance
    why: str


@dataclass(frozen=True)
class Exchange:
    issue: Issue
    first: str
    second: str
    probe: bool  # they do not differ, so this is no tension


def distance(one: Stance, other: Stance) -> int:
    return abs(_SCALE[one] - _SCALE[other]) if one in _SCALE and other in _SCALE else 0


def matrix(issues: Sequence[Issue], names: Sequence[str], statements: Mapping[str, Statement]) -> list[Row]:
    """A persona without a statement has addressed nothing."""
    return [
        Row(
            issue,
            {n: statements[n].stance(issue.id) if n in statements else "not_addressed" for n in names},
            {n: said.stances[issue.id].view for n, said in statements.items() if issue.id in said.stances},
        )
        for issue in issues
    ]


def shifts(
    issues: Sequence[Issue], openings: Mapping[str, Statement], finals: Mapping[str, Statement]
) -> list[Shift]:
    return [
        Shift(name, issue, before, final.stance(issue.id), " ".join(final.stances[issue.id].moved_by))
        for name, final in finals.items()
        for issue in issues
        if name in openings
        and issue.id in final.stances
        and (before := openings[name].stance(issue.id)) not in ("not_addressed", final.stance(issue.id))
    ]


def exchanges(rows: Sequence[Row], names: Sequence[str], most: int) -> list[Exchange]:
    """The strongest tensions, each on its own issue. Among equals, those who have debated least go first."""
    options = [
        (distance(row.stances[one], row.stances[other]), row, one, other)
        for row in rows
        for one, other in combinations(names, 2)
    ]
    turns: Counter[str] = Counter()
    chosen: list[Exchange] = []
    while options and len(chosen) < most:
        gap, row, one, other = max(
            options, key=lambda o: (o[0], {o[2], o[3]} <= set(o[1].sides), -turns[o[2]] - turns[o[3]])
        )
        if not gap and len(chosen) >= FEWEST_EXCHANGES:
            break
        chosen.append(Exchange(row.issue, one, other, probe=not gap))
        turns.update([one, other])
        options = [option for option in options if option[1] is not row]
    return chosen
