from support import write_jsonl

from tokui import ReadOptions, TrainerModel
from tokui.core.progress import SILENT
from tokui.corpus.options import Filters
from tokui.tasks.compare import UnfilteredRun, token_changes


def test_the_tokens_of_dropped_copies_leave_and_a_ban_holds_for_both_runs(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", ["xyz"] * 9 + ["ab", "abc", "de", "def"])
    model = TrainerModel()
    model.load(corpus, ReadOptions(filters=Filters(exact=True)))
    model.ban("de")
    model.run()
    run = model.snapshot()
    assert token_changes(UnfilteredRun.like(run).train(SILENT), run) == ((b"xyz", b"xy"), ())
