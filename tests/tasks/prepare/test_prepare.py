"""nanoGPT's data files."""

import errno
import hashlib
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, assert_clean_error, files_in, outside_data, sample_model, write_jsonl

from tokui import TrainerModel
from tokui.corpus import shards
from tokui.formats.load import open_tokenizer
from tokui.tasks.prepare import run, tape_writer, tokenize
from tokui.tokenizer import chunks
from tokui.tokenizer.encoders import fastokens, tiktoken

SHAKESPEARE = {
    "char": (
        "6ec305602a99ac2802745a134e1f5e33e2231b4855525b00b9aebb730ac2626f",
        "d37d30cc0c8327c270d493299c3dca54135f6d5f1c9ef60cda78076e311204b1",
    ),
    "gpt2": (
        "502a2bdc8210d1ac5d5674867cb74467dd31db575d25cf6dbb08c8bdbea8680f",
        "68a53422394c26a655ebe641f5c6f49888e8f4e45fe5d6f02abda63ba3ebd65b",
    ),
}


def ids_in(folder, dtype="<u2"):
    return [np.fromfile(f"{folder}/{side}.bin", dtype).tolist() for side in ("train", "val")]


def all_ids_in(folder):
    train, val = ids_in(folder)
    return train + val


def prepared(cli, *arguments):
    done = cli("prepare", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", SHAKESPEARE)
def test_shakespeare_gives_nanogpts_own_files(cli, published, name):
    published("gpt2")
    prepared(cli, outside_data("corpora/tinyshakespeare.txt"), "-t", name, "-o", "d")
    assert (
        tuple(hashlib.sha256(Path(f"d/{side}.bin").read_bytes()).hexdigest() for side in ("train", "val"))
        == SHAKESPEARE[name]
    )
    assert cli("decode", "--bin", "d/train.bin").stdout.startswith("First Citizen:\nBefore we proceed")


def test_char_prints_its_vocabulary_and_writes_meta(cli):
    Path("c.txt").write_bytes("ba山\r\nab山\r\ncc".encode())
    assert "5 ids: \\nabc山" in cli("prepare", "c.txt", "-t", "char", "-o", "d", "--val-fraction=.3").stdout
    itos = dict(enumerate("\nabc山"))
    assert pickle.loads(Path("d/meta.pkl").read_bytes()) == {
        "vocab_size": 5,
        "itos": itos,
        "stoi": {c: n for n, c in itos.items()},
    }
    assert ids_in("d") == [[2, 1, 4, 0, 1, 2, 4], [0, 3, 3]]
    Path("d/meta.pkl").write_bytes(b"never unpickled")
    assert cli("decode", "--bin", "d/train.bin", "--start=2", "--length=3").stdout == "山\na"
    assert cli("encode", "-t", "d", "cab").stdout == "3 1 2\n"
    assert_clean_error(cli("encode", "-t", "d", "x"), "'x'")


def test_id_65536_does_not_wrap(cli):
    Path("c.txt").write_text("".join(map(chr, range(0x20000, 0x30001))), "utf-8")
    done = cli("prepare", "c.txt", "-t", "char", "-o", "d", "--json")
    assert json.loads(done.stdout)["dtype"] == "uint32" and "uint16" in done.stderr
    assert ids_in("d", "<u4")[1][-1] == 65536
    assert cli("decode", "--bin", "d/val.bin", "--start=-1").stdout == "\U00030000"


def test_meta_never_outlives_its_data(cli, published):
    Path("c.txt").write_text("cab " * 50)
    prepared(cli, "c.txt", "-t", "char", "-o", "d")
    before = files_in(Path("d"))
    assert_clean_error(cli("prepare", "c.txt", "-t", published("gpt2").name, "-o", "d"), "--force")
    assert files_in(Path("d")) == before
    prepared(cli, "c.txt", "-t", "gpt2", "-o", "d", "--force")
    assert not Path("d/meta.pkl").exists() and cli("encode", "-t", "d", "hello").stdout == "31373\n"
    cli("train", "c.txt", "-o", "d", "--force")
    assert sorted(files_in(Path("d"))) == ["tokenizer.json", "tokenizer_config.json", "tokui.json", "tokui.toml"]


@pytest.fixture
def out(cli):
    cli("train", "samples/chat.jsonl", "--preset=minimind", "--merges=50", "-o", "out")
    return open_tokenizer("out")


def test_chats_go_through_the_template_and_a_folder_can_be_its_own_tokenizer(cli, out):
    from transformers import AutoTokenizer

    before = files_in(Path("out"))
    assert prepared(cli, "samples/chat.jsonl", "-t", "out", "-o", "out")["records"] == 30
    assert before.items() <= files_in(Path("out")).items()
    reference = AutoTokenizer.from_pretrained("out")
    chats = [json.loads(line)["messages"] for line in (SAMPLES / "chat.jsonl").read_text("utf-8").splitlines()]
    texts = [reference.apply_chat_template(chat, tokenize=False).removesuffix("\n") for chat in chats]
    assert all_ids_in("out") == [token for text in texts for token in reference.encode(text)]


@pytest.mark.parametrize("name", ["out", "out/tokenizer.tiktoken", "openai-community/gpt2"])
def test_the_tokenizer_is_copied_in(cli, out, published, name):
    expected = (published if "gpt2" in name else open_tokenizer)(name).encode("hello 深度")
    assert "vocab_size from 50304" in cli("prepare", "samples/english.txt", "-t", name, "-o", "d").stdout
    Path("out").rename("gone")
    assert open_tokenizer("d").encode("hello 深度") == expected


def test_an_export_in_the_corpus_folder_is_not_read_as_corpus(cli):
    Path("c.txt").write_text("abab")
    cli("train", ".", "--preset=gpt4", "-o", ".")
    assert prepared(cli, ".", "-t", "char", "-o", ".d")["vocab_size"] == 2


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_the_old_files(cli, out, monkeypatch, failure):
    def failing(*_):
        raise failure

    prepared(cli, "samples/english.txt", "-t", "char", "-o", "d")
    before = files_in(Path("d"))
    monkeypatch.setattr(run, "write_record", failing)
    assert_clean_error(cli("prepare", "samples/english.txt", "-t", "out", "-o", "d", "--force"))
    assert files_in(Path("d")) == before


def test_a_conflict_is_found_before_the_corpus_is_looked_at(cli, out):
    prepared(cli, "samples/english.txt", "-t", "out", "-o", "d")
    assert_clean_error(cli("prepare", "missing.txt", "-t", "char", "-o", "d"), "tokenizer.json", "--force")
    assert_clean_error(cli("prepare", "samples/english.txt", "-t", "char", "-o", "e", "--val-fraction=1"), "0.1")


def test_decode_needs_a_tokenizer_and_a_stretch_that_exists(cli, out):
    Path("x.bin").write_bytes(np.array(out.encode("hello"), "<u2").tobytes())
    assert cli("decode", "--bin", "x.bin", "-t", "out").stdout == "hello"
    assert_clean_error(cli("decode", "--bin", "x.bin"), "-t")
    assert_clean_error(cli("decode", "--bin", "x.bin", "-t", "out", "--start=99"), "--start 99")


FRAGMENTS = [
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "it",
    "'s",
    "the",
    "学习",
    "模型",
    "，",
    "。",
    "123",
    "4",
    "<|im_end|>",
    "/",
    "é",
    "e\u0301",
]
PUBLISHED = [
    "gpt2",
    "cl100k_base",
    "o200k_base",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
]


@pytest.mark.parametrize("name", ["default", "minimind", "gpt4", "classroom", *PUBLISHED])
def test_encoding_in_parts_equals_encoding_in_one_piece(published, monkeypatch, name):
    if name in PUBLISHED:
        encoder = published(name)
    else:
        model = sample_model("python.txt", name, normalize="nfc" if name == "default" else "none")
        model.run()
        encoder = model.tokenizer
    monkeypatch.setattr(chunks, "PART", 60)
    monkeypatch.setattr(chunks, "MARGIN", 24)
    chance, cuts = random.Random(name), 0
    for _ in range(40):
        blocks = chance.choices(chance.sample(FRAGMENTS, chance.randint(2, 12)), k=400)
        parts = list(chunks.chunks_of(encoder, blocks))
        assert [int(token) for ids in chunks.encode_chunks(encoder, parts) for token in ids] == encoder.encode(
            "".join(blocks)
        )
        cuts += len(parts) - 1
    assert cuts > 100


@pytest.mark.parametrize("name", ["gpt2", "p50k_base", "cl100k_base"])
def test_a_threads_own_copy_of_an_encoding_gives_the_same_ids(published, monkeypatch, name):
    monkeypatch.setattr(tiktoken, "COPY_AFTER", 0)
    monkeypatch.setattr(fastokens, "WORTH_BUILDING", 10**9)
    shared, chance = published(name)._encoder._encoding, random.Random(name)
    alphabet = [*FRAGMENTS, *"'sdmtlvre 1.\t\r\n\xa0\x85\u3000", *map(chr, chance.sample(range(0xD800), 40))]
    texts = ["".join(chance.choices(alphabet, k=chance.choice([3, 30, 900]))) for _ in range(600)]
    encoder = tiktoken.RanksEncoder(name, shared, published(name).pipeline)
    expected = [shared.encode(text, allowed_special="all") for text in texts]
    assert [list(ids) for ids in encoder.encode_many(texts)] == expected
    assert encoder._per_thread.encoding_for([]) is not shared


def test_the_library_decodes_a_data_file(cli):
    assert cli("train", "samples/english.txt", "-o", "d").returncode == 0
    assert "Made way" not in cli("prepare", "samples/english.txt", "-t", "d", "-o", "d").stdout
    model = TrainerModel()
    model.resume("d")
    assert model.decode(np.fromfile("d/train.bin", "<u2")).startswith("Training a tokenizer")


def test_any_mix_of_files_and_records_keeps_every_document_and_the_ids_of_its_whole_text(cli, out, monkeypatch):
    for module, name, value in (
        (tape_writer, "PART", 30),
        (shards, "SHARD_BYTES", 200),
        (tokenize, "SMALLEST_SHARD", 150),
        (tokenize, "MARGIN", 24),
        (chunks, "PART", 30),
        (chunks, "MARGIN", 24),
    ):
        monkeypatch.setattr(module, name, value)
    chance, end = random.Random(0), out.id_of("<|im_end|>")
    for _ in range(40):
        sources = {}
        for number in range(chance.randint(2, 4)):
            words = [f"{number} ", "the ", "学习", "。", "\n", "it's "]
            lengths = chance.choices([1, 3, 200], k=chance.randint(1, 4))
            texts = [f"<{number}" + "".join(chance.choices(words, k=length)) for length in lengths]
            if chance.random() < 0.5:
                sources[write_jsonl(Path(f"{number}.jsonl"), texts)] = texts
            else:
                Path(f"{number}.txt").write_text("".join(texts), "utf-8", newline="\n")
                sources[Path(f"{number}.txt")] = ["".join(texts)]
        fraction = chance.choice([0, 0.001, 0.1, 0.5, 0.999])
        flags = "-t", "out", "-o", "d", "--force", "--encoding=utf-8", f"--val-fraction={fraction}"
        figures = prepared(cli, *sources, *flags)["sources"]
        sides = dict(zip(("train_tokens", "val_tokens"), ids_in("d"), strict=True))
        assert sides["train_tokens"] and bool(sides["val_tokens"]) == bool(fraction)
        for (path, texts), tokens in zip(sources.items(), figures, strict=True):
            own = []
            for side, ids in sides.items():
                own, sides[side] = own + ids[: tokens[side]], ids[tokens[side] :]
            found = out.decode(own).split("<|im_end|>")
            assert own == [token for text in found[:-1] for token in (*out.encode(text), end)]
            assert (found[:-1] if path.suffix == ".jsonl" else ["".join(found)]) == texts and len(found) <= len(
                texts
            ) + 2
