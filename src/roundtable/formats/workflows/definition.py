"""The workflows, as the API sees them."""

from roundtable.formats.base import Format
from roundtable.formats.workflows.planning import (
    BrainstormRequest,
    DesignRequest,
    SpecsRequest,
    plan_workflow,
)
from roundtable.formats.workflows.recount import recheck
from roundtable.formats.workflows.rules import run_workflow

FORMATS = [
    Format(request, plan_workflow, run_workflow, recheck)
    for request in (BrainstormRequest, SpecsRequest, DesignRequest)
]
