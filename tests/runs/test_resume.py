"""Saved runs: tokui.json, `--resume`, and the runs kept in the state folder."""

import json
import shutil
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, files_in, merged_texts, model_of, token_texts

from tokui import Recipe, TokuiError, TrainerModel
from tokui.runs.run_file import read_run
from tokui.tokenizer.recipe import PRESETS
from tokui.training.merges import Pick

# Written by the first release. Never regenerate it: users hold files like it.
FORMAT_1 = Path(__file__).parent.parent / "data" / "format-1.json"


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text(
        "".join((SAMPLES / name).read_text("utf-8")[:1500] for name in ("chinese.txt", "english.txt")), "utf-8"
    )
    return path


@pytest.fixture
def saved(cli, corpus):
    assert cli("train", corpus.name, "--preset", "minimind", "--vocab-size", 300, "-o", "saved").returncode == 0
    return corpus.parent / "saved"


def resumed(path):
    model = TrainerModel()
    assert model.resume(path) is None
    return model


def tokenizer_in(folder):
    return Path(folder, "tokenizer.json").read_bytes()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_steered_run_that_is_resumed_at_every_turn_equals_one_never_interrupted(preset, corpus, tmp_path):
    turns = [
        lambda model: model.go_to(10),
        lambda model: model.merge(*model.top_pairs(30)[-1][:2]),
        lambda model: model.go_to(20),
        lambda model: model.merge(*model.top_pairs(9)[-1][:2]),
        lambda model: model.ban(model.tokenizer.token_bytes(model.vocab_size - 5)),
        lambda model: model.ban("the"),
        lambda model: model.go_to(5),
        lambda model: model.ban(model.tokenizer.token_bytes(model.vocab_size - 2)),  # Both picks now wait.
        lambda model: model.run(),
    ]
    whole, broken = (TrainerModel(Recipe.preset(preset, merges=60)) for _ in range(2))
    whole.load(corpus), broken.load(corpus)
    for turn in turns:
        turn(whole), turn(broken)
        broken.export(tmp_path / "broken", force=True)
        broken = resumed(tmp_path / "broken")
        assert broken.saved_run() == whole.saved_run()
        assert broken.top_pairs() == whole.top_pairs()
    whole.export(tmp_path / "whole")
    assert files_in(tmp_path / "broken") == files_in(tmp_path / "whole")
    assert (len(whole.snapshot().picks), len(whole.snapshot().bans)) == (2, 3)


@pytest.mark.parametrize(
    "flags", ["--vocab-size 350", "--vocab-size 270", "--merges 80", "--merges 0", "--vocab-size 300 --ban he"]
)
def test_resuming_to_another_size_equals_a_fresh_run(cli, corpus, saved, flags):
    assert cli("train", "--resume", saved, *flags.split(), "-o", "resumed").returncode == 0
    assert cli("train", corpus, "--preset", "minimind", *flags.split(), "-o", "fresh").returncode == 0
    assert tokenizer_in("resumed") == tokenizer_in("fresh") != tokenizer_in(saved)


def test_a_larger_size_keeps_the_alphabet_and_says_how_to_repeat_that(cli, corpus):
    cli("train", corpus, "--vocab-size", 359, "-o", "small")
    assert "--alphabet-size 50" in cli("train", "--resume", "small", "--vocab-size", 400, "-o", "large").stderr
    cli("train", corpus, "--vocab-size", 400, "--alphabet-size", 50, "-o", "fresh")
    assert tokenizer_in("large") == tokenizer_in("fresh")
    assert_clean_error(cli("train", "--resume", "small", "--vocab-size", 300, "-o", "tiny"), "309")


def test_the_recipe_cannot_change_on_resuming(cli, saved):
    assert_clean_error(cli("train", "--resume", saved, "--level", "char", "-o", "out"), "--level")


def test_a_run_finds_its_corpus_from_another_folder(saved, monkeypatch):
    monkeypatch.chdir(saved)
    assert resumed(".").top_pairs(1)


def test_a_corpus_that_moved_can_be_named_and_is_remembered(cli, corpus, saved):
    moved = corpus.rename("moved.txt")
    assert cli("train", moved, "--resume", saved, "--vocab-size", 310, "-o", "out").returncode == 0
    assert resumed("out").vocab_size == 310


