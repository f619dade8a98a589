"""Under-trained tokens are found from the rows alone, and only those are read."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from bases import SMOL
from mirror import mirror_of
from planted import INPUT, OUTPUT, SIZE, WIDTH, edit, untrain, unused_ids
from safetensors.numpy import load_file, save_file
from support import run_cli, write_jsonl

from tokui.formats.load import open_tokenizer
from tokui.tasks.check import check

PLANTED = [300, 350, 419]
GPT2_LOWEST = {40241, 30905, 39752, 40240, 30898, 45544, 36173, 30212, 42089, 30897}


def random_rows(folder, *names, rows=SIZE):
    chance = np.random.default_rng(2)
    tensors = {name: chance.normal(size=(rows, WIDTH)).astype(np.float32) for name in names}
    save_file(tensors, folder / "model.safetensors")
    edit(folder / "config.json", tie_word_embeddings=len(names) == 1, vocab_size=rows)


def found(result):
    return sorted(token["id"] for token in result["under_trained"])


def test_the_tokens_that_stand_apart_are_named_with_their_reference(model, cli, checked):
    untrain(model, PLANTED)
    result, tokenizer = checked("model"), open_tokenizer("model")
    assert found(result) == PLANTED
    assert [token["score"] for token in result["under_trained"]] == sorted(t["score"] for t in result["under_trained"])
    assert all(token["token"] == tokenizer.decode([token["id"]]) for token in result["under_trained"])
    assert [tokenizer.token_bytes(token)[0] for token in result["reference"]["ids"]] == list(range(0xF5, 0x100))
    assert "bytes that UTF-8 never has" in cli("check", "model").stdout


@pytest.mark.parametrize(("tensor", "measure"), [(INPUT, "length"), (OUTPUT, "output_cosine")])
def test_an_untied_model_is_judged_by_weight_decay_or_else_by_its_output(model, checked, tensor, measure):
    random_rows(model, INPUT, OUTPUT)
    untrain(model, [*unused_ids(open_tokenizer("model")), *PLANTED], tensor, shrinks=tensor == INPUT)
    result = checked("model")
    assert (found(result), result["reference"]["measure"]) == (PLANTED, measure)


def test_spare_rows_serve_where_the_bytes_do_not_and_a_trained_one_is_left_out(model, checked):
    random_rows(model, INPUT, rows=SIZE + 8)
    untrain(model, [*range(SIZE, SIZE + 7), *PLANTED])
    result = checked("model")
    assert found(result) == PLANTED
    assert (result["reference"]["kind"], result["reference"]["ids"]) == ("spare_rows", list(range(SIZE, SIZE + 7)))


def test_it_says_when_there_is_no_reference(model, checked):
    random_rows(model, INPUT)
    result = checked("model")
    assert (result["findings"], result["under_trained"], result["reference"]) == ([], [], None)
    assert "no reference" in result["weights"]


def test_weights_that_cannot_be_read_leave_the_other_checks_standing(model, checked):
    (model / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    edit(model / "config.json", bos_token_id=0)
    result = checked("model")
    assert "Git LFS" in result["weights"] and [finding["code"] for finding in result["findings"]] == ["ids_disagree"]


def test_a_corpus_is_told_which_it_uses_and_where(model, checked):
    (the,) = open_tokenizer("model").encode(" the")
    untrain(model, [the, 3])
    Path("a.txt").write_text("1\n\n2 the 3\n4 the 5\n")
    write_jsonl(Path("b.jsonl"), ["1", "2 <|reserved_0|>"])
    result = checked("model", "a.txt", "b.jsonl")
    assert [finding["code"] for finding in result["findings"]] == ["under_trained_in_corpus", "under_trained"]
    assert "the corpus has none" in checked("model", "samples/classroom.txt")["findings"][0]["cure"]
    uses = {token["id"]: token["use"] for token in result["under_trained"]}
    assert [uses[the][key] for key in ("times", "file", "line")] == [2, "a.txt", 3]
    assert [uses[3][key] for key in ("times", "file", "record")] == [1, "b.jsonl", 2]


def test_memory_does_not_depend_on_the_other_tensors(model):
    path = model / "model.safetensors"
    save_file(load_file(path) | {"model.layers.0.up.weight": np.zeros(20_000_000, np.float32)}, path)
    tracemalloc.start()
    try:
        assert check(str(model)).scores and tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_only_the_rows_are_fetched_from_the_hub(model, user_folders):
    untrain(model, PLANTED)
    layer = {"model.layers.0.up.weight": np.zeros(1_000_000, np.float32)}
    save_file(load_file(model / "model.safetensors") | layer, model / "a.safetensors")
    (model / "model.safetensors").unlink()
    places = {INPUT: "a.safetensors", "model.layers.1.up.weight": "absent.safetensors"}
    (model / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    with mirror_of({"org/model": model}) as mirror:
        env = {"HF_ENDPOINT": mirror, "HF_HOME": str(user_folders / "hub")}
        assert found(json.loads(run_cli("check", "org/model", "--json", env=env).stdout)) == PLANTED
        (model / "a.safetensors").unlink()
        assert found(json.loads(run_cli("check", "org/model", "--json", env=env).stdout)) == PLANTED
    assert sum(path.stat().st_size for path in user_folders.rglob("*") if path.is_file()) < 500_000


@pytest.mark.slow
def test_gpt2_has_the_published_tokens(published):
    published("openai-community/gpt2")
    checkup = check("openai-community/gpt2")
    assert set([token.id for token in checkup.under_trained if token.id > 255][:10]) == GPT2_LOWEST
    assert checkup.scores.reference.ids == tuple(range(177, 188)) and len(checkup.under_trained) < 100
    assert [finding.code for finding in checkup.findings] == ["under_trained"]


@pytest.mark.slow
def test_smollm2_has_only_warnings_and_notes(published):
    published(SMOL)
    checkup = check(SMOL)
    codes = ["pad_is_end", "auto_tokenizer_differs", "text_lost", "under_trained"]
    assert [finding.code for finding in checkup.findings] == codes and not checkup.has_errors
    assert {48047, 36743, 36744, 45175, 43858, 39145} <= {token.id for token in checkup.under_trained}
