"""Run as a script beside each program, to end it if Roundtable itself is killed.

Standard input is a pipe that only Roundtable holds, so it closes when Roundtable dies for any reason.
"""

import contextlib
import os
import shutil
import signal
import sys

if __name__ == "__main__":
    for group in sys.stdin.read().split():
        with contextlib.suppress(OSError):
            os.killpg(int(group), signal.SIGKILL)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
