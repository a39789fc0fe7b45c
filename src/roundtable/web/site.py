"""What every handler of one server shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.requests import Request

from roundtable.api.background import Background
from roundtable.api.guarded import offered_models
from roundtable.inputs.config import configured_models, split_binding
from roundtable.inputs.workspace import Workspace

EMBEDDED = "local"


@dataclass
class Site:
    workspace: Workspace
    flagged_models: Sequence[str] = ()  # from `serve -m`
    closing: bool = False  # tells open event streams to end
    background: Background = field(init=False)

    def __post_init__(self) -> None:
        self.background = Background(self.workspace)

    @property
    def offered(self) -> list[str]:
        return offered_models(self.workspace, [*self.flagged_models, EMBEDDED])

    @property
    def ticked(self) -> list[str]:
        config = self.workspace.config.model_copy(update={"facilitator": None})
        flagged = [split_binding(text)[1] for text in self.flagged_models]
        return flagged or configured_models(config) or [EMBEDDED]


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
