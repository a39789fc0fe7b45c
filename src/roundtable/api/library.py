"""The strategies and roles on offer."""

from roundtable.formats.discussion.roles import Role, load_role, role_files
from roundtable.formats.discussion.strategy import Strategy, load_strategy, strategy_files
from roundtable.inputs.workspace import Workspace


def strategies(workspace: Workspace) -> dict[str, Strategy]:
    return {name: load_strategy(name, workspace) for name in strategy_files(workspace)}


def roles(workspace: Workspace) -> list[Role]:
    return [load_role(name, workspace) for name in role_files(workspace)]
