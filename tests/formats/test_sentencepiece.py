"""Where SentencePiece does what no plain tokenizer.json does, tokui still gives its ids."""

import pickle
import re
from collections import Counter
from pathlib import Path

import pytest
from gguf_files import jumble
from sentencepiece import SentencePieceProcessor
from sentencepiece_files import trained_model, with_appended
from support import SAMPLES, assert_clean_error, outside_data

from tokui.formats.load import open_tokenizer
from tokui.tokenizer.control_tokens import ControlTokens, TextRun
from tokui.tokenizer.scores import needs_scores

CHINESE = (SAMPLES / "chinese.txt").read_text("utf-8")


def common_words(count):
    runs = re.findall(r"[一-鿿]+", CHINESE)
    words = Counter(run[at : at + size] for run in runs for size in (1, 2, 3, 4) for at in range(len(run)))
    return [word for word, _ in words.most_common(count)]


def assert_sentencepieces_ids(path, texts):
    ours, theirs = open_tokenizer(str(path)), SentencePieceProcessor(str(path))
    for text in texts:
        assert ours.encode(text) == theirs.encode(text), text
    return ours


@pytest.fixture
def tied(tmp_path):
    return with_appended(trained_model(tmp_path, model_type="bpe", byte_fallback=True), common_words(3000))


def test_x10_mistral_with_chinese_pieces_appended(tmp_path):
    path = with_appended(outside_data("tokenizers/mistral/tokenizer.model"), common_words(5000), tmp_path / "a.model")
    ours = assert_sentencepieces_ids(path, [*CHINESE.splitlines(), jumble(3000), " " * 70 + "a"])
    assert ours.decode(ours.encode(CHINESE)) == CHINESE


@pytest.mark.parametrize("options", [{"byte_fallback": True}, {}, {"user_defined_symbols": ["，", "<x>"]}])
@pytest.mark.parametrize("characters", ["甲乙丙丁", "甲乙"], ids=["every character", "some missing"])
@pytest.mark.parametrize("seed", range(3))
def test_x10_among_equal_scores_the_leftmost_pair_wins(tmp_path, options, characters, seed):
    words = [jumble(2 + number % 3, "甲乙丙丁", seed * 100 + number) for number in range(40)]
    path = with_appended(trained_model(tmp_path, model_type="bpe", **options), [*characters, *words])
    bits = [*"甲乙丙丁" * 4, "戊", " the", " ", "，", "<x>"]
    assert_sentencepieces_ids(path, [jumble(1 + number % 30, bits, number) for number in range(300)])


def test_x10_ties_that_never_compete_can_still_be_extended(cli, tmp_path):
    path = with_appended(trained_model(tmp_path, model_type="bpe", byte_fallback=True), [*"甲乙丙丁", "甲乙", "丙丁"])
    ours = assert_sentencepieces_ids(path, [jumble(300, "甲乙丙丁")])
    assert not needs_scores(ours)
    assert cli("extend", "samples/chinese.txt", "--base", path, "--add", 5, "-o", "out").returncode == 0


def test_x10_a_model_with_ties_does_all_that_another_does(tied):
    ours, text = open_tokenizer(str(tied)), CHINESE[:200]
    ids = ours.encode(text)
    assert pickle.loads(pickle.dumps(ours)).encode(text) == ids
    assert all(text[token.start : token.end].encode() == token.data for token in ours.tokenize(text) if token.id > 500)
    assert 2 in ours.encode("a</s>") and 2 not in ours.ordinary().encode("a</s>")
    controls = ControlTokens(ours)
    assert controls.twin.encode(controls.joined([TextRun(text), TextRun("</s>", is_control=True)])) == [*ids, 2]


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize("options", [{}, {"byte_fallback": True, "remove_extra_whitespaces": False}])
def test_x11_user_symbols_are_not_normalised(cli, tmp_path, model_type, options):
    symbols = ["\t", "，", "\n", "\n\n", "①②", "①", "ﬁx", "<mine>", "\u3000"]
    path = trained_model(tmp_path, model_type=model_type, user_defined_symbols=symbols, **options)
    bits = [*symbols, *("the", "river", " ", "  ", ",", "！", "②", "ﬁ", "x", "ＡＢ")]
    texts = [jumble(number % 12, bits, number) for number in range(500)]
    ours = assert_sentencepieces_ids(path, texts)
    assert ours.decode(ours.encode("a\tthe，river")) == "a\tthe，river"
    assert cli("convert", "-t", path, "--to", "huggingface", "-o", "out").returncode == 0
    assert open_tokenizer("out").encode_many(texts) == ours.encode_many(texts)


def test_x10_no_tokenizer_json_is_written_that_would_give_other_ids(cli, tied):
    for command in (
        ("convert", "-t", tied, "--to", "huggingface"),
        ("extend", "samples/chinese.txt", "--base", tied, "--add", 5),
        ("shrink", "samples/english.txt", "--base", tied, "--vocab-size", 400),
    ):
        assert_clean_error(cli(*command, "-o", "out"), "No list of merges")
        assert not Path("out").exists()
    assert cli("prepare", "samples/chinese.txt", "-t", tied, "-o", "data").returncode == 0
    assert not Path("data/tokenizer.json").exists()
    assert open_tokenizer("data").encode(CHINESE) == SentencePieceProcessor(str(tied)).encode(CHINESE)


def test_x10_a_new_tokenizer_like_one_with_ties_has_merges_of_its_own(cli, tied):
    done = cli("train", "samples/english.txt", "--like", tied, "--vocab-size", 500, "-o", "out")
    assert done.returncode == 0, done.stderr
    assert not needs_scores(open_tokenizer("out"))
