"""`tokui extend`, on small bases that tokui trains itself."""

import json
import shlex
import shutil
import tomllib

import pytest
from support import SAMPLES, assert_clean_error, files_in, merged_texts, sample_model, write_jsonl

from tokui import Recipe, TokuiError, TrainerModel
from tokui.formats.load import open_tokenizer
from tokui.tasks.repeat_command import train_command
from tokui.tokenizer.pretrained import old_ids_of
from tokui.tokenizer.scripts import holds_script

CHINESE = "samples/chinese.txt"
SIZE = 500


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bases")
    for preset in ("gpt4", "default", "classroom"):
        model = sample_model("english.txt", preset, vocab_size=SIZE, min_frequency=1)
        model.run()
        model.export(folder / preset)
    sample_model("english.txt", algorithm="wordpiece", vocab_size=SIZE).export(folder / "wordpiece")
    return folder


@pytest.fixture
def extend(cli, bases):
    def run(*flags, base="gpt4", add=100):
        return cli("extend", CHINESE, "--base", bases / base, "--add", add, "-o", "out", *flags)

    return run


def model_on(base, **options):
    model = TrainerModel(Recipe(**options), base=base)
    model.load(CHINESE)
    return model


@pytest.mark.parametrize("base", ["gpt4", "default", "gpt4/tokenizer.tiktoken"])
def test_the_summary_is_what_the_tokenizers_do(extend, bases, base):
    held = ["--holdout", "samples/english.txt", "--holdout", CHINESE]
    summary = json.loads(extend("--json", "--script", "Han", *held, base=base).stdout)
    assert (summary["base_size"], summary["added"], summary["vocab_size"]) == (SIZE, 100, SIZE + 100)
    lines = (SAMPLES / "chinese.txt").read_text("utf-8").splitlines(keepends=True)
    for when, name in (("before", bases / base), ("after", "out")):
        tokens = sum(map(len, open_tokenizer(str(name)).encode_many(lines)))
        assert summary[f"chars_per_token_{when}"] == len("".join(lines)) / tokens
    assert summary["held_out_changed"]["samples/english.txt"] == 0 < summary["held_out_changed"][CHINESE]
    assert summary["held_out_before"][CHINESE] == summary["chars_per_token_before"]
    words = extend("--force", *held, base=base).stdout
    assert "before" in words and "documents change ids" in words


def test_step_0_is_the_base_and_every_step_can_be_taken_back(bases):
    model, text = model_on(bases / "gpt4", add=50), "the 深度学习"
    old = open_tokenizer(str(bases / "gpt4")).encode(text)
    assert (model.vocab_size, model.encode(text)) == (SIZE, old)
    model.run()
    assert model.vocab_size == SIZE + 50
    assert [part for token in model.encode(text) for part in old_ids_of(model.tokenizer, token)] == old
    model.go_to(0)
    assert model.encode(text) == old
    model.go_to(70)
    assert (model.recipe.add, model.vocab_size) == (70, SIZE + 70)
    model.set_recipe(Recipe(add=5))
    assert (model.run(), model.vocab_size) == ("vocab_size", SIZE + 5)


def test_a_size_or_nothing_can_stand_for_add(bases):
    assert model_on(bases / "gpt4", vocab_size=SIZE + 7).recipe.add == 7
    with pytest.raises(TokuiError, match="shrink"):
        model_on(bases / "gpt4", vocab_size=SIZE - 1)
    assert Recipe(base="x").for_base_of(50_000).add == 4000


def test_specials_are_appended_within_the_count(extend):
    specials = ["--special", "<|tool|>", "--special", "<|im_end|>", "--special", "<|think|>"]
    assert extend(*specials).returncode == 0
    new = open_tokenizer("out")
    assert (new.encode("<|tool|><|im_end|><|think|>"), new.vocab_size) == ([SIZE, 2, SIZE + 1], SIZE + 100)
    assert_clean_error(extend(*specials, "--force", add=1), "--add 1")
    assert_clean_error(extend("--special", "in", "--force"), "ordinary token")


def test_only_chosen_specials_are_appended():
    chatml = list(Recipe().specials)
    assert Recipe().but(base="x").specials == ()
    assert list(Recipe(specials=chatml).but(base="x").specials) == chatml


def test_missing_characters_come_first(bases, tmp_path):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", ["熊猫 熊猫 熊猫 吃竹\x07"] * 2)
    for options, expected in (({"add": 5}, "吃熊猫竹"), ({"add": 3}, "熊猫"), ({"add": 5, "alphabet_size": 1}, "熊")):
        model = TrainerModel(Recipe(**options), base=bases / "default")
        model.load(corpus)
        assert model.decode(range(SIZE, model.vocab_size)) == expected
        model.run()
        assert model.vocab_size <= SIZE + options["add"]
        assert all("<0x" not in text for text in merged_texts(model))
        assert (
            bytes(b"".join(map(model.tokenizer.token_bytes, old_ids_of(model.tokenizer, SIZE)))) == expected[0].encode()
        )


def test_bans_and_limits_hold(bases):
    free = model_on(bases / "gpt4", add=300)
    free.run()
    assert max(map(len, map(free.tokenizer.token_bytes, range(SIZE, SIZE + 300)))) > 4
    model = model_on(bases / "gpt4", add=300, max_token_length=4)
    model.ban("的")
    model.run()
    new = list(map(model.tokenizer.token_bytes, range(SIZE, SIZE + 300)))
    assert max(map(len, new)) == 4 and "的".encode() not in new
    model.unban("的")
    assert len(model.encode("的")) == 1
    with pytest.raises(TokuiError, match="cannot be banned"):
        model.ban(" the")


