"""List a folder's files as git would, without leaving it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roundtable.errors import InputError
from roundtable.inputs.secrets import SECRET_FOLDERS
from roundtable.inputs.text import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_BOOKKEEPING = frozenset({".git", ".hg", ".svn", ".roundtable", ".gitignore", ".DS_Store"})


@dataclass(frozen=True)
class Entry:
    """A file to read, or something that is left out for the reason given."""

    path: Path
    left_out: str = ""


@dataclass(frozen=True)
class _Rules:
    folder: Path
    patterns: "GitIgnoreSpec"

    def without_patterns_for(self, folder: Path) -> "_Rules":
        from pathspec import GitIgnoreSpec

        relative = f"{folder.relative_to(self.folder).as_posix()}/"
        kept = [pattern for pattern in self.patterns.patterns if not pattern.match_file(relative)]
        return _Rules(self.folder, GitIgnoreSpec(kept, backend="simple"))


def walk(folder: Path) -> Iterator[Entry]:
    """Everything under a resolved folder, in name order."""
    pending = [(folder, _inherited_rules(folder))]
    while pending:
        path, rules = pending.pop()
        if path != folder and (reason := _why_left_out(path, folder, rules)):
            yield Entry(path, reason)
        elif not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where permission is denied)
            yield Entry(path)
        else:
            try:
                children = sorted(path.iterdir(), key=lambda child: child.name, reverse=True)
            except OSError as error:
                yield Entry(path, f"cannot be read: {error.strerror}")
                continue
            rules = [*rules, *_read_rules(path, ".gitignore")]
            pending.extend((child, rules) for child in children if child.name not in _BOOKKEEPING)


def _why_left_out(path: Path, root: Path, rules: Sequence[_Rules]) -> str:
    try:
        is_folder, is_link = path.is_dir(), path.is_symlink()
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    if _is_ignored(path, is_folder, rules):
        return "is ignored by .gitignore"
    if is_link:
        # A target inside the folder is read, or left out, under its own name.
        inside = Path(os.path.realpath(path)).is_relative_to(root)
        return (
            "is a link to something else in the folder"
            if inside
            else "is a link that leads out of the folder"
        )
    return "may hold secrets" if is_folder and path.name in SECRET_FOLDERS else ""


def _is_ignored(path: Path, is_folder: bool, rules: Sequence[_Rules]) -> bool:
    for rule in reversed(rules):
        relative = path.relative_to(rule.folder).as_posix()
        verdict = rule.patterns.check_file(relative + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


def _inherited_rules(folder: Path) -> list[_Rules]:
    """The rules from the repository's root down to the folder's parent."""
    chain = [folder, *folder.parents]
    top = next((n for n, above in enumerate(chain) if os.path.lexists(above / ".git")), None)
    if top is None:
        return []
    rules = _read_rules(chain[top], ".git/info/exclude")
    for above in reversed(chain[1 : top + 1]):
        rules += _read_rules(above, ".gitignore")
    if _is_ignored(folder, True, rules):
        # Whoever names an ignored folder wants it read; the other rules still apply inside it.
        return [rule.without_patterns_for(folder) for rule in rules]
    return rules


def _read_rules(folder: Path, name: str) -> list[_Rules]:
    if not os.path.isfile(folder / name):  # noqa: PTH113 (Path.is_file raises where permission is denied)
        return []

    from pathspec import GitIgnoreSpec

    try:
        lines = read_text(folder / name, allow_empty=True).split("\n")
    except InputError as error:
        # Going on without the rules would send the very files that they keep private.
        raise InputError(error.cause, "Mend it, or name the files one by one.") from None
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # Git also passes over a malformed pattern.
            patterns.extend(GitIgnoreSpec.from_lines([line], backend="simple").patterns)
    return [_Rules(folder, GitIgnoreSpec(patterns, backend="simple"))]
