"""Counts add up, wherever the shards are counted."""

from collections import Counter

import pytest
from support import sample_model

from tokui.core.parallel import THREADS
from tokui.core.progress import SILENT
from tokui.corpus.spool import END
from tokui.training.pretokenize import word_counts
from tokui.training.pretokenize.pre_tokenizer import PreTokenizer
from tokui.training.pretokenize.word_counts import MemoryBudget


@pytest.mark.parametrize("preset", ["default", "classroom"])
def test_other_processes_count_the_same_words(processes, monkeypatch, preset):
    run = sample_model("chat.jsonl", preset, normalize="nfkc").snapshot()
    pre_tokenizer, budget = (
        PreTokenizer.for_training(run.tokenizer, run.recipe),
        MemoryBudget(run.corpus, run.recipe, run.tokenizer),
    )

    def counted(workers):
        found = Counter()
        for batch in word_counts.count_words(run.corpus.spool, pre_tokenizer, budget, SILENT, workers).batches():
            found.update(dict(zip(batch.data.tobytes().split(END)[:-1], batch.counts.tolist(), strict=True)))
        return found

    whole = counted(THREADS)
    monkeypatch.setattr(word_counts, "CHUNK_BYTES", 256)
    monkeypatch.setattr(word_counts, "MAX_TABLES", 4)
    assert len(whole) > 50 and counted(processes) == whole
