"""`brainstorm`, `specs` and `design`, which take the same options."""

from typing import Annotated

import typer

from roundtable.cli import options as o

app = typer.Typer()

_COMMANDS = {
    "brainstorm": "Dream up ideas, weigh their risks, and write ideas.md.",
    "specs": "Agree on requirements, and write requirements.md.",
    "design": "Settle the architecture, and write architecture.md and ADRs.",
}
Topic = Annotated[
    str, typer.Argument(metavar="TOPIC", help="The product or feature, or - for standard input.")
]
Out = Annotated[
    str | None,
    typer.Option("--out", metavar="DIR", help="The documents' folder. Default: .s2s", show_default=False),
]
Agenda = Annotated[
    str | None,
    typer.Option(
        "--agenda", metavar="A,B", help="Only these items. --dry-run lists them.", show_default=False
    ),
]


def _add_command(workflow: str, summary: str) -> None:
    @app.command(workflow, help=summary)
    def command(
        topic: Topic,
        out: Out = None,
        agenda: Agenda = None,
        options: o.Options = None,
        models: o.Models = None,
        facilitator: o.Facilitator = None,
        context: o.Context = None,
        strategy: o.Strategy = None,
        participants: o.Participants = None,
        pro: o.Pro = None,
        con: o.Con = None,
        participation: o.Participation = None,
        policy: o.Policy = None,
        threshold: o.Threshold = None,
        max_rounds: o.MaxRounds = None,
        interactive: o.Interactive = False,
        unattended: o.Unattended = False,
        budget: o.Budget = None,
        max_calls: o.MaxCalls = None,
        dry_run: o.DryRun = False,
        as_json: o.Json = False,
    ) -> None:
        request = o.request_from(locals()) | {"topic": o.text_or_stdin(topic)}
        del request["workflow"]  # locals() also holds the enclosing function's names
        from roundtable.cli.session import start

        start(workflow, request, dry_run=dry_run, as_json=as_json)


for _workflow, _summary in _COMMANDS.items():
    _add_command(_workflow, _summary)
