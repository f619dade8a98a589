"""Find the prose in records of no known shape, a batch at a time."""

from collections import defaultdict

from tokui.corpus.account import MAX_PATHS
from tokui.corpus.paths import Part
from tokui.corpus.prose import is_prose, is_repetitive, is_sentence


class ProseSearch:
    """For one file. Every batch is looked at, so a field that starts late, or starts with short values, is found."""

    def __init__(self) -> None:
        self._prose: set[str] = set()
        self._labels: set[str] = set()

    def _prose_among(self, columns: dict[str, list[str]], is_beside_prose: bool) -> set[str]:
        return {
            path
            for path, values in columns.items()
            if path in self._prose
            or is_prose(path, values, is_label=path in self._labels, is_beside_prose=is_beside_prose)
        }

    def _judge(self, columns: dict[str, list[str]]) -> set[str]:
        repetitive = {path for path, values in columns.items() if is_repetitive(values)}
        varied = {path: values for path, values in columns.items() if path not in repetitive}
        if len(self._labels) < MAX_PATHS and self._prose_among(varied, False):
            self._labels |= repetitive  # Where everything repeats, that says nothing.
        prose = self._prose_among(columns, False) and self._prose_among(columns, True)
        if len(self._prose) < MAX_PATHS:
            self._prose |= prose
        return prose

    def parts(self, batch: list[list[Part]], may_be_lone: bool) -> list[list[Part]]:
        """From all the strings of each record, those to read. A sentence is read wherever it stands."""
        columns = defaultdict(list)
        for strings in batch:
            for path, text in strings:
                columns[path].append(text)
        prose = self._judge(columns)
        found = [[part for part in strings if part[0] in prose or is_sentence(part[1])] for strings in batch]
        if may_be_lone and not any(found):
            candidates = [path for path in columns if "." not in path] or list(columns)
            if len(candidates) == 1 and candidates[0].lower() != "id":
                self._prose.update(candidates)  # A file of names or of formulas has no prose, and is a corpus.
                return self.parts(batch, False)
        return found
