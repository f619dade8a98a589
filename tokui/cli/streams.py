"""Set up the standard streams, which a process may be started without, and read standard input."""

import codecs
import errno
import faulthandler
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr

WINDOWS = sys.platform == "win32"

INPUT_BLOCK = 1 << 18  # Standard input is read this many bytes at a time.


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
    """Otherwise the next file to be opened would get that number, and with it whatever a library prints."""
    for descriptor in range(3):
        try:
            os.fstat(descriptor)
        except OSError:
            _silence(descriptor)


def set_up_streams() -> None:
    """Make sure that all three streams exist, and that output is UTF-8."""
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
        faulthandler.enable(own)  # Otherwise a crash in native code would leave no word.
        _silence(2)


def has_lost_its_reader(error: Exception) -> bool:
    """Say whether the pipe has closed, as after `| head`. Windows calls that an invalid argument."""
    if WINDOWS and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and not sys.stdout.isatty()
    return isinstance(error, BrokenPipeError)


def drop_unwritable_output() -> None:
    """Drop output that cannot be written. Python would fail on it again as it exits, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _silence(stream.fileno())


def say_if_waiting_for_input() -> None:
    if sys.stdin.isatty():
        keys = "Ctrl+Z, Enter" if sys.platform == "win32" else "Ctrl+D"  # Not translated: they are keys.
        print(tr("Reading standard input; end with {keys}.", keys=keys), file=sys.stderr)


def standard_input_blocks() -> Iterator[str]:
    """Yield exactly what was sent, carriage returns included."""
    say_if_waiting_for_input()
    decoder, size, is_last = codecs.getincrementaldecoder("utf-8")(), 0, False
    while not is_last:
        data = sys.stdin.buffer.read(INPUT_BLOCK)
        is_first, is_last = size == 0, len(data) < INPUT_BLOCK  # To read on would need a second Ctrl+D.
        size += len(data)
        try:
            text = decoder.decode(data, is_last)
        except UnicodeDecodeError as error:
            place = size - len(error.object) + error.start
            raise TokuiError(
                tr("Standard input is not UTF-8 (at byte {place}). Convert it, for example with iconv.", place=place)
            ) from None
        yield text.removeprefix("\ufeff") if is_first else text


def read_standard_input() -> str:
    return "".join(standard_input_blocks())
