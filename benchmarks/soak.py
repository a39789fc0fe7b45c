"""Run every format under random faults and `kill -9`, resume each run to its end, and audit it.

    python benchmarks/soak.py [--runs 1000] [--first-seed 0] [--minutes M] [--only SCENARIO]

The folder of a run that fails its audit is kept. Needs a system with fork.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.scenarios import SCENARIOS
from support.server import ScriptedServer
from support.soak import Soak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop early after this long")
    parser.add_argument("--only", choices=SCENARIOS, help="skip the seeds that fall to other scenarios")
    arguments = parser.parse_args()
    names, folder = list(SCENARIOS), Path(tempfile.mkdtemp(prefix="roundtable-soak-"))
    deadline, failed = time.monotonic() + 60 * arguments.minutes, 0
    with ScriptedServer() as server:
        soak = Soak(server, folder)
        soak.rehearse([arguments.only] if arguments.only else names)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
            name = names[seed % len(names)]
            if arguments.only not in (None, name):
                continue
            if problems := soak.run(name, seed):
                failed += 1
                print(f"{name}, {folder}/run-{seed}:", *problems, sep="\n  ", flush=True)
            if soak.counts["runs"] % 100 == 0:
                print(f"{soak.counts['runs']} runs, {failed} failed", file=sys.stderr, flush=True)
            if time.monotonic() > deadline:
                break
    for what, number in [*sorted(soak.counts.items()), ("failed audits", failed)]:
        print(f"{number:8,} {what}")
    if not failed:
        shutil.rmtree(folder)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
