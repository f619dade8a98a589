"""`extend --tune` and `eval --with-model`, on tiny random models. They run on a GPU where there is one."""

import json
import math
import re
from pathlib import Path

import pytest
from support import ROOT, SAMPLES, assert_clean_error, files_in
from tiny_models import SIZE, TINY, write_tiny_model

from tokui import Cancelled, Recipe, TrainerModel
from tokui.core.paths import cache_folder
from tokui.core.progress import Stage
from tokui.formats.load import open_tokenizer
from tokui.tuning.plan import TuningPlan

pytestmark = pytest.mark.torch
ADDED, STEP = 40, 256
EXTEND = ("extend", "samples/chinese.txt", "--base", "base", "--add", ADDED, "--script", "han")
TUNE = (*EXTEND, "--tune-tokens", 50 * STEP)


@pytest.fixture(autouse=True)
def _in_a_folder(cli, capsys):
    import transformers

    transformers.logging.disable_progress_bar()


def json_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def tensors_in(folder):
    from safetensors.torch import load_file

    return {name: tensor for path in Path(folder).glob("*.safetensors") for name, tensor in load_file(path).items()}


def plain_bits_per_byte(folder, text):
    """This is what anyone would work out with `transformers`, from the files that were written."""
    import torch
    from transformers import AutoModelForCausalLM

    tokenizer = open_tokenizer(folder)
    ids = torch.tensor([[tokenizer.id_of("<|endoftext|>"), *tokenizer.ordinary().encode(text)]])
    logits = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)(ids).logits[0, :-1]
    return (
        torch.nn.functional.cross_entropy(logits, ids[0, 1:], reduction="sum").item() / math.log(2) / len(text.encode())
    )


def close_to(bits):
    import torch

    return pytest.approx(bits, rel=1e-2 if torch.cuda.is_available() else 1e-5)


@pytest.mark.parametrize("layout", TINY)
def test_the_loss_falls_only_the_new_rows_change_and_the_figures_are_those_of_the_files(cli, layout):
    import torch

    write_tiny_model(layout, initializer_range=0.2)
    text = "深度学习的模型需要很多数据。<|im_end|>\n我们训练一个分词器。\n"
    Path("other.txt").write_text(text, "utf-8")
    assert cli(*EXTEND, "--special", "<|new|>", "--with-model", "-o", "untrained").returncode == 0
    tuning = json_of(cli(*TUNE, "--special", "<|new|>", "--holdout", "other.txt", "--json", "-o", "tuned"))["tuning"]
    assert (tuning["rows"], tuning["tokens"], tuning["stopped"]) == (ADDED - 1, 50 * STEP, "budget")
    assert tuning["corpus"]["tuned"] < 0.98 * tuning["corpus"]["untrained"]
    for kind, folder in {"original": "base", "untrained": "untrained", "tuned": "tuned"}.items():
        assert tuning["held_out"]["other.txt"][kind] == close_to(plain_bits_per_byte(folder, text))

    old, untrained, tuned = map(tensors_in, ("base", "untrained", "tuned"))
    assert tuned.keys() == old.keys()
    changed = [name for name in old if not torch.equal(tuned[name], untrained[name])]
    assert len(changed) == {"tied": 1, "gpt2": 1, "scaled and capped": 1, "with a bias": 3}.get(layout, 2)
    for name in changed:
        differs = (tuned[name] != untrained[name]).reshape(len(tuned[name]), -1).any(1)
        assert tuned[name].dtype == old[name].dtype and torch.equal(tuned[name][:SIZE], old[name][:SIZE])
        assert differs.nonzero().flatten().tolist() == list(range(SIZE + 1, SIZE + ADDED))
    assert not list(cache_folder().glob("tuning-*"))


@pytest.mark.parametrize("layout", ["tied", "spare rows", "with a bias", "scaled and capped"])
def test_the_gradient_is_that_of_the_model_with_those_rows(cli, layout):
    import numpy as np
    import torch
    from transformers import AutoModelForCausalLM

    from tokui.core.progress import SILENT
    from tokui.formats.weights.model import weights_of
    from tokui.tuning.causal_model import CausalModel, NewRows
    from tokui.tuning.passages import Window

    write_tiny_model(layout, initializer_range=0.2)
    cli(*EXTEND, "--with-model", "-o", "grown")
    plain, new = AutoModelForCausalLM.from_pretrained("grown", dtype=torch.float32), slice(SIZE, SIZE + ADDED)
    ids = np.random.default_rng(0).integers(SIZE - 20, SIZE + ADDED, 33)
    labels = np.where(np.arange(32) % 5, ids[1:], -100)
    logits = plain(torch.tensor(ids[None, :-1])).logits[0]
    (torch.nn.functional.cross_entropy(logits, torch.tensor(labels), reduction="sum") / 32).backward()
    head = plain.get_output_embeddings()
    whole = [
        own for own in dict.fromkeys([plain.get_input_embeddings().weight, head.weight, head.bias]) if own is not None
    ]

    model = CausalModel(weights_of(open_tokenizer("base"), SILENT).files)
    tables = [own[new].detach().to(model.device).requires_grad_() for own in whole]
    with model.with_rows(NewRows(SIZE, tables[0], tables[:2][-1], tables[2] if len(tables) == 3 else None)):
        found = model.gradients([Window(ids[:-1], labels)], tables)
    for gradient, own in zip(found, whole, strict=True):
        error = (gradient.cpu() - own.grad[new]).norm() / own.grad[new].norm()
        assert error < (1e-4 if model.device.type == "cpu" else 0.05)


