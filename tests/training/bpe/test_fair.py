"""Parity-aware BPE equals the trainer of `tokenizers`, and a plain loop however it is steered."""

import json
import shlex
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest
from plain_trainer import PlainTrainer
from support import assert_clean_error, write_jsonl
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokui import Recipe, TokuiError, TrainerModel
from tokui.core.paths import SAMPLES
from tokui.tasks.repeat_command import train_command
from tokui.training.bpe.arrays import batches, languages, packing, ranking

SCRIPTS = ("english", "korean", "chinese")
SOURCES = [f"samples/{name}.txt" for name in SCRIPTS]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_languages(folder, texts):
    Path(folder).mkdir(exist_ok=True)
    return [write_jsonl(Path(folder, f"{name}.jsonl"), documents) for name, documents in texts.items()]


@pytest.fixture
def texts():
    """Each sample gives its first lines as the parallel text, and some more to train on."""
    lines = {name: (SAMPLES / f"{name}.txt").read_text("utf-8").splitlines(keepends=True) for name in SCRIPTS}
    train = {name: ["".join(own[8:])[:3000], "".join(own[8:])[3000:5000]] for name, own in lines.items()}
    parallel = {name: ["".join(own[:8]).encode()[:700].decode(errors="ignore")] for name, own in lines.items()}
    write_languages("parallel", parallel)
    return write_languages("train", train), train, parallel


def run_with_the_references_ties(model, monkeypatch):
    """Among equals the reference takes the greatest pair of spellings, so each step numbers the tokens that way."""
    tie, tie_pair, order = packing.tie, packing.tie_pair, {}
    monkeypatch.setattr(packing, "tie", lambda length, a, b: tie(length, order["place"][a], order["place"][b]))
    monkeypatch.setattr(packing, "tie_pair", lambda packed: tuple(order["symbol"][list(tie_pair(packed))].tolist()))
    while True:
        vocabulary = model.tokenizer.vocabulary
        spellings = ["", *map(vocabulary.spelled, range(vocabulary.size)), ""]
        order["symbol"] = np.array(sorted(range(len(spellings)), key=spellings.__getitem__, reverse=True))
        order["place"] = order["symbol"].argsort()
        model._trainer._engine.rules_changed(allows_more=True)
        if model.step() is None:
            return [[vocabulary.spelled(token) for token in pair] for pair in vocabulary.pairs]


@pytest.mark.skipif(not hasattr(trainers, "ParityBpeTrainer"), reason="needs tokenizers 0.23")
@pytest.mark.parametrize("by", ["parallel", "ratios"])
@pytest.mark.parametrize(("after", "window", "least"), [(0, 0, 1), (60, 0, 1), (0, 10, 1), (60, 100, 1), (20, 10, 9)])
def test_the_merges_equal_those_of_parity_bpe_trainer(texts, monkeypatch, by, after, window, least):
    sources, train, parallel = texts
    ratios = [1, 1.1, 0.95]
    variant = {"variant": "window", "window_size": window} if window else {}
    theirs = Tokenizer(models.BPE())
    theirs.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.ParityBpeTrainer(
        num_merges=250, global_merges=after, min_frequency=least, show_progress=False, **variant
    )
    balance = {"dev_iterators": list(parallel.values())} if by == "parallel" else {"ratio": ratios}
    trainer.train_from_iterator(theirs, train_iterators=list(train.values()), **balance)

    own = {"parallel": "parallel"} if by == "parallel" else {"fair_ratios": ratios}
    options = {"merges": 250, "min_frequency": least, "fair_after": after, "fair_window": window, **own}
    model = TrainerModel(Recipe.preset("minimind", fair=True, **options))
    model.load(sources)
    assert run_with_the_references_ties(model, monkeypatch) == json.loads(theirs.to_str())["model"]["merges"]
    assert len({merge.language for merge in model.merges[after:]}) > 1


class PlainFairTrainer:
    """It has a plain trainer for each text, and recounts everything for each question."""

    def __init__(self, train, parallel, recipe, bans):
        self.recipe, self.merges = recipe, []
        self.whole = PlainTrainer([document for own in train for document in own], recipe, bans)
        self.own, self.parallel = ([PlainTrainer(own, recipe, bans) for own in texts] for texts in (train, parallel))
        self.first_lengths = self.lengths(self.own)

    def lengths(self, trainers):
        return [sum(len(word) * count for word, count in trainer.words) for trainer in trainers]

    def turns(self):
        if self.parallel:
            needs = self.lengths(self.parallel)
        else:
            figures = zip(self.first_lengths, self.lengths(self.own), self.recipe.fair_ratios, strict=True)
            needs = [-first / now / ratio for first, now, ratio in figures]
        window = self.recipe.fair_window
        recent = Counter([merge[3] for merge in self.merges if merge[3] is not None][-window:] if window else [])
        return sorted(range(len(needs)), key=lambda own: (recent[own] * len(needs) > 2 * window, -needs[own]))

    def best(self):
        is_plain = len(self.merges) < self.recipe.fair_after
        for language in [None] if is_plain else self.turns():
            for left, right, count in (self.whole if is_plain else self.own[language]).ranked()[:1]:
                if count >= self.recipe.min_frequency:
                    return left, right, count, language
        return None

    def go_to(self, step):
        while len(self.merges) < step and (best := self.best()):
            self.merges.append(best)
            for trainer in (self.whole, *self.own, *self.parallel):
                trainer.merge(*best[:2])
        return self.merges


