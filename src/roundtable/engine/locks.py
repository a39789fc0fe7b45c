"""One lock for each live run. The system drops it when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from roundtable.errors import InputError

# Long enough to outlast `is_live` in another process, which holds the lock for an instant.
_PATIENCE_SECONDS = 0.3


@contextmanager
def holding(home: Path, run: str) -> Iterator[None]:
    lock = _lock(home, run)
    try:
        lock.acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise InputError(f"Run {run} is already running.", "Wait for it to stop, or stop it first.") from None
    try:
        yield
    finally:
        lock.release()


def is_live(home: Path, run: str) -> bool:
    if not lock_file(home, run).exists():
        return False
    try:
        # A second try tells a live run from another reader that is probing it.
        with _lock(home, run).acquire(timeout=0.002, poll_interval=0.003):
            return False
    except Timeout:
        return True


def lock_file(home: Path, run: str) -> Path:
    return home / "locks" / f"{run}.lock"


def _lock(home: Path, run: str) -> FileLock:
    return FileLock(lock_file(home, run), thread_local=False)
