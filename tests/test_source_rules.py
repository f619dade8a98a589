"""Each rule finds its fault, and leaves sound code alone."""

from textwrap import indent

import pytest
from source_rules import Module, Rules, modules_under
from support import ROOT

HEADER = """
from tokui.core.paths import state_folder
MARKED = translatable("It has {size} tokens.")
PLAIN = "x"
class TooLarge(TokuiError): ...
class RunHandler(Handler): ...
def size_note(size):
    return tr(MARKED, size=size)
"""


def faults_in(source):
    return [fault for _, _, fault in Rules([Module("tokui/ui/pane.py", HEADER + source)]).faults()]


def in_a_function(code):
    return "def show(wide: bool, size: int):\n" + indent(code, "    ")


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ('tr(f"{size}")', "needs one literal"),
        ('tr("x" if wide else "y")', "needs one literal"),
        ('tr("{size}".format(size=size))', "needs one literal"),
        ("tr(MARKED + name)", "needs a literal"),
        ('tr_n(MARKED, "x", size)', "needs a literal"),
        ("translatable(name)", "needs a literal"),
        ("tr(PLAIN)", "not marked"),
        ('tr("{}")', "plain name"),
        ('tr("{run.size}", run=run)', "plain name"),
        ('translatable("{0}")', "plain name"),
        ('tr("{size")', "brace"),
        ('tr("It has {size:{width}}.", size=size)', "no value for ['width']"),
        ("tr(MARKED)", "no value for ['size']"),
        ('tr("It is empty.", size=size)', "no field for ['size']"),
        ('tr_n("One of {all}", "{count} of them", size)', "no value for ['all']"),
        ('tr(" and more")', "fragment"),
        ("f\"{tr('Read'):9}\"", "inside an f-string"),
        ("from tokui.core.i18n import tr as say", "another name"),
        ('raise TooLarge(f"{size}: impossible")', "unmarked"),
        ('warn(tr("Stopped.") if wide else "stopped")', "unmarked"),
        ('self.notify(name + " saved")', "unmarked"),
        ('parser.add_argument("--force", help="replace")', "unmarked"),
        ('self.border_title = "merges"', "unmarked"),
        ('reasons = {"banned": "it is banned"}', "unmarked"),
        ('caption = f"{size} tokens"', "unmarked"),
        ('key("q", "quit", "Quit")', "unmarked"),
        ("say(name, MARKED)", "without tr"),
        ('label == tr("Keys")', "tests a translation"),
        ('title = tr("Keys")\n"K" in title.lower()', "tests a translation"),
        ('size_note(size).partition(":")', "tests a translation"),
        ('re.split(",", f"{size_note(size)} ")', "tests a translation"),
        ('explain(error).startswith("x")', "tests a translation"),
        ('"404" in str(error)', "tests an error's text"),
        ('error.args[0] == "x"', "tests an error's text"),
        ("from tokui.ui.state.features.run import RunHandler", "only the controller"),
        ('(state_folder() / "locale").write_text(name)', "atomic"),
        ('path.open("wb")', "atomic"),
        ('open(path, mode="a")', "atomic"),
        ("shutil.copyfile(draft, path)", "atomic"),
        ("os.replace(draft, path)", "atomic"),
        ("[line] * wide", "bool"),
        ('(size > 1) * "s"', "bool"),
        ('" " * (not size)', "bool"),
        ("(line,) * bool(size)", "bool"),
        ("PLAIN * self.is_open", "bool"),
    ],
)
def test_a_fault_is_found(code, fault):
    (found,) = faults_in(in_a_function(code))
    assert fault in found


@pytest.mark.parametrize(
    "source",
    [
        'TITLE = tr("Keys")',
        'class Pane:\n    title = tr("Keys")',
        'def show(title=tr("Keys")): ...',
        '@cache\ndef title():\n    return tr("Keys")',
    ],
)
def test_a_translation_that_could_go_stale_is_found(source):
    (found,) = faults_in(source)
    assert "import time" in found or "cache" in found


@pytest.mark.parametrize(
    "code",
    [
        '"""A docstring is for programmers."""',
        'warn(tr("It has {size:,} tokens, in {{braces}}.", size=size))',
        'say(tr_n("One merge in {name}.", "{count} merges in {name}.", size, name=name))',
        "say(tr(MARKED, size=size), tr(TITLES[name]), tr(option.help if wide else self.label))",
        'tr("From {least} to {most}.", **limits)',
        'Static(text, classes="wide box", style="bold red")',
        'code = "import runpy"  # Not translated: it is Python.',
        'print(f"tokui: {problem}")',
        '(stage / name).write_bytes(path.open("rb").read())',
        'is_proxy = "SOCKS" in str(error)  # No error code: the library has none.',
        'cause = str(error).partition("\\n")[0]',
        '[line] * size + [" " * (size or 1)] * (size - wide)',
    ],
)
def test_sound_code_passes(code):
    assert faults_in(in_a_function(code)) == []


def test_tokui_keeps_the_rules():
    assert Rules(modules_under(ROOT)).faults() == []
