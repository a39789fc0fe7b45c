"""What can be done with one persona, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.personas import asking, building, remembering

FORMATS = [
    Format(building.NewRequest, building.plan_new, building.run_new, building.recheck),
    Format(asking.AskRequest, asking.plan_ask, asking.run_ask, asking.recheck),
    Format(
        remembering.RememberRequest, remembering.plan_remember, remembering.run_remember, remembering.recheck
    ),
]
