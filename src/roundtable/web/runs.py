"""A run's page, its saved forms, and the stream that keeps the page up to date."""

import asyncio
import json
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from roundtable.api import rendering
from roundtable.engine.history import History
from roundtable.engine.store import Store
from roundtable.errors import InputError
from roundtable.inputs.names import pick
from roundtable.web.refusals import RefusalError
from roundtable.web.site import Site, site_of
from roundtable.web.templating import page
from roundtable.web.watching import VIEWS, Watch

_TICK_SECONDS = 0.15
_RESTING_TICK_SECONDS = 0.3
_MEDIA_TYPES = {"html": "text/html", "md": "text/markdown", "json": "application/json"}


def load(request: Request) -> History:
    with Store(site_of(request).workspace.home) as store:
        try:
            return History.load(store, request.path_params["run"][:80])
        except InputError as error:
            raise RefusalError(404, error.cause, error.remedy) from None


def show(request: Request) -> Response:
    history, site = load(request), site_of(request)
    if "format" in request.query_params:
        kind = pick(request.query_params["format"], _MEDIA_TYPES, "format")
        saved = {"content-disposition": f'attachment; filename="roundtable-{history.run}.{kind}"'}
        text = rendering.render(history, kind)
        return Response(text.encode(errors="replace"), 200, saved, _MEDIA_TYPES[kind])
    watch = Watch(site, history, _view(request))
    with Store(site.workspace.home) as store:
        watch.catch_up(store)
    return page("run.html", history=history, title=watch.title, parts=watch.parts(), view=watch.view)


def events(request: Request) -> Response:
    site = site_of(request)
    return StreamingResponse(
        _changes(site, Watch(site, load(request), _view(request))), media_type="text/event-stream"
    )


def _view(request: Request) -> str | None:
    typed = request.query_params.get("view")
    return pick(typed, VIEWS, "view") if typed else None


async def _changes(site: Site, watch: Watch) -> AsyncIterator[str]:
    """Each message lists the page's parts in order, with the HTML of those that changed.

    The first holds them all, so a page that reconnects needs nothing that it missed.
    """
    sent: dict[str, str] = {}
    yield "retry: 1000\n\n"
    with Store(site.workspace.home) as store:
        while not site.closing:
            try:
                changed = await run_in_threadpool(watch.catch_up, store)
            except InputError:
                yield "event: deleted\ndata:\n\n"
                return
            if changed or not sent:
                parts = await run_in_threadpool(watch.parts)
                news = [[name, None if sent.get(name) == html else html] for name, html in parts.items()]
                sent = parts
                message = {"title": watch.title, "status": watch.history.status, "parts": news}
                yield f"data: {json.dumps(message)}\n\n"
            await asyncio.sleep(_TICK_SECONDS if watch.history.live else _RESTING_TICK_SECONDS)
