"""What only a real terminal shows: the key parser, pipes, signals, and the bytes that are sent."""

import shlex
import signal
import subprocess
import sys

import pytest
from support import HANG, SAMPLES, TOKUI, assert_clean_error, run_cli

from tokui.core.paths import state_folder
from tokui.runs.run_file import read_run

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)
from pseudoterminal import Terminal

CLASSROOM = [*TOKUI, "samples/classroom.txt"]


def test_without_a_terminal_the_explorer_says_what_to_do():
    assert_clean_error(run_cli("samples/chinese.txt", env={"TOKUI_DEBUG": ""}), "terminal", "ssh -t")


def test_a_piped_corpus_leaves_the_keyboard_working_and_a_step_sends_little():
    with Terminal(["sh", "-c", f"cat {shlex.quote(str(SAMPLES / 'chinese.txt'))} | {shlex.join(TOKUI)} -"]) as terminal:
        terminal.until("standard input")
        terminal.rest()
        before = terminal.received
        terminal.send("n")
        terminal.until("step 1/")
        terminal.rest()
        assert terminal.received - before < 16_000
        terminal.send("深度学习模型需要")
        terminal.until("8 characters")
        terminal.rest(0.5)
        assert terminal.read(1.2) == 0
        terminal.send("\x11")
        terminal.until("The run is saved")


def test_the_start_imports_no_library_that_only_later_work_needs():
    later = {"jinja2", "tiktoken", "huggingface_hub", "plotille", "pyarrow", "jieba", "polib", "msgspec"}
    later |= {"tokui.formats.registry", "tokui.corpus.fields.extract", "tokui.training.unigram"}
    probe = "import sys, tokui.cli.explore, tokui.ui.app, tokui.ui.tabs.train.tab; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", probe], text=True, timeout=HANG).split()
    assert "textual" in imported and not later & set(imported)


def test_the_kitty_protocol_stays_off():
    probe = "import tokui.ui.app, textual.constants as c; print('off' if c.DISABLE_KITTY_KEY else 'on', 'now')"
    with Terminal(["env", "-u", "TEXTUAL_DISABLE_KITTY_KEY", sys.executable, "-c", probe]) as terminal:
        terminal.until("now")
        assert "off now" in terminal.text


@pytest.mark.parametrize("ending", ["q", "\x03", "hang up", "kill"])
def test_however_it_ends_the_run_is_saved(ending):
    with Terminal(CLASSROOM) as terminal:
        terminal.until("step 0/")
        terminal.send("nn")
        terminal.until("step 2/")
        if ending == "hang up":
            terminal.hang_up()
        else:
            terminal.process.send_signal(signal.SIGTERM) if ending == "kill" else terminal.send(ending)
            terminal.until("tokui --resume")
        terminal.process.wait(HANG)
    (saved,) = (state_folder() / "runs").iterdir()
    assert read_run(saved).step == 2


def test_with_an_input_method_on_the_twins_and_the_language_switch_arrive():
    with Terminal(CLASSROOM) as terminal:
        terminal.until("F12 中文/EN")
        terminal.send("\x1bn\x1bn")
        terminal.until("step 2/")
        terminal.send("\x1bb")
        terminal.until("BPE, bytes")
        terminal.send("\x1bg３\r")
        terminal.until("step 3/")
        terminal.send("\x1bi学习\x1b[24~")
        terminal.until("词表")
        terminal.send("\x10切换界面")
        terminal.until(lambda text: "切换界面语言" in text and text.count("按键") == 1)
        terminal.send("\r")
        terminal.until("2 characters")
