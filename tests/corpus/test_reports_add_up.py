import random

from tokui import ReadOptions
from tokui.core.progress import SILENT
from tokui.corpus.readers.file import stream_files
from tokui.corpus.report import Report
from tokui.corpus.sources.files import files_of

# Each but the first earns a warning that is given only once, or only a few times.
FILES = [
    (".jsonl", b'{"text":"plain"}\n'),
    (".jsonl", b'{"text":"a"}\n{broken\n{"text":null}\n'),
    (".txt", "春风吹过山岗，河水慢慢流。".encode("gbk")),
    (".txt", b"one line\n" * 30),
    (".png", b"\x89PNG\r\n\x1a\n\0\0"),
]


def test_the_reports_of_shards_add_up_to_that_of_one_stream(tmp_path):
    chance, options = random.Random(0), ReadOptions(document="paragraph")
    for number, (suffix, contents) in enumerate(FILES * 7):
        (tmp_path / f"{number}{suffix}").write_bytes(contents)
    files = files_of(str(tmp_path), ReadOptions(), SILENT)
    for size in (1, 3, 8):
        chance.shuffle(files)
        whole, added, steps = Report(), Report(), []
        expected = list(stream_files(files, options, whole, lambda _: None))
        found = []
        for first in range(0, len(files), size):
            own = Report()
            found += stream_files(files[first : first + size], options, own, steps.append)
            added.add(own)
        assert found == expected
        assert added == whole
        assert sum(steps) == sum(file.size for file in files)
        assert (whole.skipped, whole.skipped_files, len(whole.warnings)) == (14, 7, 5 + 5 + 1)
