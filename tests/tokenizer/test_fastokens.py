"""Bulk encoding gives the ids of `tokenizers` and of tiktoken, or does not take the fast path."""

import json
import multiprocessing
import random
import sys
from array import array
from dataclasses import replace
from itertools import product
from pathlib import Path
from threading import Event, Timer

import pytest
import tokenizers
from bases import NAMES, base_name
from support import HANG, SAMPLES, model_of, write_jsonl
from tiktoken import Encoding

from tokui import TokuiError
from tokui.formats.load import open_tokenizer
from tokui.formats.tiktoken import from_encoding
from tokui.tokenizer.control_tokens import ControlTokens, TextRun
from tokui.tokenizer.encoders import fastokens
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder, _sharing_the_model
from tokui.tokenizer.pipeline import PATTERNS, Pipeline, byte_level, sequence, split_pattern, split_step
from tokui.tokenizer.recipe import PRESETS
from tokui.tokenizer.spelling import BYTE_TOKENS, in_stand_ins

pytest.importorskip("fastokens")

MUCH = 10**12
SEEDS = 120
FRAGMENTS = [
    *"abstx AZS  \n\n\r\t'.,-/<>|_0123456789é▁深度学习，。한あ",
    *"\x00\x04\x0b\x0c\x1c\x1d\x1f\x7f\x85\xa0\xad\u1680\u2003\u200b\u200d\u2028\u3000\ufeff\ufffd",
    *"²½〇Ⅷ１٣ǅʰßẞİﬅ\u212a\u037e\u0301\u0323\u0345\u093e\u06e0\u07fd\u1100\u1161\u11a8\uf900",
    *"\u1c89\u088f\U00016ff4\U00011de0\U00010d40\U00020000\U0001f600\U00040000\U000f0000\U0010ffff",
    *("'s", "'S", "'ll", "'Re", "'ſ", "ſ", "\u180e", " the", "The", "HTTPServer", "\r\n", "    ", "<0x41>", "<unk>"),
]
DOCUMENTS = [(SAMPLES / name).read_text("utf-8")[:4000] for name in ("english.txt", "chinese.txt")]
METASPACE = [{"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
DIGITS = {"type": "Digits", "individual_digits": True}
OVER_BYTES = {
    **{name: [split_step(pattern), byte_level(False)] for name, pattern in PATTERNS.items() if name != "jieba"},
    **{name: [split_step(pattern), byte_level(False)] for name, pattern in fastokens.PUBLISHED_PATTERNS.items()},
    "two digits": [split_step(split_pattern("gpt4", 2)), byte_level(False)],
    "none": [byte_level(False)],
    "own regex": [byte_level(True)],
    "digits first": [DIGITS, byte_level(True)],
}


def texts_from(seed, more=(), count=300):
    """Each text draws on a few fragments, so that any two meet often, and most have none that is doubtful."""
    chance, texts = random.Random(seed), ["", " "]
    for _ in range(count):
        own = [*chance.sample(FRAGMENTS, 6), " ", *chance.sample(list(more), min(3, len(more)))]
        own.append(chr(chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x32000)])))
        texts.append("".join(chance.choices(own, k=chance.choice([1, 2, 4, 12, 60]))))
    return texts


def long_texts(seed):
    """The library cuts a long text up for its threads, and remembers the start that two texts share."""
    chance = random.Random(seed)
    sure = [
        text for text in FRAGMENTS if not any(map(text.__contains__, "ſ\u180e\x04\x1d\U00016ff4\U00011de0\U00040000"))
    ]
    runs = [text * chance.choice([1, 1, 1, 2, 5, 40]) for text in chance.choices(sure, k=3000)]
    start = "".join(runs[:600])
    return ["".join(runs), "\n".join(runs), *(start + text * 1500 + end for text in " 7a\n" for end in ("x", "\n", ""))]