@pytest.mark.parametrize("trouble", ["gone", "changed"])
def test_without_its_corpus_a_run_can_be_browsed_and_shrunk_but_not_grown(cli, corpus, saved, trouble):
    intact, model = resumed(saved), TrainerModel()
    corpus.unlink() if trouble == "gone" else corpus.write_text("other text")
    assert trouble in model.resume(saved)
    for step in (41, 7, 30):
        model.go_to(step), intact.go_to(step)
        assert model.encode("the 学习的") == intact.encode("the 学习的")
        assert model.snapshot(candidates=5).token_counts == intact.snapshot().token_counts
    for refused in (model.top_pairs, lambda: model.ban(model.tokenizer.token_bytes(259))):
        with pytest.raises(TokuiError, match="needs the corpus"):
            refused()
    assert model.merges == intact.merges

    assert_clean_error(cli("train", "--resume", saved, "--vocab-size", 350, "-o", "out"), trouble, "300")
    done = cli("train", "--resume", saved, "--vocab-size", 280, "-o", "out")
    assert done.returncode == 0 and trouble in done.stderr


def test_a_run_on_standard_input_asks_for_it_again(cli, corpus):
    cli("train", "-", "--merges", 5, "-o", "piped", stdin=corpus.read_bytes())
    flags = ("--resume", "piped", "--merges", 9, "-o", "out", "--json")
    assert_clean_error(cli("train", *flags), "standard input")
    assert json.loads(cli("train", "-", *flags, stdin=corpus.read_bytes()).stdout)["merges"] == 9


@pytest.mark.parametrize("data", [b"<0x41>", b"\xe7\x86", b"<0x\xe7<0x3C>0x", b'"\\\n\x00'])
def test_any_ban_reads_back_from_the_run_file(data, tmp_path):
    model = model_of(["ab"], "minimind")
    model.ban(data)
    model.export(tmp_path)
    assert read_run(tmp_path).bans == (data,)


@pytest.mark.parametrize(
    "contents", [b"", b"[]", b"{}", b"null", b"\xff\xfe\xfd", b"[" * 100_000, b'{"format": 1'], ids=range(7)
)
def test_a_file_that_is_no_run_is_a_clean_error(cli, contents):
    Path("run.json").write_bytes(contents)
    assert_clean_error(cli("train", "--resume", "run.json", "-o", "out"), "run.json", "damaged")


def test_a_missing_run_is_a_clean_error(cli):
    assert_clean_error(cli("train", "--resume", ".", "-o", "out"), "no saved run")


def test_a_run_from_a_later_format_asks_for_an_upgrade(cli):
    Path("run.json").write_text('{"format": 4}')
    assert_clean_error(cli("train", "--resume", "run.json", "-o", "out"), "format 4", "Upgrade")


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places_in(child, (*path, key))


@pytest.mark.parametrize("wrong", [None, -1, 10**30, "\ud800", [[]]], ids=ascii)
def test_a_wrong_value_anywhere_in_a_run_is_harmless_or_a_clean_error(cli, wrong):
    for *parents, last in places_in(json.loads(FORMAT_1.read_bytes())):
        holder = contents = json.loads(FORMAT_1.read_bytes())
        for key in parents:
            holder = holder[key]
        holder[last] = wrong
        Path("run.json").write_text(json.dumps(contents))
        done = cli("train", "--resume", "run.json", "-o", "out", "--force")
        assert "Unexpected" not in done.stderr, (parents, last, done.stderr)
        assert done.returncode == 0 or not done.stdout


def test_merges_that_do_not_fit_the_corpus_are_a_clean_error(cli, saved):
    contents = json.loads((saved / "tokui.json").read_bytes())
    contents["merges"][0]["pair"] = [3, 3]
    (saved / "tokui.json").write_text(json.dumps(contents))
    assert_clean_error(cli("train", "--resume", saved, "-o", "out"), "Merge 1")


def test_a_run_file_of_format_1_always_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = resumed(shutil.copy(FORMAT_1, "tokui.json"))
    assert model.recipe == Recipe.preset("classroom")
    assert merged_texts(model) == ["学习", "数据"]
    assert (model.snapshot().picks, model.snapshot().bans) == (
        (Pick(2, "数".encode(), "据".encode()),),
        ("模型".encode(),),
    )
    model.run()
    assert token_texts(model, "深度学习模型数据") == ["深度学习", "模", "型", "数据", "</w>"]


def test_a_run_whose_export_fails_is_saved(cli, corpus, user_folders, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tokui.formats.huggingface.TokenizerJson.write", fail)
    done = cli("train", corpus, "--merges", 5, "-o", "out")
    (path,) = user_folders.rglob("runs/*")
    assert done.returncode == 1 and "No space left" in done.stderr
    assert len(resumed(path).merges) == 5


def test_a_higher_minimum_frequency_goes_back_to_where_it_would_have_stopped(cli, corpus):
    assert cli("train", corpus, "-o", "all").returncode == 0
    assert cli("train", corpus, "--min-frequency=9", "-o", "fresh").returncode == 0
    assert cli("train", "--resume=all", "--min-frequency=9", "-o", "cut").returncode == 0
    whole, fresh, cut = (Path(name, "tokenizer.json").read_bytes() for name in ("all", "fresh", "cut"))
    assert cut == fresh != whole
