"""How the explorer feels in an 80x24 terminal, beside the least that a Textual app can do.

python benchmarks/terminal.py [CORPUS...]
python benchmarks/terminal.py --start
python benchmarks/terminal.py --view [FILE...]

A CORPUS in quotes may bring flags, as in "zh.jsonl --base gpt2". With --view it is the pager that is measured: on a
small file, on a gigabyte that it writes in the current folder for the while, and on each FILE. With --start only the
first screen is.
"""

import os
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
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
TYPED = "深度学习模型需要训练数据才能预测下一个词它很重要而且越多越好所以要先整理"


def explorer(corpus: str) -> list[str]:
    return [sys.executable, "-m", "tokui", *shlex.split(corpus)]


def start(command: list[str], shown: str) -> float:
    with Terminal(command) as terminal:
        return terminal.until(shown)


def answer(terminal: Terminal, key: str, shown: str) -> float:
    terminal.rest(0.1)
    terminal.send(key)
    return terminal.until(shown)


def beside_a_bare_input(act: Callable[[int], float]) -> str:
    """The two take turns, so that a busy machine slows both."""
    with Terminal([sys.executable, "-c", BARE_INPUT]) as bare:
        bare.until("ready")
        times = [(act(count), answer(bare, TYPED[count - 1], TYPED[:count])) for count in range(1, len(TYPED) + 1)]
    ours, theirs = map(median, zip(*times, strict=True))
    return f"{ours * 1000:.0f} ms, {ours / theirs:.1f}x"


def row(corpus: str) -> str:
    with Terminal(explorer(corpus)) as terminal:
        terminal.until("▇", patience=900)
        terminal.rest()
        sizes = []

        def step(count: int) -> float:
            before, seconds = terminal.received, answer(terminal, "n", f"step {count}/")
            terminal.rest(0.15)
            sizes.append(terminal.received - before)
            return seconds

        steps = beside_a_bare_input(step)
        terminal.send("i")
        # A key is on screen once its tokens have been counted too.
        keys = beside_a_bare_input(lambda count: answer(terminal, TYPED[count - 1], f" {count} character"))
        terminal.rest()
        time.sleep(3)
        name = " ".join(map(os.path.basename, shlex.split(corpus)))
        return f"| {name} | {keys} | {steps} | {max(sizes):,} | {terminal.read(0)} |"


def write_copies(path: Path, size: int) -> str:
    """Fill a file with the samples of code, English and Chinese."""
    samples = Path(__file__).parent.parent / "samples"
    block = b"".join((samples / name).read_bytes() for name in ("python.txt", "english.txt", "chinese.txt"))
    with path.open("wb") as file:
        file.writelines(block for _ in range(size // len(block)))
    return str(path)


def top_row(screen: str) -> str:
    return screen.split("\n")[1]


def pager_row(name: str) -> str:
    command = explorer(f"view {shlex.quote(name)} -t gpt-4o")
    first = median(start(command, " bytes ") for _ in range(3))
    with Terminal(command) as terminal:
        terminal.until(" bytes ")
        terminal.rest(1)
        terminal.send("G")
        end = terminal.until("100%")
        terminal.send("g")
        terminal.until(lambda screen: bool(re.search(r"  [\d,]+ tokens *$", screen.split("\n")[0])), patience=3600)
        terminal.rest()
        sizes = []

        def page_down(count: int) -> float:
            terminal.rest(0.1)
            before, row = terminal.received, top_row(terminal.text)
            terminal.send(" ")
            seconds = terminal.until(lambda screen: top_row(screen) != row)
            terminal.rest(0.1)
            sizes.append(terminal.received - before)
            return seconds

        pages = beside_a_bare_input(page_down)
        time.sleep(3)
        at_rest, status = terminal.read(0), Path(f"/proc/{terminal.process.pid}/status")
        peak = re.findall(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else []
        memory = f"{int(peak[0]) // 1000} MB" if peak else ""
        figures = f"{first:.2f} s | {end * 1000:.0f} ms | {pages} | {max(sizes):,} | {at_rest} | {memory}"
        return f"| {os.path.basename(name)} | {figures} |"


def measure_pager(names: list[str]) -> None:
    print("| File | First screen | End | Page down | Most bytes in a page | Bytes in 3 s at rest | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        for name, size in (("100kB.txt", 10**5), ("1GB.txt", 10**9)):
            print(pager_row(write_copies(Path(folder, name), size)), flush=True)
    for name in names:
        print(pager_row(name), flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--view"]:
        return measure_pager(sys.argv[2:])
    starts = [(start([sys.executable, "-c", EMPTY_APP], "ready"), start(explorer(SAMPLE), "▇")) for _ in range(15)]
    empty, ours = map(median, zip(*starts, strict=True))
    print(f"First screen: {ours:.2f} s, {ours / empty:.2f}x an empty app ({empty:.2f} s)\n")
    if sys.argv[1:] == ["--start"]:
        return None
    print("| Corpus | Typed character | Step | Most bytes in a step | Bytes in 3 s at rest |\n|---|---|---|---|---|")
    for corpus in [SAMPLE, *sys.argv[1:]]:
        print(row(corpus), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        main()
