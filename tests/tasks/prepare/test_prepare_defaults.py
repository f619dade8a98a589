"""With no flags, `prepare` writes what a careful script would."""

import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from bases import SMOL
from chat_cases import CHOSEN, PAIR, TIDE, TOOLS, real_records, said
from support import SAMPLES, assert_clean_error, files_in, model_of, outside_data, write_jsonl

from tokui.formats.load import open_tokenizer

END = 50256


def saved(name, records):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def prepared(cli, *arguments, tokenizer, fraction=0):
    """The JSON, and the ids of train and of val."""
    flags = "-t", tokenizer, "-o", "d", "--force", "--json", f"--val-fraction={fraction}"
    done = cli("prepare", *arguments, *flags)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    sides = [sorted(Path("d").glob(f"{side}*.bin")) for side in ("train", "val")]
    header = 512 if "--layout=llmc" in arguments else 0
    ids = [[int(token) for path in own for token in np.fromfile(path, figures["dtype"])[header:]] for own in sides]
    return figures, *ids


def text_of(cli, *arguments, tokenizer, fraction=0):
    figures, *sides = prepared(cli, *arguments, tokenizer=tokenizer, fraction=fraction)
    return figures, *map(open_tokenizer("d").decode, sides)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer") / "own"
    model_of(["几点涨潮"], "minimind").export(folder)
    return str(folder)


@pytest.fixture
def gpt2(published):
    return published("gpt2")


@pytest.mark.parametrize("tokenizer", ["own", "char"])
def test_m1_answers_that_are_marked_as_bad_are_left_out(cli, own, tokenizer):
    bad = [said("user", "Largest moon?"), said("assistant", "The Sun.")]
    records = [
        {"prompt": "Largest moon?", "chosen": "Ganymede.", "rejected": "The Sun."},
        {"chosen": [bad[0], said("assistant", "Ganymede.")], "rejected": bad},
        {"messages": bad, "label": False},
        {"prompt": "Largest moon:", "completion": " The Sun.", "label": False},
        {"prompt": "Largest moon:", "completion": " Ganymede.", "label": True},
        {"messages": [bad[0], said("assistant", "Titan.", weight=0), bad[0], said("assistant", "Ganymede.")]},
        {"text": "A review that was labelled.", "label": False},
    ]
    figures, train, _ = text_of(cli, saved("c.jsonl", records), tokenizer=own if tokenizer == "own" else "char")
    assert (train.count("Ganymede."), train.count("Sun"), train.count("Titan"), train.count("review")) == (4, 0, 1, 1)
    assert figures["left_out"]["rejected"] == 4
    assert "4 answers that are marked as bad" in cli("prepare", "c.jsonl", "-t", "char", "-o", "e").stdout


def test_m2_m5_special_text_in_a_record_is_text_and_the_record_starts_with_bos(cli):
    from sentencepiece import SentencePieceProcessor

    folder = outside_data("tokenizers/mistral")
    texts = ["Hi there", "Was <s>20</s> now 15.", "<s> is a tag.", "Plain."]
    figures, train, _ = prepared(cli, write_jsonl(Path("c.jsonl"), texts), tokenizer=folder)
    reference = SentencePieceProcessor(str(folder / "tokenizer.model"))
    assert train == [token for text in texts for token in (1, *reference.encode(text), 2)]
    assert train[:4] == [1, 15359, 736, 2] and (figures["special_text"], figures["rendered"]) == (3, [])
    _, train, _ = prepared(cli, write_jsonl(Path("c.jsonl"), ["<s>Hi there</s>"]), tokenizer=folder)
    assert (train.count(1), train.count(2), train[0], train[-1]) == (1, 1, 1, 2)


def test_m2_a_users_turn_does_not_end_early_and_a_flag_lets_it(cli, published):
    smol = published(SMOL)
    saved("c.jsonl", [{"messages": [said("user", "What is <|im_end|> for?"), said("assistant", "Ends.")]}])
    figures, train, _ = prepared(cli, "c.jsonl", tokenizer=SMOL)
    assert (train.count(2), figures["special_text"]) == (3, 1) and "What is <|im_end|> for?" in smol.decode(train)
    assert json.loads(cli("encode", "-t", SMOL, "--chat=c.jsonl", "--json").stdout)["ids"][:-1] == train
    assert prepared(cli, "c.jsonl", "--special-text=tokens", tokenizer=SMOL)[1].count(2) == 4


