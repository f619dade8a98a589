"""Every write is whole or not at all. A process that is killed in a swap leaves a set that the next run finishes."""

import errno
import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import serving
from support import HANG, ROOT, assert_clean_error, files_in, model_of, write_jsonl

from tokui import TokuiError
from tokui.core import atomic, disk, progress
from tokui.core.atomic import recover, staged
from tokui.formats.load import open_tokenizer

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs SIGKILL")


def killed_at_each_step(folder, *arguments):
    """The `out` of each killed run, and of one that ended."""
    command = [sys.executable, ROOT / "tests/killing.py", folder, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG)
    assert done.returncode == 0, done.stderr
    killed = sorted(folder.parent.glob(f"{folder.name}-[0-9]*"), key=lambda path: int(path.name.rpartition("-")[2]))
    return [path / "out" for path in killed], Path(f"{folder}-whole/out")


def contents(folder):
    """A run file names the folder that it was made in, so its merges stand for it."""
    files = files_in(folder)
    if "tokui.json" in files:
        files["tokui.json"] = json.loads(files["tokui.json"])["merges"]
    return files


def in_view(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


@pytest.fixture(autouse=True)
def news(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "_listener", heard.append)
    return heard


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """The old export, what each kill left, and the new export."""
    folder = tmp_path_factory.mktemp("kills") / "train"
    model_of(["old"], "minimind").export(folder / "out")
    (folder / "out/chat_template.jinja").write_text("mine")
    corpus = write_jsonl(folder / "corpus.jsonl", ["new new"] * 2)
    return folder / "out", *killed_at_each_step(folder, "train", corpus, "-o", "out", "--force")


@pytest.fixture(scope="module")
def state_of_exports():
    return os.environ["XDG_STATE_HOME"]


@pytest.fixture
def same_machine(state_of_exports, user_folders, monkeypatch):
    """Only its state folder knows where the corpus of `exports` lies."""
    monkeypatch.setenv("XDG_STATE_HOME", state_of_exports)


@pytest.fixture
def half_swapped(exports, tmp_path):
    """One new file has come, and the others have not."""
    _, killed, new = exports
    arrived = (left for left in killed if in_view(left).get("tokui.json") == contents(new)["tokui.json"])
    return shutil.copytree(next(arrived), tmp_path / "out")


def test_no_kill_leaves_a_mix_or_a_tokenizer_without_its_other_files(exports):
    old, killed, new = exports
    assert len(killed) > 15
    for left in map(in_view, killed):
        assert b"mine" in left.values()
        left.pop("chat_template.jinja.kept", None)
        sets = [in_view(old), {name: data for name, data in in_view(new).items() if data != b"mine"}]
        assert any(all(whole.get(name) == data for name, data in left.items()) for whole in sets)
        assert "tokenizer.json" not in left or left in sets


def test_opening_the_folder_after_a_kill_at_any_step_makes_the_export_whole(exports, cli, tmp_path):
    old, killed, new = exports
    for step, left in enumerate(killed):
        folder, was_whole = shutil.copytree(left, tmp_path / str(step)), "tokenizer.json" in in_view(left)
        done = cli("encode", "new", "-t", folder)
        assert contents(folder) == contents(new if step else old)  # The first step puts the plan in place.
        assert done.returncode == 0 or not step
        assert was_whole or "had been cut short" in done.stderr


def test_a_run_resumes_from_a_swap_that_was_cut_short(exports, same_machine, half_swapped, cli):
    assert cli("train", "--resume", half_swapped, "-o", "again").returncode == 0
    assert contents(half_swapped) == contents(exports[2])
    assert Path("again/tokenizer.json").read_bytes() == contents(exports[2])["tokenizer.json"]


def test_a_later_export_after_a_kill_at_any_step_leaves_only_its_files_and_the_users(exports, tmp_path):
    model = model_of(["later"])
    for step, left in enumerate(exports[1]):
        folder = shutil.copytree(left, tmp_path / str(step))
        files = model.export(folder, force=True).files
        assert files_in(folder).keys() == {*files, "chat_template.jinja.kept"}
        assert (folder / "chat_template.jinja.kept").read_text() == "mine"


def test_prepared_data_is_whole_after_a_kill_at_any_step(cli, tmp_path):
    folder = tmp_path / "prepare"
    old, new = (write_jsonl(tmp_path / f"{word}.jsonl", [word * 9] * 20) for word in ("old", "newer"))
    assert cli("prepare", old, "-t", "char", "-o", folder / "out").returncode == 0
    killed, whole = killed_at_each_step(folder, "prepare", new, "-t", "char", "-o", "out", "--force")
    assert len(killed) > 8
    are_new = [cli("decode", "--bin", left / "train.bin").stdout.startswith("newer") for left in killed]
    assert are_new == sorted(are_new) and not are_new[0] and sum(are_new) > 7
    for is_new, left in zip(are_new, killed, strict=True):
        others = {name: data for name, data in contents(left).items() if not name.startswith(".tokui-job-")}
        assert others == contents(whole if is_new else folder / "out")
        assert cli("prepare", new, "-t", "char", "-o", left, "--force").returncode == 0
        assert contents(left) == contents(whole)


@pytest.mark.parametrize("more", [(), ("--rejected", "out/dropped.jsonl")])
def test_cleans_files_are_whole_after_a_kill_at_any_step(exports, cli, tmp_path, more):
    (old := tmp_path / "clean/out").mkdir(parents=True)
    for name in ("kept.jsonl", "dropped.jsonl"):
        write_jsonl(old / name, ["An old sentence."])
    corpus = write_jsonl(tmp_path / "corpus.jsonl", ["A new sentence, which is there twice."] * 2)
    flags = ("-o", "out/kept.jsonl", "--force", *more)
    killed, whole = killed_at_each_step(old.parent, "clean", corpus, *flags)
    assert len(killed) > 2 and contents(whole) != contents(old)
    for step, left in enumerate(killed):
        assert more or (left / "kept.jsonl").exists()
        assert cli("eval", left / "kept.jsonl", "-t", exports[0]).returncode == 0
        assert contents(left) == contents(whole if step else old)


def test_a_recovery_that_fails_is_reported_and_the_next_goes_on(exports, half_swapped, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EROFS, "Read-only file system", str(source))

    with monkeypatch.context() as patch, pytest.raises(TokuiError, match=r"cannot be finished.*Read-only"):
        patch.setattr(os, "replace", refuse)
        open_tokenizer(str(half_swapped))
    recover(half_swapped)
    assert contents(half_swapped) == contents(exports[2])


@pytest.mark.parametrize("name", ["tokenizer.json", "tokui.json"])
def test_files_that_changed_after_the_kill_are_left_alone(exports, half_swapped, news, name):
    (half_swapped / name).write_text('{"merges": "put here since"}')
    before = in_view(half_swapped)
    recover(half_swapped)
    (aside,) = half_swapped.glob(".tokui-*")
    assert in_view(half_swapped) == before and str(aside) in news[0]
    for part, whole in (("old", exports[0]), ("new", exports[2])):
        assert (aside / part / "tokenizer.json").read_bytes() == (whole / "tokenizer.json").read_bytes()


@pytest.mark.parametrize("plan", ["", "[]", '{"old": {"../mine": ""}, "new": {}, "kept": {}}'])
def test_a_damaged_plan_moves_and_removes_nothing(half_swapped, news, plan):
    (path,) = half_swapped.glob("*/plan.json")
    path.write_text(plan)
    before = in_view(half_swapped)
    recover(half_swapped)
    assert in_view(half_swapped) == before and len(news) == 1
    assert len(list(half_swapped.glob("*/*/tokenizer.json"))) == 2


def test_the_files_of_a_live_process_are_not_cleared_until_it_dies(tmp_path):
    script = "import pathlib, tokui.core.atomic as s\nwith s.staged(pathlib.Path()) as stage: input(f'{stage}\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as live:
        stage = tmp_path / live.stdout.readline().strip()
        model_of(["ab"]).export(tmp_path)
        assert stage.is_dir()
        live.kill()
    open_tokenizer(str(tmp_path))
    assert not list(tmp_path.glob(".*"))


def test_a_live_swap_is_not_taken_over(half_swapped, monkeypatch):
    monkeypatch.setattr(atomic, "PATIENCE", 0)
    lock = disk.Lock(next(half_swapped.glob("*/lock")))
    assert lock.take()
    before = files_in(half_swapped)
    recover(half_swapped)
    assert files_in(half_swapped) == before
    lock.release()


def test_on_a_disk_without_locks_a_swap_is_finished_and_other_work_is_left(exports, half_swapped, monkeypatch):
    def no_locks(descriptor):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(disk, "_lock", no_locks)
    monkeypatch.setattr(atomic, "PATIENCE", 0)
    with staged(half_swapped) as stage:
        (stage / "more").write_text("more")
        recover(half_swapped)
    assert contents(half_swapped) == {**contents(exports[2]), "more": b"more"}


def test_a_swap_that_can_go_neither_on_nor_back_is_finished_later(exports, same_machine, cli, monkeypatch):
    old, _, new = exports
    shutil.copytree(old, "out")
    moves = iter([disk.move] * 4)

    def failing(source, target):
        move = next(moves, None) if "out" in source.parts else disk.move
        if move is None:
            raise OSError(errno.EIO, "Input/output error", str(source))
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "move", failing)
        assert_clean_error(cli("train", old.parent / "corpus.jsonl", "-o", "out", "--force"), "No file is lost")
    recover(Path("out"))
    assert contents(Path("out")) == contents(new)


