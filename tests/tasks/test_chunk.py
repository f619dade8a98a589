"""Every promise of `tokui chunk`, on seeded texts, for each kind of tokenizer."""

import gzip
import json
import random
from itertools import accumulate, islice, pairwise, repeat
from pathlib import Path

import pytest
import regex
from support import SAMPLES, assert_clean_error, outside_data, sample_model, write_jsonl

from tokui.core.errors import TokuiError
from tokui.formats.load import open_tokenizer
from tokui.tasks.chunk import ChunkPlan

FRAGMENTS = [
    *("the", "tokenizer", "reads", "Mr. Smith", "unbelievably", "12345", "3.14", "x" * 130, "<|endoftext|>", "</s>"),
    *("深度学习", "模型需要数据", "龘", "。", "，", "！”", "ภาษาไทยไม่มีช่องว่าง", "น้ำ", "अधिकारों", "क्षि", "।", "한국어"),
    *(
        "👨‍👩‍👧‍👦",
        "🇩🇪🇫🇷",
        "👍🏽",
        "e\u0301",
        " \u0301",
        "\u095b",
        "ﬃ",
        "\u200b",
        "\x00",
        "def f(x):\n    return x",
        "});",
    ),
    *(" ", " ", " ", " ", ". ", "? ", "\n", "\r\n", "\n\n", "\t", " " * 40),
]
KINDS = ("bytes", "characters", "wordpiece", "unigram", "sentencepiece", "nfc", "tiktoken")
ENGLISH = (SAMPLES / "english.txt").read_text("utf-8")


def trained(preset="default", **changes):
    model = sample_model("english.txt", preset, vocab_size=500, **changes)
    model.run()
    return model


@pytest.fixture(scope="module", params=KINDS)
def tokenizer(request, published, tmp_path_factory):
    if request.param == "tiktoken":
        return published("gpt2")
    if request.param == "sentencepiece":
        return published(str(outside_data("tokenizers/mistral/tokenizer.model")))
    recipes = {
        "bytes": {"preset": "gpt4"},
        "characters": {},
        "nfc": {"preset": "minimind", "normalize": "nfkc"},
    }
    folder = tmp_path_factory.mktemp("tokenizer")
    trained(**recipes.get(request.param, {"algorithm": request.param})).export(folder)
    return open_tokenizer(str(folder))


@pytest.fixture(scope="module")
def name(tmp_path_factory):
    return str(trained("gpt4").export(tmp_path_factory.mktemp("bytes")).folder)


def cases(count):
    for seed in range(count):
        draw = random.Random(seed)
        yield draw, "".join(draw.choices(FRAGMENTS, k=draw.randrange(1, 70))), draw.choice([6, 7, 9, 16, 33, 100])


def in_blocks(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def grapheme_edges(text):
    return list(accumulate(map(len, regex.findall(r"\X", text)), initial=0))


def assert_sound(tokenizer, text, size, chunks):
    edges = grapheme_edges(text)
    assert chunks[0].start == 0 and chunks[-1].end == len(text)
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] != ""
        assert chunk.tokens == len(tokenizer.encode(chunk.text)) <= size
        if chunk.end not in edges:
            start, end = next((start, end) for start, end in pairwise(edges) if start < chunk.end < end)
            assert len(tokenizer.encode(text[start:end])) > size


def test_chunks_fit_keep_characters_whole_and_join_to_the_text_whatever_its_blocks(tokenizer):
    for draw, text, size in cases(60):
        chunks = list(ChunkPlan(tokenizer, size).chunks([text]))
        assert_sound(tokenizer, text, size, chunks)
        assert "".join(chunk.text for chunk in chunks) == text
        assert list(ChunkPlan(tokenizer, size).chunks(in_blocks(text, draw.randrange(1, 9)))) == chunks


