"""A launch is what the command line asks of a run. `start` brings a model there, for `train` and for the explorer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import options_of
from tokui.core.paths import is_classroom_sample
from tokui.core.progress import Monitor
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import File
from tokui.model import TrainerModel
from tokui.runs.run_file import read_recipe
from tokui.tasks.lessons.lesson import Lesson
from tokui.tokenizer.recipe import FAIR_OPTIONS, LIMITS, PRESETS, Recipe, flag
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.merges import Pick


def usual_preset(sources: tuple[str, ...]) -> str:
    """Return the preset that is used where none is named."""
    return "classroom" if len(sources) == 1 and is_classroom_sample(sources[0]) else "default"


@dataclass(frozen=True, kw_only=True)
class Launch:
    selection: Selection = field(default_factory=Selection)
    preset: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    """These options of the recipe were given as flags."""
    bans: tuple[str, ...] = ()
    picks: tuple[Pick, ...] = ()
    resume: str | None = None
    holdout: tuple[str, ...] = ()
    tokenizers: tuple[str, ...] = ()
    learns: bool = False
    lesson: Lesson | None = None
    """Without a lesson, a learner gets the list of them."""
    paged: tuple[File, ...] = ()
    """`tokui view` pages these files of the selection, and trains on nothing."""
    opened: tuple[Tokenizer, ...] = ()
    """It has opened its tokenizers already."""

    @property
    def recipe(self) -> Recipe:
        if self.changes.get("base") is not None or self.changes.get("like") is not None:
            return Recipe(**self.changes)
        return Recipe.preset(self.preset or usual_preset(self.selection.sources), **self.changes)


def _resumed_limits(launch: Launch) -> dict[str, Any]:
    """Return the limits that flags set on a saved run. Any other flag must agree with the run."""
    saved = read_recipe(Path(launch.resume or "").expanduser())
    not_the_presets = (*LIMITS, "algorithm", "score", "pins", *FAIR_OPTIONS)
    preset = vars(Recipe.preset(launch.preset or "default"))
    preset = {name: value for name, value in preset.items() if name not in not_the_presets}
    asked = saved.but(**{**(preset if launch.preset in PRESETS else {}), **launch.changes})
    for option, value in vars(asked).items():
        pins_alphabet = option == "alphabet_size" and option not in launch.changes
        if option not in LIMITS and value != getattr(saved, option) and not pins_alphabet:
            raise TokuiError(
                tr(
                    "{flag} cannot change with --resume; the run has {value}. "
                    "Only --vocab-size, --add, --merges, --min-frequency and --ban can.",
                    flag=flag(option),
                    value=options_of(Recipe)[option].show(saved) or tr("none"),
                )
            )
    return {option: value for option, value in launch.changes.items() if option in LIMITS}


def start(model: TrainerModel, launch: Launch, monitor: Monitor) -> str | None:
    """Load or resume. Return the trouble with a resumed run's corpus, if there is any."""
    problem = None
    if launch.resume:
        limits = _resumed_limits(launch)
        selection = launch.selection
        problem = model.resume(launch.resume, selection.sources, options=selection.options, **monitor.keywords)
        now = model.snapshot()
        # Whichever size is asked for now decides, so the other one gets out of its way.
        if "vocab_size" in limits or "add" in limits:
            limits.setdefault("merges", None)
        elif "merges" in limits:
            limits["vocab_size"] = max(now.recipe.vocab_size, now.size_at(limits["merges"]))
        model.set_limits(**limits)
        model.go_to(model.snapshot().last_allowed_step, **monitor.keywords)
    else:
        model.load(launch.selection.holding_out(launch.holdout), recipe=launch.recipe, **monitor.keywords)
    if launch.bans:
        model.ban_all(launch.bans, **monitor.keywords)
    if launch.picks:
        model.expect_picks(launch.picks)
    if launch.holdout:
        loaded = model.snapshot().origin.selection
        if loaded.holding_out(launch.holdout) != loaded:
            raise TokuiError(tr("A saved run cannot set other text aside, since it has trained on it. Name a file."))
        if named := loaded.each_whole(launch.holdout):
            model.hold_out(named, **monitor.keywords)
    return problem
