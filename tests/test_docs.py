"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from bases import SMOL
from support import ROOT

from tokui.cli import learn
from tokui.cli.explore import parse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FILE = re.compile(r"^```\w+ file=(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page, with_models=False):
    """All but those that set up, or need a classifier. Those that write or load a model go with the PyTorch tests."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        has_model = page.name == "extending.md" or "--with-model" in code
        if language in ("sh", "python") and not re.search("^python3 |classifier:", code) and has_model == with_models:
            yield language, code


def run_examples(cli, with_models):
    for page in PAGES:
        names = {}
        for name, contents in FILE.findall(page.read_text("utf-8")):
            Path(name).write_text(contents, "utf-8")
        for language, code in examples(page, with_models):
            if language == "python":
                exec(code, names)
            for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
                program, *arguments = shlex.split(line, comments=True)
                if arguments[0].startswith("samples/"):  # It opens the explorer.
                    assert parse(arguments).selection
                    continue
                if arguments[0] == "learn":  # So does this.
                    assert learn.parse(arguments[1:]).learns
                    continue
                done = cli(*arguments)
                assert (program, done.returncode) == ("tokui", 0), f"{page.name}: {line}: {done.stderr}"


def test_the_examples_run_in_one_folder(cli, published):
    for name in ("gpt2", "gpt-4o"):
        published(name)
    assert len(list(examples(ROOT / "docs" / "shipping.md"))) == 4
    run_examples(cli, with_models=False)


@pytest.mark.torch
def test_the_examples_with_a_model_run_in_one_folder(cli, published):
    published(SMOL)
    assert list(examples(PAGES[0], with_models=True))
    run_examples(cli, with_models=True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text("utf-8")
