"""`train`, `encode` and `decode`."""

import json
import lzma
import os
import re
import sys
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, files_in, model_of, write_jsonl

from tokui import __version__
from tokui.cli.parser import COMMANDS


@pytest.fixture
def abab(tmp_path):
    model = model_of(["abab abab"], "minimind")
    model.run()
    model.export(tmp_path / "abab")
    return tmp_path / "abab"


@pytest.mark.parametrize("command", [(), ("train",), ("encode",), ("decode",)])
def test_help(cli, command):
    done = cli(*command, "--help")
    assert done.returncode == 0
    assert done.stdout.startswith(" ".join(["usage: tokui", *command]))


def test_the_first_help_lists_every_command(cli):
    listed = [line.split()[1] for line in cli("--help").stdout.splitlines() if line.startswith("  tokui ")]
    assert sorted(listed) == sorted(COMMANDS)


def test_version(cli):
    assert cli("--version").stdout == f"tokui {__version__}\n"


def test_train_reports_in_json_and_says_that_it_stopped_short(cli):
    done = cli("train", write_jsonl(Path("c.jsonl"), ["abab abab"]), "--preset=minimind", "-o", "out", "--json")
    summary = json.loads(done.stdout)
    assert sorted(summary.pop("files")) == sorted(os.listdir("out"))
    assert summary == {
        "documents": 1,
        "skipped": 0,
        "characters": 9,
        "vocab_size": 262,
        "merges": 3,
        "stopped": "no_pairs",
        "fields": {"text": 9},
        "unread": {},
        "unread_estimated": [],
    }
    assert done.returncode == 0
    assert "stops at 262" in done.stderr


def test_the_classroom_sample_is_found_from_any_folder_and_brings_its_preset(cli):
    assert "19 tokens (3 merges" in cli("train", "samples/classroom.txt", "--merges", 3, "-o", "out").stdout
    tokens = json.loads(cli("encode", "-t", "out", "深度学习模型", "--json").stdout)["tokens"]
    assert tokens == ["深度", "学习", "模型", "</w>"]


@pytest.mark.parametrize("name", ["english.txt", "chat.jsonl"])
def test_standard_input_and_xz_train_like_the_plain_file(cli, name):
    data = (SAMPLES / name).read_bytes()
    Path(f"{name}.xz").write_bytes(lzma.compress(data))
    for folder, source in {"plain": SAMPLES / name, "xz": f"{name}.xz", "pipe": "-"}.items():
        assert cli("train", source, "--merges", 40, "-o", folder, stdin=data).returncode == 0
    assert len({Path(folder, "tokenizer.json").read_bytes() for folder in ("plain", "xz", "pipe")}) == 1


def test_records_without_text_are_skipped_and_named(cli):
    Path("c.jsonl").write_text('{"text":"cat"}\n{"text":null}\n{"id":3}\n')
    done = cli("train", "c.jsonl", "-o", "out", "--json")
    assert {"documents": 1, "skipped": 2, "characters": 3}.items() <= json.loads(done.stdout).items()
    assert "line 2" in done.stderr


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("missing.txt", None),
        ("empty.txt", b""),
        ("empty.jsonl", b"\n\n"),
        ("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))),
        ("not.txt.xz", b"plain text, whatever the name says"),
        ("cut.txt.xz", lzma.compress(b"some text\n" * 100)[:-30]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_corpus_that_cannot_be_read_is_a_clean_error(cli, name, contents):
    if contents is not None:
        Path(name).write_bytes(contents)
    assert_clean_error(cli("train", name, "-o", "out"), name)
    assert not Path("out").exists()


def test_a_corpus_without_read_permission_is_a_clean_error(cli, monkeypatch):
    # File modes do not bind root, nor mean much on Windows.
    def refusing(path, *arguments, real=Path.open, **options):
        if path.name == "secret.txt":
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    Path("secret.txt").write_text("text")
    monkeypatch.setattr(Path, "open", refusing)
    assert_clean_error(cli("train", "secret.txt", "-o", "out"), "secret.txt", "Permission denied")


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ("--preset minimind --vocab-size 100", "259"),
        ("--vocab-size many", "--vocab-size"),
        ("--vocab-size 99999999", "limit"),
        ("--preset classroom --vocab-size 10", "--alphabet-size"),
        ("--preset gpt9", "minimind"),
        ("--merges -1", "--merges"),
        ("--min-frequency 0", "--min-frequency"),
        ("--special <0x41>", "<0x41>"),
        ("--special=", "--special"),
        ("--ban e", "cannot be banned"),
        ("--colour", "--colour"),
    ],
)
def test_an_impossible_option_is_a_clean_error(cli, flags, word):
    assert_clean_error(cli("train", "samples/english.txt", "-o", "out", *flags.split()), word)
    assert not Path("out").exists()


def test_the_destination_is_checked_before_the_corpus_is_read(cli, abab):
    before = files_in(abab)
    assert_clean_error(cli("train", "missing.txt", "-o", abab), "--force")
    assert_clean_error(cli("train", "missing.txt", "-o", abab / "vocab.json" / "out"), "not a folder")
    assert files_in(abab) == before
    assert cli("train", "samples/classroom.txt", "-o", abab, "--force").returncode == 0
    assert not (abab / "vocab.json").exists()


def test_encode_prints_ids_into_a_pipe(cli, abab):
    assert cli("encode", "-t", abab, "abab abab<|im_end|>").stdout == "260 261 2\n"


