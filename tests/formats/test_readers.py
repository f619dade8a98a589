"""A tokenizer opens in every form in which it is published, and the config files beside it count."""

import json
import random
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import tokenizers
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from sentencepiece_files import trained_model
from support import SAMPLES, assert_clean_error, outside_data, write_jsonl
from transformers import AutoTokenizer

from tokui.formats import sentencepiece_schema
from tokui.formats.export import AWKWARD
from tokui.formats.hub import Repository
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.definition import spec_of

TEXTS = [
    *AWKWARD,
    *((SAMPLES / name).read_text("utf-8")[:1500] for name in ("chinese.txt", "english.txt", "python.txt")),
]
PANDA = [103569, 220, 17, 15, 17, 21, 7948, 151645]


def ids_of(done):
    assert done.returncode == 0, done.stderr
    return list(map(int, done.stdout.split()))


def copy_of(name):
    return Path(shutil.copytree(outside_data(f"tokenizers/{name}"), name, copy_function=shutil.copyfile))


def edit(path, change):
    contents = json.loads(path.read_bytes())
    change(contents)
    path.write_text(json.dumps(contents))


def assert_like_auto_tokenizer(folder):
    ours, theirs = open_tokenizer(str(folder)), AutoTokenizer.from_pretrained(folder)
    for text in (*TEXTS, *(f"a{token.content}b" for token in ours.added)):
        assert ours.encode(text) == theirs.encode(text, add_special_tokens=False), text
    assert ours.roles == {role: text for role, text in theirs.special_tokens_map.items() if isinstance(text, str)}
    assert ours.vocab_size == len(theirs)
    return ours


def test_vocab_json_with_merges_txt_takes_its_split_from_its_class():
    qwen = assert_like_auto_tokenizer(outside_data("tokenizers/qwen2"))
    assert qwen.encode("熊猫 2026年<|im_end|>") == PANDA and qwen.chat_template and not qwen.warnings


def test_bare_ranks_take_their_split_after_a_colon(cli):
    path = outside_data("tokenizers/qwen.tiktoken")
    qwen = open_tokenizer(f"{path}:Qwen2")
    assert qwen.encode("熊猫 2026年") == PANDA[:7]
    apart = unicodedata.normalize("NFD", "a café b")
    assert qwen.encode(apart) == qwen.encode("a café b")
    assert [apart[token.start : token.end] for token in qwen.tokenize(apart)][::2] == ["a", " b"]
    assert_clean_error(cli("encode", "-t", path, "x"), "qwen.tiktoken:qwen2")
    assert_clean_error(cli("encode", "-t", f"{path}:other", "x"), "gpt2", "qwen2")


@pytest.fixture
def exported(cli):
    Path("numbers.txt").write_text("in 2024 and 1999\n" * 50)  # Their merges show the split.
    cli("train", "samples/english.txt", "numbers.txt", "--preset", "minimind", "--vocab-size", 500, "-o", "whole")
    return open_tokenizer("whole")


def only(*names):
    Path("part").mkdir()
    return [Path(shutil.copy(f"whole/{name}", "part")) for name in names]


