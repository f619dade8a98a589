"""The exported files are the model's tokenizer, and arrive all together or not at all."""

import errno
import json
import os
from random import Random
from threading import Event

import pytest
from corpora import ALPHABETS, RECIPES, random_corpus, random_text
from support import files_in, model_of
from tokenizers import Tokenizer, models, normalizers

from tokui import Cancelled, TokuiError
from tokui.formats import export, huggingface
from tokui.tokenizer.definition import spec_of
from tokui.tokenizer.recipe import PRESETS


def exported(model, folder):
    model.export(folder, force=True)
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_export_gives_the_models_ids_at_any_step_and_decodes_back(recipe, tmp_path):
    random = Random(str(recipe))
    documents = [text for alphabet in ALPHABETS for text in random_corpus(random, alphabet)]
    texts = [*documents, *(random_text(random, [*alphabet, "龘"], 20) for alphabet in ALPHABETS for _ in range(4))]
    model = model_of(documents, **vars(recipe))
    model.merge(*random.choice(model.top_pairs(50))[:2])
    model.run()
    last = len(model.merges)
    for step in (last, random.randrange(last), 0):
        model.go_to(step)
        tokenizer = exported(model, tmp_path)
        assert tokenizer.get_vocab_size() == model.vocab_size
        for text in texts:
            encoding = tokenizer.encode(text)
            assert [(token.id, (token.start, token.end)) for token in model.tokenize(text)] == list(
                zip(encoding.ids, encoding.offsets, strict=True)
            )
            decoded = tokenizer.decode(encoding.ids, skip_special_tokens=False)
            assert model.decode(encoding.ids) == decoded
            if recipe.normalize != "none":
                text = getattr(normalizers, recipe.normalize.upper())().normalize_str(text)
            if not (recipe.uses_unk or recipe.ends_words or (recipe.normalize != "none" and "<|" in text)):
                assert decoded == text


@pytest.mark.parametrize("level", ["char", "byte"])
def test_words_that_end_in_a_mark_decode_with_single_spaces(level):
    model = model_of(["low a<b 学习"] * 2, split="whitespace", level=level)
    model.run()
    assert model.decode(model.encode(" low\n a<b  学习 龘 龘\t")) == "low a<b 学习 龘 龘"


def test_a_character_outside_the_alphabet_falls_back_to_its_bytes(tmp_path):
    model = model_of(["abab"])
    model.run()
    encoding = exported(model, tmp_path).encode("a龘b")
    assert encoding.tokens == ["a", "<0xE9>", "<0xBE>", "<0x98>", "b"]
    assert encoding.ids == model.encode("a龘b")
    assert model.decode(encoding.ids) == "a龘b"


@pytest.mark.parametrize("preset", PRESETS)
def test_merges_of_hashes_and_spaces_survive_every_file(preset, tmp_path):
    model = model_of(["## go  on"] * 5, preset, vocab_size=300)
    model.run()
    tokenizer, ids = exported(model, tmp_path), model.encode("## go  on")
    assert tokenizer.encode("## go  on").ids == ids
    assert (tmp_path / "merges.txt").exists() == (model.recipe.level == "byte")
    if model.recipe.level == "byte":
        tokenizer.model = models.BPE.from_file(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt"))
        assert tokenizer.encode("## go  on").ids == ids
    if preset == "minimind":
        assert ids == [259, 262, 223, 263]
        assert (tmp_path / "merges.txt").read_text("utf-8").splitlines()[1] == "# #"


def test_gpt4_cuts_digits_in_threes_in_the_export_too(tmp_path):
    model = model_of(["765"] * 5, "gpt4", vocab_size=300)
    model.run()
    assert exported(model, tmp_path).encode("1765").tokens == ["1", "7", "6", "5"]


def test_the_config_names_only_tokens_that_exist(tmp_path):
    model_of(["ab"], specials=("<s>", "</s>")).export(tmp_path)
    config = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert (config["bos_token"], config["eos_token"]) == ("<s>", "</s>")
    assert not config.keys() & {"pad_token", "unk_token", "chat_template"}


@pytest.fixture
def old(tmp_path):
    """A folder that holds an earlier tokenizer and a model."""
    model_of(["old"], "minimind").export(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    (tmp_path / "chat_template.jinja").write_text("stale")
    return tmp_path


def test_replacing_needs_force(old):
    before = files_in(old)
    with pytest.raises(TokuiError, match="--force"):
        model_of(["new"]).export(old)
    assert files_in(old) == before


def test_replacing_removes_what_would_contradict_and_nothing_else(old):
    done = model_of(["new"]).export(old, force=True)
    assert set(done.files) == {"tokenizer.json", "tokenizer_config.json", "tokui.json", "tokui.toml"}
    assert files_in(old).keys() == {*done.files, "model.safetensors", "chat_template.jinja.kept"}
    assert (old / "model.safetensors").read_bytes() == b"weights"


def test_an_export_that_fails_its_check_changes_nothing(old, monkeypatch):
    def without_merges(tokenizer):
        return spec_of(tokenizer.start)

    model, before = model_of(["new new"]), files_in(old)
    model.run()
    monkeypatch.setattr(huggingface, "spec_of", without_merges)
    with pytest.raises(TokuiError, match="failed its check"):
        model.export(old, force=True)
    assert files_in(old) == before


def test_a_full_disk_changes_nothing_and_leaves_no_new_folder(old, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files_in(old)
    monkeypatch.setattr(export, "write_run", fail)
    for folder in (old, old / "new" / "deeper"):
        with pytest.raises(TokuiError, match="No space left"):
            model_of(["new"]).export(folder, force=True)
        assert files_in(old) == before


@pytest.mark.parametrize("moved_first", [False, True])
def test_an_interruption_at_any_rename_puts_the_old_files_back(old, monkeypatch, moved_first):
    model, before, replace = model_of(["new"]), files_in(old), os.replace

    def interrupted(source, target):
        nonlocal countdown
        countdown -= 1
        if countdown or moved_first:
            replace(source, target)
        if not countdown:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    for rename in range(1, 11):  # The plan is written, six old files go aside, and three new ones come.
        countdown = rename
        with pytest.raises(KeyboardInterrupt):
            model.export(old, force=True)
        assert files_in(old) == before


def test_a_cancelled_export_changes_nothing(old):
    before, cancel = files_in(old), Event()
    with pytest.raises(Cancelled):
        model_of(["new"]).export(old, force=True, progress=lambda progress: cancel.set(), cancel=cancel)
    assert files_in(old) == before
