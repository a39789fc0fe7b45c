"""The `roundtable` program."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from roundtable.cli import commands
from roundtable.errors import RoundtableError

# Everyday commands first.
GROUPS = {
    "Decide": ["discuss", "review", "council", "panel"],
    "From idea to architecture": ["brainstorm", "specs", "design"],
    "Runs": ["list", "show", "resume", "answer", "say", "ask", "reopen", "verify", "delete"],
    "Set up": ["demo", "init", "doctor", "strategies", "roles", "persona"],
    "Other ways in": ["serve", "mcp", "batch", "eval"],
}
_ALLOCATIONS_PER_COLLECTION = 100_000
_EXAMPLES = """\
  roundtable discuss "Where do we keep the ledger?" --option PostgreSQL --option MongoDB
  roundtable review design.md -m openai:gpt-5-mini -m ollama:qwen3:8b
  roundtable panel "Should we raise prices by 30%?" --outcome "action plan"
  roundtable show last --format html --output memo.html
"""


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in GROUPS.items():
            rows = [
                (f"{n:10}", self.commands[n].get_short_help_str(100)) for n in names if n in self.commands
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)
        formatter.write(f"\nExamples:\n{_EXAMPLES}")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"roundtable {version('roundtable-council')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Put a question or a design before several language models, and get a decision you can check."""


def build() -> typer.Typer:
    app = typer.Typer(
        name="roundtable",
        cls=_Grouped,
        callback=_program,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    # The SDKs build a great many lasting objects as they load, which the collector would search over and
    # over, and once more at exit.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build()(prog_name="roundtable")
    except RoundtableError as error:
        from roundtable.inputs.text import visible

        print(visible(f"Error: {error}"), file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if os.environ.get("ROUNDTABLE_DEBUG"):
            raise
        print(f"Error: {error}\nCheck the path, its permissions and free disk space.", file=sys.stderr)
        sys.exit(1)
