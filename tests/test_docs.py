"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["model-data", "library", "recipes", "corpora", "commands", "cleaning", "comparing"])
def test_the_examples_run_in_order(page, cli, published):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    # The classifier needs PyTorch, which is too large to install for one example.
    blocks = [block for block in BLOCK.findall(text) if block[0] in ("sh", "python") and "classifier:" not in block[1]]
    assert blocks
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for name in re.findall(r"-t (gpt\S+|\w+/\w+-\S+)", code):
            published(name)
        for line in code.splitlines():
            program, *arguments = shlex.split(line)
            done = cli(*arguments)
            assert (program, done.returncode) == ("tokui", 0), done.stderr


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
