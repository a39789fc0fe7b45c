"""The follow-up question, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.followup.planning import FollowUpRequest, plan_follow_up
from roundtable.formats.followup.rules import recheck, run_follow_up

FORMATS = [Format(FollowUpRequest, plan_follow_up, run_follow_up, recheck)]
