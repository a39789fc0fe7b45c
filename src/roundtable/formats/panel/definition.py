"""The panel, as the API sees it."""

from roundtable.formats.base import Format
from roundtable.formats.panel.planning import PanelRequest, plan_panel
from roundtable.formats.panel.recount import recheck
from roundtable.formats.panel.rules import run_panel

FORMATS = [Format(PanelRequest, plan_panel, run_panel, recheck)]
