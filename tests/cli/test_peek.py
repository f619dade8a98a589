import json
from pathlib import Path

from support import assert_clean_error, write_jsonl

from tokui.corpus import peek


def test_peek_shows_the_account_and_the_first_documents(cli):
    Path("c.jsonl").write_text('{"id":"a1","text":"[red]\\u001b[2J山"}\n{"text":"水"}\n', "utf-8")
    figures = json.loads(cli("peek", "c.jsonl", "--json").stdout)
    assert (figures["fields"], figures["unread"]) == ({"text": 11}, {"id": 2})
    assert figures["examples"] == ["[red]\x1b[2J山", "水"] and not figures["partial"]
    shown = cli("peek", "c.jsonl").stdout
    assert "[red]" in shown and "\x1b" not in shown and "only a part" not in shown


def test_peek_stops_early_in_every_file_and_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(peek, "DOCUMENTS", 20)
    write_jsonl(tmp_path / "a.jsonl", map(str, range(1000)))
    Path("b.jsonl").write_text('{"prompt":"p","response":"r"}\n' * 1000)
    done = cli("peek", "a.jsonl", "b.jsonl", "--json", "-n", 2)
    figures = json.loads(done.stdout)
    assert figures["fields"] == {"text": 12, "prompt": 11, "response": 11}
    assert figures["examples"] == ["0", "1"] and figures["partial"] and "only a part" in done.stderr


def test_peek_reads_plain_text_and_refuses_an_empty_file(cli):
    assert json.loads(cli("peek", "-", "--json", stdin="one\ntwo\n").stdout)["examples"] == ["one\n", "two\n"]
    Path("empty.txt").touch()
    assert_clean_error(cli("peek", "empty.txt"), "no text")
