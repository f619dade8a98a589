"""The run that made an exported tokenizer, without its corpus."""

from pathlib import Path

from tokui.core.progress import SILENT
from tokui.runs.runfile import is_saved_run, read_run
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.trainer import BpeTrainer


def run_behind(name: str, tokenizer: Tokenizer) -> BpeSnapshot | None:
    """None where there is no run file, or where it is of another vocabulary."""
    if not is_saved_run(path := Path(name).expanduser()):
        return None
    run = read_run(path)
    trainer = BpeTrainer(run.recipe, run.origin, None, run.start, run.start_counts, None)
    trainer.restore(run.history, run.bans, run.waiting)
    trainer.travel(run.step, SILENT)
    ours = trainer.vocabulary
    is_same = ours.size == tokenizer.vocab_size and all(
        ours.data(new) == tokenizer.token_bytes(new) for new in ours.learned
    )
    return trainer.snapshot() if is_same else None
