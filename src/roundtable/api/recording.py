"""The recorded run that ships with the package."""

import json
from importlib.resources import files

from roundtable.engine.events import Event
from roundtable.engine.history import History


def recorded_run() -> History:
    recording = json.loads((files("roundtable") / "demo" / "recording.json").read_text(encoding="utf-8"))
    return History(recording["run"], [Event(recording["run"], **event) for event in recording["events"]])
