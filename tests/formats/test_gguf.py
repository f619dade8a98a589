"""A GGUF opens by its header, gives llama.cpp's ids, and works wherever a tokenizer is named."""

import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from gguf import GGUFEndian
from gguf_files import BITS, SAMPLE, byte_level_keys, jumble, llama_tokenize, sentence_piece_keys, write_gguf
from sentencepiece import SentencePieceProcessor
from sentencepiece_files import trained_model, with_appended
from support import SAMPLES, assert_clean_error, outside_data
from transformers import AutoTokenizer

from tokui.formats.gguf.pre_tokenizers import LLAMA_SPLITS, SPLITS, llama_split_of
from tokui.formats.hub import Repository
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.definition import spec_of

PUBLISHED = ("bert-bge", "deepseek-coder", "gpt-2", "phi-3", "starcoder")
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
LATER_NAMES = ("glm5", "minicpm5", "laguna", "cohere2moe", "mellum2", "pixtral", "glm4")
"""The llama.cpp that the tests run does not know them yet, or has not yet corrected them."""
WITH_MARKS = ("किताब", "e\u0301")
MENDED_LATER = {"deepseek-v3": ("~",), "gpt-4o": WITH_MARKS, "tekken": WITH_MARKS}
"""By split, the text that it cuts otherwise than the models and later releases do."""
UNJOINED = [bit for bit in BITS if bit != "\u200d"]
"""`tokenizers` applies a map of characters to whole graphemes, as it does for the model's own tokenizer.json."""


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def ids_of(done):
    return list(map(int, output_of(done).split()))


def published_gguf(name):
    return str(outside_data(f"gguf/ggml-vocab-{name}.gguf"))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", PUBLISHED)
def test_x17_llama_cpps_own_vocabularies_give_its_expected_ids(name):
    path = published_gguf(name)
    texts = Path(f"{path}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    expected = [list(map(int, line.split())) for line in Path(f"{path}.out").read_text().splitlines()]
    tokenizer = open_tokenizer(path).ordinary()
    assert len(texts) > 40 and tokenizer.encode_many(texts) == expected
    if name != "bert-bge":
        assert [tokenizer.decode(tokenizer.encode(text)) for text in (*texts, "für Ávila")] == [*texts, "für Ávila"]


def assert_like_llama_cpp(path, text):
    tokenizer = open_tokenizer(path)
    with_ends = tokenizers.Tokenizer.from_str(json.dumps(spec_with_merges(tokenizer))).encode("").ids
    # llama-tokenize asks for the ends of a text only where the model has a BOS.
    closing = with_ends[len(tokenizer.opening_ids) :] if tokenizer.opening_ids else []
    assert [*tokenizer.opening_ids, *tokenizer.encode(text), *closing] == llama_tokenize(path, text)


def spec_with_merges(tokenizer):
    spec = spec_of(tokenizer)
    spec["model"].pop("scores", None)
    return spec


@pytest.mark.llama
@pytest.mark.parametrize("name", [name for name in LLAMA_SPLITS if name not in LATER_NAMES])
def test_every_split_is_llama_cpps(name):
    split = LLAMA_SPLITS[name]
    bits = [bit for bit in BITS if bit not in MENDED_LATER.get(split.name, ())]
    text = jumble(12_000 if name == split.name else 2000, bits) + SAMPLE + "<think> a<|im_end|>b  "
    assert_like_llama_cpp(write_gguf("a.gguf", byte_level_keys(name, 8000)), text)


@pytest.mark.parametrize("name", ["gpt-4o", "tekken", "pixtral"])
def test_a_word_keeps_its_marks_as_in_the_models_own_split(name):
    tokenizer = open_tokenizer(write_gguf("a.gguf", byte_level_keys(name)))
    assert len(tokenizer.pipeline.splitting()(" ".join(WITH_MARKS))) == len(WITH_MARKS)


@pytest.mark.llama
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_vocabularies_agree_with_llama_cpp_on_other_text(name):
    specials = "".join(
        f" a {token.content} b{token.content}\n" for token in open_tokenizer(published_gguf(name)).added[:20]
    )
    assert_like_llama_cpp(published_gguf(name), SAMPLE + specials + "z" * 300)


@pytest.mark.llama
@pytest.mark.parametrize("kind", ["llama", "no prefix", "gemma", "ties", "no scores"])
def test_scored_bpe_is_llama_cpps(tmp_path, kind):
    options = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "byte_fallback": True}
    symbols = ["\n", "\n\n", "\t", "<b>", "▁▁", "▁▁▁"] if kind == "gemma" else []
    path = trained_model(tmp_path, model_type="bpe", user_defined_symbols=symbols, **options)
    keys = sentence_piece_keys(with_appended(path, ["深度", "度学", "深", "学学", "深度学"] if kind == "ties" else []))
    keys["add_space_prefix"] = kind not in ("no prefix", "gemma")
    if kind == "gemma":  # The converter writes the user's spaces as they are.
        keys["tokens"] = [text.replace("▁", " ") if text in symbols else text for text in keys["tokens"]]
    if kind == "no scores":  # So it writes a model that has only a tokenizer.json.
        keys["scores"] = [-1000.0] * len(keys["scores"])
    assert_like_llama_cpp(write_gguf("a.gguf", keys), SAMPLE + jumble(5000, [*BITS, "</s>", "<b>"]))


