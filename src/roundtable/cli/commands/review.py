"""`review`: criticism of documents that exist, and a gate for pull requests."""

from pathlib import Path
from typing import Annotated

import typer

from roundtable.cli import options as o
from roundtable.errors import InputError

app = typer.Typer()


@app.command()
def review(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files or folders, or - for standard input.")
    ],
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="[NAME=]MODEL", help="A reviewer. Repeatable."),
    ] = None,
    focus: Annotated[str | None, typer.Option(metavar="TEXT", help="What to look at most.")] = None,
    fail_on: Annotated[
        str | None,
        typer.Option(metavar="high|medium|low", help="Exit 4 on a verified, undisputed finding this grave."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="GIT_REF", help="Only sections changed since then raise findings.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write .md, .html, .json or .sarif. Repeatable."),
    ] = None,
    dismiss: Annotated[
        str | None, typer.Option(metavar="ID", help="Dismiss a finding for as long as its text stands.")
    ] = None,
    why: Annotated[str | None, typer.Option(metavar="TEXT", help="The reason for --dismiss.")] = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Have a document criticised, with every quotation checked."""
    request = {k: v for k, v in o.request_from(locals()).items() if k not in ("outputs", "dismiss", "why")}
    if dismiss is not None or why is not None:
        _dismiss(files, dismiss, why, dry_run=dry_run, as_json=as_json)
        return
    from roundtable.api import preparing, rendering, running
    from roundtable.cli import session
    from roundtable.inputs.files import write_atomic
    from roundtable.inputs.workspace import Workspace

    kinds = {path: rendering.kind_of_file(path) for path in outputs or []}
    _check_outputs(list(kinds), [*files, *(context or [])])
    if "-" in files:
        request["files"] = [file for file in files if file != "-"]
        request["documents"] = [{"name": "stdin", "text": o.text_or_stdin("-")}]
    workspace = Workspace()
    plan = preparing.prepare("review", request, workspace)
    if dry_run:
        session.show_plan(plan, workspace, as_json=as_json)
    history = session.watch(running.begin(plan, workspace), workspace)
    # Also after a failure, so that an earlier report cannot pass for this one.
    for path, kind in kinds.items():
        write_atomic(path, rendering.render(history, kind))
    if kinds and history.status != "done":
        session.tell(f"When it is done, write the files with: roundtable show {history.run} --output FILE")
    session.finish(history, workspace, as_json=as_json)


def _check_outputs(outputs: list[Path], inputs: list[str]) -> None:
    for path in outputs:
        if path.is_dir() or path.resolve() in {Path(file).resolve() for file in inputs}:
            raise InputError(f"--output {path} is a folder, or a file being read.", "Choose another name.")


def _dismiss(files: list[str], finding: str | None, why: str | None, *, dry_run: bool, as_json: bool) -> None:
    from roundtable.api.review import DISMISSALS_FILE, dismiss
    from roundtable.cli import terminal
    from roundtable.inputs.text import one_line
    from roundtable.inputs.workspace import Workspace

    if finding is None or dry_run:
        raise InputError(
            "--why goes with --dismiss, and --dry-run with neither.", "Use --dismiss ID --why TEXT."
        )
    merged = dismiss(files, finding, why or "", Workspace())
    if as_json:
        terminal.print_json({"dismissed": merged.id, "file": DISMISSALS_FILE})
    else:
        print(f"Dismissed {merged.id} ({one_line(merged.lead.title)}). Commit {DISMISSALS_FILE}.")
