"""Train another algorithm to its end on a run's corpus, to compare with that run."""

from dataclasses import dataclass, fields

from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.runs.runfile import Run
from tokui.tokenizer.value import Tokenizer
from tokui.training.beginning import AnySnapshot


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted(Tokenizer):
    """With what its export needs."""

    run: AnySnapshot
    saved: Run


def fit(model: TrainerModel, algorithm: str, monitor: Monitor) -> Fitted:
    """The model's own run stays as it is."""
    other = model.sibling(model.recipe.for_algorithm(algorithm), monitor)
    other.run(**monitor.keywords)
    parts = {declared.name: getattr(other.tokenizer, declared.name) for declared in fields(Tokenizer)}
    return Fitted(**{**parts, "name": algorithm}, run=other.snapshot(), saved=other.saved_run())