def is_fast_and_exact(encoder, texts):
    """Hold an encoder to what it gave before it heard of any bulk, and tell whether it took the fast path."""
    expected = [encoder.encode(text) for text in texts]
    encoder.expect(MUCH)
    found = encoder.encode_many(texts)
    for text, ids, right in zip(texts, found, expected, strict=True):
        assert list(ids) == right, ascii(text[:200])
    assert [encoder.encode(text) for text in texts[:20]] == expected[:20]
    return isinstance(found[0], memoryview)


def with_twins(tokenizer, seed, more_texts=()):
    """Try a tokenizer, the twin for which special tokens are text, and the twin that knows them by aliases."""
    added = [token.content for token in tokenizer.added[:40]]
    texts = [*texts_from(seed, added), *DOCUMENTS, *more_texts]
    controls = ControlTokens(tokenizer)
    aliases = [controls.joined([TextRun(token.content, True)]) for token in tokenizer.added[:40] if token.special]
    ordinary = tokenizer.ordinary()
    return {
        is_fast_and_exact(tokenizer, texts),
        is_fast_and_exact(ordinary, texts),
        is_fast_and_exact(controls.twin, texts_from(seed, added + aliases)),
    }


def trained(preset="default", **changes):
    model = model_of([*DOCUMENTS, *texts_from(0)] * 2, preset, **changes)
    model.run()
    return model.tokenizer


RECIPES = [
    *((preset, {}, preset != "classroom") for preset in PRESETS),
    *(("default", {"split": split}, True) for split in ("gpt2", "gpt4")),
    ("default", {"digits": 1}, True),
    ("default", {"unknown": "unk"}, True),
    ("default", {"alphabet_size": 60}, True),
    ("default", {"level": "byte", "normalize": "nfc"}, True),
    ("default", {"added_tokens": ("<think>", "the end"), "reserve": 3}, True),
    ("default", {"normalize": "nfkc"}, False),
    ("default", {"split_regex": r"\w+|\W"}, False),
    ("gpt4", {"split_regex": r"\p{Han}", "digits": 2}, False),
    ("gpt4", {"split": "whitespace"}, False),
    ("default", {"algorithm": "wordpiece"}, False),
    ("default", {"algorithm": "unigram"}, False),
]


@pytest.mark.parametrize(("preset", "changes", "is_fast"), RECIPES, ids=str)
def test_every_recipe(preset, changes, is_fast):
    assert with_twins(trained(preset, vocab_size=2000, **changes), preset + str(changes)) == {is_fast}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*NAMES, "gpt-4o", "p50k_base", "openai-community/gpt2", "EleutherAI/pythia-70m"])
def test_every_published_tokenizer(published, name):
    tokenizer = open_tokenizer(base_name(name, published))
    assert with_twins(tokenizer, name, long_texts(name)) == {True}


def random_model(chance, alphabet, **settings):
    """Its merges may be out of order, make a token twice, or never be reached."""
    tokens, merges = list(alphabet), []
    common = chance.sample(tokens, min(len(tokens), 5))
    common += [text for text in ("a", "b", " ", "Ġ", "▁") if text in tokens]
    for _ in range(60):
        left, right = chance.choices(common, k=2)
        if len(left + right) < 12 and [left, right] not in merges:
            merges.append([left, right])
            common.append(left + right)
    if chance.random() < 0.5:
        chance.shuffle(merges)
    tokens = dict.fromkeys([*tokens, *common, "abab", "ba"])
    return {"type": "BPE", "vocab": {text: token for token, text in enumerate(tokens)}, "merges": merges, **settings}


def encoder_of(model, split=(), normalizers=(), added=()):
    parts = {
        "normalizer": sequence("normalizers", [*normalizers]),
        "pre_tokenizer": sequence("pretokenizers", [*split]),
    }
    compiled = tokenizers.Tokenizer.from_str(json.dumps({"model": model, **parts}))
    compiled.add_tokens(list(added))
    return HuggingFaceEncoder.from_spec(json.loads(compiled.to_str()))


