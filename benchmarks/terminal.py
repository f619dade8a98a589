"""How the explorer feels in an 80x24 terminal, beside the least that a Textual app can do.

python benchmarks/terminal.py [CORPUS...]
"""

import os
import sys
import tempfile
import time
from statistics import median

from pseudoterminal import Terminal

SAMPLE = "samples/chinese.txt"
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("ready")
Empty().run()
"""
BARE_INPUT = """
from textual.app import App
from textual.widgets import Input
class Bare(App):
    def compose(self):
        field = Input(placeholder="ready")
        field.cursor_blink = False
        yield field
Bare().run()
"""
TYPED = "深度学习模型需要训练数据才能预测下一个词它很重要"


def explorer(corpus: str) -> list[str]:
    return [sys.executable, "-m", "tokui", corpus]


def start(command: list[str], shown: str) -> float:
    with Terminal(command) as terminal:
        return terminal.until(shown)


def typing(terminal: Terminal, counted: bool) -> float:
    """For the explorer, a key is on screen once its tokens have been counted too."""
    times = []
    for length, character in enumerate(TYPED, 1):
        terminal.rest(0.1)
        terminal.send(character)
        times.append(terminal.until(f" {length} character" if counted else TYPED[:length]))
    return median(times)


def stepping(terminal: Terminal) -> tuple[float, int]:
    times, sizes = [], []
    for step in range(1, 41):
        before = terminal.received
        terminal.send("n")
        times.append(terminal.until(f"step {step}/"))
        terminal.rest(0.15)
        sizes.append(terminal.received - before)
    return median(times), max(sizes)


def main() -> None:
    starts = [(start([sys.executable, "-c", EMPTY_APP], "ready"), start(explorer(SAMPLE), "▇")) for _ in range(7)]
    empty, ours = map(median, zip(*starts, strict=True))
    print(f"First screen: {ours:.2f} s, {ours / empty:.2f}x an empty app ({empty:.2f} s)")
    with Terminal([sys.executable, "-c", BARE_INPUT]) as terminal:
        terminal.until("ready")
        bare = typing(terminal, counted=False)
    print(f"A key in a bare input: {bare * 1000:.1f} ms\n")
    print("| Corpus | Typed character | Step | Most bytes in a step | Bytes in 3 s at rest |\n|---|---|---|---|---|")
    for corpus in [SAMPLE, *sys.argv[1:]]:
        with Terminal(explorer(corpus)) as terminal:
            terminal.until("▇", patience=900)
            terminal.rest()
            step, size = stepping(terminal)
            terminal.send("i")
            key = typing(terminal, counted=True)
            terminal.rest()
            time.sleep(3)
            figures = [f"{seconds * 1000:.0f} ms ({seconds / bare:.1f}x)" for seconds in (key, step)]
            print(f"| {os.path.basename(corpus)} | {' | '.join(figures)} | {size:,} | {terminal.read(0)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        main()
