"""The explorer on top of a base."""

import json
from pathlib import Path

import numpy as np
import pytest
from driver import explorer
from safetensors.numpy import load_file, save_file
from support import SAMPLES, merged_texts, sample_model

from tokui.formats.load import open_tokenizer

CHINESE, SIZE = "samples/chinese.txt", 400


@pytest.fixture(autouse=True)
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = sample_model("english.txt", "gpt4", vocab_size=SIZE)
    model.run()
    model.export("small")
    return open_tokenizer("small")


async def test_step_0_is_the_base_and_new_tokens_stand_out(base):
    async with explorer(CHINESE, "--base", "small", "--add", 60) as ui:
        assert "on small" in ui.screen and "step 0/≤60" in ui.screen
        await ui.paste(" the的")
        assert ui.shown_ids == base.encode(" the的")
        await ui.press("escape", "r")
        assert ui.model.vocab_size == SIZE + 60 and "--add 60" in ui.notice
        old, new = (segment.style for segment in ui.styled("Chips")[:2])
        assert new.bold and not old.bold and new.bgcolor != old.bgcolor
        await ui.press("w", "home")
        assert "A token of the base" in ui.text_of("Chips")
        await ui.press("end")
        assert "step " in ui.text_of("Chips")
        await ui.press("escape", "s")
        assert "460" in ui.text_of("Sizes")
        await ui.press("s", "b")
        assert "base decides" in ui.notice


async def test_picks_bans_and_undo_work_and_the_run_resumes_without_its_base():
    async with explorer(CHINESE, "--base", "small") as ui:
        await ui.press("n", "x", "down", "enter", "n", "p")
        run, made = ui.scene.run, merged_texts(ui.model)
        assert (run.step, len(run.bans), len(run.picks)) == (2, 1, 1)
        await ui.press("e", "enter")
    Path("small").rename("gone")
    async with explorer("--resume", "out") as ui:
        assert merged_texts(ui.model) == made
        await ui.press("3")
        assert [row[1:].split()[0] for row in ui.text_of("MetricsTable").splitlines()[1:3]] == ["this", "small"]


async def change(ui, label, text):
    settings = ui.app.screen.query_one("SettingsPane")
    ui.app.screen.set_focus(settings)
    settings.cursor = [row.label for row in settings._rows].index(label)
    await ui.press("enter")
    await ui.press("ctrl+u")
    await ui.type(text)
    await ui.press("enter")


async def test_a_base_is_chosen_and_dropped_in_the_corpus_tab():
    async with explorer(CHINESE, "--preset", "gpt4") as ui:
        await ui.press("4")
        await change(ui, "base", "small")
        assert ui.model.vocab_size == SIZE and [other.name for other in ui.scene.others] == ["small"]
        await change(ui, "add", "7")
        assert ui.scene.run.target == 7 and not ui.scene.unapplied
        await change(ui, "vocab size", "409")
        assert ui.scene.run.target == ui.scene.recipe.add == 9
        await change(ui, "base", "missing")
        assert "missing" in ui.notice and ui.scene.recipe.base == "small"
        await change(ui, "base", "")
        assert ui.model.tokenizer.base is None and not ui.scene.others and len(ui.scene.recipe.specials) == 3


async def test_export_writes_the_model_too():
    save_file({"wte.weight": np.ones((SIZE, 2), np.float16)}, "small/model.safetensors")
    Path("small/config.json").write_text(json.dumps({"vocab_size": SIZE}))
    async with explorer(CHINESE, "--base", "small", "--add", 5, size=(100, 45)) as ui:
        await ui.press("r", "5", "m")
        shown = ui.text_of("ExportPane")
        assert "further training" in shown and "AutoModelForCausalLM" in shown and "extend --with-model" in shown
    assert load_file("out/model.safetensors")["wte.weight"].shape == (SIZE + 5, 2)


async def test_a_published_vocabulary_has_trees_counts_contexts_and_a_flag_for_dead_tokens(base):
    spec = json.loads(Path("small/tokenizer.json").read_bytes())
    spec["model"]["merges"].pop()
    Path("small/tokenizer.json").write_text(json.dumps(spec))
    lines = (SAMPLES / "english.txt").read_text("utf-8").splitlines(keepends=True)
    (the,) = base.encode(" the")
    count = sum(ids.count(the) for ids in open_tokenizer("small").encode_many(lines))
    async with explorer("samples/english.txt", "-t", "small", size=(140, 40)) as ui:
        await ui.press("v", "2")
        await ui.answer("/", str(the))
        assert ui.text_of("TokenList").splitlines()[1].split()[-1] == str(count)
        assert ui.text_of("MergeTree").splitlines()[1].startswith("├")
        assert "␣the" in ui.text_of("Contexts")
        await ui.press("escape", *"fffff")
        assert ui.scene.listing.tokens == (SIZE - 1,) and "unreachable" in ui.text_of("TokenList")


def test_merge_trees_follow_the_merges_that_really_happen(published):
    for tokenizer in (published("gpt2"), published("openai-community/gpt2")):
        (token,) = tokenizer.encode(" tokens")
        assert b"".join(map(tokenizer.token_bytes, tokenizer.vocabulary.parts(token))) == b" tokens"
    tokens = range(256, 5000)
    assert list(map(published("gpt2").vocabulary.parts, tokens)) == list(map(tokenizer.vocabulary.parts, tokens))
