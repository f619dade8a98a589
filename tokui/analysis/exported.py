"""The run that made an exported tokenizer, without its corpus."""

from pathlib import Path

from tokui.core.progress import SILENT
from tokui.runs.resuming import without_corpus
from tokui.runs.runfile import is_saved_run, read_run
from tokui.tokenizer.value import Tokenizer
from tokui.training.beginning import AnySnapshot


def run_behind(name: str, tokenizer: Tokenizer) -> AnySnapshot | None:
    """None where there is no run file, or where it is of another vocabulary."""
    if not is_saved_run(path := Path(name).expanduser()):
        return None
    run = without_corpus(read_run(path), SILENT).snapshot()
    ours = run.vocabulary
    learned = range(ours.size) if run.recipe.algorithm == "unigram" else ours.learned
    is_same = ours.size == tokenizer.vocab_size and all(ours.data(new) == tokenizer.token_bytes(new) for new in learned)
    return run if is_same else None
