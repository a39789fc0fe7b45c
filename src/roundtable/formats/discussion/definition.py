"""The discussion, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.discussion.planning import plan_discussion
from roundtable.formats.discussion.recount import recheck
from roundtable.formats.discussion.rules import run_discussion
from roundtable.formats.discussion.settings import DiscussRequest

FORMATS = [Format(DiscussRequest, plan_discussion, run_discussion, recheck)]
