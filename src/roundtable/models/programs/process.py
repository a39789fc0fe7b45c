"""Runs one program with a prompt on standard input, and leaves nothing of it running."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

KEPT_ERROR_BYTES = 4000
LAST_OUTPUT_SECONDS = 1.0  # for the pipes to drain once the program has gone
DEADLINE_IN_SILENCES = 10  # a program may keep reporting that it is trying again


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]
    folder: Path  # removed if Roundtable is killed; the program runs in an empty folder inside it
    prompt: bytes
    silence: float  # seconds without output after which the program is ended


@dataclass(frozen=True)
class Ending:
    code: int | None  # None if it ran out of time
    errors: str  # the end of its standard error


class _Pipes(asyncio.SubprocessProtocol):
    """Unlike asyncio's Process, this sees the exit even while a child keeps the pipes open."""

    def __init__(self, on_output: Callable[[bytes], None]) -> None:
        self._on_output = on_output
        self.errors = b""
        self.failure: Exception | None = None
        self.stirred = asyncio.Event()
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-KEPT_ERROR_BYTES:]
        elif self.failure is None:
            try:
                self._on_output(data)
            except Exception as error:
                self.failure = error
            self.stirred.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.stirred.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run(launch: Launch, on_output: Callable[[bytes], None]) -> Ending:
    """An error raised by `on_output` ends the program and is raised here."""
    workplace = launch.folder / "empty"
    workplace.mkdir()
    with _lifeline(launch.folder) as guard:
        transport, pipes = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Pipes(on_output),
            *launch.arguments,
            cwd=workplace,
            env=launch.environment | {"PWD": str(workplace)},
            start_new_session=True,
        )
        try:
            guard(transport.get_pid())
            stdin = transport.get_pipe_transport(0)
            assert isinstance(stdin, asyncio.WriteTransport)
            stdin.write(launch.prompt)
            stdin.write_eof()
            in_time = await _watch(pipes, launch.silence)
        finally:
            _end_family(transport.get_pid(), running=not pipes.exited.is_set())
            try:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(pipes.closed.wait(), LAST_OUTPUT_SECONDS)
            finally:
                transport.close()
    if pipes.failure:
        raise pipes.failure
    return Ending(transport.get_returncode() if in_time else None, pipes.errors.decode(errors="replace"))


async def _watch(pipes: _Pipes, silence: float) -> bool:
    try:
        async with asyncio.timeout(silence * DEADLINE_IN_SILENCES):
            while not (pipes.exited.is_set() or pipes.failure):
                async with asyncio.timeout(silence):
                    await pipes.stirred.wait()
                pipes.stirred.clear()
    except TimeoutError:
        return False
    return True


def _end_family(pid: int, *, running: bool) -> None:
    """Ends the process group, and descendants that left it while they can still be traced."""
    family: list[psutil.Process] = []
    if running:
        with contextlib.suppress(psutil.Error):
            program = psutil.Process(pid)
            family = [program, *program.children(recursive=True)]
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()


@contextlib.contextmanager
def _lifeline(folder: Path) -> Iterator[Callable[[int], object]]:
    """Gives a function that takes the process group to guard."""
    if sys.platform == "win32":
        yield lambda group: None
        return
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("lifeline.py")), str(folder)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, bufsize=0, start_new_session=True
    ) as watcher:
        pipe = watcher.stdin
        assert pipe is not None
        try:
            yield lambda group: pipe.write(b"%d\n" % group)
        finally:
            watcher.kill()
