"""What personas take from a finished panel."""

from roundtable.engine.history import History
from roundtable.engine.store import Store
from roundtable.errors import InputError
from roundtable.inputs.workspace import Workspace


def finished_panel(run: str, workspace: Workspace) -> History:
    """Here `last` means the last panel, since asking a persona about it is itself a run."""
    with Store(workspace.home) as store:
        history = History.load(store, run)
        if run.strip().lower() == "last" and history.plan.format != "panel":
            older = (History.load(store, name) for name, _ in store.newest(-1, 0, ""))
            history = next((found for found in older if found.plan.format == "panel"), history)
    if history.plan.format != "panel":
        raise InputError(
            f"Run {history.run} is a {history.plan.format} run, not a panel.",
            "Find one with: roundtable list",
        )
    if history.status != "done":
        raise InputError(
            f"Panel {history.run} is not finished.", f"Go on with it first: roundtable resume {history.run}"
        )
    return history
