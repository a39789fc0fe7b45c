"""`panel`."""

import sys
from typing import Annotated

import typer

from roundtable.cli import options as o

app = typer.Typer()

Personas = Annotated[
    list[str] | None,
    typer.Option(
        "--persona",
        metavar="NAME|DIR",
        help="Give three or four. Default: the three built-in ones closest to the topic.",
    ),
]
Constraints = Annotated[str | None, typer.Option(metavar="TEXT", help="Limits that all advice must respect.")]
Outcome = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What you want from the panel, such as an action plan.")
]
Order = Annotated[
    str | None, typer.Option("--order", metavar="ORDER", help="alphabetical (the default) or relevance.")
]
Short = Annotated[bool, typer.Option("--short", help="Only openings, final positions and synthesis.")]


@app.command()
def panel(
    topic: o.Topic,
    personas: Personas = None,
    constraints: Constraints = None,
    outcome: Outcome = None,
    order: Order = None,
    short: Short = False,
    models: o.Models = None,
    facilitator: o.Facilitator = None,
    context: o.Context = None,
    interactive: o.Interactive = False,
    unattended: o.Unattended = False,
    budget: o.Budget = None,
    max_calls: o.MaxCalls = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Hear three or four personas debate a topic."""
    request = o.request_from(locals()) | {"topic": o.text_or_stdin(topic)}
    from roundtable.api.preparing import prepare
    from roundtable.cli.session import start
    from roundtable.inputs.workspace import Workspace

    at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    if outcome is None and at_terminal and not (unattended or dry_run):
        prepare("panel", request, Workspace())  # bad input is refused before the person types anything
        print("What do you want from the panel, such as an action plan? Enter skips.", file=sys.stderr)
        print("> ", end="", file=sys.stderr, flush=True)
        request["outcome"] = sys.stdin.readline()
    start("panel", request, dry_run=dry_run, as_json=as_json)