def test_chunks_overlap_by_no_more_than_was_asked_and_each_brings_new_text(tokenizer):
    for draw, text, size in cases(40):
        overlap = draw.choice([1, size // 2, size - 1])
        chunks = list(ChunkPlan(tokenizer, size, overlap).chunks([text]))
        assert_sound(tokenizer, text, size, chunks)
        for one, later in pairwise(chunks):
            assert one.start < later.start <= one.end < later.end
            assert len(tokenizer.encode(text[later.start : one.end])) <= overlap


def test_on_prose_a_chunk_is_nearly_full_and_an_overlap_is_most_of_what_was_asked(tokenizer):
    chunks = list(ChunkPlan(tokenizer, 80, 20).chunks([ENGLISH]))
    for one, later in pairwise(chunks):
        assert one.tokens >= 60 and len(tokenizer.encode(ENGLISH[later.start : one.end])) >= 10
        assert one.text[-1].isspace()
        first_half = ENGLISH[later.start - 1 : (later.start + one.end) // 2]
        assert first_half[0].isspace() or " " not in first_half


def test_the_first_chunk_is_filled_until_the_next_character_would_not_fit(tokenizer):
    for _, text, size in cases(60):
        first = next(ChunkPlan(tokenizer, size, fills=True).chunks([text]))
        further = next((edge for edge in grapheme_edges(text) if edge > first.end), None)
        assert text.startswith(first.text) and len(tokenizer.encode(first.text)) <= size
        assert further is None or len(tokenizer.encode(text[:further])) > size


@pytest.mark.parametrize("end", [".\n\n", ".\r\n\r\n", ". ", '?" ', "。", "！”", "। ", "\n"])
def test_a_break_is_taken_where_it_is_near_and_only_there(tokenizer, end):
    start, rest = "the old river and " * 20 + "the sea" + end, "and the boat " * 60
    tokens = len(tokenizer.encode(start))
    assert next(ChunkPlan(tokenizer, tokens + 9).chunks([start + rest])).text == start
    assert next(ChunkPlan(tokenizer, 2 * tokens).chunks([start + rest * 9])).tokens > 1.5 * tokens


def test_a_paragraph_comes_before_a_sentence_and_a_title_ends_none(name):
    tokenizer, start = open_tokenizer(name), "the old river and " * 30 + "the sea"
    for first, rest in ((start + ".\n\n", "It is. So"), (start + ". ", "Ask Dr. Li")):
        size = len(tokenizer.encode(first + rest)) + 3
        assert next(ChunkPlan(tokenizer, size).chunks([first + rest + " and so on" * 20])).text == first


def test_only_a_character_that_is_too_large_is_an_error(tokenizer):
    for _, text, _ in cases(25):
        try:
            assert_sound(tokenizer, text, 2, list(ChunkPlan(tokenizer, 2).chunks([text])))
        except TokuiError as error:
            character = chr(int(regex.search(r"U\+(\w+)", str(error))[1], 16))
            assert character in text and len(tokenizer.encode(character)) > 2


@pytest.mark.parametrize("unit", ["word ", "a", " ", "深", "\u0301"])
def test_an_endless_line_is_read_only_as_far_as_it_is_needed(tokenizer, unit):
    blocks = repeat(unit * 1000, 10**6)
    chunks = list(islice(ChunkPlan(tokenizer, 20).chunks(blocks), 3))
    read = (10**6 - blocks.__length_hint__()) * 1000 * len(unit)
    assert len(chunks) == 3 and read - chunks[-1].end < 20_000


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def test_each_file_is_cut_as_it_stands(cli, name):
    texts = {"a.txt": ENGLISH.replace("\n", "\r\n"), "b.jsonl": '{"text": "one"}\n{"text": "two"}\n', "c.gz": "深度"}
    Path("a.txt").write_bytes(texts["a.txt"].encode())
    Path("b.jsonl").write_text(texts["b.jsonl"])
    Path("c.gz").write_bytes(gzip.compress(texts["c.gz"].encode()))
    rows = rows_of(cli("chunk", *texts, "-t", name, "--size", 50))
    for file, text in texts.items():
        assert "".join(row["text"] for row in rows if row["file"] == file) == text
    assert all(row["text"] == texts[row["file"]][row["start"] : row["end"]] for row in rows)
    assert rows_of(cli("chunk", "-t", name, "--size", 9, stdin="a\rb")) == [
        {"text": "a\rb", "start": 0, "end": 3, "tokens": 3, "file": "-"}
    ]
    assert rows_of(cli("chunk", "-t", name, "--size", 9)) == []


def test_a_field_is_cut_record_by_record(cli, name):
    write_jsonl(Path("a.jsonl"), ["深度学习", "深"])
    rows = rows_of(cli("chunk", "a.jsonl", "--field", "text", "-t", name, "--size", 6))
    assert [(row["record"], row["start"], row["text"]) for row in rows] == [
        (0, 0, "深度"),
        (0, 2, "学习"),
        (1, 0, "深"),
    ]


def test_first_adds_nothing_in_a_pipe(cli, name):
    first = ("chunk", "-t", name, "--first", "--size")
    assert cli(*first, 7, stdin="深度学习").stdout == "深度"
    assert cli(*first, 70, stdin="\x1b[2J\r\n").stdout == "\x1b[2J\r\n"
    assert cli(*first, 7).stdout == ""
    assert cli(*first, 1, stdin="<|endoftext|>").stdout == "<|endoftext|>"
    assert cli(*first, 1, "--ordinary", stdin="<|endoftext|>").stdout == "<"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--size 2", "U+6DF1"),
        ("--size 2 --first", "3 tokens"),
        ("", "--size"),
        ("--size 0", "--size"),
        ("--size 4 --overlap 4", "--overlap"),
        ("--size 4 --overlap -1", "--overlap"),
        ("--size 4 --overlap 1 --first", "--first"),
        ("--size 4 --first notes", "one file"),
        ("--size 4 --first notes/a.txt notes/a.txt", "one FILE"),
        ("--size 4 notes/a.txt absent.txt", "absent.txt"),
        ("--size 4 picture", "binary"),
    ],
)
def test_a_mistake_is_a_clean_error(cli, name, flags, words):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("text")
    Path("picture").write_bytes(bytes(range(256)) * 9)
    assert_clean_error(cli("chunk", "-t", name, *flags.split(), stdin="深度"), words)


def test_a_parquet_file_needs_a_field(cli, published):
    import pyarrow
    from pyarrow import parquet

    published("gpt2")
    parquet.write_table(pyarrow.table({"body": ["hello world"]}), "rows.parquet")
    command = ("chunk", "rows.parquet", "-t", "gpt2", "--size", 5)
    assert_clean_error(cli(*command), "--field")
    assert json.loads(cli(*command, "--field", "body").stdout)["text"] == "hello world"
