import math
import re
from pathlib import Path
from threading import Event

import pytest
from driver import explorer
from support import write_jsonl
from tokenizers import Tokenizer

from tokui.analysis.explain_pieces import loss_in_bits
from tokui.training.unigram.lattice import CorpusLattices

WORDS = "low lower lowest slow slower slowest new newer newest wide wider widest renew renewed lowered widen"


@pytest.fixture
def corpus():
    words = WORDS.split()
    Path("words.txt").write_text("\n".join(" ".join(words[start:]) for start in range(len(words))), "utf-8")
    return "words.txt", "--unknown", "unk", "--no-specials", "--vocab-size", "24"


def unigram(corpus, **options):
    return explorer(*corpus, "--algorithm", "unigram", **options)


def under_cursor(ui, pane="PieceTable"):
    return next(line[1:].split() for line in ui.text_of(pane).splitlines() if line.startswith(">"))


def pieces_of(ui):
    return [ui.model.tokenizer.vocabulary.data(token) for token in range(ui.model.vocab_size)]


def prose(ui, pane):
    return " ".join(ui.text_of(pane).split())


async def test_the_pieces_under_the_line_are_those_that_the_prune_cuts(corpus):
    async with unigram(corpus, size=(140, 60)) as ui:
        await ui.press("n", "n")
        before, rows = pieces_of(ui), ui.text_of("PieceTable").splitlines()
        line = next(number for number, row in enumerate(rows) if "──" in row)
        count = int(re.search(r"a prune now cuts the (\d+) below", rows[line])[1])
        below = {row.split()[0].replace("␣", " ").encode() for row in rows[line + 1 : line + 1 + count]}
        assert rows[line - 1].startswith(">")
        await ui.press("n")
        assert below == set(before) - set(pieces_of(ui)) and below
        assert under_cursor(ui, "PhaseList")[:3] == ["3", "prune", str(ui.model.vocab_size)]
        assert "Pruned at step 3" in prose(ui, "GoneList") and "bits/char" in ui.screen
        one_bit = math.log(2) / ui.scene.run.word_count
        assert [loss_in_bits(ui.scene.run, bits * one_bit) for bits in (14.2, -1020.9)] == ["14.2", "-1.0k"]
        await ui.press("tab", "up", "enter")
        assert pieces_of(ui) == before
        await ui.press("1", "end")
        worst = under_cursor(ui)[0]
        await ui.press("enter")
        assert under_cursor(ui)[0] == f"*{worst}"


async def test_a_gone_piece_is_found_with_its_reason_and_pinned_back(corpus):
    async with unigram(corpus) as ui:
        await ui.press("r")
        assert b"lowe" not in pieces_of(ui)
        await ui.answer("/", "lowe")
        step = ui.scene.run.fate_of(b"lowe").step
        assert under_cursor(ui)[:5] == ["lowe", "gone", "at", "step", f"{step}:"]
        await ui.press("enter")
        assert b"lowe" in pieces_of(ui) and ui.model.stopped and under_cursor(ui)[0] == "*lowe"
        await ui.press("l")
        assert under_cursor(ui, "PinList") == ["pin", "lowe"]
        await ui.press("enter")
        assert b"lowe" not in pieces_of(ui) and not ui.model.recipe.pins


async def test_a_piece_is_marked_in_the_text_banned_and_unbanned(corpus):
    async with unigram(corpus) as ui:
        await ui.press("r", "end", "home", "j")
        before, piece = pieces_of(ui), under_cursor(ui)[0].replace("␣", " ").encode()
        assert len(piece) > 1 and before[ui.scene.subject[0]] == piece
        assert ui.scene.run.corpus.spool.read(ui.scene.found, len(piece)) == piece
        await ui.press("x", "c", "end")
        assert piece not in pieces_of(ui) and "Left out of the seed" in prose(ui, "GoneList")
        await ui.press("l", "enter")
        assert pieces_of(ui) == before


@pytest.mark.slow
async def test_g_goes_down_to_a_size(corpus):
    async with unigram(corpus) as ui:
        await ui.press("p")
        assert "no step to take back" in ui.notice
        await ui.answer("g", "v60")
        run = ui.scene.run
        assert run.size_at(run.step - 1) > 60 >= run.vocabulary.size
        await ui.answer("g", "v18")
        assert (ui.model.vocab_size, ui.scene.run.phase.kind) == (18, "finish")
        await ui.answer("g", "v3")
        assert "keeps every single symbol" in ui.dialog


