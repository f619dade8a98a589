"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    """All but those that set up, open the explorer, or need PyTorch, which is too large to install for one."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language in ("sh", "python") and not re.search("^python3 |^tokui samples/|classifier:", code):
            yield language, code


def test_the_examples_run_in_one_folder(cli, published):
    for name in ("gpt2", "gpt-4o"):
        published(name)
    assert len(list(examples(ROOT / "docs" / "model-data.md"))) == 6
    for page in PAGES:
        names = {}
        for language, code in examples(page):
            if language == "python":
                exec(code, names)
            for line in code.splitlines() if language == "sh" else ():
                program, *arguments = shlex.split(line, comments=True)
                done = cli(*arguments)
                assert (program, done.returncode) == ("tokui", 0), f"{page.name}: {line}: {done.stderr}"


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
