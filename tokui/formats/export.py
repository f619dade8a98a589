"""Write a tokenizer's files, and prove them before they take the place of older ones."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import models

from tokui.core.errors import TokuiError
from tokui.core.filenames import FILES, RANKS, RANKS_LOADER, RANKS_SETTINGS, RUN_FILE, outdated_by_export
from tokui.core.progress import Monitor, Stage
from tokui.core.staging import check_destination, staged
from tokui.formats.huggingface import has_merge_list, write_huggingface
from tokui.formats.ranks import open_ranks, why_no_ranks, write_ranks
from tokui.runs.runfile import Run, read_run, write_run
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.encoders.stepwise import StepEncoder
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spec import tokenizer_config, tokenizer_spec
from tokui.tokenizer.value import Tokenizer

FITTED_FILES = ("tokenizer.json", "tokenizer_config.json")
_RANKS_FILES = (RANKS, RANKS_SETTINGS, RANKS_LOADER)
AWKWARD = (
    "",
    "  ok , go !\n\t",
    "up\r\ndown \u00a0\u3000 x  \n\n  y ",
    "It's 1234567 o'clock; WE'LL see 1765.",
    "a龘b 𠀀 한국어 किताब שלום e\u0301 ﬁ",
    "👩\u200d👩\u200d👧 \x00\x1b[31m \ufeff\ufffd",
    "[/b] [red]x [/ ## <0x41> a</w>b < </w>",
    "z" * 300,
)


@dataclass(frozen=True)
class Export:
    folder: Path
    files: tuple[str, ...]
    checks: tuple[str, ...]
    """What was verified, a line each."""
    notes: tuple[str, ...]


def planned_files(tokenizer: Tokenizer) -> list[str]:
    if not isinstance(tokenizer, StepEncoder):
        return list(FITTED_FILES)
    recipe = tokenizer.vocabulary.recipe
    lacking = (
        *(() if has_merge_list(recipe) else ("vocab.json", "merges.txt")),
        *(_RANKS_FILES if why_no_ranks(recipe) else ()),
    )
    return [name for name in FILES if name not in lacking]


def omissions(tokenizer: Tokenizer) -> list[str]:
    reason = isinstance(tokenizer, StepEncoder) and why_no_ranks(tokenizer.vocabulary.recipe)
    return [f"No tokenizer.tiktoken: {reason}."] if reason else []


def is_lossless(recipe: Recipe) -> bool:
    return recipe.normalize == "none" and not recipe.ends_words and not recipe.uses_unk


def loading_code(folder: str, tokenizer: Tokenizer) -> dict[str, str]:
    """Python, by its title."""
    has_ranks = RANKS in planned_files(tokenizer)
    quoted, loader = (json.dumps(path, ensure_ascii=False) for path in (folder, f"{folder.rstrip('/')}/{RANKS_LOADER}"))
    code = {"Load it": f"from transformers import AutoTokenizer\ntokenizer = AutoTokenizer.from_pretrained({quoted})"}
    return code | (
        {"Or with tiktoken": f'import runpy\nencoding = runpy.run_path({loader})["encoding"]'} if has_ranks else {}
    )


def _first_difference(encode: Callable[[str], list[int]], expected: dict[str, list[int]]) -> str | None:
    return next((text for text, ids in expected.items() if encode(text) != ids), None)


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise TokuiError(f"The export failed its check, so nothing was written: {what}.")


def _check_huggingface(stage: Path, recipe: Recipe, expected: dict[str, list[int]], lossless: bool) -> list[str]:
    written = HuggingFaceEncoder.open(stage / "tokenizer.json", "tokenizer.json")
    differing = _first_difference(written.encode, expected)
    _require(differing is None, f"tokenizer.json gives other ids for {differing!r:.60}")
    checks = [f"tokenizer.json gives tokui's ids on {len(expected):,} texts"]
    if lossless:
        _require(all(written.decode(ids) == text for text, ids in expected.items()), "decoding changes the text")
        checks.append("decoding gives each text back")
    config = json.loads((stage / "tokenizer_config.json").read_bytes())
    _require(config == tokenizer_config(recipe), "tokenizer_config.json reads back changed")
    if (stage / "merges.txt").exists():
        suffix = written.tokenizer.model.end_of_word_suffix
        options = {"end_of_word_suffix": suffix} if suffix else {}
        written.tokenizer.model = models.BPE.from_file(str(stage / "vocab.json"), str(stage / "merges.txt"), **options)
        _require(_first_difference(written.encode, expected) is None, "vocab.json and merges.txt give other ids")
        checks.append("vocab.json and merges.txt give the same ids")
    return checks


def _add_ranks(stage: Path, encoder: StepEncoder, expected: dict[str, list[int]]) -> str | None:
    """tiktoken has no list of merges, so its ids can differ. Then its files are left out, and this says why."""
    if reason := why_no_ranks(encoder.vocabulary.recipe):
        return reason
    write_ranks(stage, encoder.vocabulary)
    if (differing := _first_difference(open_ranks(stage / RANKS, RANKS).encode, expected)) is None:
        return None
    for name in _RANKS_FILES:
        (stage / name).unlink()
    return f"tiktoken would give other ids for {differing!r:.60}"


def _expected_ids(encoder: Tokenizer, recipe: Recipe, texts: Sequence[str], monitor: Monitor) -> dict[str, list[int]]:
    texts = [*AWKWARD, *(f"a{special} b{special}" for special in recipe.specials), *texts]
    expected = {}
    for done, text in enumerate(texts):
        monitor.report(Stage.CHECKING, done, len(texts))
        expected[text] = [token.id for token in encoder.tokenize(text)]
    return expected


def export(folder: Path, encoder: StepEncoder, run: Run, texts: Sequence[str], force: bool, monitor: Monitor) -> Export:
    recipe = run.recipe
    check_destination(folder, outdated_by_export(folder), force)
    expected = _expected_ids(encoder, recipe, texts, monitor)
    with staged(folder, outdated_by_export(folder)) as stage:
        write_huggingface(stage, tokenizer_spec(encoder.vocabulary), recipe)
        write_run(stage / RUN_FILE, run)
        checks = _check_huggingface(stage, recipe, expected, is_lossless(recipe))
        no_ranks = _add_ranks(stage, encoder, expected)
        checks += [] if no_ranks else [f"{RANKS} gives the same ids"]
        _require(read_run(stage) == run, f"{RUN_FILE} reads back changed")
        monitor.check()
        files = tuple(name for name in FILES if (stage / name).exists())
    notes = (f"There is no {RANKS}: {no_ranks}.",) if no_ranks and recipe.level == "byte" else ()
    return Export(folder, files, tuple(checks), notes)


def export_fitted(folder: Path, fitted: Fitted, force: bool, monitor: Monitor) -> Export:
    """WordPiece or Unigram. They have no merges, and no run to resume."""
    check_destination(folder, outdated_by_export(folder), force)
    expected = _expected_ids(fitted, fitted.recipe, fitted.samples, monitor)
    with staged(folder, outdated_by_export(folder)) as stage:
        write_huggingface(stage, fitted.spec, fitted.recipe)
        checks = _check_huggingface(stage, fitted.recipe, expected, lossless=False)
    return Export(folder, FITTED_FILES, tuple(checks), ())