def test_going_back_under_a_script_makes_the_same_merges(bases):
    model = model_on(bases / "gpt4", add=200, script="han")
    model.run()
    whole = merged_texts(model)
    model.go_to(20)
    second = model.top_pairs(2)[1]
    model.merge(second.left, second.right)
    model.go_to(120)
    model.unpick(model.snapshot().picks[0])
    model.run()
    assert merged_texts(model) == whole


@pytest.mark.parametrize(
    ("data", "names", "holds"),
    [
        ("的".encode(), "han", True),
        (" a的".encode(), "han", True),
        ("，".encode(), "han", False),
        ("の".encode(), "han", False),
        ("の".encode(), "han,hiragana", True),
        (b"\xe7\x9a", "han", True),
        (b" \xe7", "han", True),
        (b" \xe4", "han", False),  # The hexagrams start so too.
        (b"\xe4\xb7", "han", False),
        (b"\xe4\xb8", "han", True),
        (b"\x9a\x84", "han", False),
        (b"\xf0\xa0", "han", True),
        (b"\xf0\x9f", "han", False),
        (b"\xe3\x80", "han", False),
        (b"\xed\x95", "hangul", True),
        (b"\xee\x80", "han", False),
    ],
)
def test_a_part_of_a_character_holds_a_script_only_if_no_other_has_it(data, names, holds):
    assert holds_script(data, names) is holds


@pytest.mark.parametrize("base", ["gpt4", "default"])
def test_a_resume_needs_only_the_run_and_equals_one_run(cli, bases, base, tmp_path):
    shutil.copytree(bases / base, "base")
    flags = [CHINESE, "--base", "base", "--ban", "学习", "--special", "<|x|>", "--alphabet-size", 30]
    assert cli("extend", *flags, "--add", 150, "-o", "whole").returncode == 0
    assert cli("extend", *flags, "--add", 60, "-o", "part").returncode == 0
    shutil.rmtree("base")
    assert cli("extend", "--resume", "part", "--add", 150, "-o", "more").returncode == 0
    more, whole = files_in(tmp_path / "more"), files_in(tmp_path / "whole")
    # A base that is gone cannot be told from a name on the Hub, so the recipe has it as it was given.
    recipes = [tomllib.loads(files.pop("tokui.toml").decode()) for files in (more, whole)]
    assert recipes[0] == recipes[1] | {"base": "base"}
    runs = [json.loads(files.pop("tokui.json")) | {"files": None} for files in (more, whole)]
    assert more == whole and runs[0] == runs[1]
    assert cli("extend", "--resume", "whole/tokui.json", "--add", 60, "-o", "less").returncode == 0
    assert (tmp_path / "less/tokenizer.json").read_bytes() == (tmp_path / "part/tokenizer.json").read_bytes()
    assert_clean_error(cli("extend", "--resume", "part", "--base", "other", "-o", "no"), "--base")
    assert_clean_error(cli("extend", "--resume", bases / base, "-o", "no"), "no base")


@pytest.mark.parametrize("damage", [{"tokenizer": {}}, {"roles": 5}, {"tokenizer": None}, None])
def test_a_damaged_base_in_a_run_file_is_named(extend, cli, tmp_path, damage):
    extend()
    run = json.loads((path := tmp_path / "out/tokui.json").read_bytes())
    path.write_text(json.dumps({**run, "base": damage and run["base"] | damage}))
    assert_clean_error(cli("extend", "--resume", "out", "-o", "more"), "damaged")


@pytest.mark.parametrize("base", ["gpt4", "default"])
@pytest.mark.parametrize("picks", [False, True])
def test_the_repeat_command_extends_alike(cli, bases, base, picks, tmp_path):
    model = model_on(bases / base, add=200, script="han", specials=["<|x|>"])
    if picks:
        model.merge(*model.top_pairs(4)[-1][:2])
    model.go_to(30)
    model.export("out")
    expected = (tmp_path / "out/tokenizer.json").read_bytes()
    _, *arguments = shlex.split(train_command(model.snapshot(), "out"))
    assert arguments[0] == "extend" and cli(*arguments, "--force").returncode == 0
    assert (tmp_path / arguments[-1] / "tokenizer.json").read_bytes() == expected


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        (["--level", "char"], "pipeline"),
        (["--split", "gpt2"], "pipeline"),
        (["--normalize", "nfc"], "pipeline"),
        (["--unknown", "unk"], "pipeline"),
        (["--preset", "gpt4"], "--preset"),
        (["--algorithm", "unigram"], "--algorithm"),
        (["--vocab-size", "900"], "one of them"),
        (["--script", "chinese"], "han"),
        (["--script", "han}"], "no Unicode script"),
        (["--script", ","], "no Unicode script"),
        (["--add", "-1"], "at least 0"),
        (["--add", "5000000"], "limit"),
    ],
)
def test_flags_that_cannot_hold_are_refused(extend, tmp_path, flags, word):
    assert_clean_error(extend(*flags), word)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("base", ["classroom", "wordpiece"])
def test_another_kind_of_base_is_refused_before_the_corpus_is_read(cli, bases, base):
    assert_clean_error(cli("extend", "missing.txt", "--base", bases / base, "--add", 5, "-o", "out"), "byte-level BPE")


def test_a_script_that_the_corpus_lacks_is_named(extend):
    assert "holds --script thai" in extend("--script", "thai").stderr


def test_train_points_to_extend(cli):
    assert_clean_error(cli("train", CHINESE, "--base", "gpt2", "-o", "out"), "tokui extend")
    assert_clean_error(cli("extend", CHINESE, "--base", "gpt2", "-o", "out"), "--add")
