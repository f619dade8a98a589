"""The command under "Repeat it" gives the same tokenizer."""

import random
import shlex
import shutil
from contextlib import suppress

import pytest
from support import SAMPLES

from tokui import ReadOptions, Recipe, TokuiError, TrainerModel
from tokui.core.options import options_of
from tokui.tasks.repeat_command import train_command
from tokui.tokenizer.recipe import EXTENDING, PRESETS

TYPED = {
    "vocab_size": [700, 1500, 2500],
    "script": ["latin", "hangul,han"],
    "merges": [0, 7, 90],
    "min_frequency": [1, 3, 8],
    "max_token_length": [2, 5],
    "alphabet_size": [0, 20, 300],
    "specials": [(), ("<s>", "</s>"), ("-x-", "a b", "it's")],
    "digits": [1, 4],
    "split_regex": [r"\p{L}+", r"\w*"],
    "added_tokens": [("<think>", "the")],
    "reserve": [1, 5],
    "bos": ["<b>"],
    "eos": ["<e>", "<|endoftext|>"],
    "pad": ["<p>"],
    "chat_template": [None],
    "like": [None],
    "ban_regex": [("e$",), (r"\p{Han}",)],
    "terms": [()],
    "pins": [(), ("in",)],
    "parallel": [str(SAMPLES)],
    "fair_after": [0, 10],
    "fair_window": [0, 4],
    "fair_ratios": [(1, 1.2)],
}
READING = [{}, {}, {"document": "paragraph"}, {"sample": 900, "seed": 5}, {"filters": {"exact": True}}]


def random_recipe(rng):
    """Every option of `train` can change, so a new one is tried too."""
    options = {name: option for name, option in options_of(Recipe).items() if EXTENDING not in option.tags}
    values = {
        name: (True,) if name == "fair" else option.kind.choices or TYPED[name] for name, option in options.items()
    }
    while True:
        changed = ["algorithm", *rng.sample(sorted(values), rng.randrange(5))][rng.randrange(2) :]
        with suppress(TokuiError):  # Some options go with one algorithm only.
            return Recipe.preset(rng.choice(sorted(PRESETS)), **{name: rng.choice(values[name]) for name in changed})


def steer(model, rng):
    if model.recipe.algorithm == "unigram":
        model.ban("on")
        model.run()  # At an earlier step, the export says that its command goes on to the end.
        return
    for _ in range(rng.randrange(4)):
        model.go_to(rng.randrange(40))
        if model.stopped or not (pairs := model.top_pairs(6)):
            continue
        pair, vocabulary = rng.choice(pairs), model.tokenizer.vocabulary
        if rng.random() < 0.7:
            model.ban(vocabulary.data(pair.left) + vocabulary.data(pair.right))
        else:
            model.merge(pair.left, pair.right)
    model.go_to(rng.randrange(120))
    if rng.random() < 0.3:
        model.set_limits(min_frequency=50)


def assert_repeats(cli, model, tmp_path):
    model.export("out")
    expected = (tmp_path / "out/tokenizer.json").read_bytes()
    _, *arguments = shlex.split(train_command(model.snapshot(), "out"))
    if "--resume" not in arguments:
        shutil.rmtree("out")
    done = cli(*arguments)
    assert done.returncode == 0, (arguments, done.stderr)
    assert (tmp_path / arguments[-1] / "tokenizer.json").read_bytes() == expected, arguments


@pytest.mark.parametrize("seed", range(40))
def test_a_random_run_is_repeated(cli, tmp_path, seed):
    rng = random.Random(seed)
    model = TrainerModel(random_recipe(rng))
    sample = rng.choice(["classroom.txt", "english.txt", "korean.txt", "python.txt"])
    second = ["samples/chinese.txt"] if model.recipe.fair or model.recipe.parallel else []
    model.load([f"samples/{sample}", *second], ReadOptions(**rng.choice(READING)))
    steer(model, rng)
    assert_repeats(cli, model, tmp_path)


def test_the_classroom_sample_is_repeated_under_the_default_preset(cli, tmp_path):
    model = TrainerModel(Recipe.preset("default"))
    model.load("samples/classroom.txt")
    model.run()
    assert_repeats(cli, model, tmp_path)


def test_a_run_that_was_resumed_in_another_folder_is_repeated_there(cli, tmp_path, monkeypatch):
    shutil.copy(SAMPLES / "english.txt", "-mine.txt")
    model = TrainerModel(Recipe(merges=20))
    model.load("-mine.txt")
    model.run()
    assert_repeats(cli, model, tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    model = TrainerModel()
    model.resume(tmp_path / "out")
    assert_repeats(cli, model, elsewhere)