def random_tokenizer(seed):
    chance = random.Random(seed)
    settings = {flag: chance.random() < share for flag, share in (("ignore_merges", 0.2), ("fuse_unk", 0.3))}
    settings |= {"byte_fallback": chance.random() < 0.6, "unk_token": chance.choice([None, "<unk>"])}
    if chance.random() < 0.5:
        missing = chance.choice([b"", b"", b"\x04\x1d\xf1\xff", b"b\xa6"])
        alphabet = list(in_stand_ins(bytes(byte for byte in range(256) if byte not in missing)))
        split = chance.choice(list(OVER_BYTES.values()))
    else:
        alphabet = [*"ab ▁深é\n", *chance.choice(["", "<>0123456789ABCDEFxunk"])]
        split = chance.choice([[], [split_step(PATTERNS["words"])], [split_step(PATTERNS["gpt4"])]])
    alphabet += ["<unk>", *chance.choice([BYTE_TOKENS, BYTE_TOKENS, BYTE_TOKENS[:200], ()])]
    contents = chance.sample(["<s>", "<s>a", "ab", " b", "\n", "é", "e\u0301", "<unk>", "深度", "  ", "s>"], 4)
    flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
    if any(text.isspace() for text in contents):  # Beside a token that strips them, these make `tokenizers` panic.
        flags = ("single_word", "normalized", "special")
    added = [tokenizers.AddedToken(text, **{flag: chance.random() < 0.3 for flag in flags}) for text in contents]
    normalizers = chance.choice([[], [], [{"type": "NFC"}], METASPACE])
    model = random_model(chance, dict.fromkeys(alphabet), **settings)
    return encoder_of(model, split, normalizers, added), [*contents, "a", "b", "ab", "ba", "abab"]


@pytest.mark.smoke
def test_random_models_with_any_flags_and_missing_bytes():
    fast = 0
    for seed in range(SEEDS):
        encoder, fragments = random_tokenizer(seed)
        texts = texts_from(seed, fragments, 100)
        ordinary = encoder.ordinary()
        fast += is_fast_and_exact(encoder, texts) + is_fast_and_exact(ordinary, texts)
    assert fast > SEEDS // 2


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_the_default_split_with_fewer_cuts(digits):
    """The tokens join all that is of one kind, so the ids show any cut that is missing."""
    kinds = ["ab\u0301深", "07²", " \n\r\t\u3000"]
    pairs = [[*pair] for kind in kinds for pair in product(kind, repeat=2)] + [[" ", letter] for letter in kinds[0]]
    pairs += [["".join(pair), last] for pair in pairs for kind in kinds for last in kind if pair[1] in kind]
    random.Random(digits).shuffle(pairs)
    tokens = [*BYTE_TOKENS, *"".join(kinds), *".<>x12345689ABCDEF", *map("".join, pairs)]
    model = {"type": "BPE", "vocab": {text: n for n, text in enumerate(tokens)}, "merges": pairs, "byte_fallback": True}
    split = [split_step(split_pattern("words", digits))]
    encoder, chance = encoder_of(model, split), random.Random(digits)
    assert fastokens._with_fewer_cuts(split, tokens, encoder._is_reachable) != split
    texts = ["".join(chance.choices("".join(kinds) + "   .", k=size)) for size in [*range(12)] * 200 + [90_000]]
    assert is_fast_and_exact(encoder, [*texts, *texts_from(digits), *long_texts(digits)])


@pytest.mark.smoke
@pytest.mark.parametrize("has_pairs", [True, False])
def test_a_model_that_is_put_off_is_the_one_that_tokenizers_loads(has_pairs):
    put_off = 0
    for seed in range(60):
        encoder, fragments = random_tokenizer(seed)
        spec = json.loads(encoder.whole().to_str())
        spec["added_tokens"] = [{**token, "id": 0} for token in spec["added_tokens"] * 2]
        if not has_pairs:
            spec["model"]["merges"] = [" ".join(pair) for pair in spec["model"]["merges"] if " " not in "".join(pair)]
        loaded, ours = tokenizers.Tokenizer.from_str(json.dumps(spec)), HuggingFaceEncoder.from_spec(spec)
        put_off += ours.frame.get_vocab_size() < loaded.get_vocab_size()
        assert ours.frame.get_added_tokens_decoder() == loaded.get_added_tokens_decoder()
        assert ours.whole().to_str() == loaded.to_str()
        assert all(ours.encode(text) == loaded.encode(text).ids for text in texts_from(seed, fragments, 30))
    assert put_off == 60


