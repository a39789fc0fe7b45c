"""The council, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.council.planning import plan_council
from roundtable.formats.council.recount import recheck
from roundtable.formats.council.request import CouncilRequest
from roundtable.formats.council.rules import run_council

FORMATS = [Format(CouncilRequest, plan_council, run_council, recheck)]
