"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from bases import SMOL, chinese_documents
from mirror import mirror_of
from safetensors.numpy import save_file
from support import ROOT, outside_data, run_cli, write_jsonl

from tokui.cli import explore, view
from tokui.cli.explore import parse

READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
GUIDE = ROOT / "docs" / "guide.zh.md"
PAGES = [*READMES, *sorted((ROOT / "docs").glob("*.md"))]
FILE = re.compile(r"^```\w+ file=(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def all_examples(page):
    """All but those that set up, or need a classifier."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language in ("sh", "python") and not re.search("^python3 |classifier:", code):
            yield language, code


def examples(page, with_models=False):
    """Those that write or load a model go with the PyTorch tests."""
    for language, code in all_examples(page):
        if with_models == (page.name == "extending.md" or "--with-model" in code or "--tune" in code):
            yield language, code


def run_page(page, blocks, cli, export=None):
    names = {}
    for name, contents in FILE.findall(page.read_text("utf-8")):
        Path(name).write_text(contents, "utf-8")
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "export":
                export(*arguments[0].split("="))
            elif arguments[0].startswith("samples/"):  # It opens the explorer.
                assert parse(arguments).selection
            elif arguments[0] == "learn":  # So does this.
                assert explore.parse_learn(arguments[1:]).learns
            elif arguments[0] == "view":  # And this.
                assert view.parse(arguments[1:]).paged
            else:
                done = cli(*arguments, *(["--tune-tokens", "512"] if "--tune" in arguments else []))
                assert (program, done.returncode) == ("tokui", 0), f"{page.name}: {line}: {done.stderr}"


def run_examples(cli, with_models):
    for page in PAGES:
        if page != GUIDE:
            run_page(page, examples(page, with_models), cli)


def test_the_examples_run_in_one_folder(cli, published):
    for name in ("gpt2", "gpt-4o"):
        published(name)
    assert len(list(examples(ROOT / "docs" / "training.md"))) == 8
    run_examples(cli, with_models=False)


@pytest.mark.torch
def test_the_examples_with_a_model_run_in_one_folder(cli, published):
    published(SMOL)
    assert list(examples(PAGES[0], with_models=True))
    run_examples(cli, with_models=True)


def stand_ins(folder):
    """For MiniMind's data, real Chinese. For Qwen, its own tokenizer, and a model that is two numbers wide."""
    (data := folder / "data").mkdir()
    write_jsonl(data / "pretrain_t2t_mini.jsonl", chinese_documents(0, 400))
    model = shutil.copytree(outside_data("tokenizers/qwen2"), folder / "model", copy_function=shutil.copyfile)
    model.chmod(0o755)
    rows = json.loads((model / "config.json").read_bytes())["vocab_size"]
    save_file({"model.embed_tokens.weight": np.ones((rows, 2), np.float32)}, model / "model.safetensors")
    return {"jingyaogong/minimind_dataset": data, "Qwen/Qwen2-1.5B-Instruct": model}


@pytest.mark.slow
def test_the_chinese_guide_runs_through_a_mirror(tmp_path, tmp_path_factory, monkeypatch):
    """Each command is a process, since the Hub's client reads its address once."""
    monkeypatch.chdir(tmp_path)
    with mirror_of(stand_ins(tmp_path_factory.mktemp("mirror"))) as address:
        env = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "hub"))
        env |= {"HF_ENDPOINT": address, "HF_TOKEN": "", "no_proxy": "127.0.0.1"}

        def export(name, value):
            env[name] = address if name == "HF_ENDPOINT" else value

        run_page(GUIDE, all_examples(GUIDE), partial(run_cli, env=env), export)
    assert env["TOKUI_LOCALE"] == "zh" and Path("my-qwen/model.safetensors").exists()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    readme = READMES[page in (READMES[0], GUIDE)]
    assert f"({page.relative_to(ROOT).as_posix()})" in readme.read_text("utf-8")


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text("utf-8")
    assert command in READMES[1].read_text("utf-8")


def test_the_design_page_names_only_files_that_exist():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/design.md").read_text("utf-8"))
    paths = [path.relative_to(ROOT).as_posix() for top in ("tokui", "tests") for path in (ROOT / top).rglob("*")]
    known = [
        "/tests/",
        "/tokui/",
        "/benchmarks/",
        *(f"/{path}{'/' if (ROOT / path).is_dir() else ''}" for path in paths),
    ]
    assert len(names) > 50
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in known)] == []