def test_encode_json_spells_parts_of_a_character_as_bytes(cli, abab):
    found = json.loads(cli("encode", "-t", abab / "tokenizer.json", "ab熊", "--json").stdout)
    assert found["tokens"] == ["ab", "<0xE7>", "<0x86>", "<0x8A>"]
    assert found["offsets"] == [[0, 2], [2, 3], [2, 3], [2, 3]]


@pytest.mark.smoke
def test_encode_draws_markup_and_escapes_as_text(cli, abab):
    drawn = cli("encode", "-t", abab, "--pretty", "abab[/b]\x1b[2J").stdout
    assert "260" in drawn and "\\x1b" in drawn and "\x1b[2J" not in drawn


@pytest.mark.parametrize("text", ["", "up\r\ndown", "  ok , go !\n\t", "熊猫<|im_end|>\x00"])
@pytest.mark.smoke
def test_encode_piped_into_decode_gives_the_text_back(cli, abab, text):
    done = cli("decode", "-t", abab, stdin=cli("encode", "-t", abab, stdin=text).stdout)
    assert (done.returncode, done.stdout) == (0, text)


@pytest.mark.parametrize("ids", ["260 261", "260,261", "[260, 261]", "tensor([[260, 261]])"])
def test_decode_reads_ids_as_people_paste_them(cli, abab, ids):
    assert cli("decode", "-t", abab, ids).stdout == "abab abab"


def test_decode_shows_controls_as_escapes_on_a_terminal(cli, abab, monkeypatch):
    ids = cli("encode", "-t", abab, "\x1b[2J").stdout
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("decode", "-t", abab, ids).stdout
    assert re.sub("\x1b\\[[0-9;]*m", "", shown) == "\\x1b[2J\n"  # Only tokui's own colours are taken out.


def test_bad_ids_text_and_tokenizers_are_clean_errors(cli, abab):
    Path("broken.json").write_text("{")
    assert_clean_error(cli("decode", "-t", abab, 262), "262", "261")
    assert_clean_error(cli("decode", "-t", abab, "1.5"), "1.5")
    assert_clean_error(cli("encode", "-t", abab, stdin=b"\xff"), "UTF-8")
    assert_clean_error(cli("encode", "-t", "./nowhere", "a"), "nowhere")
    assert_clean_error(cli("encode", "-t", "broken.json", "a"), "broken.json")


def test_a_json_file_that_is_not_json_is_not_taken_for_a_users_message(cli, tmp_path):
    assert cli("train", "samples/chat.jsonl", "-o", "out").returncode == 0
    for text in ("", '// exported\n[{"role": "user", "content": "hi"}]'):
        (tmp_path / "chat.json").write_text(text)
        assert_clean_error(cli("encode", "-t", "out", "--chat", "chat.json"), "not valid JSON")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("trian samples/chinese.txt -o out", "tokui train"),
        ("train samples/english.txt -o out --algorithm wordpiece --tie-break ids", "--tie-break"),
        ("train samples/english.txt -o out --algorithm unigram --tie-break shortest", "--tie-break"),
        ("clean samples/chat.jsonl -o -", "Name a file"),
        ("clean samples/chat.jsonl -o c.csv", "c.jsonl"),
        ("clean samples/chat.jsonl -o c.jsonl --blocklist gbk.txt", "Save it as UTF-8"),
    ],
)
def test_what_would_not_do_as_meant_is_refused(cli, tmp_path, arguments, words):
    (tmp_path / "gbk.txt").write_text("学习\n模型\n", "gbk")
    assert_clean_error(cli(*arguments.split()), words)
    assert [path.name for path in tmp_path.iterdir()] == ["gbk.txt"]


def test_held_out_compression_is_in_the_json(cli):
    summary = cli("train", "samples/chinese.txt", "--holdout", "samples/korean.txt", "-o", "out", "--json").stdout
    (measured,) = json.loads(cli("eval", "samples/korean.txt", "-t", "out", "--json").stdout)
    assert json.loads(summary)["held_out_chars_per_token"] == pytest.approx(measured["chars_per_token"])


@pytest.mark.parametrize("preset", ["classroom", "default"])
def test_held_out_text_does_not_choose_an_alphabet(cli, preset):
    size = 40 if preset == "classroom" else 290
    flags = ("samples/classroom.txt", "--preset", preset, "--vocab-size", size, "--json")
    summary = json.loads(cli("train", *flags, "--holdout", "samples/chinese.txt", "-o", "out").stdout)
    measured = json.loads(cli("eval", "samples/chinese.txt", "-t", "out", "--json").stdout)[0]
    assert summary["held_out_chars_per_token"] == pytest.approx(measured["chars_per_token"])


def test_each_held_out_text_is_measured_and_all_together(cli):
    names = ["samples/korean.txt", "samples/english.txt"]
    flags = ("samples/python.txt", "--holdout", names[0], "--holdout", names[1])
    summary = json.loads(cli("train", *flags, "-o", "out", "--json").stdout)
    each = json.loads(cli("eval", *names, "-t", "out", "--json").stdout)
    assert summary["held_out"] == pytest.approx({row["corpus"]: row["chars_per_token"] for row in each})
    together = sum(row["characters"] for row in each) / sum(row["tokens"] for row in each)
    assert summary["held_out_chars_per_token"] == pytest.approx(together)
    lines = [line for line in cli("train", *flags, "-o", "again").stdout.splitlines() if line.startswith("Held out")]
    assert [line.split()[-1] for line in lines] == names
