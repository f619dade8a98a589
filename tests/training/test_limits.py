"""Corpora that are too large, and machines that fail."""

import errno
import random
import re
from pathlib import Path

import pytest
from support import assert_clean_error, model_of

from tokui.core import system
from tokui.core import system as cgroups
from tokui.corpus import loader, spool
from tokui.training.pretokenize import pre_tokenizer, word_counts
from tokui.training.pretokenize import word_counts as counting


@pytest.fixture
def varied(tmp_path, monkeypatch):
    """600 kB in which no word repeats, on a machine where a third of it fits."""
    chance = random.Random(0)
    lines = ("".join(chr(chance.randrange(0x4E00, 0x4F00)) for _ in range(20)) + "\n" for _ in range(10_000))
    (tmp_path / "c.txt").write_text("".join(lines), "utf-8")
    monkeypatch.setattr(word_counts, "SMALL", 1000)
    monkeypatch.setattr(counting, "CHUNK_BYTES", 10_000)
    monkeypatch.setattr(word_counts, "free_memory", lambda: word_counts.OVERHEAD + 70_000 * word_counts.BYTES_PER_CELL)
    return "c.txt"


@pytest.mark.smoke
def test_a_corpus_that_will_not_fit_is_refused_with_a_sample_that_does(cli, varied):
    done = cli("train", varied, "-o", "out", "--merges=5")
    assert_clean_error(done, "memory")
    sample = re.search(r"--sample (\d+)kB", done.stderr)
    assert sample and int(sample[1]) > 100, done.stderr
    assert cli("train", varied, "-o", "out", "--merges=5", *sample[0].split()).returncode == 0


def test_a_containers_limit_counts_and_its_file_cache_does_not(tmp_path, monkeypatch):
    files = {"memory.max": "9000000", "memory.current": "5000000", "memory.stat": "anon 1\ninactive_file 2000000"}
    (tmp_path / "job/task").mkdir(parents=True)
    for name, contents in files.items():
        (tmp_path / "job" / name).write_text(contents)
        (tmp_path / "job/task" / name).write_text(contents.replace("9000000", "max"))
    (tmp_path / "own").write_text("0::/job/task\n")
    monkeypatch.setattr(cgroups, "CGROUPS", tmp_path)
    monkeypatch.setattr(cgroups, "OWN_CGROUPS", tmp_path / "own")
    assert system.free_memory() == 6_000_000


def test_a_corpus_past_the_size_limit_is_refused_unread(cli, monkeypatch):
    monkeypatch.setattr(loader, "MAX_CORPUS", 100)
    Path("c.txt").write_bytes(b"\0" * 101)
    assert_clean_error(cli("train", "c.txt", "-o", "out"), "limit", "--sample")


def test_a_full_disk_names_the_folder(cli, monkeypatch):
    def full(real=spool.tempfile.TemporaryFile, **options):
        def write(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        file = real(**options)
        file.write = write
        return file

    monkeypatch.setattr(spool.tempfile, "TemporaryFile", full)
    assert_clean_error(cli("train", "samples/english.txt", "-o", "out"), "No space left", "cache")


def test_a_worker_that_fails_ends_the_command_cleanly(cli, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(pre_tokenizer, "find_words", exhausted)
    assert_clean_error(cli("train", "samples/english.txt", "-o", "out"), "Out of memory", "--sample")
    assert not Path("out").exists()


@pytest.mark.parametrize("preset", ["default", "minimind", "gpt4", "classroom"])
def test_cutting_a_huge_document_into_parts_changes_no_count(preset, monkeypatch):
    chance = random.Random(1)
    document = "".join(chance.choices(["学习", "，", "。", " ", "  ", "it", "'s", "\n", "12", "é"], k=3000))
    whole = model_of([document], preset).top_pairs(1000)
    monkeypatch.setattr(counting, "CHUNK_BYTES", 256)
    assert model_of([document], preset).top_pairs(1000) == whole
