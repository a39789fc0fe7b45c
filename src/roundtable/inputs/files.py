"""Write files so that they appear whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roundtable.errors import RoundtableError
from roundtable.inputs.text import one_line

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_OPEN_FILES = Path("/proc/self/fd")


def write_atomic(path: Path, text: str | bytes) -> None:
    """Create or replace a file. A link stays a link, and an existing file keeps its mode."""
    with _explained(path):
        path = Path(os.path.realpath(path))
        if path.exists() and not path.is_file():
            raise RoundtableError(f"{one_line(str(path))} is not a regular file.", "Choose another path.")
        path.parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else as_written(text)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        if mode is None:
            # A new file needs no temporary name at all.
            with suppress(FileExistsError):
                if _write_unnamed(path, data, mode):
                    _sync_folder(path.parent)
                    return
        with _temporary_name(path) as temporary:
            if not _write_unnamed(temporary, data, mode):
                _write_named(temporary, data, mode)
            temporary.replace(path)
        _sync_folder(path.parent)


def create_exclusive(path: Path, text: str) -> bool:
    """Create a file, or return False if the name is taken. Of two racing processes, one wins."""
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        data = as_written(text)
        try:
            if not _write_unnamed(path, data, None):
                with _temporary_name(path) as temporary:
                    _write_named(temporary, data, None)
                    _claim(temporary, path)
        except FileExistsError:
            return False
        _sync_folder(path.parent)
        return True


def as_written(text: str) -> bytes:
    return text.replace("\r\n", "\n").encode("utf-8", "replace")


def _write_unnamed(path: Path, data: bytes, mode: int | None) -> bool:
    """Fill a nameless file, then name it, so that a kill leaves nothing. False where the system cannot."""
    flag = getattr(os, "O_TMPFILE", 0)
    if not flag or not _OPEN_FILES.is_dir():
        return False
    try:
        descriptor = os.open(path.parent, flag | os.O_WRONLY, 0o666)
    except OSError:
        return False
    try:
        _fill(descriptor, data, mode)
        # Given a folder descriptor, Python calls linkat, which can follow the link to the open file.
        open_files = os.open(_OPEN_FILES, os.O_RDONLY)
        try:
            os.link(str(descriptor), path, src_dir_fd=open_files)
        except FileExistsError:
            raise
        except OSError:
            return False
        finally:
            os.close(open_files)
    finally:
        os.close(descriptor)
    return True


def _write_named(path: Path, data: bytes, mode: int | None) -> None:
    descriptor = os.open(path, _CREATE, 0o666)
    try:
        _fill(descriptor, data, mode)
    finally:
        os.close(descriptor)


def _fill(descriptor: int, data: bytes, mode: int | None) -> None:
    if mode is not None and hasattr(os, "fchmod"):
        with suppress(PermissionError):  # FAT has no modes.
            os.fchmod(descriptor, mode)
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.fsync(descriptor)


def _claim(temporary: Path, path: Path) -> None:
    try:
        os.link(temporary, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        # Without hard links, the best on offer is to hold the name with an empty file for an instant.
        os.close(os.open(path, _CREATE, 0o666))
        temporary.replace(path)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _temporary_name(path: Path) -> Iterator[Path]:
    _remove_leftovers(path.parent)
    temporary = path.with_name(f".roundtable-{os.getpid()}-{os.urandom(8).hex()}.tmp")
    try:
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def _remove_leftovers(folder: Path) -> None:
    """The temporary files of processes that were killed while writing."""
    for path in folder.glob(".roundtable-*-*.tmp"):
        import psutil

        with suppress(OSError, ValueError, OverflowError):
            if not psutil.pid_exists(int(path.name.split("-")[1])):
                path.unlink()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason, remedy = error.strerror, "Check the path and its permissions, then try again."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Free some disk space, then try again."
        elif error.errno in (errno.EEXIST, errno.ENOTDIR):
            reason, remedy = "a file stands where a folder is needed", "Move it, or choose another path."
        raise RoundtableError(f"Cannot write {one_line(str(path))}: {reason}.", remedy) from error