@pytest.mark.parametrize("saved_as", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"])
def test_bare_merges_show_that_their_split_is_gpt2s(cli, exported, saved_as):
    for path in only("vocab.json", "merges.txt"):
        path.write_bytes(saved_as(path.read_text("utf-8")).encode())
    for name in ("part", "part/vocab.json", "part/merges.txt"):
        done = cli("encode", "-t", name, TEXTS[-2] + "<|im_end|>")
        assert ids_of(done) == exported.encode(TEXTS[-2] + "<|im_end|>") and done.stderr == ""
    assert cli("encode", "-t", "part:gpt2", "x").stderr == ""
    assert_clean_error(cli("encode", "-t", "whole:gpt2", "x"), "its own split")


@pytest.mark.parametrize("recipe", [("gpt4",), ("gpt4", "--digits", 1), ("minimind", "--digits", 3)])
def test_bare_merges_of_another_split_need_its_name(cli, recipe):
    Path("numbers.txt").write_text("in 2024 and 1999\n" * 50)
    cli("train", "samples/python.txt", "numbers.txt", "--preset", *recipe, "--vocab-size", 800, "-o", "whole")
    only("vocab.json", "merges.txt")
    assert_clean_error(cli("encode", "-t", "part", "x"), "names its split", ":qwen2")


@pytest.mark.parametrize(
    ("name", "contents", "word"),
    [
        ("merges.txt", "a b c\n" * 300, "do not make a tokenizer"),
        ("merges.txt", "zzz qqq\n" * 300, "do not make a tokenizer"),
        ("merges.txt", "#version: 0.2\nh e\n", "cut short"),
        ("vocab.json", "[1]", "damaged"),
        ("vocab.json", '{"a": 0, "a</w>": 1, "Ġ": 2}', "byte-level"),
        ("tokenizer_config.json", '{"added_tokens_decoder": {"x": 5}}', "added tokens"),
        ("added_tokens.json", "{", "damaged"),
    ],
    ids=range(7),
)
def test_damage_is_named(cli, exported, name, contents, word):
    only("vocab.json", "merges.txt")
    Path("part", name).write_text(contents, "utf-8")
    assert_clean_error(cli("encode", "-t", "part", "x"), word)


def test_ranks_in_a_model_file_open_with_their_configs(cli, exported):
    ranks, _ = only("tokenizer.tiktoken", "tokenizer_config.json")
    ranks.rename("part/tokenizer.model")
    assert_clean_error(cli("encode", "-t", "part", "x"), ":llama3")
    opened = open_tokenizer("part:gpt2")
    assert opened.encode(TEXTS[-2] + "<|im_end|>") == exported.encode(TEXTS[-2] + "<|im_end|>")
    assert (opened.roles, opened.chat_template) == (exported.roles, exported.chat_template)


@pytest.mark.parametrize("name", ["part:gpt2", "part/tokenizer.tiktoken:gpt2"])
def test_prepared_data_opens_without_the_files_that_it_was_made_with(cli, exported, name):
    only(*(("vocab.json", "merges.txt") if name == "part:gpt2" else ("tokenizer.tiktoken",)))
    assert cli("prepare", "samples/english.txt", "-t", name, "-o", "data").returncode == 0
    assert cli("prepare", "samples/english.txt", "-t", name, "-o", "part").returncode == 0
    assert len(list(Path("part").glob("*.*"))) == (5 if name == "part:gpt2" else 4)
    shutil.rmtree("part")
    assert (SAMPLES / "english.txt").read_text("utf-8").startswith(cli("decode", "--bin", "data/train.bin").stdout[:99])


def test_mistrals_model_gives_sentencepieces_ids(cli):
    path = outside_data("tokenizers/mistral/tokenizer.model")
    assert ids_of(cli("encode", "-t", path, "熊猫  tea")) == [28705, 234, 137, 141, 31664, 28705, 9510]
    ours, theirs = open_tokenizer(str(path.parent)), sentencepiece.SentencePieceProcessor(str(path))
    chance = random.Random(0)
    spaces = ["".join(chance.choices([" ", "  ", " " * 7, "a", "\n", "--"], k=20)) for _ in range(200)]
    for text in (*TEXTS, *spaces, *(path.read_text("utf-8")[:2000] for path in outside_data("udhr").iterdir())):
        assert ours.encode(text) == theirs.encode(text), text
        assert ours.decode(ours.encode(text)) == text
    assert ours.roles == {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize(
    "options",
    [{}, {"byte_fallback": True, "add_dummy_prefix": False}, {"user_defined_symbols": ["<mine>", "[x]"], "pad_id": 3}],
    ids=["usual", "bytes", "symbols"],
)
def test_a_sentencepiece_model_keeps_its_settings(tmp_path, model_type, options):
    path = trained_model(tmp_path, model_type=model_type, **options)
    ours, theirs = open_tokenizer(str(path)), sentencepiece.SentencePieceProcessor(str(path))
    for text in (TEXTS[-2], "  the  ﬁrst ＡＢ\tword ", "a<mine>the [x] b", "the 熊猫 <0x41>", ""):
        assert ours.encode(text) == theirs.encode(text), text


def test_configs_count_beside_a_sentencepiece_model(cli, tmp_path):
    path = trained_model(tmp_path, model_type="bpe", byte_fallback=True)
    size = open_tokenizer(str(path)).vocab_size
    Path("added_tokens.json").write_text(json.dumps({"<|end|>": size}))
    Path("special_tokens_map.json").write_text(json.dumps({"eos_token": {"content": "<|end|>"}}))
    Path("tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "LlamaTokenizer", "legacy": False}))
    opened = open_tokenizer(".")
    assert opened.roles["eos_token"] == "<|end|>"
    assert [token.data for token in opened.tokenize("the<|end|>t")] == [b" the", b"<|end|>", b"t"]
    cli("extend", "samples/chinese.txt", "--base", ".", "--add", 5, "-o", "out")
    assert AutoTokenizer.from_pretrained("out").encode("the") == [1, *opened.encode("the")]
    Path("tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "XLMRobertaTokenizer"}))
    assert_clean_error(cli("encode", "-t", ".", "x"), "XLMRobertaTokenizer", "may number")
    for token, opens in ((0, False), (1, True)):
        config = {"tokenizer_class": "OtherTokenizer", "added_tokens_decoder": {token: {"content": "<s>"}}}
        Path("tokenizer_config.json").write_text(json.dumps(config))
        assert (cli("encode", "-t", ".", "x").returncode == 0) == opens


def test_our_schema_is_a_part_of_sentencepieces():
    def compare(ours, theirs):
        for field in ours.fields:
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.type, field.default_value) == (other.number, other.type, other.default_value)
            if field.message_type:
                compare(field.message_type, other.message_type)
            if field.enum_type:
                named = [{value.name: value.number for value in one.enum_type.values} for one in (field, other)]
                assert named[0] == named[1]

    compare(sentencepiece_schema.ModelProto.DESCRIPTOR, ModelProto.DESCRIPTOR)


def test_other_sentencepiece_files_are_refused(cli, tmp_path):
    assert_clean_error(cli("encode", "-t", trained_model(tmp_path, model_type="char"), "x"), "neither")
    whole = Path(trained_model(tmp_path, model_type="bpe")).read_bytes()
    only_pieces = ModelProto(pieces=ModelProto.FromString(whole).pieces).SerializeToString()
    causes = {
        **dict.fromkeys((b"", whole[:-9], whole[:100], only_pieces), "cut short"),  # X17
        b"not a model": "not a SentencePiece model",
        b"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
    }
    for contents, cause in causes.items():
        Path("tokenizer.model").write_bytes(contents)
        done = cli("encode", "-t", "tokenizer.model", "x")
        assert_clean_error(done, cause)
        assert "llama3" not in done.stderr


@pytest.mark.parametrize("config", [{}, {"do_lower_case": False, "tokenize_chinese_chars": False}])
def test_vocab_txt_is_berts(cli, config):
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "\u2028",
        "A",
        "The",
        "the",
        "##r",
        "##e",
        "深",
        "##度",
        "度",
    ]
    Path("vocab.txt").write_text("\n".join([*tokens, ""]), "utf-8")
    Path("tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer", **config}))
    clean = assert_like_auto_tokenizer(Path.cwd()).encode("There 深度[MASK]")
    assert clean == ([7, 9, 10, 11, 12, 4] if config else [8, 9, 10, 11, 13, 4])
    Path("vocab.txt").write_bytes(("\ufeff" + " \r\n".join([*tokens, ""]) + "\r\n").encode())
    done = cli("encode", "-t", "vocab.txt", "There 深度[MASK]")
    assert ids_of(done) == clean and done.stderr == ""
    assert_clean_error(cli("encode", "-t", SAMPLES / "english.txt", "x"), "[UNK]")


