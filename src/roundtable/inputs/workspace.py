"""Where a run happens: the project, its store, and the user's own files."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_config_path

if TYPE_CHECKING:
    from roundtable.inputs.config import Config


@dataclass(frozen=True)
class Workspace:
    project: Path = field(default_factory=Path.cwd)
    user_folder: Path = field(default_factory=lambda: user_config_path("roundtable", appauthor=False))

    @property
    def home(self) -> Path:
        moved = os.environ.get("ROUNDTABLE_HOME")
        return Path(moved).expanduser().absolute() if moved else self.project / ".roundtable"

    @property
    def config(self) -> "Config":
        return self._configs[0]

    @property
    def user_config(self) -> "Config":
        return self._configs[1]

    def folders(self, kind: str) -> list[Path]:
        """Where users keep their own roles, strategies or personas. The first match wins."""
        return [self.project / kind, self.user_folder / kind]

    @cached_property
    def _configs(self) -> tuple["Config", "Config"]:
        # Reading runs needs no configuration, so a broken one never hides them.
        from roundtable.inputs.config import load_config

        return load_config(self.project, self.user_folder)
