"""The app on a loopback port."""

import secrets
import socket
from collections.abc import Sequence

import uvicorn

from roundtable.engine.pool import ModelPool
from roundtable.errors import InputError
from roundtable.inputs.config import split_binding
from roundtable.inputs.workspace import Workspace
from roundtable.web.app import create_app
from roundtable.web.site import Site

USUAL_PORT = 8642
_HOST = "127.0.0.1"


class Server(uvicorn.Server):
    """It listens once it is made, so `address` can be opened before `serve_forever` is called."""

    def __init__(self, workspace: Workspace, port: int | None = None, models: Sequence[str] = ()) -> None:
        pool = ModelPool(workspace.config)
        for text in models:
            pool.get(split_binding(text)[1])  # a bad name or a missing key is refused now
        self._site = Site(workspace, models)
        self._socket = _listen(port)
        self.token = secrets.token_urlsafe(24)
        self.origin = f"http://{_HOST}:{self._socket.getsockname()[1]}"
        self.address = f"{self.origin}/?token={self.token}"
        super().__init__(
            uvicorn.Config(
                create_app(self._site, self.token),
                ws="none",
                log_config=None,
                access_log=False,  # it would repeat the token
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=3,
            )
        )

    def serve_forever(self) -> None:
        with self._socket:
            self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.closing = True
        await super().shutdown(sockets)


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(
            f"Cannot listen on port {port}: {str(error.strerror).partition(' (')[0]}.",
            "Choose another with --port; 0 picks a free one.",
        ) from None
    # Connections inherit this. Without it each small response waits for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