@pytest.mark.parametrize(
    "damage",
    [
        {"merges": [["a", "c"]]},
        {"merges": [["b", "a"]]},
        {"merges": ["ab"]},
        {"merges": ["a b", ["a", "b"]]},
        {"merges": [["a", "b", "a"]]},
        {"merges": "a b"},
        {"vocab": {"a": 0, "b": 1.0, "ab": 2}},
        {"vocab": {"a": 0, "b": 1, "ab": 2, "\ud800": 3}},
        {"fuse_unk": "yes"},
    ],
    ids=str,
)
def test_a_damaged_model_is_refused_when_it_is_opened(tmp_path, damage):
    model = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model | damage}))
    with pytest.raises(TokuiError, match=r"is not a tokenizer\.json"):
        open_tokenizer(str(tmp_path))


def test_broken_json_is_refused_by_its_line(tmp_path):
    (tmp_path / "tokenizer.json").write_text('{\n "model": {,\n}')
    with pytest.raises(TokuiError, match="line 2"):
        open_tokenizer(str(tmp_path))


def test_the_caller_goes_on_while_the_copy_is_built_and_bulk_encoding_waits_for_it(monkeypatch):
    encoder, may_end, built = telling_encoder(OVER_BYTES["qwen2"]), Event(), fastokens._built
    monkeypatch.setattr(fastokens, "_built", lambda build: may_end.wait(HANG) and built(build))
    assert encoder.frame.get_vocab_size() == 0
    encoder.expect(MUCH)
    assert encoder.is_building and encoder.frame.get_vocab_size() > 0
    meanwhile = encoder.encode(DOCUMENTS[1])
    Timer(0.05, may_end.set).start()
    (ids,) = encoder.encode_many([DOCUMENTS[1]])
    assert isinstance(ids, memoryview) and list(ids) == meanwhile and not encoder.is_building


def test_only_a_token_with_two_halves_needs_the_model_to_show_that_it_is_unreachable():
    ruled_out = 0
    for seed in range(60):
        encoder = random_tokenizer(seed)[0]
        table, stub = encoder._table, encoder.frame.model
        for text in (text for text in table.vocab if not table.may_make(text, stub)):
            ruled_out += 1
            assert [piece.value for piece in table.model(stub).tokenize(text)] != [text]
    assert ruled_out > 60


def test_the_twin_that_shares_a_model_is_a_true_copy():
    for seed in range(40):
        compiled = random_tokenizer(seed)[0].whole()
        assert _sharing_the_model(compiled).to_str() == compiled.to_str()


