"""`mcp`: Roundtable as a tool for a coding agent."""

from pathlib import Path
from typing import Annotated

import typer

from roundtable.errors import InputError

app = typer.Typer()


@app.command()
def mcp(
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The only folder that tools may use. Default: the current one."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="[NAME=]MODEL", help="Repeatable. Default: the config's."),
    ] = None,
) -> None:
    """Serve every format to a coding agent, over standard input and output."""
    folder = (project or Path.cwd()).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Give the project's folder with --project.")
    # Desktop clients start their servers in such places, and every file below would be on offer.
    if not project and Path.home().resolve().is_relative_to(folder):
        raise InputError(f"{folder} is too wide to be a project.", "Name the project with --project DIR.")
    from roundtable.mcp.server import serve

    serve(folder, models or [])
