"""Commands for a first run."""

from typing import Annotated

import typer

from roundtable.cli import options as o

app = typer.Typer()


@app.command()
def demo(fast: Annotated[bool, typer.Option("--fast", help="Skip the pauses.")] = False) -> None:
    """Replay a recorded real run. Needs no model."""
    from roundtable.cli.replay import replay

    replay(fast=fast)


@app.command()
def init(
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="[NAME=]MODEL", help="Repeatable. Write this table."),
    ] = None,
    ollama: Annotated[bool, typer.Option("--ollama", help="Also list the models of your Ollama.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write the proposal without asking.")] = False,
) -> None:
    """Find the models you could seat, and write your config."""
    from roundtable.cli.setting_up import set_up

    set_up(models or [], ollama=ollama, yes=yes)


@app.command()
def doctor(
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="MODEL", help="Repeatable. Default: the configured ones."),
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Try each configured model with one tiny call, and explain any failure."""
    from roundtable.cli.setting_up import examine

    raise typer.Exit(0 if examine(models or [], as_json=as_json) else 1)