def telling_ranks():
    """Any byte joins any of a few others, so that the ids show wherever a word ends."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    for own, other in product([*b"a1 .A\n'", *range(0x80, 0xC0)], range(0xF5)):
        for data in (bytes([own, other]), bytes([other, own])):
            ranks.setdefault(data, len(ranks))
    return ranks


def telling_encoder(split, normalizers=()):
    spelled = list(map(in_stand_ins, telling_ranks()))
    vocab = {text: token for token, text in enumerate(spelled)}
    return encoder_of({"type": "BPE", "vocab": vocab, "merges": list(map(list, spelled[256:]))}, split, normalizers)


@pytest.mark.parametrize("split", OVER_BYTES)
def test_every_known_split(split):
    assert is_fast_and_exact(telling_encoder(OVER_BYTES[split]), [*texts_from(split, count=600), *long_texts(split)])


def every_character():
    codes = [*range(0xD800), *range(0xF900, 0x20100), *range(0x2A600, 0x33500, 7), *range(0xE0000, 0xE0200)]
    codes = [code for code in codes if not (0x3500 < code < 0x4D00 or 0x4F00 < code < 0x9F00 or 0xAD00 < code < 0xD700)]
    return ["", *("a{0}a1{0}.{0} '{0}".format(chr(code)) for code in codes)]


@pytest.mark.slow
@pytest.mark.parametrize("split", ["words", "o200k", "qwen2", "digits first"])
def test_every_character_is_of_the_same_class(split):
    normalizers = [{"type": "NFC"}] if split == "qwen2" else []
    assert is_fast_and_exact(telling_encoder(OVER_BYTES[split], normalizers), every_character())


def ranks_tokenizer(pattern, ranks, specials=()):
    ids = {text: len(ranks) + number for number, text in enumerate(specials)}
    return from_encoding(Encoding("ranks", pat_str=pattern, mergeable_ranks=ranks, special_tokens=ids), "ranks")


@pytest.mark.parametrize(("name", "is_fast"), [("gpt2", True), ("gpt-4o", True), ("cl100k_base", False)])
def test_tiktokens_patterns_with_other_ranks(published, name, is_fast):
    """These ranks join a line break and a space, which cl100k's own never do."""
    tokenizer = ranks_tokenizer(published(name).pipeline.pattern, telling_ranks(), ["<s>"])
    assert is_fast_and_exact(tokenizer, [*texts_from(name, ["<s>", "\n "], 1500), *long_texts(name)]) == is_fast


@pytest.mark.parametrize("split", ["gpt2", "gpt4"])
def test_random_ranks(split):
    """Shuffled, they have tokens that outrank their parts, and tokens that only a whole word reaches."""
    fast = 0
    for seed in range(20):
        chance, tokens = random.Random(seed), [bytes([byte]) for byte in range(256)]
        made = [b"a", b"b", b" ", *("深".encode()[at : at + 1] for at in range(3))]
        made += ("".join(chance.choices("ab深", k=chance.randint(2, 4))).encode() for _ in range(seed % 2 * 20))
        for _ in range(60 if seed % 2 else 6):
            made.append(b"".join(chance.choices(made, k=2))[:12])
        if seed % 2:
            chance.shuffle(made)
        ranks = {data: rank for rank, data in enumerate(dict.fromkeys(tokens + made))}
        texts = ["", *("".join(chance.choices("aab深 ", k=chance.choice([3, 6, 50]))) for _ in range(300))]
        fast += is_fast_and_exact(ranks_tokenizer(PATTERNS[split], ranks), texts)
    assert fast == 20 if split == "gpt2" else 0 < fast < 20


def test_ranks_that_only_tiktoken_can_take():
    single = {bytes([byte]): byte for byte in range(256)}
    texts = ["a" * 1000, *texts_from(0, ["abc", "<s>", "<s>a"])]
    for tokenizer in (
        ranks_tokenizer(PATTERNS["gpt4"], {**single, b"abc": 256}),
        ranks_tokenizer(PATTERNS["gpt2"], single, ["<s>", "<s>a"]),
        ranks_tokenizer(r"\w+", single),
    ):
        is_fast_and_exact(tokenizer, texts)
        assert not tokenizer._encoder._fast.is_open


def test_a_hostile_pattern_gives_the_same_clean_error_in_bulk():
    encoder = telling_encoder([split_step(r"(a+)+\1b|."), byte_level(False)])
    encoder.expect(MUCH)
    with pytest.raises(TokuiError):
        encoder.encode_many(["a" * 60])


def test_a_long_job_turns_fast_by_itself():
    tokenizer, texts = trained(vocab_size=2000), ["some text " * 5000]
    assert [isinstance(tokenizer.encode_many(texts)[0], list) for _ in range(6)][::5] == [True, False]