@pytest.mark.llama
def test_gemma_4s_bpe_over_characters_is_llama_cpps():
    model = json.loads(outside_data("tokenizers/phi3/tokenizer.json").read_bytes())["model"]
    keys = {
        "model": "gemma4",
        "tokens": list(model["vocab"]),
        "token_type": [3] * 3 + [6] * 256 + [1] * (len(model["vocab"]) - 259),
        "merges": [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]],
        "bos_token_id": 1,
        "add_bos_token": False,
    }
    assert_like_llama_cpp(write_gguf("a.gguf", keys), SAMPLE + jumble(3000))


@pytest.mark.llama
@pytest.mark.parametrize("joins_spaces", [True, False])
def test_unigram_is_llama_cpps(tmp_path, joins_spaces):
    keys = sentence_piece_keys(trained_model(tmp_path, remove_extra_whitespaces=joins_spaces))
    keys |= {"add_bos_token": True, "bos_token_id": 1}  # So that the end token is compared too.
    bits = [bit for bit in UNJOINED if bit != "\r\n" or joins_spaces]
    assert_like_llama_cpp(write_gguf("a.gguf", keys), SAMPLE + jumble(3000, bits) + " a</s> b ")


@pytest.mark.llama
@pytest.mark.parametrize(
    ("name", "file"),
    [("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"), ("google-t5/t5-small", "spiece.model")],
)
def test_published_unigrams_are_llama_cpps(published, name, file):
    published(name)
    path = write_gguf("a.gguf", sentence_piece_keys(Repository(name).file(file)))
    assert_like_llama_cpp(path, SAMPLE + jumble(5000, UNJOINED))


@pytest.mark.parametrize("options", [{"model_type": "unigram"}, {"model_type": "bpe", "byte_fallback": True}])
def test_a_sentencepiece_model_in_a_gguf_keeps_its_ids(tmp_path, options):
    path, text = trained_model(tmp_path, **options), "The river 熊猫 ran"
    opened = open_tokenizer(write_gguf("a.gguf", sentence_piece_keys(path)))
    assert opened.encode(text) == SentencePieceProcessor(str(path)).encode(text)


@pytest.mark.parametrize("split", SPLITS, ids=lambda split: split.name)
def test_a_split_is_written_again_under_a_name_that_does_the_same(split):
    tokenizer, text = open_tokenizer(write_gguf("a.gguf", byte_level_keys(split.name))), jumble(300)
    again = llama_split_of(tokenizer)
    assert (again.patterns, again.ignores_merges) == (split.patterns, split.ignores_merges)
    assert tokenizer.decode(tokenizer.encode(text)) == text


@pytest.fixture
def model():
    keys = byte_level_keys("llama-bpe")
    return write_gguf("model.gguf", keys, {"tokenizer.chat_template": TEMPLATE})


def test_x17_it_works_wherever_a_tokenizer_is_named(cli, model):
    opened, english = open_tokenizer(model), (SAMPLES / "english.txt").read_text("utf-8")
    ids = ids_of(cli("encode", "-t", model, "the 深度<think>"))
    assert ids[-1] == 602 and output_of(cli("decode", "-t", model, *ids)) == "the 深度<think>"
    chat = json.loads(output_of(cli("encode", "-t", model, "--chat", "-", "--json", stdin="user: tea")))
    assert (chat["text"], chat["ids"][0], chat["ids"][-1]) == ("<|begin|>user: tea<|im_end|>", 600, 601)
    assert str(len(opened.encode(english))) in output_of(cli("count", "samples/english.txt", "-t", model)).replace(
        ",", ""
    )
    assert model in output_of(cli("eval", "samples/english.txt", "-t", model, "--json"))
    output_of(cli("prepare", "samples/english.txt", "-t", model, "-o", "data", "--val-fraction", 0))
    assert np.fromfile("data/train.bin", "<u2")[1:50].tolist() == opened.encode(english)[:49]
    output_of(cli("convert", "-t", model, "--to", "huggingface", "-o", "hf"))
    assert AutoTokenizer.from_pretrained("hf").encode(SAMPLE) == [600, *opened.encode(SAMPLE)]
    assert json.loads(output_of(cli("diff", model, "hf", "--json")))["settings"] == {}
    output_of(cli("extend", "samples/chinese.txt", "--base", model, "--add", 20, "-o", "more"))
    output_of(cli("convert", "-t", "more", "--to", "gguf", "-o", "again"))
    again = open_tokenizer("again")
    assert (again.vocab_size, again.chat_template, again.opening_ids) == (624, TEMPLATE, [600])
    output_of(cli("shrink", "samples/english.txt", "--base", model, "--vocab-size", 300, "-o", "less"))
    assert open_tokenizer("less").roles == opened.roles
    assert_clean_error(
        cli("extend", "samples/chinese.txt", "--base", model, "--add", 5, "--with-model", "-o", "no"), "config.json"
    )


