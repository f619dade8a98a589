"""tokui uses a few private names of Textual, Rich and argparse, for lack of a public way. Each must still work."""

import argparse
import ast

import pytest
from rich.cells import cell_len
from source_rules import modules_under
from support import ROOT
from textual._xterm_parser import XTermParser

from tokui.cli.parser import command_parser
from tokui.core.locales import use_locale
from tokui.tasks.launch import Launch
from tokui.ui.app import Explorer
from tokui.ui.picture import picture_of
from tokui.ui.widgets.keys import teach_parser_alt

pytestmark = pytest.mark.smoke


def test_no_other_private_name_of_theirs_is_imported():
    imported = {
        f"{node.module}.{alias.name}"
        for module in modules_under(ROOT)
        for node in module.nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("textual", "rich", "argparse"))
        for alias in node.names
    }
    private = {"textual._ansi_sequences.ANSI_SEQUENCES_KEYS", "rich._unicode_data.load"}
    assert {name for name in imported if "._" in name} == private


def test_rich_measures_by_the_table_that_tokui_corrects():
    assert [cell_len(text) for text in ("का", "कु", "கொ", "e\u0301", "น้ำ", "字", "❤️")] == [2, 1, 2, 1, 2, 2, 2]


def test_textual_reads_alt_keys_from_the_table_that_tokui_changes():
    teach_parser_alt()
    assert [event.key for event in XTermParser().feed("\x1bb\x1bn\x1bN")] == ["alt+b", "alt+n", "alt+shift+n"]


async def test_textual_lets_tokui_report_a_crash_in_one_line(monkeypatch, capsys):
    monkeypatch.delenv("TOKUI_DEBUG", raising=False)
    app = Explorer(Launch())
    with pytest.raises(ZeroDivisionError):
        async with app.run_test() as pilot:
            app.call_later(lambda: 1 / 0)
            await pilot.pause()
    assert capsys.readouterr().err.strip() == "tokui: Unexpected ZeroDivisionError: division by zero"


async def test_textual_lets_tokui_read_the_finished_screen():
    app = Explorer(Launch())
    async with app.run_test() as pilot:
        await pilot.pause()
        assert ">tokui<" in picture_of(app)


def test_argparse_asks_tokui_for_its_own_words():
    use_locale("zh")
    assert "show this help" not in argparse.ArgumentParser().format_help()


def test_argparse_lets_tokui_wrap_help_by_cells(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    parser = command_parser("count")
    parser.description = "述" * 40 + "\n" + "二" * 5
    parser.add_argument("--long", help="字" * 40)
    lines = parser.format_help().splitlines()
    assert "二" * 5 in lines and max(map(cell_len, lines)) <= 58
    assert len({line.index("字") for line in lines if "字" in line}) == 1
