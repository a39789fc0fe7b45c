"""`council`: from an idea or a document to a settled design."""

import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from roundtable.cli import options as o

app = typer.Typer()
council = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(council, name="council", help="Have a design drafted, criticised and settled by V3.")

Idea = Annotated[
    str | None, typer.Argument(metavar="[IDEA]", help="What to design, or - for standard input.")
]
Source = Annotated[str | None, typer.Option("--from", metavar="FILE", help="Start from your own document.")]
Folder = Annotated[str, typer.Option("--dir", metavar="FOLDER", help="Where the council's files are.")]
Author = Annotated[str | None, typer.Option(metavar="MODEL", help="Default: the first model.")]
Reviewers = Annotated[
    list[str] | None, typer.Option("--reviewer", metavar="[NAME=]MODEL", help="A reviewer. Repeatable.")
]
Name = Annotated[str, typer.Option("--as", metavar="NAME", help="The reviewer's name.")]
Decisions = Annotated[
    str | None,
    typer.Option(metavar="TEXT|FILE", help="Your rulings: `ID: accept`, `ID: reject WHY`, or instructions."),
]
Interactive = Annotated[
    bool, typer.Option("--interactive", help="Ask for your rulings even without a conflict.")
]


@council.command()
def run(
    idea: Idea = None,
    source: Source = None,
    author: Author = None,
    reviewers: Reviewers = None,
    decisions: Decisions = None,
    interactive: Interactive = False,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Go from the folder's present state to the end."""
    _start("run", locals())


@council.command()
def status(folder: Folder = "rounds", as_json: o.Json = False) -> None:
    """Say where the council stands, and who acts next."""
    from roundtable.api.council import status
    from roundtable.inputs.text import visible
    from roundtable.inputs.workspace import Workspace

    found = status(Workspace(), folder)
    lines = [f"{found.folder}: {found.state}", *(f"  {name}" for name in found.files)]
    lines += [
        f"{name}: {(verdict or 'unreadable').replace('_', ' ')}" for name, verdict in found.verdicts.items()
    ]
    lines += [*(f"⚠ {problem}" for problem in found.problems), f"Next: {found.next}"]
    print(json.dumps(found.as_json(), indent=2) if as_json else visible("\n".join(lines)))
    raise typer.Exit(2 if found.state == "invalid" else 0)


@council.command()
def draft(
    idea: Idea = None,
    source: Source = None,
    author: Author = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Let a small model ask questions too.")
    ] = False,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Step 1: the author writes V1."""
    _start("draft", locals())


@council.command()
def review(
    name: Name,
    reviewers: Reviewers = None,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Step 2: one reviewer criticises V1."""
    _start("review", locals())


@council.command()
def revise(
    author: Author = None,
    decisions: Decisions = None,
    interactive: Interactive = False,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Step 3: all reviews are in, and the author writes V2."""
    _start("revise", locals())


@council.command("final-review")
def final_review(
    name: Name,
    reviewers: Reviewers = None,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Step 4: one reviewer gives its verdict on V2."""
    _start("final-review", locals())


@council.command()
def fix(
    author: Author = None,
    decisions: Decisions = None,
    interactive: Interactive = False,
    folder: Folder = "rounds",
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Step 5: the author mends what is still flagged, in V3."""
    _start("fix", locals())


@council.command()
def new(folder: Folder = "rounds", as_json: o.Json = False) -> None:
    """Move the folder aside, to start another council. Nothing is deleted."""
    from roundtable.api.council import new
    from roundtable.inputs.text import one_line
    from roundtable.inputs.workspace import Workspace

    aside = new(Workspace(), folder)
    said = f"Moved {folder} to {aside}." if aside else f"{folder} holds no council, so nothing was moved."
    print(json.dumps({"moved_to": aside}) if as_json else one_line(said))


def _start(action: str, parameters: dict[str, object]) -> None:
    from roundtable.api import council, preparing
    from roundtable.cli import session
    from roundtable.inputs.workspace import Workspace

    request = o.request_from(parameters) | {"action": action}
    for name, read in (("idea", o.text_or_stdin), ("decisions", _text_or_file)):
        if isinstance(typed := request.get(name), str):
            request[name] = read(typed)
    workspace, as_json = Workspace(), bool(parameters["as_json"])
    if parameters["dry_run"]:
        session.show_plan(preparing.prepare("council", request, workspace), workspace, as_json=as_json)
    session.finish(session.watch(council.begin(request, workspace), workspace), workspace, as_json=as_json)


def _text_or_file(typed: str) -> str:
    """A mistyped file name must not become an instruction to the author."""
    from roundtable.inputs.text import read_text

    if os.path.isfile(typed) or re.fullmatch(r"\S+\.(md|txt)", typed):  # noqa: PTH113 (Path's raises on long text)
        return read_text(Path(typed))
    return o.text_or_stdin(typed)
