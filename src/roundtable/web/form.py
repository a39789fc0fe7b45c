"""The form that starts a run. Each control is named as the request field that it fills."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from roundtable.api import council, library
from roundtable.api.personas import personas
from roundtable.formats.council.folder import DEFAULT_FOLDER
from roundtable.formats.discussion.strategy import Strategy
from roundtable.formats.workflows.profile import load_profile
from roundtable.inputs.config import configured_models, split_binding
from roundtable.inputs.names import pick
from roundtable.inputs.workspace import Workspace
from roundtable.web.site import EMBEDDED, Site, site_of
from roundtable.web.templating import page


@dataclass(frozen=True)
class Form:
    title: str
    purpose: str
    template: str
    asks: str = ""
    example: str = ""


FORMS = {
    "discussion": Form(
        "Discussion",
        "Put a question to the table. Get a vote, the dissent and a memo.",
        "discussion",
        "What should the table decide?",
        "Where do we keep the ledger?",
    ),
    "review": Form("Review", "Have a document checked. Each finding points at its line.", "review"),
    "council": Form(
        "Design council",
        "One author drafts, reviewers criticise, and you settle conflicts.",
        "council",
        "What should be designed?",
        "A service that sends invoices and chases late ones.",
    ),
    "panel": Form(
        "Panel",
        "Three or four personas argue a topic under a moderator.",
        "panel",
        "What should the panel discuss?",
        "Should we raise prices by 30%?",
    ),
    "brainstorm": Form(
        "Brainstorm",
        "Dream, plan and criticise. Leaves ranked ideas and their risks.",
        "discussion",
        "What do you need ideas for?",
        "Ways to cut the time to a customer's first invoice.",
    ),
    "specs": Form(
        "Specs",
        "Work through an agenda to agreed requirements.",
        "discussion",
        "What should be specified?",
        "A booking tool for a small clinic.",
    ),
    "design": Form(
        "Architecture",
        "From requirements to an architecture and decision records.",
        "discussion",
        "What needs an architecture?",
        "A booking tool for a small clinic.",
    ),
}


def show(request: Request) -> Response:
    site = site_of(request)
    name = pick(request.query_params.get("format", "discussion"), FORMS, "format")
    form, workspace = FORMS[name], site.workspace
    seats_roles = form.template == "discussion"
    cast = personas(workspace) if name == "panel" else []
    return page(
        f"forms/{form.template}.html",
        name=name,
        form=form,
        forms=FORMS,
        offered=site.offered,
        ticked=_ticked(site),
        configured=bool(workspace.config.models) and not site.flagged_models,
        config=workspace.config,
        personas=cast,
        **(_council_folders(workspace) if name == "council" else {}),
        known=[(one.name, one.title) for one in library.roles(workspace)]
        if seats_roles
        else [(one.name, one.title) for one in cast if not one.problem],
        strategies=_strategies(name, workspace) if seats_roles else {},
    )


def _strategies(format_name: str, workspace: Workspace) -> dict[str, Strategy]:
    strategies = library.strategies(workspace)
    if format_name == "discussion":
        return strategies
    limits = load_profile(format_name, workspace).strategy_constraints
    allowed = [limits.forced] if limits.forced else limits.allowed
    return {name: strategy for name, strategy in strategies.items() if name in allowed}


def _council_folders(workspace: Workspace) -> dict[str, object]:
    """A new council gets a folder of its own, so the form never has to move an earlier one."""
    folder, number, unfinished = DEFAULT_FOLDER, 1, []
    while (status := council.status(workspace, folder)).files:
        unfinished += [] if status.design else [folder]
        number += 1
        folder = f"{DEFAULT_FOLDER}-{number}"
    return {"free_folder": folder, "unfinished": unfinished}


def _ticked(site: Site) -> list[str]:
    config = site.workspace.config.model_copy(update={"facilitator": None})
    return [split_binding(text)[1] for text in site.flagged_models] or configured_models(config) or [EMBEDDED]
