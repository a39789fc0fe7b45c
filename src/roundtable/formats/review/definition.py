"""The review, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.review.planning import ReviewRequest, plan_review
from roundtable.formats.review.recount import recheck
from roundtable.formats.review.rules import run_review

FORMATS = [Format(ReviewRequest, plan_review, run_review, recheck)]
