"""Fuzz each parser for a bounded time, and print every kind of crash, false property and slow input once.

python benchmarks/fuzz.py [--seconds 10] [--seed 0] [TARGET...]
"""

import argparse
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.fuzz import TARGETS, mutated

MOST_REPEATS = 20_000
SLOW_SECONDS = 1.5


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


def fuzz(name, seconds, seed, folder):
    target, sample = TARGETS[name]
    dice, seen, inputs = random.Random(f"{name}/{seed}"), set(), 0
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        text, inputs = mutated(dice, sample, MOST_REPEATS), inputs + 1
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
        try:
            target(text, folder)
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            frames = traceback.extract_tb(error.__traceback__)
            frame = ([f for f in frames if "roundtable" in Path(f.filename).parts] or frames)[-1]
            if (kind := f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}") not in seen:
                seen.add(kind)
                brief = re.sub(r"(?s)(.{1,40}?)\1{20,}", r"\1\1…", text)
                print(f"  {kind}: {brief[:700]!a}")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{name}: {inputs:,} inputs, {len(seen)} findings", flush=True)
    return len(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time, for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    arguments = parser.parse_args()
    signal.signal(signal.SIGVTALRM, give_up)
    with tempfile.TemporaryDirectory() as folder:
        found = [fuzz(name, arguments.seconds, arguments.seed, Path(folder)) for name in arguments.targets]
    return int(any(found))


if __name__ == "__main__":
    sys.exit(main())
