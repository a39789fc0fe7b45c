"""Reading an attached file, estimating a run, and starting it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from roundtable.api import council, preparing, running
from roundtable.api.guarded import prepare_guarded
from roundtable.engine.plan import Plan
from roundtable.errors import InputError
from roundtable.inputs.documents import gather
from roundtable.inputs.limits import MAX_OFFICE_FILE_BYTES, MAX_TOTAL_TEXT_BYTES
from roundtable.inputs.names import pick
from roundtable.pages.html.seating import Seating
from roundtable.web.bodies import Body, read_bytes, read_json
from roundtable.web.form import FORMS
from roundtable.web.site import Site, site_of
from roundtable.web.templating import fill

_LARGEST_BODY = 2 * MAX_TOTAL_TEXT_BYTES  # JSON spells a line break or a quotation mark with two bytes
_LONGEST_NAME_BYTES = 255


class _Start(Body):
    format: str
    options: dict[str, Any]
    dry_run: bool = False


async def start(request: Request) -> Response:
    site, body = site_of(request), await read_json(request, _Start, _LARGEST_BODY)
    name = pick(body.format, FORMS, "format")
    plan = await run_in_threadpool(prepare_guarded, name, body.options, site.workspace, site.offered)
    if body.dry_run:
        return JSONResponse(await run_in_threadpool(_estimate, site, plan, body.options))
    run = site.background.launch(await run_in_threadpool(_begin, site, plan, body.options))
    return JSONResponse({"id": run}, 201, {"location": f"/runs/{run}"})


async def read_file(request: Request) -> Response:
    """The text of an upload, for the form to send along. Nothing is kept."""
    name = request.query_params.get("name", "")
    unsafe = name.strip(". ") == "" or any(char in "/\\:" or char < " " for char in name)
    if unsafe or len(name.encode()) > _LONGEST_NAME_BYTES:
        raise InputError("The file needs a plain name, without a folder.", "Rename it, and attach it again.")
    data = await read_bytes(request, MAX_OFFICE_FILE_BYTES)
    return JSONResponse(await run_in_threadpool(_read_upload, name, data))


def _begin(site: Site, plan: Plan, options: dict[str, Any]) -> running.Claim:
    if plan.format == "council" and (options.get("models") or site.workspace.config.models):
        # It carries on the folder's unfinished run, if there is one, so no stored reply is bought again.
        return council.begin(options | plan.caps.model_dump(), site.workspace)
    return running.begin(plan, site.workspace)


def _read_upload(name: str, data: bytes) -> dict[str, object]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(data)
        gathered = gather([path], Path(folder))
    return gathered.documents[0].model_dump() | {"warnings": gathered.skipped}


def _estimate(site: Site, plan: Plan, options: dict[str, Any]) -> dict[str, object]:
    infos = preparing.check_models(plan, site.workspace)
    seating = Seating([seat.name for seat in plan.seats])
    html = fill(
        "forms/estimate.html",
        plan=plan,
        seats=[(seat, infos[seat.name]) for seat in plan.everyone if plan.estimate.turns_of(seat.name)[1]],
        seating=seating,
        forecast=preparing.forecast(plan, site.workspace),
    )
    return {
        "html": html,
        "seats": [{"name": seat.name, "model": seat.model} for seat in plan.seats],
        "strategy": plan.strategy,
        "recommended": _recommended(site, plan, options),
    }


def _recommended(site: Site, plan: Plan, options: dict[str, Any]) -> str | None:
    """The strategy that this run would get if the person chose none."""
    if not options.get("strategy"):
        return plan.strategy
    unchosen = options | dict.fromkeys(("strategy", "pro", "con", "attachments", "context"))
    try:
        return prepare_guarded(plan.format, unchosen, site.workspace, site.offered).strategy
    except InputError:
        return None
