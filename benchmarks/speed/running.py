"""Running one command in an empty home, and what can be read off its calls."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

from server import Call


@dataclass
class Run:
    started: float
    ended: float
    cpu: float
    megabytes: float
    output: str
    calls: Sequence[Call] = ()

    @property
    def seconds(self) -> float:
        return self.ended - self.started

    @property
    def prompt_bytes(self) -> int:
        return sum(call.size for call in self.calls)

    @property
    def waves(self) -> list[list[Call]]:
        """A call opens a wave when every earlier call has been answered."""
        waves: list[list[Call]] = []
        for call in self.calls:
            if not waves or call.arrived >= max(earlier.answered for earlier in waves[-1]):
                waves.append([])
            waves[-1].append(call)
        return waves

    @property
    def longest_idle(self) -> float:
        """From a wave's last reply until the next wave's last call has arrived."""
        return max(after[-1].arrived - max(c.answered for c in wave) for wave, after in pairwise(self.waves))

    def repeated_share(self, *, schema_first: bool) -> float:
        """Of the prompt bytes after each model's first call, those in a prefix that the model has seen."""
        seen: dict[str, list[bytes]] = {}
        repeated = whole = 0
        for call in self.calls:
            text = call.schema + call.prompt if schema_first else call.prompt
            if earlier := seen.setdefault(call.model, []):
                repeated += max(_common_length(text, other) for other in earlier)
                whole += len(text)
            earlier.append(text)
        return repeated / whole


def _common_length(one: bytes, other: bytes) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


async def run(command: Sequence[object], home: Path, calls: Sequence[Call] = (), **variables: str) -> Run:
    """The command gets none of this machine's variables, files in its home, or programs."""
    environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": str(home / "none"), "LANG": "C.UTF-8"}

    def wait() -> Run:
        with TemporaryFile() as output, TemporaryFile() as errors:
            started = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=home,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            _, status, used = os.wait4(process.pid, 0)
            ended, process.returncode = time.perf_counter(), os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode:
                raise RuntimeError(f"{process.args[:3]} failed:\n{errors.read().decode()[-2000:]}")
            peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            return Run(started, ended, used.ru_utime + used.ru_stime, peak, output.read().decode(), calls)

    return await asyncio.to_thread(wait)