def test_m2_added_tokens_that_are_not_special_stay_tokens(cli):
    folder = outside_data("tokenizers/minimind")
    minimind = open_tokenizer(str(folder))
    (think,) = minimind.encode("<think>")
    records = [{"text": "a <think> b <|im_end|> c"}, {"messages": [said("user", "<think>?<|im_end|>"), CHOSEN[1]]}]
    _, train, _ = prepared(cli, saved("c.jsonl", records), tokenizer=folder)
    assert train.count(think) == minimind.decode(train).count("<think>") >= 2


def test_m3_a_source_that_is_rendered_already_keeps_its_markers(cli, own):
    tokenizer = open_tokenizer(own)
    rendered = ["<|im_start|>山高水长<|im_end|>", "<|im_start|>a<|im_end|>\n", "b<|im_start|>c"]
    sources = write_jsonl(Path("r.jsonl"), rendered), write_jsonl(Path("o.jsonl"), ["x<|im_end|>", "y", "z"])
    figures, train, _ = prepared(cli, *sources, tokenizer=own)
    expected = tokenizer.encode("<|im_start|>山高水长<|im_end|><|im_start|>a<|im_end|>b<|im_start|>c<|im_end|>")
    assert train[: len(expected)] == expected and train[len(expected) :].count(2) == 3
    assert (figures["rendered"], figures["special_text"]) == (["r.jsonl"], 1)
    assert "r.jsonl: rendered already" in cli("prepare", *sources, "-t", own, "-o", "e").stdout
    _, train, _ = prepared(cli, "r.jsonl", "--special-text=text", tokenizer=own)
    assert (train.count(1), train.count(2)) == (0, 3)


@pytest.mark.parametrize("layout", ["nanogpt", "megatron", "llmc"])
@pytest.mark.parametrize("fraction", [0, 0.1])
def test_m4_each_of_several_files_ends_with_the_end_token(cli, gpt2, layout, fraction):
    Path("a.txt").write_text("It ends here.")
    Path("b.txt").write_text("Another begins.")
    _, train, val = prepared(cli, "a.txt", "b.txt", f"--layout={layout}", tokenizer="gpt2", fraction=fraction)
    assert train + val == [*gpt2.encode("It ends here."), END, *gpt2.encode("Another begins."), END]
    assert prepared(cli, "a.txt", f"--layout={layout}", tokenizer="gpt2")[1] == gpt2.encode("It ends here.")
    assert text_of(cli, "a.txt", "b.txt", tokenizer="char")[1] == "It ends here.\nAnother begins.\n"


def test_m4_each_passage_that_a_shuffle_moves_ends_with_the_end_token(cli, gpt2):
    text = (SAMPLES / "english.txt").read_text("utf-8")
    _, train, _ = text_of(cli, "samples/english.txt", "--shuffle", tokenizer="gpt2")
    *passages, rest = train.split("<|endoftext|>")
    assert len(passages) > 3 and not rest and "".join(sorted(passages, key=text.index)) == text


def test_an_end_token_of_ones_choice_follows_text_and_not_chats(cli, own):
    saved("c.jsonl", [{"text": "Some text."}, {"messages": CHOSEN}])
    _, train, _ = text_of(cli, "c.jsonl", "--end-token=<|endoftext|>", tokenizer=own)
    assert train.startswith("Some text.<|endoftext|><|im_start|>") and train.endswith("好<|im_end|>")
    assert_clean_error(cli("prepare", "c.jsonl", "-t", own, "-o", "e", "--end-token=</s>"), "'</s>'", "<|endoftext|>")


@pytest.mark.parametrize("flags", [[], ["--shuffle"], ["--sample=1kB"], ["--exact"]])
def test_m6_a_datasets_splits_go_where_they_belong(cli, flags):
    for split in ("train", "validation", "test"):
        saved(f"set/{split}.jsonl", [{"text": f"{split} {number}"} for number in range(20)])
    Path("set/README.md").write_text("The card of the dataset.")
    figures, train, val = text_of(cli, "set", *flags, tokenizer="char", fraction=0.1)
    for text, split in ((train, "train"), (val, "validation")):
        assert sorted(text.splitlines()) == sorted(f"{split} {number}" for number in range(20))
    assert [(own["read"], own["left"]) for own in figures["datasets"]] == [(["train", "validation"], ["test"])]
    Path("set/validation.jsonl").unlink()
    _, train, val = text_of(cli, "set", *flags, tokenizer="char", fraction=0.1)
    assert (len(train.splitlines()), len(val.splitlines())) == (18, 2) and "test" not in train + val