def random_texts(random, words):
    """Each text has every letter, so that all plain trainers number the alphabet alike."""
    letters = [random.sample("abcdé中文", 4) for _ in range(3)]
    return [
        [" ".join("".join(random.choices(own, k=random.randint(1, 6))) for _ in range(random.randint(2, words)))] * 2
        + [" ".join("".join(random.choices(own, k=random.randint(1, 6))) for _ in range(words)), "abcdé中文"]
        for own in letters
    ]


@pytest.mark.parametrize("seed", range(16))
def test_a_plain_loop_agrees_under_undo_and_bans(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(ranking, "BAND", random.choice([3, 2048]))
    monkeypatch.setattr(languages, "SITES_AT_ONCE", random.choice([7, 1 << 18]))
    train, parallel = random_texts(random, 40), random_texts(random, 10) if seed % 2 else []
    recipe = Recipe(
        fair=True,
        level=random.choice(["byte", "char"]),
        alphabet_size=8,
        tie_break=random.choice(["ids", "shortest"]),
        min_frequency=random.randint(1, 3),
        max_token_length=random.choice([None, 4]),
        fair_after=random.choice([0, 8]),
        fair_window=random.choice([0, 3]),
        **({"parallel": "parallel"} if parallel else {"fair_ratios": [1, 1.3, 0.9]}),
    )
    write_languages("parallel", dict(zip("xyz", parallel, strict=False)))
    model, bans = TrainerModel(recipe), []
    model.load(write_languages("train", dict(zip("xyz", train, strict=True))))
    for _ in range(3):
        model.go_to(random.randint(20, 70))
        for _ in range(random.randint(0, min(6, len(model.merges) - 1))):
            model.undo()
        step = len(model.merges)
        bans.append(model.tokenizer.token_bytes(model.vocab_size - random.randint(1, step)))
        model.ban(bans[-1])
        plain = PlainFairTrainer(train, parallel, recipe, bans)
        assert [(*merge[:3], merge.language) for merge in model.merges] == plain.go_to(step)
        now = model.snapshot(1)
        assert list(now.languages.lengths[-1]) == plain.lengths(plain.parallel or plain.own)
        if best := plain.best():
            assert (*now.candidates[0][:3], now.languages.turn) == best


def fair_model(**options):
    model = TrainerModel(Recipe.preset("gpt4", **{"fair": True, "vocab_size": 900, **options}))
    model.load(SOURCES)
    return model


@pytest.mark.parametrize("options", [{"parallel": "parallel"}, {"max_token_length": 5}, {"script": "han,hangul"}])
def test_batches_of_turns_equal_single_steps(texts, monkeypatch, options):
    sizes = []

    def counted(array, rows):
        sizes.append(len(rows))
        return batches.merge_batch(array, rows)

    monkeypatch.setattr(languages, "merge_batch", counted)
    batched, stepped = fair_model(**options), fair_model(**options)
    batched.run()
    assert np.mean(sizes) > 2
    while stepped.step():
        pass
    assert batched.merges == stepped.merges
    assert batched.snapshot().languages == stepped.snapshot().languages


def test_the_default_narrows_the_gap_even_where_the_corpus_ends_short_of_the_size(texts):
    plain, fair = (fair_model(fair=is_fair, parallel="parallel", vocab_size=700) for is_fair in (False, True))
    short = fair_model(vocab_size=100_000)
    for model in (plain, fair, short):
        model.run()
    assert max(fair.snapshot().languages.costs) < max(plain.snapshot().languages.costs)
    assert 0.3 < np.mean([merge.language is None for merge in short.merges]) < 0.8
    assert any("not equal cost" in note for note in short.snapshot().notes) and not fair.snapshot().notes


def test_a_steered_run_resumes_and_goes_on_as_an_unbroken_one(texts):
    whole = fair_model(parallel="parallel", fair_after=20, terms=["tokui"])
    whole.go_to(40)
    whole.merge(*whole.top_pairs(5)[-1][:2])
    whole.go_to(90)
    whole.ban(whole.tokenizer.token_bytes(whole.vocab_size - 30))
    whole.export("out")
    resumed = TrainerModel()
    assert resumed.resume("out") is None
    assert resumed.run() == whole.run()
    assert resumed.merges == whole.merges and whole.merges[40].picked and len(whole.encode("tokui")) == 1
    Path("parallel/korean.jsonl").unlink()
    assert "no text for samples/korean.txt" in resumed.resume("out")
    assert resumed.merges == whole.merges[:90]


def test_the_repeat_command_and_the_recipe_file_give_the_same_tokenizer(cli, texts):
    model = fair_model(parallel="parallel", level="char", vocab_size=1500)
    model.go_to(500)
    model.export("out")
    assert cli(*shlex.split(train_command(model.snapshot(), "again"))[1:]).returncode == 0
    summary = json.loads(cli("train", "--recipe", "out/tokui.toml", "-o", "third", "--json").stdout)
    assert len({Path(name, "tokenizer.json").read_bytes() for name in ("out", "again", "third")}) == 1
    exported = Tokenizer.from_file("out/tokenizer.json")
    assert summary["language_costs"] == {name: len(exported.encode(text).ids) for name, (text,) in texts[2].items()}


def test_an_extension_is_fair_too(texts):
    base = TrainerModel(Recipe.preset("gpt4", vocab_size=600))
    base.load(SOURCES[0])
    base.run()
    base.export("base")
    model = TrainerModel(Recipe(add=60, fair=True, fair_after=0, parallel="parallel"), base="base")
    model.load(SOURCES)
    model.run()
    now = model.snapshot()
    assert now.languages.costs == [len(model.encode(text)) for (text,) in texts[2].values()]
    assert {merge.language for merge in model.merges} == {1, 2}
    assert "cost most" in next(now.step_wordings()) or "sat out" in next(now.step_wordings())


def test_a_small_languages_characters_get_ids():
    sources = write_languages("train", {"large": ["abcdefgh" * 500], "small": ["中中中文文文"]})
    model = TrainerModel(Recipe(fair=True, alphabet_size=4))
    model.load(sources)
    assert set("中文") <= set(model.tokenizer.alphabet)


def test_a_parallel_text_is_matched_by_a_folder_in_any_case_and_encoding():
    for name, text in (("zh", "中文中文。"), ("en", "the the")):
        Path("data", name).mkdir(parents=True)
        Path("data", name, "train.txt").write_text(text * 9, "utf-8")
    Path("same").mkdir()
    Path("same/ZH.txt").write_text("中文", "utf-16")
    Path("same/en.txt").write_text("the", "utf-8-sig")
    model = TrainerModel(Recipe.preset("gpt4", fair=True, parallel="same"))
    model.load(["data/zh/train.txt", "data/en/train.txt"])
    found = model.snapshot().languages
    assert (found.names, found.costs) == (("zh", "en"), [6, 3])


def test_a_run_that_is_not_fair_shows_costs_and_makes_the_same_merges():
    watched, plain = fair_model(fair=False), fair_model(fair=False)
    for _ in range(40):
        watched.step()
        costs = watched.snapshot(5).languages.costs
    plain.go_to(40)
    assert watched.merges == plain.merges and plain.snapshot().languages is None
    assert len(costs) == 3 and all(0 < cost < 1 for cost in costs)


@pytest.mark.parametrize(
    ("sources", "options", "words"),
    [
        (SOURCES[:1], {"fair": True}, "at least two"),
        (SOURCES, {"fair": True, "fair_ratios": [1, 2]}, "one for each"),
        (SOURCES, {"fair_after": 5}, "needs --fair"),
        (SOURCES, {"fair": True, "algorithm": "unigram"}, "needs --algorithm bpe"),
        (SOURCES, {"fair": True, "parallel": "nowhere"}, "needs a folder"),
        (SOURCES, {"fair": True, "parallel": "parallel", "fair_ratios": [1, 1, 1]}, "Give one of them"),
        ([*SOURCES, "samples/python.txt"], {"parallel": "parallel"}, "python.txt"),
        ([*SOURCES, "train/korean.jsonl"], {"parallel": "parallel"}, "would share korean.jsonl"),
        ([*SOURCES, "empty.txt"], {"fair": True}, "no text in empty.txt"),
    ],
)
def test_what_cannot_be_fair_is_refused(texts, sources, options, words):
    Path("empty.txt").touch()
    with pytest.raises(TokuiError, match=words):
        TrainerModel(Recipe(**options)).load(sources)


def test_the_command_refuses_one_corpus(cli):
    assert_clean_error(cli("train", SOURCES[0], "--fair", "-o", "out"), "CORPUS for each language")


def test_code_with_an_empty_parallel_text_is_trained_on_but_gets_no_turn(texts):
    Path("parallel/python.txt").touch()
    model = TrainerModel(Recipe.preset("gpt4", fair=True, parallel="parallel", vocab_size=900))
    model.load(["samples/python.txt", *SOURCES])
    model.run()
    assert {merge.language for merge in model.merges} <= {None, 1, 2, 3} and len(model.encode("self")) == 1
    assert list(model.snapshot().languages.costs_by_name) == list(SCRIPTS)
