"""`tokui shrink`."""

import heapq
import json
import lzma
from collections import Counter
from pathlib import Path

import pytest
import tokenizers
from bases import SMOL, base_name, chinese_documents
from support import SAMPLES, assert_clean_error, outside_data, write_jsonl
from transformers import AutoTokenizer

from tokui.formats.export import AWKWARD
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.definition import spec_of

TEXTS = [*AWKWARD, *((SAMPLES / name).read_text("utf-8") for name in ("chinese.txt", "english.txt", "korean.txt"))]


@pytest.mark.parametrize("name", ["gpt2", "minimind", "phi3", "mistral"])
def test_what_stays_is_whole_and_can_be_reached(cli, published, name):
    name, held = base_name(name, published), "samples/english.txt"
    done = cli(
        "shrink", "samples/chinese.txt", "--base", name, "--vocab-size", 2000, "--holdout", held, "-o", "out", "--json"
    )
    summary, kept = json.loads(done.stdout), json.loads(Path("out/id_map.json").read_bytes())
    old, new = open_tokenizer(name), open_tokenizer("out")
    assert (summary["base_size"], summary["removed"]) == (old.vocab_size, old.vocab_size - 2000)
    assert summary["vocab_size"] == new.vocab_size == len(set(kept)) == 2000 and "id_map.json" in summary["files"]
    assert list(map(new.token_bytes, range(2000))) == list(map(old.token_bytes, kept))
    assert sorted(token._replace(id=kept[token.id]) for token in new.added) == sorted(old.added)
    assert (new.roles, new.chat_template) == (old.roles, old.chat_template)

    library, auto = tokenizers.Tokenizer.from_file("out/tokenizer.json"), AutoTokenizer.from_pretrained("out")
    for token in new.vocabulary.listed.of_kind("text"):
        assert [found.id for found in library.model.tokenize(library.id_to_token(token))] == [token]
    # Without a config.json, transformers 5 builds a pipeline of its own for Phi-3's class, for the base as well.
    auto_before = AutoTokenizer.from_pretrained(name) if name.endswith("phi3") else None
    for text in TEXTS:
        assert library.encode(text, add_special_tokens=False).ids == new.encode(text)
        ids = auto.encode(text, add_special_tokens=False)
        if auto_before and (before := auto_before.encode(text, add_special_tokens=False)) != old.encode(text):
            assert b"".join(map(new.token_bytes, ids)) == b"".join(map(old.token_bytes, before))
        else:
            assert ids == new.encode(text)
        assert new.decode(new.encode(text)) == old.decode(old.encode(text))
    lines = TEXTS[-3].splitlines(keepends=True)
    for when, tokenizer in (("before", old), ("after", new)):
        assert summary[f"chars_per_token_{when}"] == len(TEXTS[-3]) / sum(map(len, tokenizer.encode_many(lines)))
    assert summary["chars_per_token_after"] > 0.99 * summary["chars_per_token_before"]
    assert summary["held_out"][held] < summary["held_out_before"][held] and summary["held_out_changed"][held] > 0


def test_the_post_processor_follows_its_tokens(cli):
    cli("train", "samples/english.txt", "--preset", "gpt4", "--no-specials", "--vocab-size", 400, "-o", "first")
    library = tokenizers.Tokenizer.from_file("first/tokenizer.json")
    library.add_special_tokens(["<s>", "</s>"])
    processors = tokenizers.processors
    template = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 400), ("</s>", 401)])
    for processor in (processors.Sequence([template]), processors.RobertaProcessing(("</s>", 401), ("<s>", 400))):
        library.post_processor = processor
        library.save("base.json")
        cli("shrink", "samples/python.txt", "--base", "base.json", "--vocab-size", 300, "-o", "out", "--force")
        assert tokenizers.Tokenizer.from_file("out/tokenizer.json").encode("").ids == [298, 299]


def test_sizes_that_cannot_be_had(cli):
    cli("train", "samples/english.txt", "--preset", "gpt4", "--vocab-size", 400, "-o", "base")
    assert_clean_error(cli("shrink", "missing.txt", "--base", "base", "--vocab-size", 400, "-o", "out"), "below")
    assert_clean_error(cli("shrink", "missing.txt", "--base", "base", "--vocab-size", 258, "-o", "out"), "259")
    spec = json.loads(Path("base/tokenizer.json").read_bytes())
    del spec["model"]["merges"][-5:]
    Path("base/tokenizer.json").write_text(json.dumps(spec))
    done = cli("shrink", "samples/english.txt", "--base", "base", "--vocab-size", 399, "-o", "out")
    assert "Only 395" in done.stderr and open_tokenizer("out").vocab_size == 395
    cli("train", "samples/english.txt", "-o", "out", "--force")
    assert not Path("out/id_map.json").exists()


def length_with(spec, kept, texts):
    model = spec["model"]
    merges = [pair for pair in model["merges"] if kept.issuperset((*pair, "".join(pair)))]
    library = tokenizers.Tokenizer.from_str(json.dumps({**spec, "model": {**model, "merges": merges}}))
    return sum(len(encoding) for encoding in library.encode_batch_fast(texts, add_special_tokens=False))


def by_truncation(spec, size):
    added = {token["content"] for token in spec["added_tokens"]}
    ordinary = [text for text in spec["model"]["vocab"] if text not in added]
    return set(ordinary[: size - len(added)])


def by_leaf_pruning(spec, size, counts):
    """The rarest token that no other is built from goes, and gives its count to its parts. Of equals, the newest."""
    vocab, parts = spec["model"]["vocab"], {left + right: (left, right) for left, right in spec["model"]["merges"]}
    users = Counter(part for pair in parts.values() for part in pair)
    leaves = [(counts[text], -vocab[text], text) for text in parts if not users[text]]
    heapq.heapify(leaves)
    kept = {*vocab, *(token["content"] for token in spec["added_tokens"])}
    while len(kept) > size:
        count, _, text = heapq.heappop(leaves)
        kept.remove(text)
        for part in parts[text]:
            counts[part] += count
            users[part] -= 1
            if not users[part] and part in parts:
                heapq.heappush(leaves, (counts[part], -vocab[part], part))
    return kept


def novels():
    with lzma.open(outside_data("corpora/en.txt.xz"), "rt", encoding="utf-8") as file:
        train, _, held = file.read(2_000_000), file.read(3_000_000), file.read(300_000)
    return train.split("\n\n"), held.split("\n\n")


def chinese():
    return chinese_documents(0, 600), chinese_documents(600, 700)


@pytest.mark.parametrize(("name", "size", "texts"), [(SMOL, 16000, novels), ("qwen2", 32000, chinese)])
@pytest.mark.slow
def test_held_out_text_needs_no_more_tokens_than_by_truncation_or_leaf_pruning(
    cli, published, tmp_path, name, size, texts
):
    name, (train, held) = base_name(name, published), texts()
    cli("shrink", write_jsonl(tmp_path / "train.jsonl", train), "--base", name, "--vocab-size", size, "-o", "out")
    base = open_tokenizer(name)
    spec, counts = (
        spec_of(base),
        Counter(base.vocabulary.spelled(token) for ids in base.encode_many(train) for token in ids),
    )
    ours = sum(map(len, open_tokenizer("out").encode_many(held)))
    others = [
        length_with(spec, kept, held) for kept in (by_truncation(spec, size), by_leaf_pruning(spec, size, counts))
    ]
    assert ours <= min(others), (ours, others)
