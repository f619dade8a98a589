import os

import pytest

from tokui import TokuiError
from tokui.core import progress
from tokui.core.atomic import staged
from tokui.executor.checkpoint import checkpoint_in, identity_of


@pytest.fixture(autouse=True)
def news(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "_listener", heard.append)
    return heard


def writing(text):
    return lambda folder: (folder / "part").write_text(text)


def stop_after_one_shard(folder, key):
    with pytest.raises(KeyboardInterrupt), checkpoint_in(folder, "out", key) as checkpoint, staged(folder):
        checkpoint.once("0", writing("first"))
        raise KeyboardInterrupt


@pytest.mark.parametrize(("key", "part"), [("same", "first"), ("other", "second")])
def test_a_shard_is_skipped_only_by_the_same_job_and_nothing_is_left(tmp_path, news, key, part):
    stop_after_one_shard(tmp_path, "same")
    assert "Run the same command" in news.pop()
    with checkpoint_in(tmp_path, "out", key) as checkpoint, staged(tmp_path) as aside:
        assert checkpoint.once("0", writing("second")) == len(part)
        assert sorted(os.listdir(checkpoint.path.parent)) == [checkpoint.path.name, "lock"]
        (checkpoint.folder_of("0") / "part").rename(aside / "out")
    assert os.listdir(tmp_path) == ["out"]
    assert (tmp_path / "out").read_text() == part
    assert len(news) == (key == "same")


def test_of_two_runs_of_a_shard_at_once_the_first_to_finish_counts(tmp_path):
    def overtaken(folder):
        checkpoint.once("0", writing("quick"))
        return writing("overtaken")(folder)

    with checkpoint_in(tmp_path, "out", 1) as checkpoint:
        assert checkpoint.once("0", overtaken) == len("quick")
        assert os.listdir(checkpoint.path) == ["0"]
        assert (checkpoint.folder_of("0") / "part").read_text() == "quick"


def test_a_job_that_finished_no_shard_leaves_no_folder(tmp_path, news):
    with pytest.raises(ZeroDivisionError), checkpoint_in(tmp_path / "a" / "b", "out", 1) as checkpoint:
        checkpoint.once("0", lambda folder: 1 / 0)
    assert os.listdir(tmp_path) == news == []


def test_one_job_at_a_time_writes_an_output(tmp_path):
    with checkpoint_in(tmp_path, "out", 1) as checkpoint, checkpoint_in(tmp_path, "other", 1):
        with pytest.raises(TokuiError, match="Another tokui"), checkpoint_in(tmp_path, "out", 2):
            pass
        assert checkpoint.path.is_dir()


def test_a_file_rewritten_at_the_same_size_is_another(tmp_path):
    (file := tmp_path / "a").write_text("one")
    os.utime(file, (1, 1))
    before = identity_of([file])
    file.write_text("two")
    assert identity_of([file]) != before
