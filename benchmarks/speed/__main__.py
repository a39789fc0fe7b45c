"""Speed and prompt sizes, against a loopback server of fixed latency. Exits 1 if a target is missed.

python benchmarks/speed                          Roundtable alone
python benchmarks/speed --install FOLDER         put the three peers there, once
python benchmarks/speed --peers FOLDER           beside the peers, without a network (Linux)
"""

import argparse
import asyncio
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import rivals
from measures import MEASURES, Bench, Row
from running import Run


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([f"| {header} |", "|---" * (header.count("|") + 1) + "|", *lines, ""])


def profile(name: str, run: Run) -> list[object]:
    return [
        name,
        len(run.calls),
        len(run.waves),
        f"{run.prompt_bytes:,}",
        f"{run.seconds:.2f} s",
        f"{run.calls[0].arrived - run.started:.2f} s",
        f"{1000 * run.longest_idle:.0f} ms",
        f"{run.ended - max(call.answered for call in run.calls):.2f} s",
        f"{run.cpu:.1f} s",
        f"{run.megabytes:.0f} MB",
    ]


async def measure(bench: Bench, names: Iterable[str]) -> list[Row]:
    rows = []
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        rows += await MEASURES[name](bench)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--install", type=Path, metavar="FOLDER")
    parser.add_argument("--peers", type=Path, metavar="FOLDER")
    parser.add_argument("--latency", type=float, default=5, help="seconds a reply; twice that in the batch")
    parser.add_argument("--only", action="append", choices=MEASURES, help="repeatable")
    given = parser.parse_args()
    if given.install:
        rivals.install(given.install)
        return
    if given.latency <= 0:
        parser.error("the latency must be above 0")
    if given.peers:
        if not rivals.AUTOGEN.binary(given.peers, "python").exists():
            parser.error(f"the peers are not in {given.peers}; put them there with --install")
        rivals.keep_to_loopback()
    load = os.getloadavg()[0]
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), given.latency, given.peers and given.peers.resolve())
        rows = asyncio.run(measure(bench, given.only or MEASURES))
    print(f"Four seats, {given.latency:g} s replies, {os.cpu_count()} cores, load {load:.1f} at the start.\n")
    marks = {True: "met", False: "**missed**", None: ""}
    print(
        table("Measure | Result | Target | ", ([r.measure, r.result, r.target, marks[r.met]] for r in rows))
    )
    if bench.runs:
        header = "Run | Calls | Waves | Prompt bytes | Time | To first call | Idle | To exit | CPU | Memory"
        print(table(header, (profile(name, run) for name, run in bench.runs.items())))
    raise SystemExit(any(row.met is False for row in rows))


main()
