"""The arguments and options that several commands share."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from roundtable.cli import completing
from roundtable.errors import InputError


def _option(
    *names: str, metavar: str | None = None, text: str, complete: Callable[[str], list[str]] | None = None
) -> object:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False, autocompletion=complete)


Run = Annotated[
    str,
    typer.Argument(metavar="RUN", help="An ID, a unique prefix, or `last`.", autocompletion=completing.runs),
]
Topic = Annotated[str, typer.Argument(metavar="TOPIC", help="The question, or - for standard input.")]

Models = Annotated[
    list[str] | None,
    _option(
        "--model",
        "-m",
        metavar="[NAME=]MODEL",
        text="Repeatable. Dealt to the seats in order; NAME= binds one.",
    ),
]
Facilitator = Annotated[
    str | None, _option("--facilitator", metavar="MODEL", text="Default: the first model.")
]
Context = Annotated[
    list[str] | None,
    _option("--context", metavar="PATH", text="A file or folder for all to read. Repeatable."),
]
Budget = Annotated[float | None, _option("--budget", metavar="USD", text="A hard cap on cost.")]
MaxCalls = Annotated[int | None, _option("--max-calls", metavar="N", text="A hard cap on calls.")]
DryRun = Annotated[bool, _option("--dry-run", text="Show seats, calls and cost. Call and write nothing.")]
Unattended = Annotated[
    bool, _option("--unattended", text="Never wait for a ruling: record what is unresolved.")
]
Json = Annotated[bool, _option("--json", text="Print JSON, alone on standard output.")]
Interactive = Annotated[bool, _option("--interactive", text="Pause for you after each round.")]

Strategy = Annotated[
    str | None,
    _option(
        "--strategy", metavar="NAME|FILE", text="See `roundtable strategies`.", complete=completing.strategies
    ),
]
Participants = Annotated[
    str | None,
    _option(
        "--participants",
        metavar="A,B",
        text="Roles to seat, or `auto`. See `roundtable roles`.",
        complete=completing.roles,
    ),
]
Options = Annotated[
    list[str] | None, _option("--option", metavar="TEXT", text="A candidate to vote on. Repeatable.")
]
Pro = Annotated[
    str | None,
    _option("--pro", metavar="A,B", text="Roles that argue for, in a debate.", complete=completing.roles),
]
Con = Annotated[
    str | None, _option("--con", metavar="C,D", text="Roles that argue against.", complete=completing.roles)
]
Participation = Annotated[
    str | None, _option("--participation", metavar="MODE", text="parallel, sequential or targeted.")
]
Policy = Annotated[
    str | None,
    _option(
        "--policy",
        metavar="POLICY",
        text="simple_majority, weighted_majority, unanimous, consent or facilitator.",
    ),
]
Threshold = Annotated[
    str | None, _option("--threshold", metavar="X", text="For weighted_majority, from 0 to 1.")
]
MaxRounds = Annotated[
    int | None, _option("--max-rounds", metavar="N", text="Phases and further rounds together.")
]


def text_or_stdin(text: str) -> str:
    from roundtable.inputs.limits import MAX_TEXT_FILE_BYTES
    from roundtable.inputs.text import decode

    if text != "-":
        return text
    if sys.stdin.isatty():
        print("Type or paste, then press Ctrl-D on a new line.", file=sys.stderr)
    data = sys.stdin.buffer.read(MAX_TEXT_FILE_BYTES + 1)
    if len(data) > MAX_TEXT_FILE_BYTES:
        raise InputError("Standard input is over the limit of 5 MB.", "Send less.")
    return decode(data, "standard input")


def request_from(parameters: dict[str, object]) -> dict[str, object]:
    """A command's parameters are named as its request's fields, but for these."""
    return {name: value for name, value in parameters.items() if name not in ("dry_run", "as_json")}
