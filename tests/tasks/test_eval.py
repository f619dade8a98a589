"""Each figure against a value worked out on paper."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, assert_clean_error, model_of, outside_data, write_jsonl

import tokui
from tokui import TrainerModel
from tokui.analysis import text_sample
from tokui.analysis.metrics import measure, renyi_efficiency
from tokui.analysis.text_sample import TextSample
from tokui.core.progress import SILENT
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers import decoding
from tokui.corpus.selection import Selection
from tokui.formats.load import open_tokenizer
from tokui.tasks import count
from tokui.tasks.compare import trials_of
from tokui.tasks.evaluate import evaluate
from tokui.tokenizer import chunks
from tokui.tokenizer.initial import character_tokenizer


def trained(documents, preset="default", **changes):
    model = model_of(documents, preset, **changes)
    model.run()
    return model.tokenizer


def test_compression_fallback_and_use():
    # `ab`, `ab`, then three bytes for 龘 and one for `z`: 6 characters, 8 bytes, 6 tokens of 5 kinds.
    found = measure(trained(["ab", "ab"]), ["abab", "龘z"])
    assert (found.vocab_size, found.characters, found.tokens, found.vocab_used) == (262, 6, 6, 5)
    assert (found.bytes_per_token, found.fallback_rate, found.oov_rate) == (8 / 6, 2 / 6, 0)
    found = measure(trained(["ab", "ab"]), ["ababab", "a"])
    assert (found.chars_per_token, found.tokens_per_char, found.lossless) == (7 / 4, 4 / 7, True)


def test_at_byte_level_only_characters_that_are_cut_count_as_fallback():
    assert measure(trained(["熊", "熊"], "gpt4"), ["a熊猫é"]).fallback_rate == 2 / 4


def test_unknown_characters_and_the_first_difference():
    found = measure(trained(["ab", "ab"], "classroom"), ["ab", "a猫猫b"])
    assert (found.oov_rate, found.lossless, found.bits_per_byte) == (2 / 6, False, None)
    assert found.first_difference == {"text": "a猫猫b", "decoded": "a<unk><unk>b"}
    assert not measure(trained(["ab", "ab"], "classroom"), ["  ab"]).lossless


def test_renyi_efficiency_is_over_the_whole_vocabulary():
    assert renyi_efficiency(np.array([4, 2, 1, 1])) == pytest.approx(0.730167, abs=1e-6)
    assert measure(character_tokenizer("c", "abcdefgh"), ["aaaabbcd"]).renyi_efficiency == pytest.approx(
        0.486778, abs=1e-6
    )


def test_bits_per_byte():
    # Fitted on `ababababa`: P(b) = (4 + 1) / (9 + 2); `a` is followed 4 times, by 1 kind, always `b`.
    found = measure(character_tokenizer("c", "ab"), ["ababababab"])
    assert found.bits_per_byte == pytest.approx(-math.log2((4 + 5 / 11) / (4 + 1)))


def test_the_sample_is_capped_and_spread(monkeypatch):
    monkeypatch.setattr(text_sample, "SAMPLE_CHARACTERS", 1000)
    sample = TextSample()
    sample.add(f"{number:05}" for number in range(50_000))
    fitted, scored = sample.split()
    assert (len(fitted), len(scored)) == (180, 20) and int(fitted[0]) < 5000 and int(scored[0]) > 40_000


def test_a_long_document_is_measured_in_parts_to_the_same_figures(monkeypatch):
    text = (SAMPLES / "english.txt").read_text("utf-8")
    encoder = trained([text[:3000]])
    whole = measure(encoder, [text])
    monkeypatch.setattr(chunks, "PART", 400)
    assert measure(encoder, [text]) == whole


def test_eval_has_a_row_for_each_tokenizer_and_corpus_and_flags_training_text(cli):
    write_jsonl(Path("seen.jsonl"), ["abab"] * 2)
    write_jsonl(Path("copy.jsonl"), ["abab"] * 2)
    Path("new.txt").write_text("  ab\nba\n")
    cli("train", "seen.jsonl", "-o", "ours")
    cli("train", "samples/classroom.txt", "-o", "lossy")
    command = ["eval", "copy.jsonl", "new.txt", "-t", "ours", "-t", "lossy"]
    rows = json.loads(cli(*command, "--json").stdout)
    assert [
        (row["tokenizer"], row["corpus"], row["characters"], row["lossless"], row["trained_on"]) for row in rows
    ] == [
        ("ours", "copy.jsonl", 8, True, True),
        ("lossy", "copy.jsonl", 8, False, False),
        ("ours", "new.txt", 8, True, False),
        ("lossy", "new.txt", 8, False, False),
    ]
    assert "copy.jsonl: lossy decodes 'abab' as" in cli(*command).stdout
    done = cli(*command, "--all-measures")
    assert "ours was trained on copy.jsonl" in done.stderr
    assert "lossy decodes '  ab\\nba\\n' as '<unk>" in done.stdout and "stand-in" in done.stdout


CODE = (SAMPLES / "python.txt").read_text("utf-8")


def evaluated(tokenizer, source, **options):
    results, _ = evaluate([tokenizer], Selection((str(source),), ReadOptions(**options)), SILENT)
    return results[0].metrics


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 700)
    monkeypatch.setattr(count, "BATCH", 900)
    monkeypatch.setattr(chunks, "PART", 400)
    monkeypatch.setattr(text_sample, "EXCERPT", 250)
    monkeypatch.setattr(count, "BLOCK", 500)


def test_plain_text_counts_as_whole_files_unless_it_is_cut_up(published, tmp_path, small_parts):
    gpt2, files, records = published("gpt2"), [CODE + "\n\nend = wor", "ds\n\n\n" + CODE], ["wor", "ds"]
    for number, text in enumerate(files):
        (tmp_path / f"{number}.py").write_bytes(text.encode())
    write_jsonl(tmp_path / "records.jsonl", records)
    by_line = [line for text in files for line in text.splitlines(keepends=True)]
    counts = []
    for document, texts in ((None, files), ("file", files), ("line", by_line)):
        found = evaluated(gpt2, tmp_path, document=document)
        assert found == measure(gpt2, texts + records)
        assert found.tokens == sum(len(gpt2.encode(text)) for text in texts + records)
        counts.append(found.tokens)
        model = TrainerModel()
        model.load(tmp_path, options=ReadOptions(document=document))
        assert [trial.measure() for trial in trials_of([gpt2], model.snapshot())] == [found]
    assert counts[0] != counts[2]


def test_a_file_is_still_whole_after_the_filters(published, tmp_path):
    """A long text is filtered by passage. What stays is one text, so tokens cross the gaps between passages."""
    gpt2 = published("gpt2")
    passages = [
        f"This is the paragraph with the number {number}, and it is like no other.\n\n\n" for number in range(150)
    ]
    (tmp_path / "a.txt").write_bytes("".join([*passages[:100], passages[7], *passages[100:]]).encode())
    assert evaluated(gpt2, tmp_path, filters={"exact": True}) == measure(gpt2, ["".join(passages)])


def test_a_part_that_starts_with_a_space_is_no_loss(tmp_path, small_parts):
    mistral, text = open_tokenizer(str(outside_data("tokenizers/mistral"))), "I" + " am" * 900 + " a b" * 900
    (tmp_path / "a.txt").write_text(text)
    found = evaluated(mistral, tmp_path)
    assert (found.tokens, found.characters, found.lossless) == (len(mistral.encode(text)), len(text), True)


def test_the_table_has_the_tokens_and_fits_80_columns_with_any_name(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "a-tokenizer-with-a-name-as-long-as-on-the-hub"
    for folder in (name, "short"):
        cli("train", "samples/python.txt", "--merges=50", "-o", folder)
    count = int(cli("encode", "-t", name, "--count", stdin=CODE).stdout)
    done = cli("eval", "samples/python.txt", "-t", name, "-t", "short")
    _, heading, own_line, figures, short, *_ = done.stdout.splitlines()
    assert heading.split()[2] == "tokens" and own_line == name and "short was trained on" in done.stderr
    assert figures.split()[1] == short.split()[2] == f"{count:,}"
    assert len(heading) == len(figures) == len(short) <= 80


def test_a_folder_gives_one_matrix_of_costs_that_fits_80_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    Path("texts").mkdir()
    for name, text in {"en.txt": "ab", "ko.txt": "한국", "[b]x.txt": "abcd"}.items():
        Path("texts", name).write_text(text, "utf-8")
    model_of(["xy"], "gpt4").export("bytes")
    tokenizers = [word for number in range(9) for word in ("-t", shutil.copytree("bytes", f"tokenizer-{number}"))]
    flags = ["texts", *tokenizers, "--relative-to", "EN"]
    lines = cli("eval", *flags, "--report", "r.md", "--report", "r.csv").stdout.splitlines()
    assert max(map(len, lines)) <= 80 and "Rényi" not in "".join(lines)
    assert [line.split()[:2] for line in lines[2:5]] == [["en.txt", "1.00"], ["[b]x.txt", "2.00"], ["ko.txt", "3.00"]]
    assert lines[6].split()[:4] == ["worst", "over", "best", "3.00"] and lines[7].split()[:2] == ["Gini", "0.222"]
    assert sum(line.count("tokenizer-") for line in lines) == 9
    assert "0.222" in Path("r.md").read_text("utf-8") and '"ko.txt",3.0' in Path("r.csv").read_text("utf-8")
    first = json.loads(cli("eval", *flags, "--json").stdout)[0]
    assert (first["tokens"], first["worst_over_best"], first["bits_per_byte"] is None) == (12, 3, False)
    assert [(file["tokens"], file["relative_cost"]) for file in first["by_file"]] == [(4, 2), (2, 1), (6, 3)]
    assert "Rényi" in cli("eval", "texts", "-t", "bytes", "--all-measures").stdout
    assert_clean_error(cli("eval", "texts", "-t", "bytes", "--relative-to", "fr"), "fr", "ko.txt")


def test_tamil_costs_eleven_and_a_half_times_english_under_smollm2(published):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    published(name)
    (row,) = tokui.evaluate(outside_data("udhr"), name, relative_to="en")
    assert max(row["by_file"], key=lambda file: file["tokens"])["file"].endswith("ta.txt")
    assert row["worst_over_best"] == pytest.approx(11.5, abs=0.05)
