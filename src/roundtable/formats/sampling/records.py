"""What a sampling run asks for, and leaves in the journal."""

from pydantic import Field

from roundtable.engine.plan import Stored
from roundtable.engine.replies import Passage, Reply, as_choice

WAVE = "samples"


class Settings(Stored):
    options: list[str]
    samples: int

    def picked(self, sample: "Sample") -> str:
        return next((option for option in self.options if as_choice(option) == sample.answer), sample.answer)

    @property
    def keys(self) -> list[str]:
        return [f"sample-{n}" for n in range(1, self.samples + 1)]


class Sample(Reply):
    reason: Passage = Field(description="your answer, and why")
    answer: str = Field(description="the one you pick")
