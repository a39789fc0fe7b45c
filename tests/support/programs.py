"""Stand-ins for agent programs. Put them in a folder that is the whole of PATH."""

import json
import sys
import textwrap
import time

import psutil

_OPENING = """\
#!{python} -IS
import json, os, sys, time
def note(**facts):
    with open({record!r}, "a") as file:
        file.write(json.dumps(facts) + "\\n")
def emit(*events):
    for event in events:
        print(json.dumps(event), flush=True)
def leave_child(detached=False):
    child = os.fork()
    if child == 0:
        if detached:
            os.setsid()
        time.sleep(120)
        os._exit(0)
    note(child=child)
note(pid=os.getpid(), arguments=sys.argv[1:], folder=os.getcwd(), files=os.listdir(), env=dict(os.environ))
"""


class StandIn:
    """An executable that runs `body`, which is Python and may call note, emit and leave_child."""

    def __init__(self, folder, name, body):
        self._record = folder / f"{name}.record"
        self.path = folder / name
        opening = _OPENING.format(python=sys.executable, record=str(self._record))
        self.path.write_text(opening + textwrap.dedent(body), encoding="utf-8")
        self.path.chmod(0o755)

    @property
    def facts(self):
        """All that it has noted so far."""
        lines = self._record.read_text().split("\n")[:-1] if self._record.exists() else []
        return {key: value for line in lines for key, value in json.loads(line).items()}

    def left_nothing_running(self):
        started = [self.facts["pid"], *([self.facts["child"]] if "child" in self.facts else [])]
        return eventually(lambda: not any(map(_running, started)))


def _running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
