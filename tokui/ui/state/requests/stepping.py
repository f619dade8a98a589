"""Requests that move along the run, whatever its algorithm."""

from tokui.ui.state.requests import Request


class Forward(Request):
    """One step."""


class Back(Request):
    """One step."""


class PlayOrPause(Request):
    """Step by the clock, or stop doing so."""


class ChangeSpeed(Request):
    by: int


class RunToTarget(Request):
    """Step until a limit of the recipe is reached."""


class GoTo(Request):
    step: int


class PruneTo(Request):
    """Go to Unigram's first step with no more tokens than this. A size under the recipe's takes its place."""

    size: int


class ListCandidates(Request):
    """Have each snapshot hold this many candidates for the next step."""

    wanted: int
    containing: str
