"""Wherever the pager starts, it shows the tokens that `encode` gives the whole text."""

import io
import random
from functools import cache

import pytest
from bases import base_name
from rich.cells import cell_len
from support import SAMPLES, sample_model

from tokui.core.errors import TokuiError
from tokui.core.progress import SILENT
from tokui.tasks.view import window
from tokui.tasks.view.pager import Pager, Target
from tokui.tasks.view.reader import Reader
from tokui.tasks.view.rows import Shape
from tokui.tasks.view.sources import Bytes, TextSource
from tokui.tasks.view.texts import Place
from tokui.tasks.view.totals import running_totals

WORDS = [
    *("the", " quick", "Don't", " 1234567", "\n", "\r\n", "\n\n\n", "    ", "\t", "    def f(x):\n", "<|endoftext|>"),
    *(
        "深度学习",
        "，",
        "饕餮",
        "ภาษาไทย",
        "हिन्दी",
        "👩‍👩‍👧",
        "🇹🇭",
        "e\u0301",
        "ﬁ",
        "\u00a0",
        "\x1b[31m",
        "\u202e",
        "İ",
    ),
]
RUNS = ["7", "a", " ", "\n", "=", "-=", "ab", "的", "🙂", "\r\n", "0, ", "abcdefghijkl"]
TRAINED = {
    "bytes": ("default", {}),
    "classroom": ("classroom", {}),
    "wordpiece": ("default", {"algorithm": "wordpiece"}),
    "unigram": ("default", {"algorithm": "unigram"}),
}


@cache
def trained(name):
    preset, changes = TRAINED[name]
    model = sample_model("english.txt", preset, **changes)
    model.go_to(3 if name == "unigram" else 150)
    return model.tokenizer


def tokenizer_named(name, published):
    return trained(name) if name in TRAINED else published(base_name(name, published))


def awkward_text(chance, parts):
    """Prose, scripts, and runs that are longer than any margin, in which the tokens depend on where the run began."""
    prose = (SAMPLES / "english.txt").read_text("utf-8") + (SAMPLES / "chinese.txt").read_text("utf-8")
    makers = [
        lambda: "".join(chance.choices(WORDS, k=chance.randrange(300))),
        lambda: prose[(start := chance.randrange(len(prose))) : start + chance.randrange(2000)],
        lambda: (run := chance.choice(RUNS)) * (chance.randrange(5000) // len(run.encode())),
        lambda: "".join(chance.choices(chance.choice(["0123456789", "ACGT"]), k=chance.randrange(5000))),
    ]
    return "".join(chance.choice(makers)() for _ in range(parts))


def source_of(text):
    data = text.encode()
    return TextSource(Bytes(io.BytesIO(data), 0, len(data)))


def ids_by_place(source, tokenizer):
    tokens = Reader(source, tokenizer).tokens_from(Place(), 1, SILENT)
    return {token.place: token.id for token in tokens if token.id is not None}


def check_from_anywhere(tokenizer, seed, parts):
    chance = random.Random(seed)
    text = awkward_text(chance, parts)
    source = source_of(text)
    whole = ids_by_place(source, tokenizer)
    assert list(whole.values()) == tokenizer.encode(text)
    places = list(whole)
    for percent in (100, *chance.sample(range(100), 4)):
        pager = Pager(source, [tokenizer], Shape(chance.randrange(30, 200), 20, cell_len, 7))  # It has seen nothing.
        pager.go_to(Target(percent, is_percent=True))
        pager.scroll(chance.randrange(-30, 30))
        fragments = (fragment for shown in pager.page().rows for fragment in shown.row.columns[0].fragments)
        shown = {own.token.place: own.token.id for own in fragments if own.token.id is not None}
        first = places.index(min(shown)) if shown else 0
        assert list(shown.items()) == [(place, whole[place]) for place in places[first : first + len(shown)]]
    *_, totals = running_totals(source, tokenizer, SILENT)
    assert (totals.tokens, totals.lines) == (len(whole), len(text.removesuffix("\n").split("\n")))


@pytest.fixture
def short_strides(monkeypatch):
    monkeypatch.setattr(window, "STRIDE", 1 << 11)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(["gpt-4o", "gpt2", "phi3", "qwen2", *TRAINED])))
def test_the_tokens_are_those_of_the_whole_text_wherever_the_view_starts(seed, name, published, short_strides):
    check_from_anywhere(tokenizer_named(name, published), seed, parts=8)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gpt-4o", "cl100k_base", "phi3", "mistral", "minimind", "bytes", "classroom"])
def test_that_holds_for_many_texts(name, published, short_strides):
    for seed in range(100, 104):
        check_from_anywhere(tokenizer_named(name, published), seed, parts=16)


@pytest.mark.parametrize("lead", ["", "x1", "x12"])
def test_digits_stay_in_threes_to_the_end_of_a_long_run(lead, published):
    tokenizer, text = published("gpt-4o"), lead + "".join(random.Random(0).choices("0123456789", k=100_000))
    source = source_of(text)
    tokens = Reader(source, tokenizer).tokens_from(Place(0, source.size), -1, SILENT)
    assert [next(tokens).id for _ in range(50)] == tokenizer.encode(text)[:-51:-1]


@pytest.mark.parametrize("lead", ["x", "x1", "x12"])
def test_they_do_so_where_few_tokens_show_the_groups(lead, short_strides):
    tokenizer, text = trained("bytes"), lead + "1234" * 2500 + "0" * 20
    assert len(tokenizer.encode("1234")) == 4 and len(tokenizer.encode("00")) == 1
    source = source_of(text)
    tokens = Reader(source, tokenizer).tokens_from(Place(0, source.size), -1, SILENT)
    assert [next(tokens).id for _ in range(20)] == tokenizer.encode(text)[:-21:-1]


def test_a_run_too_long_to_be_sure_of_is_refused(published, monkeypatch):
    monkeypatch.setattr(window, "WIDEST", 10_000)
    pager = Pager(source_of("a" + " " * 60_000 + "\n"), [published("gpt2")], Shape(80, 20, cell_len, 7))
    with pytest.raises(TokuiError, match="too long to show"):
        pager.page()