def test_a_bare_vocab_txt_shows_its_case_and_another_class_is_refused(cli):
    for tokens, ids in ((["the", "The"], [2, 1]), (["the"], [1, 1])):
        Path("vocab.txt").write_text("\n".join(["[UNK]", *tokens]))
        assert ids_of(cli("encode", "-t", "vocab.txt", "The the")) == ids
    Path("tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertJapaneseTokenizer"}))
    assert_clean_error(cli("encode", "-t", "vocab.txt", "x"), "BertJapaneseTokenizer", "its own way")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("FacebookAI/roberta-base", ("vocab.json", "merges.txt")),
        ("google-bert/bert-base-cased", ("vocab.txt",)),
        ("google-t5/t5-small", ("spiece.model",)),
    ],
)
def test_the_older_files_of_a_hub_model_give_what_its_tokenizer_json_does(published, tmp_path, name, files):
    whole = published(name)
    for file in (*files, "config.json", "tokenizer_config.json"):
        shutil.copyfile(Repository(name).file(file), tmp_path / file)
    older, text = open_tokenizer(str(tmp_path)), "The river, <extra_id_0> and [MASK]."
    assert (older.vocab_size, older.encode(text), older.warnings) == (whole.vocab_size, whole.encode(text), ())
    one, other = (tokenizers.Tokenizer.from_str(json.dumps(spec_of(found))) for found in (older, whole))
    assert one.encode("a", "b").ids == other.encode("a", "b").ids


