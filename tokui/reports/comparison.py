"""The reports of `eval` and `diff` set tokenizers side by side."""

from collections.abc import Sequence

from tokui.analysis.costs import CostMatrix, short_names
from tokui.analysis.diff import Differences, EncodingChanges, parting_of
from tokui.analysis.metrics import COLUMNS, LEGEND
from tokui.core.i18n import headed, listed, tr, translatable
from tokui.core.redaction import without_private_text
from tokui.core.text import token_label
from tokui.corpus.report import Report, characters_text
from tokui.reports.page import Block, Cell, Column, Page, Section, Table
from tokui.reports.sections import (
    TOKENS_LEGEND,
    coloured_texts,
    corpus_section,
    excerpt_of,
    first_rows,
    source_name,
    tokenizer_names,
    tokens_section,
)
from tokui.tasks.evaluate import MODELS_CAPTION, Evaluation, model_figures
from tokui.tokenizer.tokenizer import Tokenizer

FIGURES = (",", ",", ".2f", ".1%", ".1%", ",", ".3f", ".3f", "")  # There is one for each of the COLUMNS.
SETTING_WIDTH = 120
MOST_TEXTS = 200
MORE_LEGEND = (
    translatable("ch/tok: characters per token. used: how many different tokens occurred."),
    translatable("Rényi: how evenly the tokens are used, from 0 to 1. lossless: whether decoding gives the text back."),
)


def _measures(result: Evaluation) -> list[Cell]:
    metrics = result.metrics
    return [
        *(metrics.vocab_size, metrics.tokens, metrics.chars_per_token, metrics.oov_rate, metrics.fallback_rate),
        *(metrics.vocab_used, metrics.renyi_efficiency, metrics.bits_per_byte),
        tr("yes") if metrics.lossless else tr("no"),
    ]


def _remarks(name: str, result: Evaluation) -> list[str]:
    remarks = [headed(name, result.loss.describe())] if result.loss else []
    if result.trained_on:
        corpus = source_name(result.corpus)
        remarks.append(
            tr("{name} was trained on {corpus}, which flatters it. Use held-out text.", name=name, corpus=corpus)
        )
    return remarks


def _costs_table(names: Sequence[str], costs: CostMatrix) -> Table:
    figures = ".2f" if costs.reference else ","
    texts = short_names([source_name(text.name) for text in costs.texts])
    rows: list[list[Cell]] = [
        [name, *(costs.multiples(text) if costs.reference else text.tokens)]
        for name, text in zip(texts, costs.texts, strict=True)
    ]
    return Table([Column(tr("text"), is_literal=True), *(Column(name, figures) for name in names)], rows)


def _costs_section(names: Sequence[str], costs: CostMatrix) -> Section:
    table = _costs_table(names, costs)
    footer = Table([Column(""), *table.columns[1:]], costs.shown_footer())
    blocks: list[Block] = [table] if len(table.rows) <= MOST_TEXTS else first_rows(table)
    return Section(costs.caption, [*blocks, footer])


def evaluation_page(tokenizers: Sequence[Tokenizer], results: Sequence[Evaluation], costs: CostMatrix) -> Page:
    """The results are those of `evaluate`: for each source, one for each tokenizer."""
    names = tokenizer_names([tokenizer.name for tokenizer in tokenizers])
    columns = [
        Column(tr("tokenizer"), is_literal=True),
        *(Column(tr(title), figures) for title, figures in zip(COLUMNS, FIGURES, strict=True)),
    ]
    sections = [_costs_section(names, costs)] if len(costs.texts) > 1 else []
    if figures := model_figures(results, len(tokenizers)):
        heading = [Column(tr("text"), is_literal=True), *(Column(name, ".3f") for name in names)]
        table = Table(heading, [[source_name(corpus), *bits] for corpus, bits in figures])
        sections.insert(0, Section(tr("The models"), [tr(MODELS_CAPTION), table]))
    all_rows: list[list[Cell]] = []
    for first in range(0, len(results), len(tokenizers)):
        own = list(zip(names, results[first:], strict=False))
        corpus, characters = source_name(results[first].corpus), results[first].metrics.characters
        rows: list[list[Cell]] = [[name, *_measures(result)] for name, result in own]
        remarks = [remark for name, result in own for remark in _remarks(name, result)]
        texts = coloured_texts(excerpt_of(results[first].excerpts), tokenizers, names)
        sections.append(Section(headed(corpus, characters_text(characters)), [Table(columns, rows), *remarks, *texts]))
        all_rows += [[corpus, characters, *row] for row in rows]
    sections.append(Section(tr("How to read this"), [*map(tr, (*MORE_LEGEND, *LEGEND, TOKENS_LEGEND))]))
    data = Table([Column(tr("source"), is_literal=True), Column(tr("characters"), ","), *columns], all_rows)
    if figures:
        with_bits = [[*row, result.model_bits_per_byte] for row, result in zip(all_rows, results, strict=True)]
        data = Table([*data.columns, Column(tr("bits a byte"), ".3f")], with_bits)
    elif len(costs.texts) > len(results) // len(tokenizers) or costs.reference:
        data = _costs_table(names, costs)
    return Page(tr("Tokenizers measured"), listed(names), sections, data)


