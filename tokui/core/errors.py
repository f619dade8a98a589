"""Work ends early in two ways: by a `TokuiError`, which the user can fix, or by being `Cancelled`."""

from collections.abc import Iterator
from contextlib import contextmanager

from tokui.core.i18n import Translation, headed, tr, translatable, translated
from tokui.core.redaction import masked_message

SYSTEM_REASONS = (
    translatable("No such file or directory"),
    translatable("Permission denied"),
    translatable("Operation not permitted"),
    translatable("Is a directory"),
    translatable("Not a directory"),
    translatable("File exists"),
    translatable("File name too long"),
    translatable("File too large"),
    translatable("No space left on device"),
    translatable("Disk quota exceeded"),
    translatable("Read-only file system"),
    translatable("Too many open files"),
    translatable("Too many levels of symbolic links"),
    translatable("Input/output error"),
)
"""These are the C library's own words for what files commonly run into. Rarer ones stay in English."""


class TokuiError(Exception):
    """A problem that the user can fix. The message names the place and the fix."""

    def __str__(self) -> str:
        is_translation = len(self.args) == 1 and isinstance(self.args[0], Translation)
        return masked_message(self.args[0] if is_translation else super().__str__())


class Cancelled(Exception):
    """The caller asked for the work to stop."""


@contextmanager
def without_panics() -> Iterator[None]:
    """A Rust library's panic is no `Exception`, so it would end a thread in silence. This also decorates a function."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Each library has a class of its own, and no name for it.
            raise
        if "retry-limit" in str(error) or "BacktrackLimit" in str(error):  # No error code: a panic has only its text.
            message = tr("The tokenizer's pattern backtracks too much on this text. Look for a repeat within a repeat.")
        else:
            message = tr("The tokenizer fails on this text: {error}", error=error)
        raise TokuiError(message) from None


def reason_of(error: OSError) -> str:
    return translated(error.strerror) if error.strerror else str(error)


def explain(error: BaseException) -> str:
    """Put any failure in one line for the user."""
    if isinstance(error, TokuiError):
        return str(error)
    if isinstance(error, OSError):
        reason = tr("{reason}.", reason=reason_of(error))
        return masked_message(headed(error.filename, reason) if error.filename else reason)
    if isinstance(error, MemoryError):
        return tr("Out of memory. Use --sample to take part of the corpus.")
    return masked_message(tr("Unexpected {kind}: {error}", kind=type(error).__name__, error=error))
