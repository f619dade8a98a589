"""--digits and --split-regex give the words, and so the merges, that `tokenizers` gives."""

import json
import runpy
from random import Random

import pytest
from corpora import random_text
from plain_trainer import split
from support import SAMPLES, assert_clean_error, model_of
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from tokui import Recipe, TokuiError
from tokui.corpus.spool import END
from tokui.tokenizer.initial import start_of
from tokui.tokenizer.recipe import CHATML
from tokui.training.pretokenize.pre_tokenizer import PreTokenizer

PARTS = [*"ab Z学习，'\n\r\t\x00\x01é☃17٣²", "'s", "12345", "  "]
RANDOM = Random(0)
TEXTS = [random_text(RANDOM, PARTS, 16) for _ in range(400)]
CORPUS = [*(SAMPLES / "chinese.txt").read_text("utf-8").splitlines()[:12], *TEXTS]
PARTIAL = [r"\p{Han}+| ?[a-z]+", "[a-z]*", r"(?=☃)|\p{L}+|[^☃]", r"(?i)z|\d{2}", "(?=b)", "☄"]
PECULIAR = [r"\w*", r"\b", r"(.)\1+", r"^.|.$", r"a\Kb", "(?x) a+ # letters", r"(?<=a)b|\X"]
GPT4 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
WITH_DIGITS = {
    "words": r" ?[\p{L}\p{M}]+|DIGITS|\s*[\r\n]|\s+(?= [\p{L}\p{M}])|\s+|\S",
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?DIGITS| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "gpt4": GPT4,
}


def pattern_of(name, digits):
    return WITH_DIGITS[name].replace("DIGITS", rf"\p{{N}}{{1,{digits}}}")


def pre_tokenizer_of(recipe):
    return PreTokenizer.for_training(start_of(recipe), recipe)


def words(recipe, documents):
    chunk = b"".join(document.encode() + END for document in documents)
    found = pre_tokenizer_of(recipe).words(chunk, 1 << 20)
    return [
        data[at : at + n].decode() for data, starts, lengths in found for at, n in zip(starts, lengths, strict=True)
    ]


def expected_words(pattern, documents):
    return [word for document in documents for word in split(document, None, regex=pattern)]


def assert_merges_as_bpe_trainer(pattern, tmp_path, **changes):
    theirs = Tokenizer(models.BPE())
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    theirs.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), to_bytes])
    options = {"special_tokens": list(CHATML), "initial_alphabet": to_bytes.alphabet(), "show_progress": False}
    theirs.train_from_iterator(CORPUS, trainers.BpeTrainer(vocab_size=400, **options))
    model = model_of(CORPUS, "minimind", vocab_size=400, **changes)
    model.run()
    model.export(tmp_path / "out")
    ours, expected = json.loads((tmp_path / "out/tokenizer.json").read_bytes()), json.loads(theirs.to_str())
    assert ours["model"]["merges"] == expected["model"]["merges"] != []
    return model


@pytest.mark.parametrize("digits", [1, 2, 4])
@pytest.mark.parametrize("name", WITH_DIGITS)
def test_digits_stay_on_the_vectorised_split(name, digits):
    recipe = Recipe(split=name, digits=digits)
    assert pre_tokenizer_of(recipe).fast_split == name
    assert words(recipe, TEXTS) == expected_words(pattern_of(name, digits), TEXTS)


def test_nanochats_preset_has_the_words_of_its_own_pattern():
    own = (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+"
    )
    assert words(Recipe.preset("nanochat"), TEXTS) == expected_words(own, TEXTS)


@pytest.mark.parametrize("pattern", PARTIAL + PECULIAR)
def test_any_pattern_gives_the_engines_words_and_loses_nothing(pattern):
    every_mark = "".join(map(chr, range(128)))
    for documents in (TEXTS, [every_mark, *TEXTS[:20]], [""]):
        found = words(Recipe(split_regex=pattern), documents)
        assert found == expected_words(pattern, documents) and "".join(found) == "".join(documents)


@pytest.mark.parametrize("name", ["gpt2", "gpt4"])
def test_digits_merge_as_bpe_trainer(name, tmp_path):
    assert_merges_as_bpe_trainer(pattern_of(name, 1), tmp_path, split=name, digits=1)


@pytest.mark.parametrize("pattern", PARTIAL)
def test_a_pattern_merges_as_bpe_trainer_and_tiktoken_loses_no_text(pattern, tmp_path):
    model = assert_merges_as_bpe_trainer(pattern, tmp_path, split_regex=pattern)
    encoding = runpy.run_path(str(tmp_path / "out/load_tiktoken.py"))["encoding"]
    for text in ["☃☃a ☄ ☄☄", *TEXTS[:50]]:
        assert encoding.decode(encoding.encode(text)) == text and encoding.encode(text) == model.encode(text)


def test_a_pattern_that_tiktoken_cannot_read_costs_only_its_files(tmp_path):
    done = model_of(["ab"], "gpt4", split_regex=r"\y").export(tmp_path / "out")
    assert "tokenizer.json" in done.files and "tokenizer.tiktoken" not in done.files
    assert any("tiktoken cannot" in note for note in done.notes)


def test_digits_also_cut_the_words_of_a_pattern():
    assert words(Recipe(split_regex=r"\S+", digits=2), ["a12345b 67"]) == ["a12", "34", "5b", " ", "67"]


def test_a_pattern_replaces_the_presets_split():
    assert Recipe.preset("nanochat", split_regex=r"\d+").digits is None
    assert words(Recipe.preset("classroom", split_regex="a"), ["b ab"]) == ["b ", "a", "b"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--split-regex", "(a"], "does not compile"),
        (["--split-regex", r"\p{Nonesuch}"], "does not compile"),
        (["--split-regex", ""], "not a pattern"),
        (["--digits", "0"], "at least 1"),
        (["--digits", "200k"], "at most"),
        (["--digits", "1", "--split", "whitespace"], "has none"),
    ],
)
def test_a_bad_split_is_refused_before_the_corpus_is_read(cli, flags, words):
    assert_clean_error(cli("train", "missing.txt", *flags, "-o", "out"), words)


def test_a_pattern_that_backtracks_without_end_is_an_error():
    with pytest.raises(TokuiError, match="backtracks"):
        model_of(["a" * 60 + "!"], split_regex=r"(a|aa)+\1$")
