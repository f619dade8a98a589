"""Find the files below a folder that git ignores.

The rules are those of each .gitignore from the top of the checkout down, and of .git/info/exclude. git itself is not
run, since a checkout's config can name programs for it to start.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

Rules = tuple[tuple[Path, GitIgnoreSpec], ...]
"""Each list of patterns has the folder that it counts from. The one that decides first comes first."""


def _patterns_in(path: Path) -> GitIgnoreSpec:
    """As in git, a file that cannot be read has no patterns, and a pattern that is malformed matches nothing."""
    patterns: list[Any] = []
    with suppress(OSError):
        for line in os.fsdecode(path.read_bytes()).removeprefix("\ufeff").splitlines():
            with suppress(ValueError, re.error):
                patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _is_checkout(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _rules_in(folder: Path, outer: Rules) -> Rules:
    if _is_checkout(folder):
        outer = ((folder, _patterns_in(folder / ".git/info/exclude")),)
    own = _patterns_in(folder / ".gitignore")
    return ((folder, own), *outer) if own else outer


def _is_ignored(path: Path, rules: Rules, ending: str = "") -> bool:
    """A folder has the `ending` /."""
    verdicts = (patterns.check_file(path.relative_to(home).as_posix() + ending).include for home, patterns in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def ignored_below(named: Path, paths: Collection[str]) -> set[str]:
    """Pick from `paths`, which count from the folder. One who names a folder that is ignored means to have it read."""
    named = named.resolve()
    top = next(filter(_is_checkout, (named, *named.parents)), named)

    @cache
    def rules_for(folder: Path) -> Rules | None:
        """Give None for a folder that is ignored whole."""
        outer = () if folder == top else rules_for(folder.parent)
        if outer is None or _is_ignored(folder, outer, "/"):
            return _rules_in(folder, ()) if folder == named else None
        return _rules_in(folder, outer)

    def is_left_out(path: Path) -> bool:
        rules = rules_for(path.parent)
        return rules is None or _is_ignored(path, rules)

    ignored = {path for path in paths if is_left_out(named / path)}
    return ignored if len(ignored) < len(paths) else set()  # A pattern such as data/* ignores the folder too.