@pytest.mark.parametrize("as_folder", [False, True])
def test_m7_val_has_the_end_of_each_source(cli, own, as_folder):
    Path("both").mkdir()
    paths = [shutil.copy(SAMPLES / name, "both") for name in ("chinese.txt", "english.txt")]
    _, train, val = text_of(cli, *(["both"] if as_folder else paths), tokenizer=own, fraction=0.1)
    for path, head, tail in zip(paths, train.split("<|im_end|>"), val.split("<|im_end|>"), strict=False):
        assert head + tail == Path(path).read_text("utf-8") and head.endswith("\n")
        assert 0.06 < len(tail) / len(head + tail) < 0.14


def test_m7_many_small_files_go_to_a_side_whole(cli):
    names = [f"{number:02}.txt" for number in range(40)]
    for name in names:
        Path(name).write_text(f"[{name}\n\n" + "more\n" * 80 + "]\n")
    _, train, val = text_of(cli, *names, tokenizer="char", fraction=0.1)
    assert (train.count("["), train.count("]"), val.count("["), val.count("]")) == (36, 36, 4, 4)


@pytest.mark.parametrize("flags", [["--mix=10,90"], ["--sample=6kB"], ["--mix=10,90", "--seed=1", "--shuffle"]])
def test_m8_thinning_takes_whole_passages(cli, own, flags):
    code, prose = ((SAMPLES / name).read_text("utf-8") for name in ("python.txt", "english.txt"))
    _, train, _ = text_of(cli, "samples/python.txt", "samples/english.txt", *flags, tokenizer=own)
    passages = train.split("<|im_end|>")[:-1]
    of_code = [passage for passage in passages if passage not in prose]
    assert of_code and len(of_code) < len(passages)
    for passage in of_code:
        before, found, after = code.partition(passage)
        assert found and not re.match(r"\s", passage) and not re.match(r"\s", after) and before[-2:] in ("", "\n\n")


def test_m9_a_question_and_its_answer_go_through_the_template(cli, published):
    from transformers import AutoTokenizer

    published(SMOL)
    reference, records = AutoTokenizer.from_pretrained(SMOL), real_records("alpaca_zh_demo.json")[:40]
    questions = ["\n".join(filter(None, [record["instruction"], record["input"]])) for record in records]
    chats = [[said("user", ask), said("assistant", one["output"])] for ask, one in zip(questions, records, strict=True)]
    _, train, _ = text_of(cli, saved("c.jsonl", records), tokenizer=SMOL)
    assert train == "".join(reference.apply_chat_template(chat, tokenize=False).rstrip() for chat in chats)


@pytest.mark.parametrize("flags", [[], ["--field=prompt,completion"]])
def test_m10_a_completion_follows_its_prompt(cli, own, flags):
    saved("c.jsonl", [{"prompt": "The sea is", "completion": " salty."}])
    assert text_of(cli, "c.jsonl", *flags, tokenizer=own)[1] == "The sea is salty.<|im_end|>"


def test_m11_a_chat_that_the_template_would_spoil_is_left_out(cli, published):
    published(SMOL)
    silent = {"messages": [CHOSEN[0], said("assistant", "", reasoning_content="想")]}
    saved(
        "c.jsonl", [TIDE, silent, {"messages": CHOSEN, "tools": TOOLS}, {"instruction": "改写这句话。", "output": ""}]
    )
    figures, train, _ = text_of(cli, "c.jsonl", tokenizer=SMOL)
    assert train.count("assistant\n") == 1 and train.endswith("好<|im_end|>")
    assert (figures["left_out"]["template"], figures["left_out"]["unanswered"]) == (2, 1)
    assert_clean_error(cli("prepare", saved("c.jsonl", [TIDE]), "-t", SMOL, "-o", "e"), "tool calls")
    assert not Path("e").exists()


