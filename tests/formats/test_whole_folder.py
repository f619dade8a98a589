"""Through `AutoTokenizer`, what `extend`, `shrink` and `convert` write does all that the base did."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bases import SMOL
from chat_cases import TIDE
from support import HANG, assert_clean_error, files_in, outside_data, sample_model

from tokui.formats.load import open_tokenizer

PYTHON = os.environ.get("TOKUI_TRANSFORMERS_PYTHON", sys.executable)
"""CI names one that has transformers 4, and runs these tests again."""
BPE = ("extend", "shrink", "convert")
BASES = {
    SMOL: BPE,
    "openai-community/gpt2": BPE,
    "FacebookAI/roberta-base": BPE,
    "google-bert/bert-base-multilingual-cased": ("convert",),
    "google-t5/t5-small": ("convert",),
    "FacebookAI/xlm-roberta-base": ("convert",),
    "openai/whisper-tiny": ("shrink", "convert"),
    "qwen2": BPE,
    "phi3": BPE,
    "minimind": BPE,
}


def behaviours(*folders):
    command = [PYTHON, Path(__file__).with_name("behaviour.py"), *folders]
    done = subprocess.run(command, capture_output=True, timeout=2 * HANG)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return json.loads(done.stdout)


def written(cli, operation, base, *flags):
    """New tokens are Korean, and those that go are the last, so neither touches the texts that are tried."""
    if operation == "extend":
        arguments = "samples/korean.txt", "--base", base, "--add=20"
    elif operation == "shrink":
        Path("kept.txt").write_text(Path(__file__).with_name("behaviour.py").read_text() + json.dumps(TIDE))
        arguments = "kept.txt", "--base", base, "--vocab-size", open_tokenizer(str(base)).vocab_size - 50
    else:
        arguments = "-t", base, "--to=huggingface"
    done = cli(operation, *arguments, "-o", operation, *flags)
    assert done.returncode == 0, done.stderr
    return operation


def with_config(source, name="tokenizer_config.json", **changes):
    folder = Path(shutil.copytree(source, "base", copy_function=shutil.copyfile))
    folder.chmod(0o755)
    before = json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}
    (folder / name).write_text(json.dumps(before | changes))
    return folder


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer") / "own"
    model = sample_model("english.txt", "minimind", merges=400)
    model.run()
    model.export(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", BASES)
def test_x3_every_result_equals_its_base(cli, published, name):
    base = published(name).files[0].parent if "/" in name else outside_data(f"tokenizers/{name}")
    expected, *found = behaviours(base, *(written(cli, operation, base) for operation in BASES[name]))
    assert found == [expected] * len(found)
    assert json.loads(cli("diff", base, "convert", "--json").stdout)["settings"] == {}


@pytest.mark.slow
@pytest.mark.parametrize("model_type", ["phi3", "mistral", "a_type_of_next_year"])
def test_a_class_that_the_model_type_decides_is_kept(cli, model_type):
    base = with_config(outside_data("tokenizers/phi3"), "config.json", model_type=model_type, eos_token_id=32000)
    expected, *found = behaviours(base, *(written(cli, operation, base) for operation in BPE))
    assert found == [expected] * 3
    assert json.loads(Path("shrink/config.json").read_bytes())["eos_token_id"] == 32000 - 50


@pytest.mark.slow
def test_x4_a_bos_that_only_the_config_adds_is_kept(cli, published):
    gpt2 = published("openai-community/gpt2").files[0].parent
    assert cli("convert", "-t", gpt2, "--to=tiktoken", "-o", "ranks").returncode == 0
    base = with_config(written(cli, "extend", gpt2), add_bos_token=True)
    shutil.rmtree("extend")
    for name in ("tokenizer.json", "tokenizer.tiktoken"):
        (base / name).unlink()
    assert open_tokenizer(written(cli, "extend", base)).opening_ids == [50256]
    assert behaviours("extend")[0]["single"]["tokens"][0][0] == "<|endoftext|>"


def test_x7_whisper_is_not_extended(cli, published):
    published("openai/whisper-tiny")
    assert_clean_error(cli("extend", "missing.txt", "--base=openai/whisper-tiny", "--add=5", "-o", "out"), "timestamp")


def test_x8_named_templates_and_processors_are_used_kept_and_compared(cli, own):
    from transformers import AutoTokenizer

    base = with_config(own, "preprocessor_config.json", size=224, image_token_id=2)
    (base / "additional_chat_templates").mkdir()
    (base / "chat_template.jinja").write_text("plain")
    (base / "additional_chat_templates/tool_use.jinja").write_text("tools: {{ tools | length }}")
    assert (
        json.loads(cli("encode", "-t", base, "--chat=-", "--json", stdin=json.dumps(TIDE)).stdout)["text"] == "tools: 1"
    )
    for operation in BPE:
        for flags in ([], ["--force"]):
            folder = written(cli, operation, base, *flags)
        assert AutoTokenizer.from_pretrained(folder).chat_template == AutoTokenizer.from_pretrained(base).chat_template
        assert json.loads(Path(folder, "preprocessor_config.json").read_bytes())["size"] == 224
        assert not list(Path(folder).glob("*.kept"))
    shutil.rmtree(base)
    assert cli("extend", "--resume=extend", "-o", "again").returncode == 0
    assert Path("again/additional_chat_templates/tool_use.jinja").exists()
    differing = json.loads(cli("diff", own, "again", "--json").stdout)["settings"]
    assert differing.keys() == {"chat_template", "chat_template.tool_use", "preprocessor_config.json"}
    assert cli("train", "samples/english.txt", "--merges=1", "-o", "again", "--force").returncode == 0
    assert isinstance(AutoTokenizer.from_pretrained("again").chat_template, str)


def test_the_padding_and_truncation_of_tokenizer_json_are_kept(cli, own):
    from tokenizers import Tokenizer

    base, compiled = with_config(own), Tokenizer.from_file(str(own / "tokenizer.json"))
    compiled.enable_truncation(4)
    compiled.enable_padding(length=6, pad_token="<|endoftext|>")
    compiled.save(str(base / "tokenizer.json"))
    extended = Tokenizer.from_file(written(cli, "extend", base, "--pad=<pad>") + "/tokenizer.json")
    assert extended.encode("a b c d e f").ids[4:] == [extended.token_to_id("<pad>")] * 2
    assert len(open_tokenizer("extend").encode("a b c d e f")) > 5


@pytest.mark.parametrize("command", ["extend missing.txt --add=5 --base", "shrink missing.txt --vocab-size=300 --base"])
def test_what_cannot_be_carried_is_refused_by_name_before_any_work(cli, own, command):
    base = with_config(own, auto_map={"AutoTokenizer": ["tokenization_own.Own", None]})
    assert_clean_error(cli(*command.split(), base, "-o", "out"), "auto_map")
    assert_clean_error(cli("convert", "-t", base, "--to=huggingface", "-o", "out"), "auto_map")
    assert cli("encode", "-t", base, "a").returncode == 0 and not Path("out").exists()


def test_x13_a_folder_whose_model_type_would_overrule_the_tokenizer_is_refused(cli):
    from transformers import AutoTokenizer

    Path("model").mkdir()
    Path("model/config.json").write_text('{"model_type": "qwen2"}')
    before = files_in(Path("model"))
    assert_clean_error(cli("train", "missing.txt", "-o", "model"), "qwen2", "--like")
    assert files_in(Path("model")) == before
    flags = "--preset=gpt4", "--digits=1", "--normalize=nfc", "--merges=50"
    assert cli("train", "samples/english.txt", *flags, "-o", "model").returncode == 0
    text = "Hello world 12 e\u0301"
    assert AutoTokenizer.from_pretrained("model").encode(text) == open_tokenizer("model").encode(text)


@pytest.mark.parametrize("name", [SMOL, "phi3", "qwen2"])
def test_a_notice_comes_just_where_transformers_gives_other_ids(cli, published, name):
    from transformers import AutoTokenizer

    folder = published(name).files[0].parent if "/" in name else outside_data(f"tokenizers/{name}")
    reference = AutoTokenizer.from_pretrained(folder)
    for text in ("Hello world", "x =  12", " a", "<|endoftext|>a <s>b"):
        done = cli("encode", "-t", folder, "--json", text)
        differs = json.loads(done.stdout)["ids"] != reference.encode(text, add_special_tokens=False)
        assert ("AutoTokenizer" in done.stderr) == differs, text
