"""Requests that replace the run: another corpus, another recipe, a saved run."""

from tokui.corpus.options import ReadOptions
from tokui.tasks.launch import Launch
from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.requests import Request


class Load(Request):
    """Load or resume, with no question asked."""

    launch: Launch


class Open(Request):
    """Open what the user has named: a corpus or a saved run."""

    sources: tuple[str, ...]


class StartAgain(Request):
    """Carry `request` out, after a question if that would lose something. `verb` is on the button that agrees."""

    verb: str
    request: Request


class ReturnToSavedRun(Request):
    """The one that was offered when the corpus was opened."""


class ChooseSettings(Request):
    """They take effect now where that costs nothing. Otherwise they wait for `ApplySettings`."""

    recipe: Recipe
    options: ReadOptions


class ApplySettings(Request):
    """Those that are waiting."""


class FlipLevel(Request):
    """Start again from bytes, or from characters."""


class SwitchAlgorithm(Request):
    """Start again on the same corpus."""

    algorithm: str
    score: str = "count"


class Restart(Request):
    """Put these settings in force, with no question asked."""

    recipe: Recipe
    options: ReadOptions