def test_the_weights_are_never_read(model):
    ids = open_tokenizer(model).encode(SAMPLE)
    os.truncate(model, 40 << 30)  # A hole, which takes no room.
    assert open_tokenizer(model).encode(SAMPLE) == ids


def test_any_name_any_part_and_a_folder_open_it(cli, model):
    ids = open_tokenizer(model).encode(SAMPLE)
    Path("split").mkdir()
    for name in ("sha256-0a1b", "UPPER.GGUF", "split/m-00001-of-00002.gguf", "split/m-Q8_0.gguf"):
        shutil.copy(model, name)
    for name in ("m-00002-of-00002", "a-mmproj-f16", "a-lora"):
        write_gguf(f"split/{name}.gguf", {})
    write_gguf("big.gguf", byte_level_keys("llama-bpe"), endianess=GGUFEndian.BIG)
    for name in ("sha256-0a1b", "UPPER.GGUF", "split", "split/m-00002-of-00002.gguf", "big.gguf"):
        assert open_tokenizer(name).encode(SAMPLE) == ids
    assert_clean_error(cli("encode", "-t", "split/a-lora.gguf", "x"), "holds no tokenizer")
    assert_clean_error(cli("encode", "-t", f"{model}:gpt2", "x"), "its own split")
    write_gguf("split/other.gguf", byte_level_keys("qwen2"))
    assert_clean_error(cli("encode", "-t", "split", "x"), "other.gguf", "different tokenizers")
    Path("split/m-00001-of-00002.gguf").unlink()
    assert_clean_error(cli("encode", "-t", "split/m-00002-of-00002.gguf", "x"), "m-00001-of-00002.gguf", "missing")


def test_what_llama_cpp_tolerates_opens(cli):
    keys = byte_level_keys()
    ids = open_tokenizer(write_gguf("clean.gguf", keys)).encode(SAMPLE + ",")
    keys["merges"] += [keys["merges"][0], "no such", "z z", "bare"]
    keys |= {"bos_token_id": keys["tokens"].index(","), "padding_token_id": 1 << 30}
    keys["tokens"][-1] = ""
    assert ids_of(cli("encode", "-t", write_gguf("loose.gguf", keys), SAMPLE + ",")) == ids
    assert open_tokenizer("loose.gguf").roles == {"eos_token": "<|im_end|>"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pre": "novel"}, ("'novel'", "does not know")),
        ({"model": "rwkv"}, ("'rwkv'", "gpt2, llama")),
        ({"tokens": ["a", "a"]}, ("damaged", "tokens")),
        ({"tokens": [1, 2]}, ("damaged", "tokens")),
        ({"token_type": [1]}, ("damaged", "token_type")),
        ({"merges": "a b"}, ("damaged", "merges")),
        ({"model": "t5", "precompiled_charsmap": b"\xff\xff"}, ("damaged",)),
    ],
)
def test_x17_a_tokenizer_that_cannot_be_read_is_refused_by_its_cause(cli, changes, words):
    assert_clean_error(cli("encode", "-t", write_gguf("a.gguf", byte_level_keys() | changes), "x"), *words)


def test_an_old_file_that_names_no_split_is_refused(cli):
    assert_clean_error(cli("encode", "-t", write_gguf("old.gguf", byte_level_keys(None)), "x"), "names no split")


def test_x17_a_cut_or_damaged_file_is_named_so(cli, model):
    whole = Path(model).read_bytes()
    causes = {
        **{whole[:end]: "cut short" for end in (4, 10, 30, 200, 5000, len(whole.rstrip(b"\0")) - 1)},
        whole[:24] + b"\xff" * 99: "damaged",
        whole[:24] + bytes(5000): "damaged",
        whole[:4] + struct.pack("<I", 1) + whole[8:]: "GGUF 1",
        b"": "not a GGUF",
        b"<html>": "not a GGUF",
        b"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
    }
    for contents, cause in causes.items():
        Path(model).write_bytes(contents)
        assert_clean_error(cli("encode", "-t", model, "x"), cause)
