"""`train`, `extend` and `shrink` share these lines of their summaries, about terms and held-out text."""

from tokui.analysis.diff import EncodingChanges
from tokui.analysis.terms import TermState, TermUse, first_few
from tokui.cli.summary import labelled
from tokui.core.i18n import headed, tr, tr_n


def term_lines(uses: tuple[TermUse, ...]) -> list[str]:
    whole = sorted((use for use in uses if use.state is TermState.WHOLE), key=lambda use: -use.occurrences)
    outcome = tr_n(
        "{whole:,} of {count:,} is one token", "{whole:,} of {count:,} are one token", len(uses), whole=len(whole)
    )
    lines = [labelled(tr("Terms"), outcome)]
    if found := [f"{use.label} ({use.occurrences:,})" for use in whole if use.occurrences]:
        lines.append(labelled("", tr("times as one token in the corpus: {terms}", terms=first_few(found))))
    if unused := [use.label for use in whole if not use.occurrences]:
        lines.append(labelled("", tr("never one token in the corpus: {terms}", terms=first_few(unused))))
    if cut := [use.label for use in uses if use.state is TermState.CUT]:
        lines.append(labelled("", tr("cut by the split: {terms}", terms=first_few(cut))))
    return lines


def compression_text(before: float, after: float) -> str:
    return tr("{before:.2f} characters per token before, {after:.2f} after", before=before, after=after)


def held_out_lines(changes: dict[str, EncodingChanges]) -> list[str]:
    lines = []
    for name, found in changes.items():
        compression = compression_text(found.chars_per_token_before, found.chars_per_token_after)
        lines += [labelled(tr("Held out"), headed(name, compression)), labelled("", found.describe())]
    return lines


def held_out_figures(changes: dict[str, EncodingChanges]) -> dict[str, dict[str, float]]:
    """Return the figures that `--json` gives for held-out text."""
    if not changes:
        return {}
    return {
        "held_out_before": {name: found.chars_per_token_before for name, found in changes.items()},
        "held_out": {name: found.chars_per_token_after for name, found in changes.items()},
        "held_out_changed": {name: found.recut / max(1, found.documents) for name, found in changes.items()},
    }