def test_files_and_plan_reach_the_disk_before_an_old_file_moves(tmp_path, monkeypatch):
    model, events, replace = model_of(["ab"]), [], os.replace
    model.export(tmp_path)
    old = (tmp_path / "tokenizer.json").stat().st_ino
    monkeypatch.setattr(disk, "_flush", lambda descriptor: events.append(os.fstat(descriptor).st_ino))

    def watched(source, target):
        if Path(target).is_relative_to(tmp_path):  # The state folder gets a note too.
            events.append((Path(target).name, os.stat(source).st_ino))
        replace(source, target)

    monkeypatch.setattr(os, "replace", watched)
    files = model.export(tmp_path, force=True).files
    before = events[: events.index(("tokenizer.json", old))]
    (plan,) = (event[1] for event in before if isinstance(event, tuple))
    assert {plan, *((tmp_path / name).stat().st_ino for name in files)} <= set(before)
    assert events[-1] == tmp_path.stat().st_ino


def test_files_are_made_in_a_folder_with_the_usual_permissions(tmp_path):
    """On Windows they inherit them from there, and keep them when they move."""
    (tmp_path / "usual").mkdir()
    with staged(tmp_path) as stage:
        assert len({stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "usual", stage, stage.parent)}) == 1


def test_on_windows_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "Access is denied")] * 2, os.replace

    def scanned(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(disk, "WINDOWS", True)
    monkeypatch.setattr(os, "replace", scanned)
    assert set(model_of(["ab"]).export(tmp_path).files) == files_in(tmp_path).keys()


WATCHED_COMMANDS = """
import json, os, shlex, sys
from tokui.__main__ import main

written = []
def watch(event, details):
    if event == "open" and not isinstance(details[0], int) and details[2] & (os.O_WRONLY | os.O_RDWR):
        written.append(os.path.abspath(details[0]))
sys.addaudithook(watch)
for command in sys.argv[1:]:
    sys.argv = ["tokui", *shlex.split(command)]
    assert not main(), command
print(json.dumps(written))
"""


def test_no_command_opens_a_lasting_file_for_writing(tmp_path, user_folders):
    """So each file that stays was made elsewhere, and then moved into place."""
    text = b"A sentence that is here several times.\n" * 20
    with serving(lambda _: (200, {"Content-Length": len(text)}, text)) as address:
        commands = [
            f"train {address}/a.txt --preset gpt4 --merges 5 -o out --locale zh",
            f"extend {address}/a.txt --base out --add 2 -o more",
            f"shrink {address}/a.txt --base out --vocab-size 260 -o fewer",
            "convert -t out --to gguf -o out",
            f"prepare {address}/a.txt -t out -o data",
            f"clean {address}/a.txt -o clean/kept.jsonl --rejected clean/rejected.jsonl",
        ]
        program = [sys.executable, "-B", "-c", WATCHED_COMMANDS, *commands]
        done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, timeout=HANG)
    assert done.returncode == 0, done.stderr
    opened = set(map(Path, json.loads(done.stdout.splitlines()[-1])))
    lasting = {path for folder in (tmp_path, user_folders) for path in folder.rglob("*") if path.is_file()}
    assert {"tokenizer.gguf", "train.bin", "kept.jsonl"} <= {path.name for path in opened}
    assert {path.suffix for path in lasting} >= {".mo", ".txt", ".tokui"} and not lasting & opened
