"""What a command says about the corpus that it read."""

from tokui.core.display import counted, size_text
from tokui.corpus.documents import Report
from tokui.corpus.loading import Origin


def reading_notes(report: Report) -> str:
    skips = [
        counted(number, noun) for number, noun in ((report.skipped, "record"), (report.skipped_files, "file")) if number
    ]
    notes = "".join(f", {name}" for name in report.encodings)
    notes += f"; from {', '.join(name[:30] for name in list(report.fields)[:8])}" * bool(report.fields)
    return notes + f"; {' and '.join(skips)} skipped" * bool(skips)


def share_lines(report: Report) -> list[str]:
    total = sum(share.bytes for share in report.shares)
    is_telling = len(report.shares) > 1 or report.shares[0].bytes_seen
    return [f"         {share.describe(total)}" for share in report.shares] if is_telling else []


def removal_lines(report: Report) -> list[str]:
    lines = []
    for name, removal in report.removed.items():
        lines.append(f"Removed  {name}: {removal.describe()}")
        lines += [f"           {reason}: {text[:40]}" for reason, text in removal.examples]
    return lines


def corpus_lines(origin: Origin, report: Report | None) -> list[str]:
    sizes = f"{counted(origin.documents, 'document')}, {counted(origin.characters, 'character')}"
    line = f"Read     {origin.name}: {sizes}, {size_text(origin.bytes)}"
    return [line + reading_notes(report), *share_lines(report), *removal_lines(report)] if report else [line]
