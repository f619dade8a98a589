"""Write a tokenizer's files, and prove them before they take the place of older ones."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import models

from tokui.bpe.spec import tokenizer_config, tokenizer_spec
from tokui.encoders.base import Encoder
from tokui.encoders.fitted import Fitted
from tokui.encoders.huggingface import HuggingFaceEncoder
from tokui.encoders.stepwise import StepEncoder
from tokui.errors import TokuiError
from tokui.formats.huggingface import has_merge_list, write_huggingface
from tokui.formats.runfile import RUN_FILE, Run, read_run, write_run
from tokui.formats.staging import check_destination, staged
from tokui.progress import Monitor
from tokui.recipe import Recipe

FILES = {
    "tokenizer.json": "the whole tokenizer",
    "tokenizer_config.json": "special tokens and chat template",
    "vocab.json": "tokens and ids, for older tools",
    "merges.txt": "merges, for older tools",
    RUN_FILE: "the run, for --resume",
}
FITTED_FILES = ("tokenizer.json", "tokenizer_config.json")
# Left beside new files, these would override or contradict them.
OUTDATED = (*FILES, "chat_template.jinja", "special_tokens_map.json", "added_tokens.json")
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


def planned_files(recipe: Recipe) -> list[str]:
    return [name for name in FILES if has_merge_list(recipe) or name not in ("vocab.json", "merges.txt")]


def is_lossless(recipe: Recipe) -> bool:
    return recipe.normalize == "none" and not recipe.ends_words and not recipe.uses_unk


def loading_code(folder: str, recipe: Recipe) -> str:
    return "\n".join(
        [
            "from transformers import AutoTokenizer",
            f"tokenizer = AutoTokenizer.from_pretrained({json.dumps(folder, ensure_ascii=False)})",
            'ids = tokenizer.encode("深度学习")',
        ]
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


def _expected_ids(encoder: Encoder, recipe: Recipe, texts: Sequence[str], monitor: Monitor) -> dict[str, list[int]]:
    texts = [*AWKWARD, *(f"a{special} b{special}" for special in recipe.specials), *texts]
    expected = {}
    for done, text in enumerate(texts):
        monitor.report("Checking", done, len(texts))
        expected[text] = [token.id for token in encoder.tokenize(text)]
    return expected


def export(folder: Path, encoder: StepEncoder, run: Run, texts: Sequence[str], force: bool, monitor: Monitor) -> Export:
    recipe = run.recipe
    check_destination(folder, OUTDATED, force)
    expected = _expected_ids(encoder, recipe, texts, monitor)
    with staged(folder, OUTDATED) as stage:
        write_huggingface(stage, tokenizer_spec(encoder.vocabulary), recipe)
        write_run(stage / RUN_FILE, run)
        checks = _check_huggingface(stage, recipe, expected, is_lossless(recipe))
        _require(read_run(stage) == run, f"{RUN_FILE} reads back changed")
        monitor.check()
        files = tuple(name for name in FILES if (stage / name).exists())
    return Export(folder, files, tuple(checks), ())


def export_fitted(folder: Path, fitted: Fitted, force: bool, monitor: Monitor) -> Export:
    """WordPiece or Unigram. They have no merges, and no run to resume."""
    check_destination(folder, OUTDATED, force)
    expected = _expected_ids(fitted, fitted.recipe, fitted.samples, monitor)
    with staged(folder, OUTDATED) as stage:
        write_huggingface(stage, fitted.spec, fitted.recipe)
        checks = _check_huggingface(stage, fitted.recipe, expected, lossless=False)
    return Export(folder, FITTED_FILES, tuple(checks), ())
