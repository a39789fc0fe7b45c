"""Make a finished run the one that `roundtable demo` replays: record_demo.py PROJECT RUN"""

import json
import sys
from pathlib import Path

from roundtable.api.stored import load
from roundtable.inputs.workspace import Workspace

RECORDING = Path(__file__).parents[1] / "src" / "roundtable" / "demo" / "recording.json"


def main(project: str, run: str) -> None:
    history = load(run, Workspace(Path(project)))
    if history.status != "done":
        sys.exit(f"Run {history.run} is not finished.")
    if any(seat.model != "local" for seat in history.plan.everyone):
        sys.exit("Record a run on `local` alone: any other model's name may hold a path or an address.")
    began = history.events[0].at
    lines = [
        json.dumps(
            {"seq": e.seq, "at": round(e.at - began, 2), "kind": e.kind, "step": e.step, "data": e.data},
            ensure_ascii=False,
        )
        for e in history.events
    ]
    events = ",\n".join(lines)
    RECORDING.write_text(f'{{"run": "{history.run}", "events": [\n{events}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
