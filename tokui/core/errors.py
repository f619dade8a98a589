"""The two ways in which work ends early."""

from tokui.core.messages import tr


class TokuiError(Exception):
    """A problem that the user can fix. The message names the place and the fix."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""


def explain(error: BaseException) -> str:
    """One line for the user about any failure."""
    if isinstance(error, TokuiError):
        return str(error)
    if isinstance(error, OSError):
        reason = error.strerror or str(error)
        return f"{error.filename}: {reason}." if error.filename else f"{reason}."
    if isinstance(error, MemoryError):
        return tr("Out of memory. Use --sample to take part of the corpus.")
    return tr("Unexpected {kind}: {error}", kind=type(error).__name__, error=error)
