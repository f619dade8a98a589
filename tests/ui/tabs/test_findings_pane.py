"""The Vocabulary tab shows a model's findings, and flags and sorts its tokens by their rows."""

import json

import pytest
from driver import explorer
from planted import edit, untrain, write_sound_model

PLANTED = [300, 419]


@pytest.fixture
def model(tmp_path):
    write_sound_model(folder := tmp_path / "model")
    untrain(folder, PLANTED)
    return folder


def listed_ids(ui):
    return [int(row[1:].split()[0]) for row in ui.text_of("TokenList").splitlines()[1:] if row]


async def test_tokens_are_flagged_and_sorted_by_their_rows_beside_a_histogram(model):
    async with explorer("-t", model, size=(100, 40)) as ui:
        await ui.press("escape", "2", "f")
        assert sorted(listed_ids(ui)) == PLANTED and "under-trained" in ui.text_of("TokenList")
        below, above = ui.text_of("ScoreHistogram").split("↑ under-trained")
        assert [row.split()[-1] for row in below.splitlines() if "▇" in row] == ["2"] and "▇" in above
        await ui.press("f", "f", "s", "s", "s", "s", "s")
        scores = [ui.scene.row_scores.score(token) for token in ui.scene.listing.tokens]
        assert "least trained first" in ui.screen and scores == sorted(scores)


async def test_the_findings_take_the_place_of_the_list_and_follow_the_language(model):
    edit(model / "generation_config.json", eos_token_id=0)
    async with explorer("-t", model, size=(120, 40)) as ui:
        await ui.press("escape", "2", "c")
        assert "1 error, 0 warnings, 1 note" in ui.screen and "tokui extend" in ui.text_of("Findings")
        english = ui.scene.checkup
        await ui.press("f12")
        assert ui.scene.checkup is not english and "end_not_stopped" in ui.text_of("Findings")
        await ui.press("escape")
        assert "end_not_stopped" not in ui.screen and listed_ids(ui)


async def test_a_run_has_nothing_to_check():
    async with explorer("samples/classroom.txt") as ui:
        await ui.press("2", "c")
        assert "opened by name" in ui.screen and ui.scene.checked is None


def test_junk_comes_from_the_rows_where_there_are_any(model, cli):
    found = json.loads(cli("vocab", "-t", model, "--junk", "--json").stdout)
    assert [(token["id"], token["flags"]) for token in found] == [(token, ["under_trained"]) for token in PLANTED]
    assert all(token["row_score"] < 0.01 for token in found)