def test_a_corpus_folder_with_a_vocab_txt_is_still_a_corpus(cli):
    from tokui.cli.explore import parse

    Path("texts").mkdir()
    Path("texts/vocab.txt").write_text("words to learn\n")
    assert parse(["texts"]).selection.sources == ("texts",)


def test_a_token_that_only_the_config_adds_counts(cli):
    config = copy_of("minimind") / "tokenizer_config.json"
    edit(config, lambda found: found["added_tokens_decoder"].update({"6400": {"content": "<|note|>", "special": True}}))
    assert ids_of(cli("encode", "-t", "minimind", "早<|note|>")) == [3180, 6400]
    assert_like_auto_tokenizer(config.parent)


def test_every_record_ends_in_the_end_token_even_if_that_is_normalised(cli, tmp_path):
    def normalise(spec):
        next(token for token in spec["added_tokens"] if token["id"] == 32000)["normalized"] = True

    edit(copy_of("phi3") / "tokenizer.json", normalise)
    corpus = write_jsonl(tmp_path / "c.jsonl", ["tea", "rice"])
    assert cli("prepare", corpus, "-t", "phi3", "-o", "data", "--val-fraction", 0).returncode == 0
    assert np.fromfile("data/train.bin", "<u2").tolist() == [23429, 32000, 19408, 32000]


def test_a_chat_says_where_auto_tokenizer_can_differ(cli, exported):
    folder = outside_data("tokenizers/phi3")
    done = cli("encode", "-t", folder, "--chat", "-", "--json", stdin="user: tea")
    shown, library = json.loads(done.stdout), tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert shown["ids"] == library.encode(shown["text"], add_special_tokens=False).ids
    assert "AutoTokenizer" in done.stderr and "tea<|end|>" in done.stderr
    assert cli("encode", "-t", "whole", "--chat", "-", stdin="user: tea").stderr == ""


def test_ordinary_text_never_gets_a_unigram_special(cli, tmp_path):
    path = trained_model(tmp_path, byte_fallback=True)
    assert 2 in ids_of(cli("encode", "-t", path, "</s>"))
    ordinary = open_tokenizer(str(path)).ordinary()
    assert not {0, 1, 2} & set(ids := ordinary.encode("</s> <unk>"))
    assert ordinary.decode([*ids, 2]) == "</s> <unk></s>"


def test_dropout_is_off(exported):
    edit(Path("whole/tokenizer.json"), lambda spec: spec["model"].update(dropout=0.5))
    assert open_tokenizer("whole").encode(TEXTS[-2]) == exported.encode(TEXTS[-2])


def test_named_templates_go_along_with_an_extension(cli, exported):
    templates = [{"name": "tools", "template": "T"}, {"name": "default", "template": "D"}]
    edit(Path("whole/tokenizer_config.json"), lambda config: config.update(chat_template=templates, bos_token=None))
    cli("extend", "samples/chinese.txt", "--base", "whole", "--add", 5, "-o", "out")
    loaded = AutoTokenizer.from_pretrained("out")
    assert (loaded.chat_template, loaded.bos_token) == ({"tools": "T", "default": "D"}, None)


def test_a_folder_with_no_tokenizer_is_not_looked_for_on_the_hub(cli):
    Path("a/b").mkdir(parents=True)
    done = cli("encode", "-t", "a/b", "x")
    assert_clean_error(done, "folder a/b")
    assert "Hub" not in done.stderr


def test_a_merge_that_reads_as_a_heading_leaves_merges_txt_out(cli):
    Path("c.txt").write_text("#version\n" * 30 + "#versions\n" * 5)
    done = cli("train", "c.txt", "--preset", "gpt4", "-o", "out")
    assert done.returncode == 0 and "merges.txt" in done.stderr
    assert not Path("out/merges.txt").exists() and len(open_tokenizer("out").encode("#versions")) == 1


@pytest.mark.parametrize("name", ["tokenizer.model", "tekken.json"])
def test_a_file_that_others_would_read_first_gives_way_to_an_export_and_is_kept(cli, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    command = ("train", "samples/english.txt", "--vocab-size", 400, "-o", "out")
    assert_clean_error(cli(*command), name, "--force")
    assert f"{name}.kept" in cli(*command, "--force").stderr
    assert not Path("out", name).exists() and Path("out", f"{name}.kept").read_text() == "mine"


def test_x17_a_tokenizer_json_of_a_later_version_is_named_so(cli, exported):
    path = Path("whole/tokenizer.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"version": "2.0"}))
    assert_clean_error(cli("encode", "-t", "whole", "x"), "version 2.0", "only 1.0")
