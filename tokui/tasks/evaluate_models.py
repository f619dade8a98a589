"""`tokui eval --with-model`: run each tokenizer's model on passages of the text, for its real bits per byte."""

from collections.abc import Sequence

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Meter, Monitor, Stage
from tokui.formats.weights.model import Weights, weights_of
from tokui.tasks.evaluate import Evaluation
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.passages import Framing
from tokui.tuning.plan import require_extra


def models_of(tokenizers: Sequence[Tokenizer], monitor: Monitor) -> list[Weights]:
    """Call this before the corpus is read, since it may refuse."""
    require_extra()
    models = [weights_of(tokenizer, monitor) for tokenizer in tokenizers]
    for tokenizer, weights in zip(tokenizers, models, strict=True):
        if any(not token.special and token.id >= weights.rows for token in tokenizer.added):
            raise TokuiError(tr("{name} has tokens with no row. `tokui check` says more.", name=tokenizer.name))
    return models


def with_models(
    results: Sequence[Evaluation], tokenizers: Sequence[Tokenizer], models: Sequence[Weights], monitor: Monitor
) -> list[Evaluation]:
    """`results` has for each source one for each tokenizer. Only one model is in memory at a time."""
    monitor.report(Stage.LOADING_MODEL)
    from tokui.tuning.causal_model import CausalModel, running

    measured = list(results)
    meter = Meter(monitor, Stage.RUNNING_MODEL, sum(len(result.passages) for result in results))
    for column, (tokenizer, weights) in enumerate(zip(tokenizers, models, strict=True)):
        with running(tokenizer.name):
            model, ordinary, framing = CausalModel(weights.files), tokenizer.ordinary(), Framing.of(tokenizer)
            for place in range(column, len(results), len(tokenizers)):
                bits = model.bits_per_byte(list(results[place].passages), ordinary, framing, meter.advance)
                measured[place] = results[place]._replace(model_bits_per_byte=bits)
            del model
    return measured
