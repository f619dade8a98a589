"""`tokui diff` shows how two tokenizers differ."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from tokui.analysis.diff import Differences, EncodingChanges, changes_in, differences_of, first_difference, parting_of
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import opened, print_json, progress_bar, say, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import corpus_lines, labelled
from tokui.core.i18n import headed, tr, tr_n
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.corpus.loader import Corpus, load_corpus
from tokui.tokenizer.tokenizer import Tokenizer

SHOWN = 8
SETTING_WIDTH = 64


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("diff")
    parser.add_argument("a", metavar="A", help=tr(TOKENIZER_HELP))
    parser.add_argument("b", metavar="B", help=tr("Another."))
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    add_report_flag(parser, with_force=True)
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _label(tokenizer: Tokenizer, token: int) -> str:
    return token_label(tokenizer.vocabulary.data(token), limit=24)


def _tokens(count: int) -> str:
    return tr_n("{count:,} token", "{count:,} tokens", count)


def _counted(count: int, examples: Sequence[str]) -> str:
    more = ["..."] if count > len(examples) else []
    return headed(_tokens(count), " ".join([*examples, *more])) if count else tr("none")


def _only_lines(label: str, tokenizer: Tokenizer, tokens: list[int]) -> list[str]:
    """Added tokens are named on a line of their own, since a template depends on them."""
    added = [token for token in tokens if tokenizer.vocabulary.kind(token) in ("added", "special")]
    lines = [labelled(label, _counted(len(tokens), [_label(tokenizer, token) for token in tokens[:SHOWN]]))]
    if added:
        listed = _counted(len(added), [_label(tokenizer, token) for token in added[:SHOWN]])
        lines.append(labelled("", tr("special or added, {tokens}", tokens=listed)))
    return lines


def _moved_lines(a: Tokenizer, found: Differences) -> list[str]:
    added = {token.id for token in a.added}
    moved = sorted(found.moved, key=lambda ids: ids[0] not in added)
    examples = [f"{_label(a, old)} ({old} > {new})" for old, new in moved[: SHOWN // 2]]
    return [labelled(tr("Moved"), _counted(len(moved), examples))]


def _setting_lines(key: str, values: tuple[str | None, str | None]) -> list[str]:
    sides = zip("AB", parting_of(values, SETTING_WIDTH), strict=True)
    return [labelled(tr("Differs"), key), *(labelled("", f"{side}: " + (value or tr("none"))) for side, value in sides)]


def _vocabulary_lines(a: Tokenizer, b: Tokenizer, found: Differences) -> list[str]:
    lines = [labelled(side, headed(one.name, _tokens(one.vocab_size))) for side, one in (("A", a), ("B", b))]
    lines += _only_lines(tr("Only A"), a, found.only_a) + _only_lines(tr("Only B"), b, found.only_b)
    lines += _moved_lines(a, found)
    for key, values in found.settings.items():
        lines += _setting_lines(key, values)
    if found.merges_differ:
        lines.append(labelled(tr("Differs"), tr("the merges of the tokens that both have, or their order")))
    if not found.settings:
        lines.append(labelled(tr("Same"), tr("the pipeline, the roles and the chat template")))
    return lines


def _corpus_lines(
    a: Tokenizer, b: Tokenizer, corpus: Corpus, changes: EncodingChanges, old_ids: Mapping[int, int]
) -> list[str]:
    ratios = tr(
        "{a:.2f} characters per token with A, {b:.2f} with B",
        a=changes.chars_per_token_before,
        b=changes.chars_per_token_after,
    )
    lines = [*corpus_lines(corpus.origin, corpus.report), labelled(tr("Changed"), changes.describe())]
    lines.append(labelled("", ratios))
    for text in changes.examples:
        cut_a, cut_b = (" ".join(map(token_label, side)) for side in first_difference(a, b, text, old_ids))
        lines += [labelled(tr("Example"), f"A: {cut_a}"), labelled("", f"B: {cut_b}")]
    return lines


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = selection_from(args)
    check_reports(args, [selection])
    a, b = opened(args.a), opened(args.b)
    found, on_corpus = differences_of(a, b), None
    outcome: dict[str, Any] = {
        "only_a": len(found.only_a),
        "only_b": len(found.only_b),
        "moved": len(found.moved),
        "settings": {key: list(values) for key, values in found.settings.items()},
        "merges_differ": found.merges_differ,
        "documents": None,
        "changed_documents": None,
    }
    lines = _vocabulary_lines(a, b, found)
    if selection:
        old_ids = defaultdict(lambda: -1, found.same)
        with progress_bar() as progress:
            corpus = load_corpus(selection, Monitor(progress))
            changes = changes_in(corpus.spool, a, b, Monitor(progress), old_ids)
        for warning in corpus.report.warnings:
            warn(warning)
        outcome |= {"documents": changes.documents, "changed_documents": changes.changed_share}
        lines += _corpus_lines(a, b, corpus, changes, old_ids)
        on_corpus = changes, corpus.report
    if args.reports:
        from tokui.reports.comparison import difference_page

        write_reports(args, difference_page(a, b, found, on_corpus))
    if args.json:
        print_json(outcome)
    else:
        say(*lines)
