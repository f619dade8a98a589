"""What an extension promises, on real tokenizers."""

import json

import pytest
import tokenizers
from bases import NAMES, SMOL, base_name, chinese_documents
from support import SAMPLES, merged_texts, write_jsonl
from transformers import AutoTokenizer

from tokui import Recipe, TrainerModel
from tokui.formats.auto_tokenizer import class_notice
from tokui.formats.export import AWKWARD
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.definition import spec_of
from tokui.tokenizer.pretrained import as_base

ADD = 900
OTHER_SCRIPTS = [(SAMPLES / name).read_text("utf-8") for name in ("english.txt", "korean.txt")]
OTHER_SCRIPTS += ["Привет, мир! ひらがな，カタカナ。 ䷀ ｆｕｌｌ — “quoted” 😀 12345\n\n  x"]
CHAT = [{"role": "user", "content": "深度学习是什么？"}, {"role": "assistant", "content": "It is a method."}]


def unchanged(before, after, texts):
    return [after.encode(text) for text in texts] == [before.encode(text) for text in texts]


@pytest.mark.parametrize(
    "name", [name if name == "minimind" else pytest.param(name, marks=pytest.mark.slow) for name in NAMES]
)
def test_an_extension_keeps_its_promises(name, published, tmp_path):
    name, documents = base_name(name, published), chinese_documents(0, 60)
    corpus = write_jsonl(tmp_path / "corpus.jsonl", [*documents, *OTHER_SCRIPTS * 20])
    model = TrainerModel(Recipe(add=ADD, script="han", specials=["<|mine|>"]), base=name)
    model.load(corpus)
    assert model.run() == "vocab_size"
    model.export(out := tmp_path / "out")
    old, new, run = open_tokenizer(name), open_tokenizer(str(out)), model.snapshot()

    assert new.vocab_size == old.vocab_size + ADD
    assert all(token in new.vocabulary for token in range(new.vocab_size))
    for token in filter(old.vocabulary.__contains__, range(old.vocab_size)):
        assert (new.token_bytes(token), new.vocabulary.kind(token)) == (
            old.token_bytes(token),
            old.vocabulary.kind(token),
        )
    assert set(new.added) - set(old.added) == {(old.vocab_size, "<|mine|>", False, False, False, False, True)}
    assert (new.roles, new.chat_template) == (old.roles, old.chat_template)
    assert new.pipeline == (as_base(old) if old.tiktoken_name else old).pipeline
    assert unchanged(old, new, [*OTHER_SCRIPTS, *(f"a{token.content} b" for token in old.added)])

    library = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    for token in range(old.vocab_size + 1, new.vocab_size):
        assert [found.id for found in library.model.tokenize(library.id_to_token(token))] == [token]

    texts = [*AWKWARD, *chinese_documents(60, 75), *OTHER_SCRIPTS, "深度<|mine|>学习"]
    auto = AutoTokenizer.from_pretrained(out)
    assert len(auto) == library.get_vocab_size() == new.vocab_size
    for text in texts:
        ids = [token.id for token in model.tokenize(text)]
        assert ids == library.encode(text, add_special_tokens=False).ids
        # The base's class goes along, and transformers 5 builds its own pipeline for some. tokui then says so.
        assert ids == auto.encode(text, add_special_tokens=False) or class_notice(new, [text])
        assert "<|mine|>" in text or new.decode(ids) == old.decode(old.encode(text))
    if old.chat_template:
        assert CHAT[0]["content"] in auto.apply_chat_template(CHAT, tokenize=False)

    everything = [*documents, *OTHER_SCRIPTS * 20]
    assert run.tokens == sum(map(len, new.encode_many(everything)))
    assert run.base_chars_per_token == run.origin.characters / sum(map(len, old.encode_many(everything)))