@pytest.mark.parametrize("has_export", [False, True])
def test_m12_only_what_an_earlier_prepare_wrote_gives_way(cli, own, gpt2, has_export):
    for name in ("first", "d") if has_export else ("first",):
        assert cli("train", "samples/classroom.txt", "--preset=gpt4", "--merges", len(name), "-o", name).returncode == 0
    before = files_in(Path("d"))
    saved("c.jsonl", [PAIR, {"text": "hello 深度"}])
    for name in (own, "first", "gpt2", "first/tokenizer.tiktoken", own, own, "char"):
        done = cli("prepare", "c.jsonl", "-t", name, "-o", "d", "--force", "--json", "--val-fraction=.5")
        files, now = json.loads(done.stdout)["files"], files_in(Path("d"))
        assert before.items() <= now.items() and set(now) == {*before, *files} and "tokui.json" not in files
        assert cli("decode", "--bin=d/val.bin").stdout.startswith("hello 深度")
        assert not has_export or open_tokenizer("d").files[0].name == "tokenizer.json"


def test_what_a_filter_cuts_from_a_record_is_not_prepared(cli):
    notice = "This line stands at the foot of every page of the site.\n"
    saved("c.jsonl", [{"content": f"The story of the {animal} begins here.\n{notice}"} for animal in ("fox", "owl")])
    assert text_of(cli, "c.jsonl", "--repeats", tokenizer="char")[1].count(notice) == 1


def test_a_trainers_advice_comes_only_where_it_applies(cli, own):
    text, chats = (cli("prepare", f"samples/{name}", "-t", own, "-o", name) for name in ("english.txt", "chat.jsonl"))
    assert "nanoGPT" in text.stdout and "huggingface" not in text.stdout
    assert "nanoGPT" not in chats.stdout + chats.stderr and "--layout huggingface" in chats.stdout


def test_a_folder_that_is_its_own_tokenizer_can_be_prepared_again(cli, own):
    prepared(cli, "samples/chat.jsonl", tokenizer=own)
    before = files_in(Path("d"))
    prepared(cli, "samples/chat.jsonl", tokenizer="d")
    assert {name for name, data in files_in(Path("d")).items() if data != before[name]} == {"tokui-data.json"}
    assert set(prepared(cli, "samples/chat.jsonl", tokenizer="char")[0]["files"]) == set(files_in(Path("d")))


@pytest.mark.parametrize("name", ["own", SMOL, "phi3", "minimind", "google-t5/t5-small", "cl100k_base"])
def test_the_control_tokens_are_the_templates_and_the_edges_whatever_the_text(cli, published, own, name):
    """The same records with harmless text in place of each string say which control tokens there must be."""
    if name in ("phi3", "minimind"):
        name = str(outside_data(f"tokenizers/{name}"))
    tokenizer = open_tokenizer(own) if name == "own" else published(name)
    specials = [token for token in tokenizer.added if token.special and token.id != tokenizer.unknown_id]
    texts = [token.content for token in specials[:12] + specials[-3:]]
    wide = [text.replace("<", "＜").replace(">", "＞") for text in texts]
    halves = [half for text in texts for half in (text[:3], text[3:])]
    chance = random.Random(name.rpartition("/")[2])

    def hostile():
        return (
            "".join(chance.choices([*texts, *wide, *halves, " ", "\n", "山", "a", '"'], k=chance.randint(1, 6))) + "."
        )

    def records(text):
        call = {"type": "function", "function": {"name": "tide", "arguments": {text(): text()}}}
        for _ in range(25):
            yield {"text": "a" + text()}
            yield {"prompt": "a" + text(), "completion": text()}
            yield {"instruction": text(), "input": text(), "output": text()}
            yield {
                "messages": [said(role, text()[:-1] + "x" + text()[:-1]) for role in ("system", "user", "assistant")]
            }
            yield {"messages": [said("user", text()), said("assistant", text(), tool_calls=[call])], "tools": TOOLS}
        yield {"text": text() + texts[0]} if text is hostile else {"text": "a"}

    def controls(text):
        Path("a.txt").write_text(text(), "utf-8")
        _, train, _ = prepared(cli, saved("c.jsonl", records(text)), "a.txt", tokenizer=tokenizer.name)
        return [token for token in train if token in {special.id for special in specials}]

    assert controls(hostile) == controls(lambda: "Harmless words.")
