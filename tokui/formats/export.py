"""Write a tokenizer's files, and prove them before they take the place of older ones."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokui.core.atomic import recover
from tokui.core.disk import fingerprint
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.core.signature import RECIPE_FILE, RUN_FILE, is_signed
from tokui.formats.auto_tokenizer import check_not_overruled
from tokui.formats.companions import Companions, check_can_be_carried
from tokui.formats.config import MODEL_CONFIG, WEIGHT_FILES
from tokui.formats.format import Expected, LeftOut, Mismatch, Target, Writer, quoted, write_large_json
from tokui.formats.manifest import FILES, ID_MAP, Manifest
from tokui.formats.registry import WRITERS
from tokui.runs.recipe_file import RecipeFile, recipe_file_text
from tokui.runs.run_file import reads_back, write_run
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.saved_run import SavedRun
from tokui.tuning.record import Tuning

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
    """Each is a line on something that was verified."""
    notes: tuple[str, ...]
    target: Target | None = None
    """A conversion writes only this format."""
    tuning: Tuning | None = None


def _writers(tokenizer: Tokenizer) -> list[Writer]:
    return [writer for writer in WRITERS if writer.suits(tokenizer) and not writer.obstacle(tokenizer)]


def planned_files(tokenizer: Tokenizer) -> list[str]:
    names = {name for writer in _writers(tokenizer) for name in writer.files}
    if tokenizer.start:
        names.add(RUN_FILE)
    return [name for name in FILES if name in names]


def omissions(tokenizer: Tokenizer) -> list[str]:
    return [obstacle for writer in WRITERS if (obstacle := writer.obstacle(tokenizer))]


def loading_code(folder: str, tokenizer: Tokenizer) -> dict[str, str]:
    """Give the Python that loads each format, by its title."""
    return {title: code for writer in _writers(tokenizer) for title, code in writer.loading_code(folder).items()}


def model_loading_code(folder: str) -> str:
    # Not translated: it is Python.
    return (
        f"from transformers import AutoModelForCausalLM\nmodel = AutoModelForCausalLM.from_pretrained({quoted(folder)})"
    )


def expected_ids(tokenizer: Tokenizer, texts: Sequence[str], monitor: Monitor) -> Expected:
    texts = [*AWKWARD, *(f"a{token.content} b{token.content}" for token in tokenizer.added), *texts]
    expected = {}
    for done, text in enumerate(texts):
        monitor.report(Stage.CHECKING, done, len(texts))
        expected[text] = tokenizer.encode(text)
    return expected


def _write_checked(
    stage: Path, tokenizer: Tokenizer, expected: Expected, extras: Sequence[Writer]
) -> tuple[list[str], list[str]]:
    """Give the lines on what was verified, and notes, such as why files that people would expect are missing."""
    checks: list[str] = []
    notes = [obstacle for writer in WRITERS if writer.suits(tokenizer) and (obstacle := writer.obstacle(tokenizer))]
    for writer in (*_writers(tokenizer), *extras):
        writer.write(stage, tokenizer)
        try:
            checks += writer.check(stage, tokenizer, expected)
        except LeftOut as reason:
            notes.append(str(reason))
            for name in writer.files:
                (stage / name).unlink()
        notes += writer.notes()
    return checks, notes


def notes_on_folder(folder: Path, written: tuple[str, ...], is_new: bool = True) -> list[str]:
    """Warn of a model in the folder that was not written with a tokenizer that `is_new` there."""
    if not is_new or MODEL_CONFIG in written or not any((folder / name).exists() for name in WEIGHT_FILES):
        return []
    stale = tr(
        "The model in {folder} was not written for this tokenizer, so its rows may be those of other tokens. "
        "`extend` and `shrink` write one that fits with --with-model.",
        folder=folder,
    )
    return [stale]


def check_not_the_bases(folder: Path, base: Tokenizer | None) -> None:
    if base and base.lies_in(folder):
        raise TokuiError(tr("{folder} holds the base, which is never written over. Choose another.", folder=folder))


def checked_companions(folder: Path, tokenizer: Tokenizer, *, with_model: bool = False) -> Companions:
    """Refuse a tokenizer that would not load from that folder as it should."""
    check_can_be_carried(tokenizer.base or tokenizer)
    companions = Companions(tokenizer, folder, with_model=with_model)
    if not with_model and MODEL_CONFIG not in companions.files:
        check_not_overruled(folder, tokenizer.pipeline, tokenizer)
    return companions


def _write_plan(stage: Path, folder: Path, plan: RecipeFile) -> list[str]:
    path = folder / RECIPE_FILE
    if os.path.lexists(path) and not is_signed(path):
        return [tr("{path} is your own, so it stays as it is, and this run's recipe is not written.", path=path)]
    (stage / RECIPE_FILE).write_text(recipe_file_text(plan, folder), "utf-8", "backslashreplace", newline="\n")
    return []


def _write_checked_run(stage: Path, run: SavedRun) -> None:
    write_run(stage / RUN_FILE, run, {path.name: fingerprint(path) for path in sorted(stage.iterdir())})
    if not reads_back(stage, run):
        raise Mismatch(tr("{file} reads back changed.", file=RUN_FILE))


def export(
    folder: Path,
    tokenizer: Tokenizer,
    run: SavedRun | None,
    texts: Sequence[str],
    force: bool,
    monitor: Monitor,
    extras: Sequence[Writer] = (),
    plan: RecipeFile | None = None,
) -> Export:
    """The files are tried on `texts`, and on awkward text. `extras` write more, all or nothing with the rest."""
    recover(folder)
    with_model = any(MODEL_CONFIG in writer.files for writer in extras)
    extras = (*extras, checked_companions(folder, tokenizer, with_model=with_model))
    more = [name for writer in extras for name in writer.files]
    outdated = tuple(dict.fromkeys([*Manifest(folder).outdated_by_export(), *more]))
    check_not_the_bases(folder, tokenizer.base)
    Manifest(folder).check(outdated, force)
    expected = expected_ids(tokenizer, texts, monitor)
    kept: list[str] = []
    with Manifest(folder).replacing(outdated, kept.append) as stage:
        try:
            checks, notes = _write_checked(stage, tokenizer, expected, extras)
            if plan:
                notes += _write_plan(stage, folder, plan)
            if run:
                _write_checked_run(stage, run)
        except Mismatch as mismatch:
            raise TokuiError(tr("The export failed its check, so nothing was written. {how}", how=mismatch)) from None
        monitor.check()
        files = tuple(name for name in dict.fromkeys([*FILES, RECIPE_FILE, *more]) if (stage / name).exists())
    return Export(folder, files, tuple(checks), (*kept, *notes, *notes_on_folder(folder, files)))


class IdMap(Writer):
    """id_map.json has, for each id of a tokenizer that was shrunk, the id that it had."""

    files = (ID_MAP,)

    def __init__(self, base: Tokenizer, kept: Sequence[int]) -> None:
        self._base, self._kept = base, kept

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_large_json(folder / ID_MAP, list(self._kept), indent=0)

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        old = map(self._base.token_bytes, json.loads((folder / ID_MAP).read_bytes()))
        if list(old) != list(map(tokenizer.token_bytes, range(tokenizer.vocab_size))):
            raise Mismatch(tr("{file} reads back changed.", file=ID_MAP))
        return [tr("id_map.json gives each token's old id")]
