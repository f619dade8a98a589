"""Added and reserved tokens, roles, templates and --like, from the recipe to the export and back."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from bases import chinese_documents
from support import SAMPLES, assert_clean_error, model_of, outside_data, sample_model
from tokenizers import Tokenizer, processors

from tokui import Recipe, TokuiError, TrainerModel
from tokui.tasks.repeat_command import train_command
from tokui.tokenizer.chat_template.chatml import CHAT_TEMPLATE
from tokui.tokenizer.recipe import CHATML

TEMPLATE = "{% for m in messages %}\n<|{{ m.role }}|>问{{ m.content }}{{ eos_token }}\n{% endfor %}\n"
TEXT = ["<think>one two</think> one two 12 学习学习"] * 3


def exported(model, folder="out"):
    """The notes, tokenizer.json and tokenizer_config.json."""
    notes = " ".join(model.export(folder).notes)
    return notes, *(json.loads(Path(folder, name).read_bytes()) for name in ("tokenizer.json", "tokenizer_config.json"))


def added_in(spec):
    return [(token["id"], token["content"], token["special"]) for token in spec["added_tokens"]]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def template():
    Path("chat.jinja").write_text(TEMPLATE, "utf-8")
    return "chat.jinja"


@pytest.mark.parametrize("preset", ["default", "gpt4"])
def test_specials_then_roles_then_added_then_reserved(preset):
    model = model_of(TEXT, preset, vocab_size=275, added_tokens=["<think>"], reserve=2, eos="</s>", pad=CHATML[0])
    model.run()
    _, spec, config = exported(model)
    more = [(3, "</s>", True), (4, "<think>", False), (5, "<|reserved_0|>", True), (6, "<|reserved_1|>", True)]
    assert added_in(spec)[3:] == more and len(spec["model"]["vocab"]) == 275
    assert (config["eos_token"], config["pad_token"]) == ("</s>", CHATML[0])
    theirs = Tokenizer.from_file("out/tokenizer.json")
    assert theirs.decode(theirs.encode("<think>one</s>").ids) == "<think>one"


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
def test_other_algorithms_take_the_same_options(cli, algorithm, template):
    flags = [
        "--digits",
        "1",
        "--added-token",
        "<think>",
        "--reserve",
        "1",
        "--eos",
        "</s>",
        "--vocab-size",
        "500",
        "--chat-template",
    ]
    done = cli("train", "samples/python.txt", "--algorithm", algorithm, *flags, template, "-o", "out")
    assert done.returncode == 0, done.stderr
    config, theirs = (
        json.loads(Path("out/tokenizer_config.json").read_bytes()),
        Tokenizer.from_file("out/tokenizer.json"),
    )
    assert (config["eos_token"], config["chat_template"]) == ("</s>", TEMPLATE)
    assert theirs.encode("</s><think><|reserved_0|>").ids == [4, 5, 6] and len(theirs.encode("1000").ids) == 4
    assert theirs.get_vocab_size() <= 500


def test_an_extension_takes_them_too(template):
    model_of(TEXT, "gpt4", reserve=1).export("base")
    recipe = Recipe(base="base", add=5, added_tokens=["<think>"], reserve=1, eos="</s>", bos=CHATML[0])
    model = TrainerModel(recipe.but(chat_template=template))
    model.load(SAMPLES / "english.txt")
    model.run()
    _, spec, config = exported(model)
    assert added_in(spec)[4:] == [(260, "</s>", True), (261, "<think>", False), (262, "<|reserved_1|>", True)]
    assert (config["bos_token"], config["eos_token"], config["chat_template"]) == (CHATML[0], "</s>", TEMPLATE)
    assert len(model.merges) == 2
    with pytest.raises(TokuiError, match="too few"):
        model.set_recipe(recipe.but(add=2))


def test_minimind3_has_the_published_36_tokens():
    published = json.loads(outside_data("tokenizers/minimind/tokenizer.json").read_bytes())
    _, spec, config = exported(model_of(TEXT, "minimind3"))
    assert spec["added_tokens"] == published["added_tokens"] and len(spec["added_tokens"]) == 36
    assert (config["eos_token"], config["chat_template"]) == (CHATML[2], CHAT_TEMPLATE)


def test_what_a_tokenizer_lacks_for_chats_is_said(template):
    notes = exported(model_of(TEXT, "gpt4", specials=()), "bare")[0]
    assert "no end token" in notes and "no chat template" in notes
    assert exported(model_of(TEXT, "gpt4"), "usual")[0] == ""
    assert "<|user|> <|assistant|>, which will be split" in exported(model_of(TEXT, chat_template=template), "own")[0]
    assert "does not end a reply" in exported(model_of(TEXT, eos="</s>"), "other")[0]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("saved.jinja", TEMPLATE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("tokenizer_config.JSON", json.dumps({"chat_template": TEMPLATE}).encode()),
    ],
)
def test_a_template_as_people_save_it(name, data):
    Path(name).write_bytes(data)
    assert model_of(TEXT, chat_template=name).tokenizer.chat_template == TEMPLATE


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"{{ messages | nonesuch }}", "fails"),
        (b"{{ messages[0].content + missing }}", "fails"),
        (b"{{ messages[0].content }}", "leaves out the assistant"),
        (b"", "leaves out the user"),
        (TEMPLATE.encode("gbk"), "UTF-8"),
        (TEMPLATE.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_template_is_refused_before_the_corpus_is_read(cli, data, words):
    Path("bad.jinja").write_bytes(data)
    assert_clean_error(cli("train", "missing.txt", "--chat-template", "bad.jinja", "-o", "out"), "bad.jinja", words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--chat-template gone.jinja", "gone.jinja"),
        ("--added-token <|im_end|>", "special token"),
        ("--preset gpt4 --added-token é", "--added-token 'é'"),
        ("--preset gpt4 --pad !", "--pad '!'"),
        ("--eos=", "--eos ''"),
        ("--reserve 6400", "at least 6659"),
        ("--like base --vocab-size 100", "at least 259"),
        ("--like base --level char", "--level"),
        ("--like base --preset gpt4", "--preset"),
        ("--like base --algorithm unigram", "Leave --algorithm out"),
    ],
)
def test_a_bad_recipe_is_refused_before_the_corpus_is_read(cli, flags, words):
    if "--like" in flags:
        model_of(TEXT, "gpt4").export("base")
    assert_clean_error(cli("train", "missing.txt", *flags.split(), "-o", "out"), words)


@pytest.mark.parametrize("preset", ["default", "minimind3", "classroom"])
def test_like_an_export_of_the_same_corpus_is_that_export(preset):
    rules = {"vocab_size": 420, "min_frequency": 2, "special_text": "cut", "tie_break": "ids"}
    first = sample_model("english.txt", preset, **rules)
    first.run()
    expected = exported(first, "first")[1:]
    second = sample_model("english.txt", like="first", **rules)
    second.run()
    assert exported(second)[1:] == expected


def test_a_run_is_repeated_and_then_resumes_without_its_files(cli, template):
    model_of(TEXT, "nanochat").export("model")
    model = sample_model("english.txt", like="model", chat_template=template, reserve=1, vocab_size=300)
    model.run()
    expected = exported(model)[1:]
    assert cli(*shlex.split(train_command(model.snapshot(), "repeated"))[1:]).returncode == 0
    assert Path("repeated/tokenizer.json").read_bytes() == Path("out/tokenizer.json").read_bytes()
    assert cli("train", "--recipe", "out/tokui.toml", "-o", "planned").returncode == 0
    assert Path("planned/tokenizer.json").read_bytes() == Path("out/tokenizer.json").read_bytes()
    shutil.rmtree("model")
    Path(template).unlink()
    resumed = TrainerModel()
    assert resumed.resume("out") is None
    assert exported(resumed, "resumed")[1:] == expected
    resumed.set_recipe(resumed.recipe.but(reserve=2))
    assert resumed.tokenizer.chat_template == TEMPLATE and resumed.vocab_size == 9 + 2 + 256


@pytest.mark.parametrize("name", ["minimind", "qwen2"])
def test_like_merges_as_train_new_from_iterator(name):
    from transformers import AutoTokenizer

    folder = str(outside_data(f"tokenizers/{name}"))
    documents = [*(text[:300] for text in chinese_documents(0, 5)), *["<|im_start|>It's e\u0301 2024<|im_end|>"] * 9]
    original = AutoTokenizer.from_pretrained(folder)
    theirs = json.loads(original.train_new_from_iterator(documents, 700).backend_tokenizer.to_str())
    model = model_of(documents, like=folder, vocab_size=2000, merges=len(theirs["model"]["merges"]))
    model.run()
    _, spec, config = exported(model)
    assert spec["model"]["merges"] == theirs["model"]["merges"]
    assert [token["content"] for token in spec["added_tokens"]] == list(
        map(str, original.added_tokens_decoder.values())
    )
    assert (config["eos_token"], config.get("chat_template")) == (original.eos_token, original.chat_template)


def test_like_sentencepiece_keeps_its_spaces():
    model = sample_model("english.txt", like=str(outside_data("tokenizers/phi3")), vocab_size=400)
    model.run()
    model.export("out")
    theirs = Tokenizer.from_file("out/tokenizer.json")
    encoded = theirs.encode("the word 龘")
    assert encoded.tokens[0] == "▁the" and theirs.decode(encoded.ids) == "the word 龘"


@pytest.mark.parametrize(("bos", "first"), [(None, 0), ("<|go|>", 1)])
def test_like_renumbers_the_token_that_goes_before_a_text(bos, first):
    model_of(TEXT, "gpt4", specials=()).export("model")
    published = Tokenizer.from_file("model/tokenizer.json")
    published.add_special_tokens(["<s>"])
    published.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 256)])
    published.save("model/tokenizer.json")
    model_of(TEXT, like="model", bos=bos).export("out")
    assert Tokenizer.from_file("out/tokenizer.json").encode("").ids == [first]


def test_like_a_tiktoken_file_and_not_wordpiece(cli):
    model_of(TEXT, "nanochat").export("model")
    assert model_of(TEXT, like="model/tokenizer.tiktoken").encode("<|bos|>") == [0]
    wordpiece = Path(__file__).parents[1] / "compatibility/releases/0.1.0/exports/wordpiece"
    assert_clean_error(cli("train", "missing.txt", "--like", wordpiece, "-o", "out"), "only BPE")
