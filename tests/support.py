"""What many tests need."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tokui import ReadOptions, Recipe, TrainerModel
from tokui.core.progress import SILENT
from tokui.core.text import token_text
from tokui.corpus.loader import load_corpus
from tokui.corpus.selection import Selection
from tokui.corpus.spool import END

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
DATA = Path(os.environ.get("TOKUI_TEST_DATA") or ROOT.parent / "shared" / "data")
TOKUI = (sys.executable, "-m", "tokui")
HANG = 120  # Seconds after which a process counts as stuck.


def outside_data(name):
    """A real corpus or vocabulary. Their licences keep them out of the repository, so the test may have to skip."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"needs {name}; set TOKUI_TEST_DATA to the folder that holds it")
    return path


def run_cli(*arguments, stdin=b"", env=None, cwd=None):
    """Run `python -m tokui`. The output is text with its line endings as they were written."""
    done = subprocess.run(
        [*TOKUI, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=HANG,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def output_of(*arguments, **options):
    """The standard output of a command that must succeed."""
    done = run_cli(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_clean_error(done, *words):
    """A failure in one or two lines that hold `words`, with no result and no traceback."""
    assert done.returncode != 0
    assert done.stdout == ""
    assert 1 <= len(done.stderr.splitlines()) <= 2, done.stderr
    assert "Traceback" not in done.stderr and "Unexpected" not in done.stderr
    for word in words:
        assert str(word) in done.stderr


def write_jsonl(path, documents):
    path.write_text("".join(json.dumps({"text": document}) + "\n" for document in documents), "utf-8")
    return path


def documents_in(*sources, **options):
    """The documents of a corpus, as training sees them."""
    spool = load_corpus(Selection(tuple(map(str, sources)), ReadOptions(**options)), SILENT).spool
    return [document.decode() for document in spool.read(0, spool.size).split(END)[:-1]]


def model_of(documents, preset="default", **changes):
    """A model at step 0. Its corpus file is gone afterwards, so to resume a run, load a file of your own."""
    model = TrainerModel(Recipe.preset(preset, **changes))
    with tempfile.TemporaryDirectory() as folder:
        model.load(write_jsonl(Path(folder, "corpus.jsonl"), documents))
    return model


def sample_model(name, preset="default", **changes):
    model = TrainerModel(Recipe.preset(preset, **changes))
    model.load(SAMPLES / name)
    return model


def merged_texts(model):
    """The token that each merge so far made."""
    vocabulary = model.tokenizer.vocabulary
    return [token_text(vocabulary.data(token)) for token in range(vocabulary.base_size, vocabulary.size)]


def token_texts(model, text):
    return [token_text(token.data) for token in model.tokenize(text)]


def files_in(folder):
    """Every name under a folder, with the contents of the files."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
