"""What a command says about the corpus that it read."""

from tokui.corpus.loading import Origin
from tokui.corpus.readers import Report
from tokui.display import counted, size_text


def corpus_lines(origin: Origin, report: Report | None) -> list[str]:
    skipped = f"; {counted(origin.skipped, 'record')} skipped" if origin.skipped else ""
    sizes = f"{counted(origin.documents, 'document')}, {counted(origin.characters, 'character')}"
    return [f"Read     {origin.name}: {sizes}, {size_text(origin.bytes)}{skipped}"]