@pytest.mark.slow
async def test_a_seed_that_fits_says_how_to_see_a_prune_and_pins_stay_with_their_corpus(corpus):
    async with unigram((*corpus, "--vocab-size", "6400", "--pin", "lowest")) as ui:
        assert "lower the vocab size on tab 4" in prose(ui, "PieceTable")
        await ui.answer("o", "samples/chinese.txt")
        await ui.press("enter")
        assert (ui.scene.run.origin.name, ui.model.recipe.pins) == ("chinese.txt", ())


@pytest.mark.slow
async def test_a_run_without_its_corpus_is_browsed_and_says_what_it_cannot_do(corpus):
    async with unigram(corpus) as ui:
        await ui.press("n", "n", "n", "e", "enter")
    Path("words.txt").unlink()
    async with explorer("--resume", "out", size=(140, 42)) as ui:
        assert "needs the corpus" in prose(ui, "PieceTable") and under_cursor(ui, "PhaseList")[1] == "prune"
        await ui.press("p")
        assert "needs the corpus" in ui.notice and ui.scene.run.step == 3


@pytest.mark.slow
async def test_cleaning_shows_which_pieces_left(corpus):
    documents = [*Path("words.txt").read_text("utf-8").splitlines(), *["zzzq"] * 60]
    path = write_jsonl(Path("words.jsonl"), documents)
    async with unigram((path, *corpus[1:], "--clean"), size=(140, 42)) as ui:
        await ui.press("r", "4", "c")
        assert "zzzq" in prose(ui, "RemovalsPane").partition("left the vocabulary")[2]


async def test_a_slow_phase_shows_progress_and_esc_stops_it(corpus, monkeypatch):
    def fit_until_stopped(self, members, scores, monitor):
        while True:
            monitor.check()
            Event().wait(0.01)

    async with unigram(corpus) as ui:
        monkeypatch.setattr(CorpusLattices, "fit", fit_until_stopped)
        ui.send("n")
        await ui.until(lambda: "Training" in ui.text_of("Footer"))
        await ui.press("escape")
        assert (ui.scene.run.step, ui.scene.progress, ui.notice) == (0, None, "Stopped.")


async def test_one_key_switches_the_algorithm_and_asks_before_a_pin_is_lost(corpus):
    async with explorer(*corpus) as ui:
        await ui.press("n", "A", "down", "down", "enter")
        assert (ui.model.recipe.algorithm, ui.model.recipe.score, ui.scene.run.step) == ("wordpiece", "likelihood", 0)
        await ui.press("A", "down", "enter", "enter", "A", "home", "enter")
        assert "discards 1 pin and 0 bans" in ui.dialog
        await ui.press("enter", "enter")
        assert (ui.model.recipe.algorithm, len(ui.model.merges)) == ("bpe", 1) and "Next pair" in ui.screen


@pytest.mark.slow
async def test_the_corpus_tab_shows_the_options_of_its_algorithm(corpus):
    async with explorer(*corpus, size=(100, 70)) as ui:
        await ui.press("4")
        await ui.click_on("algorithm", times=2)
        assert ui.model.recipe.algorithm == "wordpiece"
        assert "score" in ui.text_of("SettingsPane") and "tie break" not in ui.text_of("SettingsPane")
        await ui.press("enter")
        assert ui.model.recipe.algorithm == "unigram"
        assert "pins" in ui.text_of("SettingsPane") and "min frequency" not in ui.text_of("SettingsPane")


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["unigram", "wordpiece", "wordpiece --score likelihood"])
async def test_the_ids_on_screen_are_those_of_the_export_at_every_step(corpus, flags):
    async with explorer(*corpus, "--vocab-size", "32", "--algorithm", *flags.split(), size=(120, 30)) as ui:
        await ui.paste("slowest renewer")
        await ui.press("escape", "5")
        seen = set()
        while True:
            await ui.press("enter")
            if ui.dialog:
                await ui.press("enter")
            assert Tokenizer.from_file("out/tokenizer.json").encode("slowest renewer").ids == ui.shown_ids
            seen.add(tuple(ui.shown_ids))
            if ui.model.stopped:
                break
            await ui.press("n")
        assert len(seen) > 1
