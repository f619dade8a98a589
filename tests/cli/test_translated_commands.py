"""The commands in another language: all that people read is translated and fits, and nothing that programs read is."""

import argparse
import inspect
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from pseudo import latin_words, pseudo_language
from rich.cells import cell_len
from support import SAMPLES

from tokui.cli.parser import ARGPARSE_MESSAGES, COMMANDS
from tokui.core.locales import locales
from tokui.core.text import CLOSING
from tokui.tasks.lessons.lesson_file import NAMES

PAGES = ["", *COMMANDS]
# Names are in Chinese, so that they are not taken for English. Later lines use what earlier ones wrote.
JOBS = [
    "train 文.txt --preset minimind --vocab-size 330 --holdout 另.txt --term 深度学习 --term 不，行 -o 甲",
    "train 文.txt 乱.jsonl --mix 50,50 --sample 4kB --clean --vocab-size 9000 -o 乙",
    "train 文.txt --algorithm wordpiece --merges 5 -o 丙",
    "train 文.txt --algorithm unigram -o 丁",
    "train --resume 甲 --vocab-size 340 -o 戊",
    "extend 另.txt --base 甲 --add 40 --special <新> --holdout 文.txt -o 己",
    "shrink 另.txt --base 甲 --vocab-size 280 --holdout 文.txt -o 庚",
    *(f"convert -t 甲 --to {target} -o 辛{place}" for place, target in enumerate(["gguf", "tiktoken"])),
    "diff 甲 己 文.txt",
    "diff 甲 丁",
    "encode -t 甲 -t 乙 深度学习",
    "vocab -t 甲 --junk",
    "vocab -t 甲 --summary",
    "count 文.txt 另.txt -t 甲 -t 乙",
    "eval 文.txt 另.txt -t 甲 -t 丙",
    "peek 乱.jsonl",
    "clean 乱.jsonl --repeats --rejected 弃.jsonl -o 净.jsonl",
    "prepare 文.txt -t char -o 子",
    "prepare 文.txt 乱.jsonl -t 甲 --shuffle -o 丑",
    "prepare 聊.jsonl -t 甲 --val-fraction 0.3 -o 寅",
    *(f"prepare 文.txt -t 甲 --layout {layout} -o 卯{place}" for place, layout in enumerate(["megatron", "llmc"])),
]
OTHERS = ["decode -t 甲 300 301 --pretty", "decode --bin 子/train.bin --length 5 --pretty", "encode -t 甲 深 --pretty"]
MISTAKES = [
    *("train", "train 文.txt -o", "train 文.txt -o 甲", "train 无.txt -o 无", "train 文.txt -o 文.txt/无", "无"),
    *("train 文.txt -o 无 --level 无", "train 文.txt -o 无 --无", "train 文.txt -o 无 --json=无", "peek 文.txt -n 无"),
    *("train 文.txt -o 无 --special 无 --no-specials", "encode -t 无 无", "decode -t 甲 99999", "learn 无"),
]
NOT_WORDS = [
    *(r"\x1b\[[\d;]*m", r"--?[a-z][a-z-]*", r"\{[a-z0-9,]+\}", r"\b[A-Z]{2,}\b"),  # Colours, flags and their values.
    *(r"enc = \S+", r"^ +[AB]: .*", r"[\w-]*\.[a-z]+\b", r"<[^<>\s]+>"),  # Code, settings, files and tokens.
    rf"\b(tokui|{'|'.join(COMMANDS)})\b(?=[ ,:`.]|$)",
]
NAMES_IN_SUMMARIES = {
    *("kB", "utf", "uint", "int", "gpt", "nanoGPT", "Megatron", "train", "val"),
    *("char", "latin", "han"),  # As flags name them.
    *("model", "pre", "tokenizer", "decoder", "unk", "token", "byte", "fallback"),  # The keys of tokenizer.json.
}


def write_inputs():
    lines = re.sub("[A-Za-z]+", "", (SAMPLES / "chinese.txt").read_text("utf-8")).split("\n")
    lines = [line for line in lines if len(line) > 30]
    Path("文.txt").write_text("\n".join(lines[:12]), "utf-8")
    Path("另.txt").write_text("\n".join(lines[12:20]), "utf-8")
    records = [{"正文": text, "号": 1} for text in (*lines[:6], lines[0], lines[1] + "啊", "#$%^&*" * 9, "短")]
    Path("乱.jsonl").write_text("\n".join([*map(json.dumps, records), "[1"]), "utf-8")
    chats = [[{"role": "user", "content": "问"}, {"role": "assistant", "content": text}] for text in lines[:6]]
    Path("聊.jsonl").write_text("\n".join(json.dumps({"messages": chat}) for chat in chats), "utf-8")


def files_here():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def unmarked_words(text):
    return latin_words(re.sub("|".join(NOT_WORDS), " ", text, flags=re.MULTILINE))


def test_help_has_no_unmarked_text(cli):
    with pseudo_language():
        pages = [cli(*page.split(), "--help").stdout for page in PAGES]
    assert unmarked_words("".join(pages)) == {*locales(), *NAMES}


def test_summaries_warnings_and_errors_have_no_unmarked_text(cli):
    write_inputs()
    said = []
    with pseudo_language():
        for line in (*JOBS, *OTHERS, *MISTAKES):
            done = cli(*shlex.split(line))
            assert (done.returncode != 0) == (line in MISTAKES), line
            said += [done.stdout, done.stderr]
    assert unmarked_words("".join(said).replace(str(Path.cwd()), "")) - NAMES_IN_SUMMARIES - set(NAMES) == set()


def test_what_programs_read_is_the_same_in_any_language(cli):
    outcomes = []
    for locale in ("en", "zh"):
        write_inputs()
        results = [cli(*shlex.split(line), "--json", "--locale", locale).stdout for line in JOBS]
        statuses = [cli(*shlex.split(line), "--locale", locale).returncode for line in MISTAKES]
        answers = list(map(json.loads, results))
        for answer in answers:
            if "notes" in answer:  # Sentences for people, from convert.
                answer["notes"] = len(answer["notes"])
        outcomes.append((answers, statuses, files_here()))
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("locale", ["en", "zh"])
@pytest.mark.parametrize("columns", [40, 61, 80, 120])
def test_help_fits_the_terminal(cli, monkeypatch, locale, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for page in PAGES:
        lines = cli(*page.split(), "--help", "--locale", locale).stdout.splitlines()
        assert max(map(cell_len, lines)) <= columns
        assert [line for line in lines if line.lstrip().startswith(tuple(CLOSING))] == []


def test_a_summary_keeps_its_column_in_chinese(cli):
    write_inputs()
    for line in cli(*shlex.split(JOBS[0]), "--locale", "zh").stdout.splitlines():
        assert cell_len(re.match(r"\S* +", line)[0]) == 9


def test_argparse_still_has_these_words():
    assert [message for message in ARGPARSE_MESSAGES if message not in inspect.getsource(argparse)] == []
