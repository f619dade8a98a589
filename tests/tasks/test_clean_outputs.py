"""`clean` knows a file by what it is, since a disk may give it many spellings."""

import os
from pathlib import Path

from support import assert_clean_error, files_in, write_jsonl


def test_another_name_for_an_input_is_refused(cli, tmp_path):
    write_jsonl(Path("corpus.jsonl"), ["one", "one"])
    if not Path("CORPUS.jsonl").exists():
        os.link("corpus.jsonl", "CORPUS.jsonl")
    before = files_in(tmp_path)
    assert_clean_error(cli("clean", "corpus.jsonl", "-o", "CORPUS.jsonl", "--force"), "is an input")
    assert files_in(tmp_path) == before


def test_two_new_outputs_that_the_disk_takes_for_one_are_refused(cli, monkeypatch):
    def exists_in_any_case(path):
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.isdir(folder) and name.lower() in map(str.lower, ["", *os.listdir(folder)])

    write_jsonl(Path("corpus.jsonl"), ["one", "one"])
    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)
    assert_clean_error(cli("clean", "corpus.jsonl", "-o", "a.jsonl", "--rejected", "A.jsonl"), "the other output")
    assert os.listdir() == ["corpus.jsonl"]
