import csv
import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from loopback import serving
from pseudo import latin_words, pseudo_language
from support import SAMPLES, assert_clean_error, files_in, sample_model

from tokui.core.atomic import AlreadyThere
from tokui.reports.training import training_page
from tokui.reports.write import write_report

ALL = ("--report", "r.html", "--report", "r.md", "--report", "r.csv")
COMMANDS = [
    "train {corpus} --vocab-size 400 --holdout {corpus} --blocklist {list} --chat-template {template} -o {out}",
    "train {corpus} --like {a} --merges 0 -o {out}",
    "train {corpus} --algorithm unigram --vocab-size 500 -o {out}",
    "train {corpus} --algorithm wordpiece --merges 1 --ban 深度 -o {out}",
    "extend {corpus} --base {a} --add 40 --holdout {corpus} -o {out}",
    "eval {corpus} -t {a} -t {b}",
    "diff {a} {b} {corpus}",
    "diff {a} {a}",
]


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("confidential")
    for name, preset, sample in (("甲", "gpt4", "english.txt"), ("乙", "classroom", "chinese.txt")):
        model = sample_model(sample, preset, merges=60)
        model.run()
        model.export(folder / name)
    text = re.sub("[A-Za-z]+", "", (SAMPLES / "chinese.txt").read_text("utf-8"))
    (folder / "文").write_text(f"密码 73×91\n见 /srv/1/73×91\n73×91@1\n{text[:1500]}", "utf-8")
    (folder / "单").write_text("无此词", "utf-8")
    (folder / "式").write_text("{% for message in messages %}{{ message.content }}{% endfor %}")
    names = {"a": "甲", "b": "乙", "corpus": "文", "list": "单", "template": "式"}
    return {key: folder / name for key, name in names.items()}


def arguments_of(line, paths):
    return [word.format(**paths, out=Path("丙").absolute()) for word in shlex.split(line)]


def rows_in(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("line", COMMANDS)
def test_a_report_is_translated_and_tells_nothing_private(cli, paths, line):
    with pseudo_language():
        done = cli(*arguments_of(line, paths), *ALL, "--json")
    assert done.returncode == 0 and json.loads(done.stdout), done.stderr
    for name in ALL[1::2]:
        text = Path(name).read_text("utf-8")
        assert not re.search(r"confidential|73×91|pytest", text) and Path.cwd().name not in text
    prose = re.sub(
        r"(?s)<style>.*?</style>|<(pre|code)>.*?</\1>|<span.*?</span>|<[^>]*>", " ", Path("r.html").read_text("utf-8")
    )
    assert latin_words(prose) <= {"id", "CJK", "UNIFIED", "IDEOGRAPH"}  # A character has its name from Unicode.


def test_credentials_stay_out(cli):
    with serving(lambda request: (200, {}, (SAMPLES / "english.txt").read_bytes())) as address:
        url = f"http://name:hush1@{address.rpartition('/')[2]}/a.txt?token=hush2"
        assert cli("train", url, "--holdout", url, "--merges", 9, "-o", "out", *ALL[:2]).returncode == 0
        assert cli("eval", url, "-t", "out", *ALL[2:]).returncode == 0
    texts = [Path(name).read_text("utf-8") for name in ALL[1::2]]
    assert all("a.txt" in text and "hush" not in text for text in texts)


def test_a_run_gives_a_model_card_and_all_its_merges(cli):
    done = cli("train", "samples/english.txt", "--merges", 50, "--digits", 1, "-o", "out", "--json", *ALL)
    card, rows = Path("r.md").read_text("utf-8"), rows_in("r.csv")
    assert "library_name" in card and "| `--digits` | `1` |" in card and 'from_pretrained("out")' in card
    merges = json.loads(Path("out/tokenizer.json").read_bytes())["model"]["merges"]
    assert [[row["left part"], row["right part"]] for row in rows] == [
        [part.replace(" ", "␣").replace("\n", "\\n") for part in merge] for merge in merges
    ]
    assert int(rows[-1]["id"]) == json.loads(done.stdout)["vocab_size"] - 1
    assert Path("r.html").read_text("utf-8").count("<polyline") == 2


def test_the_csv_of_a_run_has_the_curves_of_held_out_text_and_of_languages(cli):
    sources = ("samples/english.txt", "samples/korean.txt", "--holdout", "samples/python.txt")
    done = json.loads(cli("train", *sources, "--fair", "--merges", 30, "-o", "out", "--json", *ALL[4:]).stdout)
    first, *_, last = ([float(cell) for cell in list(row.values())[7:]] for row in rows_in("r.csv"))
    assert last == [done["held_out_chars_per_token"], *done["language_costs"].values()] != first


@pytest.mark.parametrize("line", [COMMANDS[1], "eval {corpus} -t {a}", "diff {a} {b}"])
def test_a_report_is_written_though_the_reader_of_the_result_has_left(cli, paths, line, monkeypatch):
    def closed_pipe(*_):
        raise BrokenPipeError

    monkeypatch.setattr(sys.stdout, "write", closed_pipe)
    assert cli(*arguments_of(line, paths), *ALL[4:]).returncode == 141 and Path("r.csv").exists()


def test_the_tables_of_eval_and_diff_have_the_figures_of_json(cli, paths):
    sources, flags = ("samples/english.txt", "samples/korean.txt"), ("--json", "--force", *ALL)
    results = json.loads(cli("eval", *sources, "-t", paths["a"], "-t", paths["b"], *flags).stdout)
    assert [(row["source"], int(row["tokens"]), float(row["ch/tok"])) for row in rows_in("r.csv")] == [
        (result["corpus"], result["tokens"], result["chars_per_token"]) for result in results
    ]
    found = json.loads(cli("diff", paths["a"], paths["b"], *flags).stdout)
    assert len(rows_in("r.csv")) == found["only_a"] + found["only_b"] + found["moved"]


@pytest.mark.parametrize("command", ["train -o out", "extend --base gpt2 --add 1 -o out", "eval -t x", "diff x y"])
@pytest.mark.parametrize(
    ("report", "words"),
    [
        ("r.pdf", ".html"),
        ("", ".html"),
        ("mine.html", "--force"),
        ("folder.md --force", "is a folder"),
        ("mine.html/r.md", "not a folder"),
        ("s3://bucket/r.md", "URL"),
        ("r" * 300 + ".md", "too long"),
        ("notes.md --force", "part of the corpus"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_place_is_refused_before_the_work(cli, command, report, words):
    Path("mine.html").write_text("mine")
    Path("notes.md").write_text("some notes")
    Path("folder.md").mkdir()
    before = files_in(Path())
    assert_clean_error(cli(*command.split(), "notes.md", "--report", *report.split(" ")), words)
    assert files_in(Path()) == before


def test_a_file_that_came_during_the_work_stays(tmp_path):
    page, path = training_page(sample_model("english.txt").snapshot(), tmp_path), tmp_path / "r.md"
    path.write_text("mine")
    with pytest.raises(AlreadyThere):
        write_report(page, path, force=False)
    assert files_in(tmp_path) == {"r.md": b"mine"}


def test_a_report_in_the_folder_of_its_corpus_does_not_join_it(cli):
    Path("corpus").mkdir()
    Path("corpus/a.md").write_text("the cat and the hat")
    train = (
        "train",
        "corpus",
        "-o",
        "out",
        "--force",
        "--json",
        "--report",
        "corpus/r.md",
        "--report",
        "corpus/r.html",
    )
    assert json.loads(cli(*train).stdout)["characters"] == json.loads(cli(*train).stdout)["characters"] == 19
