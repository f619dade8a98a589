"""The report of `train`, of `extend` and of the Export tab describes one step of a run."""

import os
from pathlib import Path

from tokui.analysis.diff import changes_in
from tokui.core.i18n import headed, sentences, tr, tr_n
from tokui.core.options import differences, options_of
from tokui.core.progress import SILENT
from tokui.core.redaction import is_private_path
from tokui.core.text import token_label
from tokui.corpus.options import Filters, ReadOptions
from tokui.formats.export import loading_code
from tokui.formats.load import is_hub_id
from tokui.reports.page import Block, Cell, Chart, Code, Column, Curve, Page, Section, Table
from tokui.reports.sections import (
    FIRST_ROWS,
    coloured_texts,
    corpus_section,
    cut_short,
    excerpt_of,
    first_rows,
    option_rows,
    options_table,
    source_name,
    tokenizer_names,
    tokens_section,
)
from tokui.runs.recipe_file import picks_made, recipe_file_of
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.training.languages import Languages
from tokui.training.trainer import HeldOut, Snapshot
from tokui.tuning.record import Tuning

POINTS = 120
EXCERPTS, EXCERPT_BYTES = 24, 2000
ALWAYS_STATED = ("vocab_size", "algorithm", "level", "split", "normalize", "specials")
"""These are in the recipe of a new tokenizer even where they have their defaults, which may change."""


def _compression(run: Snapshot, step: int) -> float:
    return run.origin.characters / max(1, run.tokens_at(step))


def _held_out_name(text: HeldOut) -> str:
    return headed(tr("held out"), source_name(text.corpus.origin.selection.full_name))


def _compression_section(run: Snapshot) -> Section:
    base = run.tokenizer.base
    start = tr("the base") if base else tr("at the start")
    columns = [
        Column(tr("text")),
        Column(tr("characters"), ","),
        Column(tr("tokens"), ","),
        Column(start, ".2f"),
        Column(tr("now"), ".2f"),
    ]
    first = run.base_chars_per_token if base else _compression(run, 0)
    rows: list[list[Cell]] = [[tr("corpus"), run.origin.characters, run.tokens, first, run.chars_per_token]]
    for text in run.held_out:
        before = (
            changes_in(text.corpus.spool, base, run.tokenizer, SILENT).chars_per_token_before
            if base
            else text.length_at(0) and text.chars_per_token(0)
        )
        tokens = text.length_at(run.step)
        figures = [text.corpus.origin.characters, tokens, before, tokens and text.chars_per_token(run.step)]
        rows.append([_held_out_name(text), *figures])
    about = tr("The last two columns are characters per token. On its own corpus a tokenizer looks better than it is.")
    return Section(tr("Compression"), [Table(columns, rows), about, *_charts(run)])


