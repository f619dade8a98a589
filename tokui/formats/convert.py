"""Write a tokenizer for one other program, beside whatever else of it the folder holds."""

from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.progress import Monitor, Stage
from tokui.formats.export import Export, check_not_the_bases, checked_companions, expected_ids, notes_on_folder
from tokui.formats.format import Expected, Mismatch, Target, first_difference
from tokui.formats.load import open_tokenizer, tokenizer_in
from tokui.formats.manifest import Manifest
from tokui.tokenizer.tokenizer import Tokenizer

TRIED_TOKENS, TOKENS_IN_A_TEXT = 4000, 20


def own_texts(tokenizer: Tokenizer) -> list[str]:
    """There may be no corpus to try the files on, but the tokens are text of the right kind."""
    vocabulary = tokenizer.vocabulary
    spread = range(vocabulary.size - 1, -1, -(vocabulary.size // TRIED_TOKENS + 1))
    ordinary = (token for token in spread if token in vocabulary and vocabulary.kind(token) == "text")
    words = [vocabulary.data(token).decode(errors="ignore") for token in ordinary]
    groups = [words[start : start + TOKENS_IN_A_TEXT] for start in range(0, len(words), TOKENS_IN_A_TEXT)]
    return [separator.join(group) for group in groups for separator in ("", "\n")]


def _holds_the_same(folder: Path, tokenizer: Tokenizer, expected: Expected) -> bool:
    if tokenizer.lies_in(folder):
        return True
    if tokenizer_in(folder) is None:
        return False
    try:
        there = open_tokenizer(str(folder.absolute()))
        return there.vocab_size == tokenizer.vocab_size and first_difference(there, expected) is None
    except TokuiError:
        return False


def _refused(target: Target, reason: object) -> TokuiError:
    problem = tr("This tokenizer cannot become {format}, so nothing was written.", format=target.name)
    return TokuiError(sentences(problem, str(reason), tr(target.remedy)))


def convert(folder: Path, tokenizer: Tokenizer, target: Target, force: bool, monitor: Monitor) -> Export:
    if reason := target.refusal(tokenizer):
        raise _refused(target, reason)
    check_not_the_bases(folder, tokenizer.base)
    Manifest(folder).check(target.files, force)
    companions = checked_companions(folder, tokenizer) if target.is_opened_first else None
    if tokenizer.lies_in(folder):
        companions = None
    expected = expected_ids(tokenizer, own_texts(tokenizer), monitor)
    files = (*target.files, *(companions.files if companions else ()))
    outdated, notes, is_new = files, [], not _holds_the_same(folder, tokenizer, expected)
    if is_new:
        if target.is_opened_first:
            outdated = tuple(dict.fromkeys([*Manifest(folder).outdated_by_export(), *files]))
        elif (other := tokenizer_in(folder)) and other.name not in outdated:
            notes.append(tr("{path} is another tokenizer, and was left as it is.", path=other))
    Manifest(folder).check(outdated, force)
    monitor.report(Stage.CHECKING, 0, None)
    adapted = target.adapted(tokenizer)
    with Manifest(folder).replacing(outdated, notes.append) as stage:
        try:
            target.write(stage, adapted)
            if companions:
                companions.write(stage, adapted)
            checks = target.check(stage, adapted, expected)
        except Mismatch as mismatch:
            raise _refused(target, mismatch) from None
        monitor.check()
    if target.is_opened_first:
        notes += notes_on_folder(folder, target.files, is_new)
    return Export(folder, files, tuple(checks), (*notes, *target.advice(adapted)), target)
