"""A seat whose replies a person pastes in."""

from collections.abc import Callable

from roundtable.inputs.model_settings import ModelSettings
from roundtable.models.base import Completion, ModelError, ModelInfo, Progress, Request
from roundtable.models.prices import FREE

DEFAULT_WINDOW = 100_000


class ManualModel:
    """Only describes the seat: the engine writes the prompt out and waits for the paste."""

    def __init__(self, settings: ModelSettings) -> None:
        window = settings.windows.get("manual", DEFAULT_WINDOW)
        self.info = ModelInfo("manual", "manual", "manual", window, FREE, manual=True)

    async def prepare(self, report: Callable[[Progress], None]) -> None:
        pass

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Completion:
        raise ModelError(
            "fatal", "A manual seat cannot be called.", "Give its reply with `roundtable answer`."
        )

    async def close(self) -> None:
        pass
