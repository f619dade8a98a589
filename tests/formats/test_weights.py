"""`--with-model`, on small files that the `safetensors` library writes and reads."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import ModelCard
from safetensors.numpy import load_file, save_file
from support import assert_clean_error, files_in, output_of

from tokui import Recipe, TrainerModel
from tokui.formats.load import open_tokenizer

SIZE, WIDTH = 400, 8
INPUT, OUTPUT, BIAS, LAYER = "model.embed_tokens.weight", "lm_head.weight", "lm_head.bias", "model.layers.0.up.weight"
EXTEND = ("extend", "samples/chinese.txt", "--base", "base", "--add", 40, "--with-model")
SHRINK = ("shrink", "samples/python.txt", "--base", "base", "--vocab-size", 300, "--with-model")


@pytest.fixture(autouse=True)
def base(cli):
    cli("train", "samples/english.txt", "--preset", "gpt4", "--vocab-size", SIZE, "-o", "base")


def write_model(rows=SIZE, dtype=np.float32, sharded=False, config=None, more=None):
    shapes = {INPUT: (rows, WIDTH), LAYER: (rows, 3), OUTPUT: (rows, WIDTH), BIAS: (rows,)}
    chance = np.random.default_rng(0)
    tensors = {name: chance.normal(size=shape).astype(dtype) for name, shape in shapes.items()} | (more or {})
    places = {
        name: f"model-{int('lm_head' in name)}.safetensors" if sharded else "model.safetensors" for name in tensors
    }
    for file in set(places.values()):
        save_file({name: tensors[name] for name in places if places[name] == file}, f"base/{file}", {"format": "pt"})
    if sharded:
        Path("base/model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))
    Path("base/config.json").write_text(json.dumps({"vocab_size": rows, "eos_token_id": 2, **(config or {})}))
    return tensors


def read_model(folder):
    tensors = {name: array for path in Path(folder).glob("*.safetensors") for name, array in load_file(path).items()}
    return tensors, json.loads(Path(folder, "config.json").read_bytes())


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("rows", [SIZE, SIZE + 10, SIZE + 100])
def test_a_new_row_is_the_mean_of_the_tokens_that_spell_it(cli, dtype, sharded, rows):
    old = write_model(rows, dtype, sharded)
    before = files_in(Path("base"))
    done = cli(*EXTEND, "--special", "<|tool|>", "-o", "out")
    assert "40 new rows, which need further training" in done.stdout and files_in(Path("base")) == before
    (new, config), base, extended = read_model("out"), open_tokenizer("base"), open_tokenizer("out")
    assert config == {"vocab_size": max(rows, SIZE + 40), "eos_token_id": 2}
    assert np.array_equal(new[LAYER], old[LAYER])
    for name in (INPUT, OUTPUT, BIAS):
        assert (len(new[name]), new[name].dtype) == (config["vocab_size"], dtype)
        assert np.array_equal(new[name][:SIZE], old[name][:SIZE])
        assert np.array_equal(new[name][SIZE + 40 :], old[name][SIZE + 40 :])
        for token in range(SIZE, SIZE + 40):
            parts = base.bare_model.encode(extended.vocabulary.spelled(token)).ids
            assert np.array_equal(new[name][token], old[name][parts].astype(float).mean(axis=0).astype(dtype))
    if sharded:
        index = json.loads(Path("out/model.safetensors.index.json").read_bytes())
        assert index["metadata"]["total_size"] == sum(array.nbytes for array in new.values())


def test_rows_and_the_ids_in_the_configs_move_with_their_tokens(cli):
    old = write_model(SIZE + 10, sharded=True, config={"pad_token_id": SIZE + 5, "bos_token_id": -1})
    the = open_tokenizer("base").encode(" the")[0]
    Path("base/generation_config.json").write_text(json.dumps({"eos_token_id": [2, the], "top_k": the}))
    assert "pad_token_id" in cli(*SHRINK, "-o", "out").stderr
    (new, config), kept = read_model("out"), json.loads(Path("out/id_map.json").read_bytes())
    assert all(np.array_equal(new[name], old[name][kept]) for name in (INPUT, OUTPUT, BIAS))
    assert config == {"vocab_size": 300, "eos_token_id": 2, "pad_token_id": None, "bos_token_id": -1}
    generation = json.loads(Path("out/generation_config.json").read_bytes())
    assert generation == {"eos_token_id": [2, kept.index(the)], "top_k": the}


def test_the_rest_of_a_model_only_passes_through():
    write_model(more={"model.layers.1.up.weight": np.zeros(50_000_000, np.float32)})
    model = TrainerModel(Recipe(add=5), base="base")
    model.load("samples/chinese.txt")
    model.run()
    tracemalloc.start()
    try:
        assert "model.safetensors" in model.export("out", with_model=True).files
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_a_resumed_run_finds_its_model_and_notices_another(cli):
    write_model()
    cli(*EXTEND[:-1], "-o", "first")
    assert cli("extend", "--resume", "first", "--with-model", "-o", "second").returncode == 0
    assert len(read_model("second")[0][INPUT]) == SIZE + 40
    cli("train", "samples/python.txt", "--preset", "gpt4", "--vocab-size", SIZE, "-o", "base", "--force")
    assert_clean_error(cli("extend", "--resume", "first", "--with-model", "-o", "third"), "has changed")
    shutil.rmtree("base")
    assert_clean_error(cli("extend", "--resume", "first", "--with-model", "-o", "third"), "leave the model out")


def test_a_model_that_is_left_behind_is_named(cli):
    write_model()
    assert "not written for" not in cli(*EXTEND, "-o", "out").stderr
    assert "not written for" in cli("extend", "--resume", "out", "--add", 50, "-o", "out", "--force").stderr
    assert "not written for" in cli(*SHRINK[:-1], "-o", "out", "--force").stderr


def pickled():
    write_model()
    Path("base/model.safetensors").rename("base/pytorch_model.bin")


def cut_short():
    write_model()
    Path("base/model.safetensors").write_bytes(Path("base/model.safetensors").read_bytes()[:-4])


def pointer():
    write_model()
    Path("base/model.safetensors").write_text("version https://git-lfs\n")


def leading_elsewhere():
    write_model(sharded=True)
    Path("base/model.safetensors.index.json").write_text(json.dumps({"weight_map": {INPUT: "../x.safetensors"}}))


REFUSED = {
    "no model": (lambda: None, "config.json"),
    "pickled": (pickled, "pickled"),
    "cut short": (cut_short, "cut short"),
    "pointer": (pointer, "LFS"),
    "an index that leads elsewhere": (leading_elsewhere, "beside it"),
    "quantised by its config": (lambda: write_model(config={"quantization_config": {"bits": 4}}), "quantised"),
    "quantised layers": (lambda: write_model(more={"model.layers.0.up.qweight": np.zeros(4, np.int32)}), "quantised"),
    "integers": (lambda: write_model(dtype=np.int8), "quantised"),
    "too few rows": (lambda: write_model(SIZE - 1), "399 rows"),
    "other rows": (lambda: write_model(config={"vocab_size": SIZE + 1}), "401 rows"),
    "another head": (lambda: write_model(more={"extra_head.weight": np.zeros((SIZE, 2), np.float32)}), "extra_head"),
    "two parts": (lambda: write_model(config={"is_encoder_decoder": True}), "causal"),
}


@pytest.mark.parametrize("command", [EXTEND, SHRINK], ids=["extend", "shrink"])
@pytest.mark.parametrize("kind", REFUSED)
def test_a_model_that_cannot_be_changed_is_refused_before_the_corpus_is_read(cli, command, kind):
    write, word = REFUSED[kind]
    write()
    assert_clean_error(cli(command[0], "missing.txt", *command[2:], "-o", "out"), word)
    assert not Path("out").exists()


@pytest.mark.parametrize("command", [EXTEND, SHRINK], ids=["extend", "shrink"])
def test_the_base_other_models_and_the_disk_are_safe(cli, command, monkeypatch):
    write_model()
    before, early = files_in(Path("base")), (command[0], "missing.txt", *command[2:])
    Path("link").symlink_to("base")
    assert_clean_error(cli(*early, "-o", "link", "--force"), "holds the base")
    assert files_in(Path("base")) == before
    Path("other").mkdir()
    Path("other/model.safetensors").write_text("mine")
    assert_clean_error(cli(*early, "-o", "other"), "--force")
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    assert_clean_error(cli(*early, "-o", "out"), "1.0 kB is free")


def test_a_tiktoken_name_has_no_model(cli, published):
    published("gpt2")
    assert_clean_error(
        cli("extend", "missing.txt", "--base", "gpt2", "--add", 1, "--with-model", "-o", "out"), "Hub id"
    )


def test_x5_the_configs_follow_a_new_end_token_and_pad_token_and_then_a_shrink(cli):
    write_model(config={"bos_token_id": 1, "text_config": {"vocab_size": SIZE, "eos_token_id": 2}})
    Path("base/generation_config.json").write_text(
        json.dumps({"eos_token_id": [2, 0], "bad_words_ids": [[5, 399], [6]]})
    )
    assert cli(*EXTEND, "--eos=<|done|>", "--pad=<|pad|>", "-o", "out").returncode == 0
    assert (
        cli("shrink", "samples/python.txt", "--base=out", "--vocab-size=270", "--with-model", "-o", "small").returncode
        == 0
    )
    for folder in ("out", "small"):
        done, pad = map(open_tokenizer(folder).id_of, ("<|done|>", "<|pad|>"))
        config, generation = (
            json.loads(Path(folder, f"{name}config.json").read_bytes()) for name in ("", "generation_")
        )
        for level in (config, config["text_config"]):
            assert (level["eos_token_id"], level["pad_token_id"]) == (done, pad)
            assert level["vocab_size"] == open_tokenizer(folder).vocab_size
        assert (generation["eos_token_id"], generation["pad_token_id"], config["bos_token_id"]) == ([done, 0], pad, 1)
    assert generation["bad_words_ids"] == [[6]]


def test_an_added_token_past_the_last_row_gets_one_and_a_nested_size_may_be_unstated(cli):
    cli("extend", "samples/english.txt", "--base=base", "--add=1", "--special=<image>", "-o", "more")
    shutil.rmtree("base")
    Path("more").rename("base")
    old = write_model()
    Path("base/config.json").write_text(json.dumps({"text_config": {}}))
    for command, rows in ((EXTEND, SIZE + 41), (SHRINK, 300)):
        assert cli(*command, "-o", "out", "--force").returncode == 0
        new, config = read_model("out")
        assert config == {"text_config": {"vocab_size": rows}} and len(new[INPUT]) == rows
        assert np.array_equal(new[INPUT][:259], old[INPUT][:259])
        assert np.isfinite(new[INPUT][open_tokenizer("out").id_of("<image>")]).all()


@pytest.mark.parametrize(
    ("text_config", "more", "named"),
    [
        ({"vocab_size_per_layer_input": 390}, {}, "vocab_size_per_layer_input"),
        ({}, {INPUT: np.zeros((SIZE + 8, WIDTH), np.float32)}, INPUT),
    ],
    ids=["gemma 3n", "mllama"],
)
def test_a_nested_model_with_other_tables_is_refused(cli, text_config, more, named):
    write_model(config={"text_config": {"vocab_size": SIZE, **text_config}}, more=more)
    assert_clean_error(cli(*EXTEND, "-o", "out"), named)


def test_a_models_own_code_goes_along_unread(cli):
    write_model(config={"auto_map": {"AutoModel": "modeling_own.Own", "AutoConfig": "org/other--configuration.Own"}})
    Path("base/modeling_own.py").write_text("from .layers import Layer\nraise SystemExit\n")
    for name in ("layers", "unrelated"):
        Path(f"base/{name}.py").write_text("")
    assert cli(*EXTEND, "-o", "out").returncode == 0
    assert {path.name for path in Path("out").glob("*.py")} == {"modeling_own.py", "layers.py", "load_tiktoken.py"}


def test_x9_a_whole_cached_model_in_shards_works_offline(tmp_path):
    write_model(sharded=True)
    shutil.copytree("base", tmp_path / "cache/models--org--model/snapshots" / ("a" * 40))
    (tmp_path / "cache/models--org--model/refs").mkdir()
    (tmp_path / "cache/models--org--model/refs/main").write_text("a" * 40)
    offline = {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    output_of("extend", "samples/chinese.txt", "--base=org/model", "--add=40", "--with-model", "-o", "out", env=offline)
    assert len(read_model("out")[0][INPUT]) == SIZE + 40


def note_in(path):
    return Path(path).read_text("utf-8")


def test_a_model_with_new_rows_says_what_it_is(cli):
    write_model()
    cli("extend", "samples/chinese.txt", "--base", Path("base").absolute(), "--add", 40, "--with-model", "-o", "out")
    note = note_in("out/README.md")
    assert "base with 40 more tokens, 440 in all" in note and "untrained" in note and "--tune" in note
    assert str(Path.cwd()) not in note and ModelCard(note).data.to_dict() == {}
    cli("extend", "--base", "base", "--special", "<|tool|>", "--with-model", "-o", "out", "--force")
    assert "1 more token," in note_in("out/README.md") and "--tune" not in note_in("out/README.md")
    cli(*SHRINK, "-o", "out", "--force")
    assert not list(Path("out").glob("README*"))


@pytest.mark.parametrize("is_edited_note", [False, True])
def test_the_note_never_replaces_a_readme_of_the_users(cli, is_edited_note):
    write_model()
    if is_edited_note:
        cli(*EXTEND, "-o", "out")
    Path("out").mkdir(exist_ok=True)
    with open("out/README.md", "a") as readme:
        readme.write("Mine.\n")
    mine = note_in("out/README.md")
    for command in (EXTEND, EXTEND, SHRINK):
        assert cli(*command, "-o", "out", *(["--force"] if Path("out/tokenizer.json").exists() else [])).returncode == 0
        others = [path.name for path in Path("out").glob("README*") if path.name != "README.md"]
        assert note_in("out/README.md") == mine and others == (["README.tokui.md"] if command is EXTEND else [])


def test_a_report_takes_the_readmes_name_and_the_note_stays(cli):
    write_model()
    assert cli(*EXTEND, "-o", "out", "--report", "out/README.md").returncode == 0
    assert "First merges" in note_in("out/README.md") and "untrained" in note_in("out/README.tokui.md")
