import json
import os
import tomllib
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error

from tokui import ReadOptions, Recipe, TrainerModel


def trained(cli, *arguments, command="train"):
    done = cli(command, *arguments, "-o", "result", "--force")
    assert done.returncode == 0, done.stderr
    return Path("result/tokenizer.json").read_bytes()


@pytest.fixture
def project(cli):
    Path("my [work]/data").mkdir(parents=True)
    for name in ("english.txt", "chinese.txt"):
        Path("my [work]/data", name).write_bytes((SAMPLES / name).read_bytes()[:3000].rpartition(b"\n")[0])
    return Path("my [work]")


RECIPE = """\
# 我的分词器：中英双语，用于客服对话。
sources = ["data/e*.txt", "data/chinese.txt"]
mix = [50, 50]
preset = "gpt4"
vocab-size = "300"
specials = ["<s>", "</s>"]
bans = ["he"]

[filters]
exact = true
"""
FLAGS = ["--mix", "50,50", "--preset", "gpt4", "--special", "<s>", "--special", "</s>", "--ban", "he", "--exact"]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")])
def test_a_file_is_its_flags_with_paths_from_its_folder(cli, project, encoding, newline):
    (project / "r.toml").write_text(RECIPE, encoding, newline=newline)
    sources = [project / "data/english.txt", project / "data/chinese.txt"]
    assert trained(cli, "--recipe", project / "r.toml") == trained(cli, *sources, *FLAGS, "--vocab-size", 300)
    assert trained(cli, "--recipe", project / "r.toml", "--vocab-size", 280, "--ban", "in") == trained(
        cli, *sources, *FLAGS, "--vocab-size", 280, "--ban", "in"
    )


@pytest.mark.parametrize("preset", ["default", "minimind", "classroom", "nanochat"])
@pytest.mark.parametrize("is_finished", [True, False])
def test_an_exports_recipe_gives_the_same_tokenizer_from_anywhere(cli, project, preset, is_finished):
    model = TrainerModel(Recipe.preset(preset, vocab_size=420).but(digits=None))
    model.load([project / "data/english.txt", "samples/classroom.txt"], ReadOptions(sample="2kB", seed=3))
    model.go_to(5)
    model.merge(*model.top_pairs(9)[-1][:2])
    model.ban(model.top_pairs(1)[0].left_text + model.top_pairs(1)[0].right_text)
    model.run() if is_finished else model.go_to(12)
    assert "tokui.toml" in model.export(project / "out").files
    os.rename(project, "moved")
    assert trained(cli, "--recipe", "moved/out/tokui.toml") == Path("moved/out/tokenizer.json").read_bytes()


def test_extensions_and_other_algorithms_write_theirs_and_prepare_reads_one(cli, project):
    english, chinese = project / "data/english.txt", project / "data/chinese.txt"
    first = trained(cli, english, "--algorithm", "wordpiece", "--vocab-size", 300)
    assert trained(cli, "--recipe", "result/tokui.toml") == first
    assert cli("train", english, "--preset", "gpt4", "--merges", 9, "-o", "base").returncode == 0
    first = trained(cli, chinese, "--base", "base", "--add", 20, command="extend")
    assert tomllib.loads(Path("result/tokui.toml").read_text("utf-8"))["base"] == "../base"
    assert trained(cli, "--recipe", "result/tokui.toml", command="extend") == first
    Path("r.toml").write_text(f"sources = '{english}'\nval_fraction = 0\nvocab_size = 300\n")
    assert json.loads(cli("prepare", "--recipe", "r.toml", "-t", "base", "-o", "d", "--json").stdout)["val_tokens"] == 0


def test_a_persons_recipe_is_never_replaced_nor_read_as_corpus(cli, project):
    folder = project / "data"
    first = trained(cli, folder, "--merges", 30)
    (folder / "tokui.toml").write_text(own := 'sources = "."\nmerges = 30\n')
    done = cli("train", "--recipe", folder / "tokui.toml", "-o", folder)
    assert "your own" in done.stderr and (folder / "tokui.toml").read_text() == own
    assert (folder / "tokenizer.json").read_bytes() == first
    Path("result/tokui.toml").write_text(edited := Path("result/tokui.toml").read_text() + "seed = 1\n")
    trained(cli, "--recipe", "result/tokui.toml")
    assert Path("result/tokui.toml").read_text() == edited


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("vocab_sise = 3", "Did you mean vocab_size"),
        ("vocab_size = 1.5", "whole number"),
        ('exact = "false"', "true or false"),
        ("specials = 3", "takes a list"),
        ("picks = [1]", "Write picks as"),
        ('ban_regex = "\\p{Han}"', "single quotes"),
        ("seed = 1\n[reading]\nseed = 2", "twice"),
        ("level = ", "not valid TOML"),
    ],
)
def test_a_bad_file_names_its_fault(cli, line, words):
    Path("r.toml").write_text(f'sources = "samples/english.txt"\n{line}\n')
    assert_clean_error(cli("train", "--recipe", "r.toml", "-o", "out"), "r.toml", words)


def test_a_missing_source_is_not_looked_for_elsewhere(cli, project):
    Path("a.txt").write_text("not this one")
    (project / "r.toml").write_text('sources = "a.txt"')
    assert cli("train", "--recipe", project / "r.toml", "-o", "out").returncode == 1


def test_the_help_is_short_and_a_stray_word_is_refused(cli):
    top, train = cli("--help").stdout, cli("train", "--help").stdout
    assert len(top.splitlines()) < 65 and "--like" in top and "count" in top
    assert train.index("--preset") < train.index("--digits") < train.index("--tie-break") < train.index("--field")
    assert_clean_error(cli("stats", "notes.txt"), "no command or file 'stats'")