@pytest.mark.parametrize("name", ["gpt2", "p50k_base", "cl100k_base"])
@pytest.mark.slow
def test_ranks_as_merges_give_tiktokens_ids(name, published):
    ranked = published(name)
    texts = [*AWKWARD, *OTHER_SCRIPTS, *chinese_documents(0, 20), (SAMPLES / "python.txt").read_text("utf-8")]
    assert unchanged(ranked, as_base(ranked), [*texts, "a \n \nb  \n", "1234567<|endoftext|>"])


def oracle_merges(base, documents, count):
    """`BpeTrainer` on pieces in which each of the base's tokens is one private-use character."""
    library = tokenizers.Tokenizer.from_str(json.dumps(spec_of(base)))
    pieces = {}
    for number, encoding in enumerate(library.encode_batch(documents, add_special_tokens=False)):
        for token, word in zip(encoding.ids, encoding.word_ids, strict=True):
            pieces.setdefault((number, word), []).append(chr(0x40000 + token))
    texts = list(map("".join, pieces.values()))
    oracle = tokenizers.Tokenizer(tokenizers.models.BPE())
    size = len(set("".join(texts))) + count
    oracle.train_from_iterator(texts, tokenizers.trainers.BpeTrainer(vocab_size=size, show_progress=False))
    merges = json.loads(oracle.to_str())["model"]["merges"]
    return [[b"".join(base.token_bytes(ord(code) - 0x40000) for code in side) for side in pair] for pair in merges]


@pytest.mark.parametrize("name", [SMOL, "gpt2", "qwen2", "minimind"])
@pytest.mark.slow
def test_the_new_merges_are_a_plain_trainers(name, published, tmp_path):
    documents = [*chinese_documents(0, 60), (SAMPLES / "python.txt").read_text("utf-8")]
    model = TrainerModel(Recipe(add=600, min_frequency=1), base=base_name(name, published))
    model.load(write_jsonl(tmp_path / "corpus.jsonl", documents))
    model.run()
    data = model.tokenizer.token_bytes
    merges = [[data(merge.left), data(merge.right)] for merge in model.merges]
    assert merges == oracle_merges(model.tokenizer.base, documents, 600)


@pytest.mark.slow
def test_smollm2_with_4000_tokens_nearly_doubles_on_held_out_chinese(cli, published, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", chinese_documents(0, 700))
    write_jsonl(tmp_path / "held.jsonl", chinese_documents(700, 800))
    base = base_name(SMOL, published)
    done = cli("extend", "train.jsonl", "--base", base, "--add", 4000, "--holdout", "held.jsonl", "-o", "out", "--json")
    summary = json.loads(done.stdout)
    assert summary["held_out"]["held.jsonl"] >= 1.9 * summary["held_out_before"]["held.jsonl"]


def test_a_base_without_a_split_learns_words_and_no_numbers(published, tmp_path):
    model = TrainerModel(Recipe(add=60), base=base_name("phi3", published))
    model.load(write_jsonl(tmp_path / "corpus.jsonl", ["熊猫，吃竹子 2026年 zorblax quux!?!?\n熊猫 <0xE6>"] * 5))
    assert model.run() == "no_pairs"
    new = {model.tokenizer.token_bytes(token).decode() for token in range(32012, model.vocab_size)}
    assert {"熊猫", "吃竹子", " zorblax", "!?!?"} <= new
    assert not [text for text in new if set(text) & set("0123456789，\n") or " " in text[1:]]


@pytest.mark.parametrize("space", [" ", "▁"])
def test_a_ban_holds_on_a_base_that_puts_a_space_first(published, tmp_path, space):
    model = TrainerModel(Recipe(add=60), base=base_name("phi3", published))
    model.load(write_jsonl(tmp_path / "corpus.jsonl", ["，熊猫，a zorblax"] * 5))
    model.run()
    assert {"熊猫", " zorblax"} <= set(merged_texts(model))
    model.ban("熊猫")
    model.ban(space + "zorblax")
    assert not {"熊猫", " zorblax"} & set(merged_texts(model))
