"""What only a process of its own can show: imports, signals, locales, and the installed wheel."""

import json
import os
import signal
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest
from support import HANG, ROOT, SAMPLES, model_of, output_of, run_cli, write_jsonl

from tokui.runs.run_file import read_run

# The signal comes from inside the tenth merge, so that the test does not depend on timing.
SIGNALLED = """
import signal, sys
from tokui.__main__ import main
from tokui.training.bpe.arrays.ranking import CountRanking

def add_born(ranking, first_born, real=CountRanking.add_born):
    real(ranking, first_born)
    if len(ranking._array.applied) == 10:
        signal.raise_signal(number)

number, CountRanking.add_born = int(sys.argv.pop(1)), add_born
signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
sys.exit(main())
"""


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=HANG, **options)


def test_encode_imports_no_heavy_library(tmp_path):
    model_of(["ab"]).export(tmp_path)
    done = run_cli("encode", "-t", tmp_path, "ab", env={"PYTHONPROFILEIMPORTTIME": "1", "TOKUI_DEBUG": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.stdout == "259 260\n"
    assert "tokenizers" in imported
    assert not imported & {"textual", "numpy", "rich", "tiktoken"}


def test_neither_order_nor_hash_seed_nor_locale_changes_the_tokenizer(tmp_path):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for seed, documents, env in (("1", ["zy", "dc", "ba"], {}), ("2", ["ba", "dc", "zy"], ascii_locale)):
        corpus = write_jsonl(tmp_path / "corpus.jsonl", documents)
        flags = ("--preset", "minimind", "--vocab-size", 262)
        output_of("train", corpus, *flags, "-o", tmp_path / seed, env={"PYTHONHASHSEED": seed, **env})
    first, second = ((tmp_path / seed / "tokenizer.json").read_bytes() for seed in "12")
    assert first == second
    assert json.loads(first)["model"]["merges"] == [["b", "a"], ["d", "c"], ["z", "y"]]


@pytest.mark.parametrize("name", [name for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)])
def test_a_signal_in_the_middle_of_a_merge_ends_train_cleanly_and_saves_the_run(name, tmp_path, user_folders, cli):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", ["a" * 5000])  # Each merge's new pair is the next best.
    flags = ("--preset", "minimind")
    done = python("-c", SIGNALLED, int(getattr(signal, name)), "train", corpus, *flags, "-o", "out")
    (saved,) = user_folders.rglob("runs/*.json")
    assert (done.returncode, done.stdout) == (130, ""), done.stderr
    assert f"--resume {saved}" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
    assert read_run(saved).step == 9

    assert str(saved) in cli("train", corpus, *flags, "-o", "whole").stderr
    assert cli("train", "--resume", saved, "-o", "out").returncode == 0
    assert (tmp_path / "out/tokenizer.json").read_bytes() == (tmp_path / "whole/tokenizer.json").read_bytes()


def test_a_wheel_holds_the_samples_and_runs_from_another_folder(tmp_path):
    isolation = ["--no-build-isolation"] if find_spec("hatchling") else []
    built = python("-m", "pip", "wheel", "--no-deps", *isolation, "-w", tmp_path, ROOT)
    assert built.returncode == 0, built.stderr
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert sorted(os.listdir(site / "tokui" / "samples")) == sorted(os.listdir(SAMPLES))
    assert len(list(site.rglob("*.tcss"))) == len(list((ROOT / "tokui").rglob("*.tcss")))

    # Only the wheel's copy has this sample, which shows that the wheel is what runs.
    (site / "tokui/samples/classroom.txt").rename(site / "tokui/samples/moved.txt")
    summary = output_of(
        "train", "samples/moved.txt", "-o", "out", "--json", cwd=tmp_path, env={"PYTHONPATH": str(site)}
    )
    assert json.loads(summary)["documents"] == 3
