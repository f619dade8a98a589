import asyncio
import logging
import random

import pytest
from driver import explorer
from rich.cells import cell_len
from support import write_jsonl
from textual import events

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
NAMED = [*["enter", "escape"] * 6, "space", "backspace", "f2", "f3", "f12"]
KEYS = [*"nnnnnpprgixwdbyoe12345/jcslfatu?+-09v", *MOVES, *NAMED]
COMMANDS = ["dark", "merge", "tab", "keys", "size", "[/", "zzz"]
SIZES = [(80, 24), (80, 24), (100, 33), (160, 48), (250, 70), (40, 12), (12, 5)]
VOCAB = {"en": "vocab", "zh": "词表"}


@pytest.fixture
def faults(caplog):
    """What went wrong where the app lives on: in the model's thread, a background thread, or a call of the loop."""
    caplog.set_level(logging.DEBUG, logger="tokui")
    return lambda: [record.exc_info[1] for record in caplog.records if record.exc_info]


def send_key(ui, key):
    if ui.scene.tab in ("corpus", "export") and key in ("enter", "a", "/"):
        # Paths stay inside the test's folder.
        key = key if type(ui.app.focused).__name__ == "SettingsPane" else "escape"
    elif (ui.scene.tab, key) == ("compare", "a"):
        key = "W"  # The picker would download.
    ui.send(key)


def use_mouse(ui, chance):
    width, height = ui.app.size
    x, y = chance.randrange(width), chance.randrange(height - 1)  # The footer has Quit.
    times = chance.randint(1, 3)
    if chance.random() < 0.3:
        ui.send_mouse(chance.choice([events.MouseScrollUp, events.MouseScrollDown]), x, y)
    else:
        # A double click on a folder would leave the test's own.
        ui.send_click(x, y, times=1 if ui.scene.tab == "corpus" else times)


async def use_palette(ui, chance):
    await ui.press("escape", "1", "ctrl+p")
    await ui.type(chance.choice(COMMANDS))
    await ui.until(lambda: not any(worker.is_running for worker in ui.app.workers))
    ending = chance.choice(["enter", "escape", "click"])
    if ending == "click":
        ui.send_click(0, 0, times=chance.randint(1, 3))
    else:
        ui.send(*[ending] * chance.randint(1, 3))
    await ui.settle()


async def test_a_fault_in_any_thread_or_in_the_loop_is_noticed(faults):
    async with explorer("samples/classroom.txt") as ui:
        ui.store.submit(lambda model, monitor: 1 / 0)
        ui.store.background.start("faulty", lambda monitor: [][0], print)
        asyncio.get_running_loop().call_soon(lambda: {}[0])
        await ui.settle()
    assert {type(fault) for fault in faults()} == {ZeroDivisionError, IndexError, KeyError}


# A fault in a handler or a pane ends the app, and `explorer` then raises it.
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    ("seed", "turns"), [(5, 6), *(pytest.param(seed, 25, marks=pytest.mark.slow) for seed in (0, 1, 2, 3, 4))]
)
async def test_random_input_breaks_nothing_and_the_screen_agrees_with_the_model(tmp_path, faults, seed, turns):
    chance = random.Random(seed)
    documents = [" ".join(chance.choices(AWKWARD, k=4)) + "\n" * (number % 2) for number in range(12)]
    corpus = write_jsonl(tmp_path / "c.jsonl", documents)
    preset = ["default", "minimind", "gpt4", "classroom"][seed % 4]
    algorithm = "unigram" if seed == 4 else "bpe"
    keys = KEYS if algorithm == "bpe" else [*KEYS, *"Am111"]
    async with explorer(corpus, "--preset", preset, "--algorithm", algorithm) as ui:
        for turn in range(turns):
            for key in chance.choices(keys, k=30):
                send_key(ui, key)
                await ui.until(lambda: not ui.app.message_queue_size)
                if chance.random() < 0.15:
                    use_mouse(ui, chance)
                    await ui.until(lambda: not ui.app.message_queue_size)
            await ui.paste(chance.choice(AWKWARD).replace("/", "\\" if ui.scene.tab == "export" else "/"))
            await ui.pilot.resize_terminal(*chance.choice(SIZES))
            if turn % 4 == 0:
                await use_palette(ui, chance)
            await ui.press("escape", "escape", "escape")

            assert ui.app.is_running and not faults()
            assert all(cell_len(line) <= ui.app.size.width for line in ui.screen.split("\n"))
            assert not set("\x1b\x07\x00\u202e") & set(ui.screen)
            if run := ui.scene.merging:
                assert run.history[: run.step] == tuple(ui.model.merges)
            ids = list(ui.scene.ids) or (ui.scene.active or ui.model).encode(ui.app.tokenize.field.text)
            assert [token.id for token in ui.app.tokenize.chips.tokens] == ids
            if ui.app.size.width >= 80:
                assert f"{VOCAB[ui.scene.locale]} {ui.model.vocab_size:,} " in ui.screen.split("\n")[0]