@pytest.mark.parametrize("preset", ["default", "gpt4"])
def test_the_commands_give_the_same_with_and_without_it(cli, monkeypatch, preset):
    chance = random.Random(preset)
    texts = [text for text in texts_from(0, ["<|im_end|>"]) if text.strip()] + DOCUMENTS
    chats = ([{"role": role, "content": chance.choice(texts)} for role in ("user", "assistant")] for _ in range(50))
    Path("chats.jsonl").write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    write_jsonl(Path("texts.jsonl"), texts)
    Path("long.txt").write_text("".join(DOCUMENTS) * 30, "utf-8")
    assert cli("train", "texts.jsonl", "--preset", preset, "--vocab-size", 1500, "-o", "t").returncode == 0
    corpora, results = ["texts.jsonl", "chats.jsonl", "long.txt"], []
    for worth_building in (MUCH, 0):
        monkeypatch.setattr(fastokens, "WORTH_BUILDING", worth_building)
        runs = [
            cli("count", *corpora, "-t", "t"),
            cli("eval", *corpora, "-t", "t", "--json"),
            cli("chunk", "texts.jsonl", "-t", "t", "--size", 64),
            cli("prepare", *corpora, "-t", "t", "-o", "d", "--force"),
            cli("shrink", *corpora, "--base", "t", "--vocab-size", 900, "-o", "s", "--force"),
            cli("extend", *corpora, "--base", "t", "--add", 200, "-o", "e", "--force"),
        ]
        assert [run.stderr for run in runs if run.returncode] == []
        files = [
            Path(name).read_bytes() for name in ("d/train.bin", "d/val.bin", "s/tokenizer.json", "e/tokenizer.json")
        ]
        results.append([*(run.stdout for run in runs[:3]), *files])
    assert results[0] == results[1]


@pytest.mark.slow
def test_dask_workers_turn_fast_and_give_the_same(cli, cluster):
    from distributed import Client

    write_jsonl(Path("texts.jsonl"), DOCUMENTS * 400)
    assert cli("train", "texts.jsonl", "--sample", "1MB", "--vocab-size", 1500, "-o", "t").returncode == 0
    reference = tokenizers.Tokenizer.from_file("t/tokenizer.json")
    expected = [
        token for text in DOCUMENTS for token in (*reference.encode(text).ids, reference.token_to_id("<|im_end|>"))
    ]
    on_cluster = "texts.jsonl", "-t", "t", "--cluster", cluster.address
    assert cli("count", *on_cluster).stdout.split()[0] == str((len(expected) - 2) * 400)
    assert cli("prepare", *on_cluster, "-o", "d", "--val-fraction", 0).returncode == 0
    assert array("H", Path("d/train.bin").read_bytes()).tolist() == expected * 400
    with Client(cluster.address) as client:
        assert any(client.run(lambda: "fastokens" in __import__("sys").modules).values())
    threads = [path for worker in cluster.workers for path in Path(f"/proc/{worker.pid}/task").glob("*/comm")]
    assert not any(path.read_text().startswith("fastokens") for path in threads)


def test_another_pipeline_shares_the_model_and_gives_its_own_ids():
    tokenizer = replace(trained("gpt4", vocab_size=2000), start=None)
    pipeline, texts = Pipeline.over_bytes(r"\p{L}|\P{L}+", {"type": "NFC"}), texts_from(0, ["<|endoftext|>"])
    shared, apart = tokenizer.with_pipeline(pipeline), replace(tokenizer, pipeline=pipeline)
    assert shared._encoder._table is tokenizer._encoder._table
    assert list(map(shared.encode, texts)) == list(map(apart.encode, texts)) != list(map(tokenizer.encode, texts))


def test_a_platform_without_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastokens", None)
    assert not is_fast_and_exact(trained(vocab_size=2000), texts_from(0))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_fork_does_not_wait_for_its_parents_threads():
    encoder, texts = telling_encoder(OVER_BYTES["words"]), ["", "a b " * 50_000]
    assert is_fast_and_exact(encoder, texts)
    child = multiprocessing.get_context("fork").Process(target=is_fast_and_exact, args=(encoder, ["", "b a " * 50_000]))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