def _tokens_table(a: Tokenizer, b: Tokenizer, ids: Sequence[tuple[int | None, int | None]]) -> Table:
    """A row is a token's id in each, or None where one lacks it."""
    columns = [Column(tr("token"), is_literal=True), Column(tr("id in A"), "d"), Column(tr("id in B"), "d")]

    def label(in_a: int | None, in_b: int | None) -> str:
        return token_label(b.vocabulary.marked(in_b or 0) if in_a is None else a.vocabulary.marked(in_a))

    return Table(columns, [[label(*both), *both] for both in ids])


def _settings_section(found: Differences) -> Section:
    columns = [Column(title, is_literal=True) for title in (tr("setting"), "A", "B")]
    rows: list[list[Cell]] = []
    for key, values in found.settings.items():
        public = [value and without_private_text(value) for value in values]
        rows.append([key, *(value or tr("none") for value in parting_of(public, SETTING_WIDTH))])
    blocks: list[Block] = (
        [Table(columns, rows)] if rows else [headed(tr("Same"), tr("the pipeline, the roles and the chat template"))]
    )
    if found.merges_differ:
        blocks.append(headed(tr("Differs"), tr("the merges of the tokens that both have, or their order")))
    return Section(tr("Settings"), blocks)


def _changes_sections(a: Tokenizer, b: Tokenizer, changes: EncodingChanges, report: Report) -> list[Section]:
    columns = [Column(tr("tokenizer")), Column(tr("tokens"), ","), Column(tr("ch/tok"), ".2f")]
    rows: list[list[Cell]] = [
        ["A", changes.tokens_before, changes.chars_per_token_before],
        ["B", changes.tokens_after, changes.chars_per_token_after],
    ]
    title, blocks = corpus_section(report)
    texts = coloured_texts(excerpt_of(changes.examples), [a, b], ["A", "B"])
    return [Section(title, [*blocks, changes.describe(), Table(columns, rows)]), *tokens_section(texts)]


def difference_page(
    a: Tokenizer, b: Tokenizer, found: Differences, on_corpus: tuple[EncodingChanges, Report] | None
) -> Page:
    name_a, name_b = tokenizer_names([a.name, b.name])
    kinds = {
        tr("Only A"): _tokens_table(a, b, [(token, None) for token in found.only_a]),
        tr("Only B"): _tokens_table(a, b, [(None, token) for token in found.only_b]),
        tr("Moved"): _tokens_table(a, b, found.moved),
    }
    columns = [
        Column(""),
        Column(tr("tokenizer"), is_literal=True),
        Column(tr("vocab"), ","),
        Column(tr("only in it"), ","),
        Column(tr("in both"), ","),
    ]
    rows: list[list[Cell]] = [
        ["A", name_a, a.vocab_size, len(found.only_a), len(found.same)],
        ["B", name_b, b.vocab_size, len(found.only_b), len(found.same)],
    ]
    sections = [Section(tr("Vocabulary"), [Table(columns, rows)]), _settings_section(found)]
    sections += _changes_sections(a, b, *on_corpus) if on_corpus else []
    sections += [Section(title, first_rows(table)) for title, table in kinds.items() if table.rows]
    data = Table(_tokens_table(a, b, []).columns, [row for table in kinds.values() for row in table.rows])
    return Page(tr("How two tokenizers differ"), tr("A is {a}, and B is {b}.", a=name_a, b=name_b), sections, data)
