"""Each fault, planted alone in a sound folder, gives its finding and no other, and its cure removes it."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from planted import INPUT, SIZE, TEMPLATE, edit, untrain
from safetensors.numpy import load_file, save_file
from support import assert_clean_error, outside_data
from transformers import AutoTokenizer

from tokui.formats.huggingface import around
from tokui.formats.load import open_tokenizer
from tokui.tasks.check import check
from tokui.tokenizer.recipe import PRESETS

CONFIG, MAIN, MODEL, GENERATION = "tokenizer_config.json", "tokenizer.json", "config.json", "generation_config.json"
ENDLESS = TEMPLATE.replace("<|im_end|>", "")
CHAT = {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi there"}]}


def setting(file, change=None, **keys):
    return lambda folder: edit(folder / file, change, **keys)


def all_of(*changes):
    return lambda folder: [change(folder) for change in changes]


def ids_everywhere(**ids):
    return all_of(setting(MODEL, **ids), setting(GENERATION, **ids))


def added_token(text, token, special=True):
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    entry = {"id": token, "content": text, "special": special, **flags}
    return setting(MAIN, lambda spec: spec["added_tokens"].append(entry))


def without_a_byte(spec):
    spec["model"]["vocab"]["<|unused_0|>"] = spec["model"]["vocab"].pop("Ą")


def hiding_a_token(spec):
    spec["added_tokens"].append(spec["added_tokens"][0] | {"id": spec["model"]["vocab"]["he"], "content": "he"})


def cutting_a_token(spec):
    cut = {"type": "Split", "pattern": {"String": "h"}, "behavior": "Isolated", "invert": False}
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [cut, spec["pre_tokenizer"]]}


def overflowed(folder):
    tensors = load_file(folder / "model.safetensors")
    tensors[INPUT][300, 5] = np.inf
    save_file(tensors, folder / "model.safetensors")


def renamed_in_one_file(config):
    config["added_tokens_decoder"]["3"]["content"] = "<|tool|>"


STALE_FRAME = around(None, "<|im_end|>", {"<|im_end|>": 7})
CURED_BY_COMMAND = {
    "pad is end": (
        all_of(setting(CONFIG, pad_token="<|im_end|>"), ids_everywhere(pad_token_id=2)),
        "pad_is_end",
        "warning",
    ),
    "generation stops elsewhere": (setting(GENERATION, eos_token_id=[0]), "end_not_stopped", "error"),
    "generation stops nowhere": (setting(GENERATION, eos_token_id=None), "end_not_stopped", "error"),
    "all files name another end": (
        all_of(setting(CONFIG, eos_token="<|reserved_0|>"), ids_everywhere(eos_token_id=3)),
        "end_not_stopped",
        "error",
    ),
    "the end is no token": (
        setting(CONFIG, chat_template=TEMPLATE.replace("im_end", "done")),
        "end_not_stopped",
        "error",
    ),
    "the tokenizer has another end": (setting(CONFIG, eos_token="<|reserved_0|>"), "ids_disagree", "error"),
    "config has another end": (setting(MODEL, eos_token_id=0), "ids_disagree", "warning"),
    "config has another start": (setting(MODEL, bos_token_id=0), "ids_disagree", "warning"),
    "generation has another pad": (setting(GENERATION, pad_token_id=1), "ids_disagree", "warning"),
    "config pads past the rows": (setting(MODEL, pad_token_id=SIZE), "ids_disagree", "error"),
    "the post-processor is stale": (setting(MAIN, post_processor=STALE_FRAME), "ids_disagree", "error"),
    "a special has no row": (added_token("<|tool|>", SIZE), "ids_past_rows", "error"),
    "an added token has no row": (added_token("<think>", SIZE, special=False), "ids_past_rows", "error"),
    "a role names a new token": (setting(CONFIG, pad_token="[PAD]"), "ids_past_rows", "error"),
    "a placeholder has no row": (added_token("<image_soft_token>", SIZE), "ids_past_rows", "warning"),
    "a marker is no token": (
        setting(CONFIG, chat_template=TEMPLATE.replace("im_start", "turn")),
        "marker_split",
        "warning",
    ),
}
CURED_BY_HAND = {
    "two starts": (
        setting(MAIN, post_processor=around("<|im_start|>", None, {"<|im_start|>": 1})),
        "double_bos",
        "warning",
    ),
    "no end": (setting(CONFIG, chat_template=ENDLESS), "template_lacks_end", "error"),
    "no end, and one more start": (
        setting(CONFIG, chat_template=ENDLESS + "<|im_start|>assistant"),
        "template_lacks_end",
        "error",
    ),
    "a broken template": (setting(CONFIG, chat_template="{% if"), "template_fails", "error"),
    "a template with no answer": (setting(CONFIG, chat_template="{{ messages[0].role }}"), "template_fails", "error"),
    "renamed in one file": (setting(CONFIG, renamed_in_one_file), "id_moved", "error"),
    "an id after a hole": (added_token("<|tool|>", SIZE + 5), "id_moved", "error"),
    "another size": (setting(MODEL, vocab_size=SIZE - 5), "rows_disagree", "error"),
    "another class": (setting(CONFIG, tokenizer_class="GPT2Tokenizer"), "auto_tokenizer_differs", "warning"),
    "a missing byte": (setting(MAIN, without_a_byte), "text_lost", "warning"),
    "a normalizer": (setting(MAIN, normalizer={"type": "NFC"}), "text_changed", "note"),
    "a missing merge": (setting(MAIN, lambda spec: spec["model"]["merges"].pop()), "unreachable", "note"),
    "a token behind an added one": (setting(MAIN, hiding_a_token), "unreachable", "note"),
    "a token that the split cuts": (setting(MAIN, cutting_a_token), "unreachable", "note"),
    "an overflow": (overflowed, "rows_broken", "error"),
    "an untrained word": (lambda folder: untrain(folder, [SIZE - 1]), "under_trained", "note"),
    "an untrained start": (lambda folder: untrain(folder, [1]), "under_trained_in_template", "warning"),
}
SOUND = {
    "a second stop": setting(GENERATION, eos_token_id=[0, 2]),
    "the end is only among the stops": all_of(
        setting(CONFIG, eos_token="<|reserved_0|>"), ids_everywhere(eos_token_id=[3, 2])
    ),
    "the next turn is the stop": all_of(setting(CONFIG, chat_template=ENDLESS), ids_everywhere(eos_token_id=[2, 1])),
    "content in parts": setting(CONFIG, chat_template=TEMPLATE.replace("m.content", "m.content[0].text")),
    "a system message is needed": setting(
        CONFIG, chat_template="{{ raise_exception('no') if messages[0].role != 'system' else '' }}" + TEMPLATE
    ),
    "the end was only fine-tuned": lambda folder: untrain(folder, [2], spread=0.1),
    "no pad id": ids_everywhere(pad_token_id=-1),
}


def kinds(result):
    return [(finding["code"], finding["severity"]) for finding in result["findings"]]


def test_a_sound_folder_has_no_finding(model, cli):
    done = cli("check", "model")
    assert done.returncode == 0 and done.stdout.endswith("model: no findings\n")


@pytest.mark.parametrize("name", SOUND)
def test_what_sound_models_do_raises_no_alarm(model, name):
    SOUND[name](model)
    assert check(str(model)).findings == ()


@pytest.mark.parametrize("name", CURED_BY_COMMAND)
def test_the_printed_command_cures_a_fault(model, cli, checked, name):
    plant, *kind = CURED_BY_COMMAND[name]
    plant(model)
    result = checked("model")
    assert kinds(result) == [tuple(kind)]
    command = result["findings"][0]["command"]
    assert command in cli("check", "model").stdout
    assert cli(*shlex.split(command)[1:]).returncode == 0
    if name == "a role names a new token":  # Only once it has a row do the configs' ids matter.
        cli(*shlex.split(checked("model-mended")["findings"][0]["command"])[1:])
        assert kinds(checked("model-mended-mended")) == []
    else:
        assert kinds(checked("model-mended")) == []


@pytest.mark.parametrize("name", CURED_BY_HAND)
def test_a_fault_gives_its_finding_and_no_other(model, checked, name):
    plant, *kind = CURED_BY_HAND[name]
    plant(model)
    result = checked("model")
    assert kinds(result) == [tuple(kind)]
    assert all(result["findings"][0][key] for key in ("message", "evidence", "cure"))


def test_qwens_thai_syllables_are_out_of_reach_and_a_part_of_a_contraction_is_not(published):
    published("gpt-4o")
    folder = outside_data("tokenizers/qwen2")
    (finding,) = (finding for finding in check(str(folder)).findings if finding.code == "unreachable")
    reference = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    texts = reference.decode_batch([[token] for token in finding.ids])
    assert "ที่" in texts
    texts.append(outside_data("udhr/th.txt").read_text("utf-8"))
    assert not {token for found in reference.encode_batch(texts) for token in found.ids} & set(finding.ids)
    assert check("gpt-4o").findings == ()


def test_a_mended_template_goes_in_with_extend(model, cli, checked):
    edit(model / CONFIG, chat_template=ENDLESS)
    Path("mended.jinja").write_text(ENDLESS.replace("{{ m.content }}", "{{ m.content }}{{ eos_token }}"))
    cli("extend", "--base", "model", "--chat-template", "mended.jinja", "--with-model", "-o", "out")
    assert kinds(checked("out")) == []


def test_a_base_model_that_borrowed_its_template_gets_warnings(model, checked):
    all_of(setting(CONFIG, eos_token="<|reserved_0|>"), ids_everywhere(eos_token_id=3))(model)
    untrain(model, [1, 2])
    assert kinds(checked("model")) == [("end_not_stopped", "warning"), ("under_trained_in_template", "warning")]


RECIPES = [
    *(("--preset", preset) for preset in PRESETS),
    *(("--algorithm", algorithm) for algorithm in ("wordpiece", "unigram")),
    ("--special", "<|endoftext|>"),
    ("--normalize", "nfkc", "--unknown", "unk"),
]


@pytest.mark.parametrize("flags", RECIPES, ids=" ".join)
def test_what_tokui_trains_has_no_finding(cli, checked, flags):
    assert cli("train", "samples/english.txt", "--vocab-size", 400, *flags, "-o", "out").returncode == 0
    assert kinds(checked("out")) == []


def test_an_extension_and_a_shrunk_model_have_no_finding(model, cli, checked):
    cli("extend", "samples/korean.txt", "--base", "model", "--add", 40, "--reserve", 5, "--with-model", "-o", "more")
    cli("shrink", "samples/english.txt", "--base", "model", "--vocab-size", 350, "--with-model", "-o", "fewer")
    assert kinds(checked("more")) == kinds(checked("fewer")) == []


def test_an_extension_without_its_model_is_not_blamed_for_the_configs_that_it_lacks(model, cli, checked):
    SOUND["the end is only among the stops"](model)
    assert cli("extend", "samples/korean.txt", "--base", "model", "--add", 5, "-o", "more").returncode == 0
    assert kinds(checked("more")) == []


def test_prepare_stops_at_a_template_with_no_end_only_for_chats(model, cli):
    edit(model / CONFIG, chat_template=ENDLESS)
    Path("chats.jsonl").write_text(f"{json.dumps(CHAT)}\n" * 20)
    assert_clean_error(cli("prepare", "chats.jsonl", "-t", "model", "-o", "data"), "never learns to stop")
    assert not Path("data/train.bin").exists()
    assert cli("prepare", "samples/english.txt", "-t", "model", "-o", "data").returncode == 0


@pytest.mark.parametrize("token", [SIZE, SIZE + 5])
def test_prepare_stops_at_ids_that_the_model_does_not_know(model, cli, token):
    added_token("<|tool|>", token)(model)
    assert_clean_error(cli("prepare", "samples/english.txt", "-t", "model", "-o", "data"), "<|tool|>", "tokui check")


def test_a_report_has_the_findings_and_no_path(model, cli, tmp_path):
    CURED_BY_COMMAND["generation stops elsewhere"][0](model)
    untrain(model, open_tokenizer(str(model)).encode(" the"))
    corpus = tmp_path / "text.txt"
    corpus.write_text("the theme of the thing\n")
    reports = [word for name in ("r.html", "r.md", "r.csv") for word in ("--report", name)]
    assert cli("check", model, corpus, *reports).returncode == 1
    for name in reports[1::2]:
        text = Path(name).read_text("utf-8").replace("\\", "")
        assert "end_not_stopped" in text and "text.txt, line 1" in text and "--with-model" in text
        assert tmp_path.parent.name not in text


def test_a_damaged_generation_config_is_a_clean_error(model, cli):
    (model / GENERATION).write_text("{")
    assert_clean_error(cli("check", "model"), GENERATION)
