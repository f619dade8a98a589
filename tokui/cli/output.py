"""Results go to standard output; progress and warnings go to standard error.

The standard streams, which a process may be started without.
"""

import errno
import faulthandler
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import OnProgress, Progress
from tokui.core.text import visible
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.tokenizer import Tokenizer

WINDOWS = sys.platform == "win32"


def say(*lines: str) -> None:
    print("\n".join(map(visible, lines)))


def warn(message: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        print(f"tokui: {visible(message)}", file=sys.stderr)


def opened(name: str) -> Tokenizer:
    """The tokenizer that an argument names, with a warning of anything that was guessed."""
    tokenizer = open_tokenizer(name)
    for warning in tokenizer.warnings:
        warn(warning)
    return tokenizer


def print_json(value: Any) -> None:
    # JSON leaves C1 controls and bidi overrides raw, and a terminal would obey them.
    text = json.dumps(value, ensure_ascii=False)
    if sys.stdout.isatty():
        text = "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in text)
    print(text)


@contextmanager
def progress_bar() -> Iterator[OnProgress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn(tr("left")),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        stage, task = "", bar.add_task(tr("Starting"), total=None)

        def show(progress: Progress) -> None:
            nonlocal stage, task
            if progress.stage != stage:
                bar.remove_task(task)
                stage, task = progress.stage, bar.add_task(progress.stage.label, total=progress.total)
            bar.update(task, completed=progress.done, total=progress.total)

        yield show


class _ClosedInput(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        raise TokuiError(tr("Standard input is closed. Give the input as an argument."))


def _silence(descriptor: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    if nowhere == descriptor:
        os.set_inheritable(descriptor, True)
    else:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)


def _fill_closed_descriptors() -> None:
    """Or else the next file to be opened would get that number, and with it whatever a library prints."""
    for descriptor in range(3):
        try:
            os.fstat(descriptor)
        except OSError:
            _silence(descriptor)


def set_up_streams() -> None:
    """Afterwards all three exist, and output is UTF-8."""
    _fill_closed_descriptors()
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BufferedReader(_ClosedInput()), "utf-8")
    for name, errors in (("stdout", "replace"), ("stderr", "backslashreplace")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


def drop_native_messages() -> None:
    """Rust prints each panic straight to descriptor 2, before Python hears of it. So Python gets another descriptor."""
    if sys.stderr is sys.__stderr__:
        own = open(os.dup(2), "w", 1, "utf-8", "backslashreplace", "\n", closefd=False)  # noqa: SIM115
        sys.stderr = sys.__stderr__ = own  # type: ignore[misc]
        faulthandler.enable(own)  # Or a crash in native code would leave no word.
        _silence(2)


def has_lost_its_reader(error: Exception) -> bool:
    """As after `| head`. Windows calls that an invalid argument."""
    if WINDOWS and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and not sys.stdout.isatty()
    return isinstance(error, BrokenPipeError)


def drop_unwritable_output() -> None:
    """Python would fail on it again as it exits, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _silence(stream.fileno())
