from dataclasses import replace

from driver import explorer
from loopback import serving
from support import SAMPLES, merged_texts, output_of, write_jsonl

from tokui.training.pretokenize import word_counts
from tokui.ui.state.features.run import SettingsRequest

CLASSROOM = "samples/classroom.txt"
CHINESE = "samples/chinese.txt"


async def test_flipping_the_level_asks_before_it_discards_bans():
    async with explorer(CHINESE) as ui:
        await ui.press("b")
        assert "bytes" in ui.screen.splitlines()[0]
        await ui.press("x", "b")
        assert "0 picks and 1 ban" in ui.screen
        await ui.press("escape")
        assert ui.scene.run.bans
        await ui.press("b", "enter")
        assert ui.scene.run.recipe.level == "char" and not ui.scene.run.bans


async def test_a_saved_run_is_offered_and_returns_with_its_bans():
    async with explorer(CLASSROOM) as ui:
        await ui.press("x", "n", "n")
        made = merged_texts(ui.model)
        ui.store.save()
    async with explorer(CLASSROOM) as ui:
        assert "u returns to it" in ui.notice
        await ui.press("n", "u")
        assert merged_texts(ui.model) == made and ui.scene.run.bans == ("学习".encode(),)


async def test_a_run_whose_corpus_has_gone_can_be_browsed(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", ["abab abab"])
    output_of("train", corpus, "-o", "out")
    corpus.unlink()
    async with explorer("--resume", "out") as ui:
        assert "gone" in ui.notice
        await ui.paste("abab")
        assert ui.shown_tokens == ["abab"]
        await ui.press("escape", "p", "x", "j", "b", "c", "2", "o")
        assert ui.shown_tokens == ["ab", "ab"]


async def test_a_corpus_that_will_not_fit_is_sampled_on_one_key(monkeypatch):
    monkeypatch.setattr(word_counts, "SMALL", 1000)
    monkeypatch.setattr(word_counts, "free_memory", lambda: word_counts.OVERHEAD + 60_000)
    async with explorer(CHINESE) as ui:
        assert "--sample" in ui.dialog
        await ui.press("enter")
        assert 0 < ui.scene.run.origin.bytes <= ui.scene.options.sample and ui.scene.tab == "train"


async def test_a_run_resumed_from_another_folder_keeps_its_corpus_when_a_filter_changes(tmp_path, monkeypatch):
    write_jsonl(tmp_path / "c.jsonl", ["abab abab", "abab abab", "cdcd"])
    output_of("train", "c.jsonl", "-o", "out")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    write_jsonl(elsewhere / "c.jsonl", ["another corpus of the same name"])
    monkeypatch.chdir(elsewhere)
    async with explorer("--resume", "../out") as ui:
        options = ui.scene.options
        filtered = replace(options, filters=replace(options.filters, exact=True))
        ui.app.controller.receive(SettingsRequest(ui.scene.recipe, filtered))
        await ui.settle()
        assert ui.scene.run.origin.documents == 2 and ui.scene.run.origin.selection.options == filtered
        assert "abab" in ui.text_of("CorpusText")


async def test_held_out_text_with_a_larger_alphabet_than_the_vocabulary_is_measured():
    async with explorer(CLASSROOM, "--vocab-size", "40", "--holdout", CHINESE) as ui:
        await ui.press("n", "n", "s")
        assert ui.scene.run.step == 2 and ui.scene.progress is None
        assert "held out" in ui.screen and f"{ui.scene.run.held_out_chars_per_token(2):.2f}" in ui.text_of("Sizes")


async def test_no_tab_shows_the_password_or_the_token_of_a_url():
    text = (SAMPLES / "chinese.txt").read_bytes()
    with serving(lambda _: (200, {}, text)) as address:
        url = address.replace("//", "//s3cr3t:s3cr3t@") + "/a.txt?token=s3cr3t"
        async with explorer(url, "--holdout", url, "-t", url, size=(200, 60)) as ui:
            seen = ui.screen
            for key in ("right", *"12345"):
                await ui.press(key)
                seen += ui.screen
    assert "s3cr3t" not in seen and "tokui train 'http://***@127.0.0.1" in seen
