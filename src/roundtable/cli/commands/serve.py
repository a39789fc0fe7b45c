"""`serve`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", metavar="MODEL", help="Offer this model beside the configured ones. Repeatable."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Default: 8642, or a free one if that is taken."),
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
) -> None:
    """Start, watch and read runs in your browser."""
    import sys
    import threading
    import webbrowser
    from contextlib import suppress

    from roundtable.inputs.workspace import Workspace
    from roundtable.web.server import Server

    server = Server(Workspace(), port, models or ())
    print(server.address, flush=True)
    print("Open that address. It holds a token, so keep it to yourself. Ctrl-C stops.", file=sys.stderr)
    if open_browser:  # some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_forever()