def _charts(run: Snapshot) -> list[Block]:
    """Unigram's vocabulary shrinks, and keeps its size through some steps, so its curves go by the step."""
    if not run.step:
        return []
    steps = sorted({1, *(run.step * point // POINTS for point in range(POINTS + 1))})
    curves = [Curve(tr("corpus"), [_compression(run, step) for step in steps])]
    at_each_step = [text for text in run.held_out if text.length_at(0) is not None]
    curves += [Curve(_held_out_name(text), list(map(text.chars_per_token, steps))) for text in at_each_step]
    sizes, title, size_title = list(map(run.size_at, steps)), tr("Characters per token"), tr("vocabulary size")
    if not run.merges:
        shrinking = Chart(tr("Vocabulary size"), tr("step"), steps, [Curve(size_title, sizes)], ",.0f")
        return [Chart(title, tr("step"), steps, curves), shrinking]
    charts: list[Block] = [Chart(title, size_title, sizes, curves)]
    if run.step > 1:
        counts = Curve(tr("count"), [run.history[step - 1].count for step in steps[1:]])
        charts.append(Chart(tr("Count of the merged pair"), size_title, sizes[1:], [counts], ",", is_logarithmic=True))
    return charts


def _recipe_section(run: Snapshot) -> Section:
    recipe, reading = recipe_file_of(run).recipe, run.origin.selection.options
    if recipe.base or recipe.like:
        stated = {"base", "like", "vocab_size" if recipe.add is None else "add"}
        stated |= differences(recipe, Recipe(base=recipe.base, like=recipe.like, vocab_size=recipe.vocab_size)).keys()
    else:
        stated = {*ALWAYS_STATED, *differences(recipe, Recipe())} - set(recipe.traits.ignored_options)
    rows = option_rows(recipe, stated, options_of(Recipe, PATH))
    rows += option_rows(reading, differences(reading, ReadOptions()))
    rows += option_rows(reading.filters, differences(reading.filters, Filters()), ["blocklist"])
    if run.bans:
        rows.append(["--ban", cut_short(" ".join(map(token_label, run.bans))), tr("These tokens were banned.")])
    blocks: list[Block] = [options_table(rows)]
    if steps := [str(pick.step) for pick in picks_made(run)]:
        blocks.append(tr("A person picked the merges of these steps: {steps}.", steps=cut_short(", ".join(steps))))
    return Section(tr("Recipe"), blocks)


def _merges_table(run: Snapshot) -> Table:
    tokens = [Column(title, is_literal=True) for title in (tr("left part"), tr("right part"), tr("token"))]
    columns = [
        Column(tr("step"), ","),
        *tokens,
        Column("id", "d"),
        Column(tr("count"), ","),
        Column(tr("ch/tok"), ".3f"),
    ]
    rows: list[list[Cell]] = []
    for step, merge in enumerate(run.merges, 1):
        token = run.vocabulary.token_of(step)
        labels = (token_label(run.vocabulary.marked(part)) for part in (merge.left, merge.right, token))
        rows.append([step, *labels, token, merge.count, _compression(run, step)])
    return Table(columns, rows)


def _with_curves(merges: Table, run: Snapshot) -> Table:
    """CSV holds one table, so the page's other curves become columns of it."""
    held_out = [text for text in run.held_out if text.length_at(0) is not None]
    languages = run.languages
    titles = [headed(tr("ch/tok"), _held_out_name(text)) for text in held_out]
    titles += [headed(tr("cost"), source_name(name)) for name in languages.names] if languages else []
    rows: list[list[Cell]] = []
    for step, row in enumerate(merges.rows, 1):
        costs = languages.costs_at(step) if languages else []
        rows.append([*row, *(text.chars_per_token(step) for text in held_out), *costs])
    return Table([*merges.columns, *map(Column, titles)], rows)


def _pieces_table(run: Snapshot) -> Table:
    vocabulary, counts = run.vocabulary, run.token_counts
    columns = [
        Column(tr("token"), is_literal=True),
        Column("id", "d"),
        Column(tr("count"), ","),
        Column(tr("score"), ".3f"),
    ]
    pieces = sorted(run.learned_tokens(vocabulary.size), key=lambda token: -counts[token])
    scores = vocabulary.listed.scores
    return Table(
        columns, [[token_label(vocabulary.data(token)), token, counts[token], scores[token]] for token in pieces]
    )


def _added_section(run: Snapshot) -> list[Section]:
    tokenizer = run.tokenizer
    columns = [Column("id", "d"), Column(tr("token"), is_literal=True), Column(tr("role"), is_literal=True)]
    roles = {
        token.id: [role for role, text in tokenizer.roles.items() if text == token.content] for token in tokenizer.added
    }
    added = sorted(tokenizer.added, key=lambda token: (not roles[token.id], token.id))[:FIRST_ROWS]
    rows: list[list[Cell]] = [[token.id, token.content, ", ".join(roles[token.id])] for token in added]
    more = len(tokenizer.added) - len(added)
    notes = [tr_n("It has {count:,} more.", "It has {count:,} more.", more)] if more else []
    return [Section(tr("Special and added tokens"), [Table(columns, rows), *notes])] if rows else []


def _text_section(run: Snapshot, name: str, typed: str) -> list[Section]:
    """Held-out text shows best what the tokenizer will do."""
    texts = (text for corpus in run.corpora for text in corpus.spool.excerpts(EXCERPTS, EXCERPT_BYTES))
    excerpt, base = excerpt_of([typed]) or excerpt_of(texts), run.tokenizer.base
    if base is None:
        return tokens_section(coloured_texts(excerpt, [run.tokenizer], [name]))
    return tokens_section(coloured_texts(excerpt, [base, run.tokenizer], [*tokenizer_names([base.name]), name]))


def _languages_section(run: Snapshot, languages: Languages) -> Section:
    title = tr("tokens of the parallel text") if languages.is_parallel else tr("share of the first tokens that is left")
    figures, names = (",.0f" if languages.is_parallel else ".2f"), list(map(source_name, languages.names))
    steps = sorted({round(run.step * (place + 1) / 60) for place in range(60)} | {run.step - 1})
    costs = zip(*map(languages.costs_at, steps), strict=True)
    curves = [Curve(name, own) for name, own in zip(names, costs, strict=True) if own[0]]
    chart = Chart(title, tr("vocabulary size"), list(map(run.size_at, steps)), curves, figures)
    rows: list[list[Cell]] = [[name, cost] for cost, name in sorted(zip(languages.costs, names, strict=True)) if cost]
    return Section(tr("Languages"), [Table([Column(tr("text"), is_literal=True), Column(title, figures)], rows), chart])


def _tuning_section(tuning: Tuning) -> Section:
    title, *kinds = tuning.shown_table()[0]
    rows: list[list[Cell]] = [[name, *figures] for name, figures in tuning.table(source_name)]
    blocks: list[Block] = [
        sentences(*filter(None, [tuning.outcome, tuning.shortfall])),
        Table([Column(title), *(Column(kind, ".3f") for kind in kinds)], rows),
        tr("These are bits a byte on text that was not trained on. Lower is better."),
    ]
    if tuning.tokens:
        tokens, bits = zip(*tuning.curve, strict=True)
        curves = [Curve(tr("tuned"), bits), Curve(tr("original"), [tuning.corpus.original] * len(bits))]
        blocks.append(Chart(title, tr("tokens"), tokens, curves, ".3f"))
    return Section(tr("The model"), blocks)


def training_page(run: Snapshot, folder: Path, typed: str = "", tuning: Tuning | None = None) -> Page:
    """The tokenizer is named for the `folder` of its export. `typed` text is shown in place of the corpus."""
    (name,) = tokenizer_names([os.path.abspath(folder)])
    base, card, lead = run.tokenizer.base, {"library_name": "transformers"}, run.summary
    if base:
        (base_name,) = tokenizer_names([base.name])
        added = run.vocabulary.size - base.vocab_size
        lead = tr_n(
            "{name} with {count:,} more token, {size:,} in all.",
            "{name} with {count:,} more tokens, {size:,} in all.",
            added,
            name=base_name,
            size=run.vocabulary.size,
        )
        if is_hub_id(base.name):
            card["base_model"] = base.name
    merges = run.recipe.traits.merges
    learned = _merges_table(run) if merges else _pieces_table(run)
    code = loading_code(name if is_private_path(str(folder)) else folder.as_posix(), run.tokenizer)
    sections = [*_text_section(run, name, typed), _compression_section(run)]
    if tuning:
        sections.append(_tuning_section(tuning))
    if run.languages and run.step:
        sections.append(_languages_section(run, run.languages))
    if learned.rows:
        sections.append(Section(tr("First merges") if merges else tr("Commonest pieces"), first_rows(learned)))
    sections += [_recipe_section(run), *_added_section(run)]
    if run.corpus:
        sections.append(corpus_section(run.corpus.report))
    sections.append(Section(tr("Loading it"), [Code("python", text) for text in code.values()]))
    data = _with_curves(learned, run) if merges else learned
    return Page(tr("The tokenizer {name}", name=name), lead, sections, data, card)
