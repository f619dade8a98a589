"""`tokui vocab` lists a tokenizer's tokens, or sums up their scripts and lengths."""

from argparse import Namespace

from rich.cells import set_cell_size

from tokui.analysis.vocab import LONG_CHARACTERS, SortOrder, VocabQuery, VocabTable, makeup_of, size_label
from tokui.cli.output import label_of, opened, print_json, progress_bar, say, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser, text_argument
from tokui.core.errors import TokuiError
from tokui.core.i18n import headed, sentences, tr, translatable
from tokui.core.progress import SILENT, Monitor
from tokui.core.regexes import Search
from tokui.core.text import token_label, token_text
from tokui.tokenizer.scripts import ScriptNames
from tokui.tokenizer.tokenizer import Tokenizer

NO_SCRIPT = {
    "other": translatable("other"),
    "mixed": translatable("mixed"),
    "spaces": translatable("spaces"),
    "digits": translatable("digits"),
    "signs": translatable("signs"),
    "added": translatable("added"),
    "bytes": translatable("bytes"),
}
"""These name the tokens that have no one script. A script keeps the name that --script takes."""


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("vocab")
    parser.add_argument("-t", "--tokenizer", required=True, help=tr(TOKENIZER_HELP))
    parser.add_argument(
        "--match", type=text_argument, metavar="REGEX", help=tr("Only tokens in whose text this pattern matches.")
    )
    parser.add_argument(
        "--script", action="append", metavar="NAME", help=tr("Only tokens that hold this Unicode script, such as han.")
    )
    parser.add_argument("--junk", action="store_true", help=tr("Only tokens that are likely junk, with the reason."))
    parser.add_argument("--summary", action="store_true", help=tr("Count the tokens by script and by length."))
    parser.add_argument("--json", action="store_true", help=tr("Print the result as JSON."))
    return parser.parse_args(arguments)


def _query(args: Namespace) -> VocabQuery:
    if args.match:
        Search(args.match, "--match")
    script = ScriptNames().checked(",".join(args.script), "--script") if args.script else None
    return VocabQuery(sort=SortOrder.ID, pattern=args.match, script=script, pattern_flag="--match")


def _table(name: str, *, for_junk: bool) -> VocabTable:
    """A model's rows show which tokens are under-trained. An export's run knows which are unused, or from one word."""
    tokenizer = opened(name)
    if not for_junk:
        return VocabTable(tokenizer)
    from tokui.analysis.under_trained import scores_of
    from tokui.runs.resume import run_behind

    try:
        with progress_bar() as progress:
            if scores := scores_of(tokenizer, Monitor(progress), may_fetch=True):
                return VocabTable(tokenizer, row_scores=scores)
    except TokuiError as error:
        warn(sentences(tr("The weights were not checked."), str(error)))
    return VocabTable(tokenizer, run_behind(name, tokenizer))


def _print_summary(tokenizer: Tokenizer, tokens: list[int], is_whole: bool, as_json: bool) -> None:
    scripts, lengths = makeup_of(tokenizer, tokens)
    by_length = {f"{length}+" if length == LONG_CHARACTERS else str(length): count for length, count in lengths.items()}
    if as_json:
        print_json({"tokens": len(tokens), "scripts": scripts, "lengths": by_length})
        return
    say(headed(label_of(tokenizer.name), size_label(tokenizer, len(tokens), is_whole)))
    by_script = {tr(NO_SCRIPT[name]) if name in NO_SCRIPT else name: count for name, count in scripts.items()}
    for title, counts in ((tr("By script"), by_script), (tr("By length in characters"), by_length)):
        say("", title)
        for name, count in counts.items():
            say(f"  {set_cell_size(name, 12)}{count:>9,}{count / len(tokens):>8.1%}")


def _line(table: VocabTable, token: int, with_flags: bool) -> str:
    cells = [str(token), token_label(table.marked(token), limit=1000)]
    if table.has_scores:
        cells.append("" if (score := table.score(token)) is None else f"{score:.4f}")
    if table.row_scores:
        cells.append("" if (score := table.row_score(token)) is None else f"{score:.4f}")
    if with_flags:
        cells.append(", ".join(flag.label for flag in table.flags(token)))
    return "\t".join(cells)


def _as_json(table: VocabTable, token: int, with_flags: bool) -> dict[str, object]:
    entry: dict[str, object] = {"id": token, "token": token_text(table.marked(token))}
    if table.has_scores:
        entry["score"] = table.score(token)
    if table.row_scores:
        entry["row_score"] = table.row_score(token)
    return {**entry, "flags": [flag.value for flag in table.flags(token)]} if with_flags else entry


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    query = _query(args)
    table = _table(args.tokenizer, for_junk=args.junk)
    tokens = list(table.select(query, SILENT).tokens)
    if args.junk:
        added = set() if table.row_scores else {token.id for token in table.tokenizer.added}
        tokens = [token for token in tokens if token not in added and table.flags(token)]
    if args.summary:
        _print_summary(table.tokenizer, tokens, not (args.junk or query.narrows), args.json)
    elif args.json:
        print_json([_as_json(table, token, args.junk) for token in tokens])
    elif tokens:
        print("\n".join(_line(table, token, args.junk) for token in tokens))
    else:
        warn(tr("No token matches."))