def tuned_with(folder, tokens, at_step=None, act=None):
    """`act` is called before that step. Give the export, and the steps that were begun."""
    model, plan, steps = TrainerModel(Recipe(add=ADDED, script="han"), base="base"), TuningPlan(tokens), []
    model.load("samples/chinese.txt")
    model.run()

    def progress(now):
        if now.stage is Stage.TUNING:
            steps.append(now.done // STEP)
            if steps[-1] == at_step:
                act(plan)

    return model.export(folder, force=True, tuning=plan, progress=progress), steps


def raising(kind):
    def act(plan):
        raise kind

    return act


@pytest.mark.filterwarnings("ignore:This tuning was stopped")
@pytest.mark.parametrize("layout", ["tied", "sharded"])
@pytest.mark.parametrize("how", ["Ctrl+C", "Esc", "cancel", "kill"])
def test_a_resumed_run_equals_an_unbroken_one(layout, how):
    write_tiny_model(layout, initializer_range=0.2)
    unbroken, _ = tuned_with("unbroken", 45 * STEP)
    looks = [tokens // STEP for tokens, _ in unbroken.tuning.curve]
    stop = looks[2] + 2
    assert stop not in looks and stop + 1 not in looks
    if how in ("Ctrl+C", "Esc"):
        act = raising(KeyboardInterrupt) if how == "Ctrl+C" else lambda plan: plan.enough.set()
        early = tuned_with("out", 45 * STEP, stop, act)[0].tuning
        assert early.ending == "interrupted" and early.corpus.tuned < early.corpus.untrained
        assert "It was then stopped" in Path("out/README.md").read_text("utf-8")
    else:  # Nothing catches SystemExit, so it leaves what a kill would.
        with pytest.raises(Cancelled if how == "cancel" else SystemExit):
            tuned_with("out", 45 * STEP, stop, raising(Cancelled if how == "cancel" else SystemExit))
        assert not Path("out").exists()
    resumed, steps = tuned_with("out", 45 * STEP)
    assert steps[0] == {"kill": looks[2], "Esc": stop + 1}.get(how, stop)
    assert resumed.tuning.as_json() == unbroken.tuning.as_json()
    assert {name: data for name, data in files_in(Path("out")).items() if "model" in name} == {
        name: data for name, data in files_in(Path("unbroken")).items() if "model" in name
    }


def test_a_damaged_checkpoint_is_passed_over():
    write_tiny_model("tied", initializer_range=0.2)
    tuned_with("out", 20 * STEP, 9, raising(KeyboardInterrupt))
    (checkpoint,) = cache_folder().glob("tuning-*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    assert tuned_with("out", 20 * STEP)[1] == list(range(20))


def test_it_does_without_a_checkpoint_that_cannot_be_written(monkeypatch):
    write_tiny_model("tied", initializer_range=0.2)
    Path("a file").touch()
    monkeypatch.setattr("tokui.tuning.run.cache_folder", lambda: Path("a file"))
    assert tuned_with("out", 20 * STEP)[0].tuning.has_gained


def test_with_no_budget_it_ends_by_itself_with_the_best_rows(cli):
    write_tiny_model("tied", initializer_range=0.2)
    done = cli(*EXTEND, "--tune", "--json", "--report", "out/README.md", "-o", "out")
    tuning = json_of(done)["tuning"]
    assert tuning["stopped"] == "no_gain" and tuning["corpus"]["tuned"] == min(bits for _, bits in tuning["curve"])
    assert re.search(r"expect about \d+ minute", done.stderr.splitlines()[0])
    for name in ("README.md", "README.tokui.md"):
        assert f"{tuning['corpus']['tuned']:.3f}" in Path("out", name).read_text("utf-8")
    manual = (ROOT / "docs" / "tuning.md").read_text("utf-8")
    assert [key for key in (*tuning, *tuning["corpus"]) if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("rate", [1e3, math.nan])
def test_rows_that_got_worse_are_never_handed_over(cli, monkeypatch, rate):
    write_tiny_model("untied", initializer_range=0.2)
    monkeypatch.setattr("tokui.tuning.optimizer.RATE", rate)
    cli(*EXTEND, "--with-model", "-o", "untrained")
    done = cli(*TUNE, "-o", "out")
    assert "did not help" in done.stdout and "did not help" in Path("out/README.md").read_text("utf-8")
    assert Path("out/model.safetensors").read_bytes() == Path("untrained/model.safetensors").read_bytes()


def test_a_saved_run_is_tuned_as_its_note_says(cli):
    write_tiny_model("gpt2", n_positions=64)
    cli(*EXTEND, "--with-model", "-o", "FOLDER")
    (command,) = re.findall("tokui (extend .*)", Path("FOLDER/README.md").read_text("utf-8"))
    assert "new rows were trained" in cli(*command.split(), "--tune-tokens", 2000).stdout


def test_eval_sets_a_base_an_extension_and_a_shrunk_model_side_by_side(cli):
    write_tiny_model("spare rows", initializer_range=0.2)
    tuning = json_of(cli(*TUNE, "--holdout", "samples/korean.txt", "--json", "-o", "tuned"))["tuning"]
    cli("shrink", "samples/python.txt", "--base", "base", "--vocab-size", 300, "--with-model", "-o", "shrunk")
    text = (SAMPLES / "english.txt").read_text("utf-8")[:900]
    Path("short.txt").write_text(text, "utf-8")
    command = "eval", "short.txt", "samples/korean.txt", "-t", "base", "-t", "tuned", "-t", "shrunk", "--with-model"
    bits = [row["model_bits_per_byte"] for row in json_of(cli(*command, "--json"))]
    assert bits[:3] == [close_to(plain_bits_per_byte(folder, text)) for folder in ("base", "tuned", "shrunk")]
    (figures,) = tuning["held_out"].values()
    assert bits[3:5] == [close_to(figures["original"]), close_to(figures["tuned"])]
    shown = cli(*command, "--report", "r.md", "--report", "r.csv").stdout
    assert shown.splitlines()[-2].split() == ["short.txt", *(f"{own:.3f}" for own in bits[:3])]
    assert f"{bits[5]:.3f}" in Path("r.md").read_text("utf-8") and "bits a byte" in Path("r.csv").read_text("utf-8")
    piped = json_of(cli("eval", "-", "-t", "base", "--with-model", "--json", stdin=text))
    assert piped[0]["model_bits_per_byte"] == close_to(bits[0])


def edit_config(**changes):
    path = Path("base/config.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.mark.parametrize(
    "command", [(*TUNE, "-o", "out"), ("eval", "samples/korean.txt", "-t", "base", "--with-model")]
)
def test_a_models_own_code_is_never_run(cli, command):
    write_tiny_model("tied")
    code = "open('ran', 'w')\n"
    Path("base/custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        Path("base", name).write_text(code)
    kernels = dict.fromkeys(("attn_implementation", "_attn_implementation_internal"), "someone/kernel")
    edit_config(auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}, **kernels)
    assert cli(*command, "--force").returncode == 0
    edit_config(model_type="own")
    assert_clean_error(cli(*command, "--force"), "own code is never run")
    assert not Path("ran").exists()


def test_models_that_would_give_false_figures_are_refused(cli):
    from safetensors.torch import save_file
    from transformers import BertConfig, BertForMaskedLM

    write_tiny_model("untied")
    command, tensors = ("eval", "samples/korean.txt", "-t", "base", "--with-model"), tensors_in("base")
    save_file({name: own for name, own in tensors.items() if "layers.1.mlp" not in name}, "base/model.safetensors")
    assert_clean_error(cli(*command), "its files lack model.layers.1.mlp")
    save_file({name: own * math.nan for name, own in tensors.items()}, "base/model.safetensors")
    assert_clean_error(cli(*command), "give no numbers")
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "intermediate_size": 8}
    BertForMaskedLM(BertConfig(vocab_size=SIZE, initializer_range=0.2, **sizes)).save_pretrained("base")
    assert_clean_error(cli(*command), "does not know the layout")


def test_a_model_that_sees_ahead_is_refused(cli):
    write_tiny_model("tied", initializer_range=0.2)
    edit_config(is_causal=False)
    assert_clean_error(cli("eval", "samples/korean.txt", "-t", "base", "--with-model"), "not a causal")


def test_what_cannot_be_tuned_is_refused_and_nothing_is_written(cli, monkeypatch):
    write_tiny_model("tied")
    Path("short.txt").write_text("深度学习，" * 100, "utf-8")
    refusals = {
        "at least 6.0 kB": cli("extend", "short.txt", "--base", "base", "--add", 3, "--tune", "-o", "out"),
        "nothing to tune": cli(*EXTEND[:4], "--add", 1, "--special", "<|new|>", "--tune", "-o", "out"),
    }
    monkeypatch.setattr("tokui.tuning.causal_model.free_memory", lambda: 1000)
    refusals["of memory"] = cli(*TUNE, "-o", "out")
    for words, done in refusals.items():
        assert done.returncode == 1 and words in done.stderr.splitlines()[-1]
    assert not Path("out").exists()
