import os
from pathlib import Path

from tokui.ui.tabs.corpus.files import FileTree, complete_path


def sources(tree):
    return [entry.source for entry in tree.entries]


def enter(tree, source):
    tree.enter(tree.index_of(source))


def test_folders_unfold_fold_and_lead_up(monkeypatch):
    Path("work/data/inner").mkdir(parents=True)
    for name in ("work/A.txt", "work/.hidden", "work/data/b.txt"):
        Path(name).touch()
    monkeypatch.chdir("work")
    tree = FileTree()
    enter(tree, "samples")
    assert sources(tree) == ["samples", "..", "data", "A.txt"]
    enter(tree, "data")
    assert sources(tree)[2:] == ["data", "data/inner", "data/b.txt", "A.txt"]
    enter(tree, "data")
    assert sources(tree)[2:] == ["data", "A.txt"]
    enter(tree, "..")
    assert sources(tree)[-2:] == ["../..", "../work"]


def test_a_link_to_itself_hides_no_other_file():
    names = [f"{number}.txt" for number in range(9)]
    for name in names:
        Path(name).touch()
    os.symlink("loop", "loop")
    assert sources(FileTree())[-10:] == [*names, "loop"]


def test_a_path_is_completed_but_never_with_a_control_character():
    Path("data").mkdir()
    Path("x\x1b[31m").touch()
    assert [complete_path(typed) for typed in ("da", "samples/k", "x")] == ["data/", "samples/korean.txt", None]
