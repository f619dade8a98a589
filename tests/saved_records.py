"""Records saved in each form that people have them in, and read back."""

import csv
import json
from pathlib import Path

import pyarrow
from pyarrow import parquet

from tokui import ReadOptions
from tokui.core.progress import SILENT
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.stream import read_corpus


def saved(records, form="jsonl"):
    """A table has its lists and objects as JSON."""
    path = Path(f"records.{form}")
    names = list(dict.fromkeys(name for record in records for name in record)) if form != "jsonl" else []
    if form == "parquet":
        table = pyarrow.table({name: [record.get(name) for record in records] for name in names})
        parquet.write_table(table, path, row_group_size=100)
    elif form == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = [[record.get(name) for name in names] for record in records]
            cells = [[json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row] for row in rows]
            csv.writer(file).writerows([names, *cells])
    else:
        path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return str(path)


def read(name, report=None, **options):
    selection = Selection((str(name),), ReadOptions(**options))
    return [document for _, document in read_corpus(selection, report or Report(), SILENT)]
