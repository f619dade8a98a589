import random

import pytest
from driver import explorer
from rich.cells import cell_len
from support import write_jsonl

AWKWARD = [
    "[/b] [red]x [/",
    "\x1b[31m\x07\x00",
    "👩\u200d👩\u200d👧 🇯🇵",
    "שלום \u202eمرحبا",
    "e\u0301\t\u0301",
    "熊猫 한국어",
    "1 2 3",
]
MOVES = ["up", "down", "down", "pageup", "pagedown", "home", "end", "tab", "tab", "shift+tab", "left", "right"]
KEYS = [*"nnnnnpprgixwdbyoe12345/jcslfatu?+-09v", *MOVES, *["enter", "escape"] * 6, "space", "backspace", "f2", "f3"]
SIZES = [(80, 24), (80, 24), (100, 33), (160, 48), (250, 70), (40, 12), (12, 5)]


@pytest.mark.parametrize("seed", range(4))
async def test_random_keys_break_nothing_and_the_screen_agrees_with_the_model(tmp_path, seed):
    chance = random.Random(seed)
    documents = [" ".join(chance.choices(AWKWARD, k=4)) + "\n" * (number % 2) for number in range(12)]
    corpus = write_jsonl(tmp_path / "c.jsonl", documents)
    preset = ["default", "minimind", "gpt4", "classroom"][seed]
    async with explorer(corpus, "--preset", preset) as ui:
        fail, failures = ui.store.say, []
        ui.store.say = lambda message, **how: (failures.append(message), fail(message, **how))
        for _ in range(25):
            for key in chance.choices(KEYS, k=30):
                # Paths stay inside the test's folder.
                in_path = ui.scene.tab in ("corpus", "export") and key in ("enter", "a", "/")
                key = "W" if (ui.scene.tab, key) == ("compare", "a") else key  # The picker would download.
                ui.send("escape" if in_path and type(ui.app.focused).__name__ != "Settings" else key)
                await ui.until(lambda: not ui.app.message_queue_size)
            await ui.paste(chance.choice(AWKWARD).replace("/", "\\" if ui.scene.tab == "export" else "/"))
            await ui.pilot.resize_terminal(*chance.choice(SIZES))
            await ui.press("escape", "escape", "escape")

            assert ui.app.is_running and not [message for message in failures if "Unexpected" in message]
            assert all(cell_len(line) <= ui.app.size.width for line in ui.screen.split("\n"))
            assert not set("\x1b\x07\x00\u202e") & set(ui.screen)
            assert ui.scene.run.history[: ui.scene.run.step] == tuple(ui.model.merges)
            ids = list(ui.scene.ids) or (ui.scene.active or ui.model).encode(ui.app.tokenize.field.text)
            assert [token.id for token in ui.app.tokenize.chips.tokens] == ids
            if ui.app.size.width >= 80:
                assert f"vocab {ui.model.vocab_size:,} " in ui.screen.split("\n")[0]
