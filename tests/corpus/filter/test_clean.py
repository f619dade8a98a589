import base64
import gzip
import json
import random
import re
import string
import sys
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, assert_clean_error, documents_in, outside_data, write_jsonl

from tokui.core.parallel import Workers
from tokui.core.progress import SILENT
from tokui.corpus.documents import Document
from tokui.corpus.filter import pipeline, quality
from tokui.corpus.filter.candidate import Candidate
from tokui.corpus.filter.dedup import exact
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.stream import read_corpus


def paragraphs(name):
    return [line for line in (SAMPLES / name).read_text("utf-8").splitlines() if len(line) > 60]


CHINESE, ENGLISH, KOREAN = map(paragraphs, ("chinese.txt", "english.txt", "korean.txt"))
ADVERTISEMENT = "点击这里免费领取限量优惠券，名额有限先到先得。"


def verdicts(texts, workers=None, **filters):
    documents = ((0, Document(text)) for text in texts)
    return list(pipeline.Cleaner(ReadOptions(filters=filters), Report()).judge(documents, Workers(workers)))


def faults(texts):
    return quality.faults(list(map(Candidate, texts)))


def records_in(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def cleaned(cli, texts, *flags):
    done = cli("clean", write_jsonl(Path("c.jsonl"), texts), "-o", "out.jsonl", "--force", *flags)
    assert done.returncode == 0, done.stderr
    return [record["text"] for record in records_in("out.jsonl")]


def altered(text, chance):
    characters = list(text)
    for place in chance.sample(range(len(text)), max(1, len(text) // 100)):
        characters[place] = chr(chance.randrange(0x4E00, 0x9FA5))
    return "".join(characters)


def similarity(one, other):
    one, other = ({text[at : at + 5] for at in range(len(text) - 4)} for text in (one, other))
    return len(one & other) / len(one | other)


@pytest.mark.slow
def test_planted_copies_go_and_unlike_documents_stay():
    texts, chance = documents_in(outside_data("corpora/zh.jsonl.xz")), random.Random(0)
    originals = chance.sample(texts, 2000)
    planted = [*texts, *originals[:1000], *(altered(text, chance) for text in originals[1000:])]
    found = verdicts(planted, exact=True, near=True)
    assert all(verdict.dropped_by == "exact" for verdict in found[-2000:-1000])
    assert sum(verdict.dropped_by == "near" for verdict in found[-1000:]) >= 950
    pairs = [(v.document.text, planted[v.reason.detail - 1]) for v in found if v.dropped_by == "near"]
    assert sum(similarity(*pair) < 0.6 for pair in pairs) < 0.005 * len(pairs)


@pytest.mark.parametrize(
    "name", ["zh.jsonl.xz", "en.txt.xz", "code.jsonl.xz", "ja.txt.xz", "ko.txt.xz", "tinyshakespeare.txt"]
)
@pytest.mark.slow
def test_quality_filters_spare_real_text(name):
    selection = Selection((str(outside_data(f"corpora/{name}")),), ReadOptions(document="paragraph"))
    documents = read_corpus(selection, Report(), SILENT)
    found = verdicts((document.text for _, document in documents), quality=True)
    assert sum(len(v.document.text) for v in found if v.dropped_by) < 0.01 * sum(len(v.document.text) for v in found)


def test_quality_filters_spare_other_scripts_and_short_sentences():
    lines = [
        line
        for path in outside_data("udhr").iterdir()
        for line in path.read_text("utf-8").splitlines()
        if len(line) > 30
    ]
    lines += [sentence for text in CHINESE + KOREAN for sentence in re.findall("[^。.]{8,}.", text)]
    assert sum(map(bool, faults(lines))) < 0.005 * len(lines)


@pytest.mark.parametrize(("name", "documents"), [("poetry-shijing.json", 305), ("poetry-lunyu.json", 20)])
def test_no_ode_or_chapter_of_the_classics_is_junk(cli, name, documents):
    summary = json.loads(cli("clean", outside_data(f"real-files/{name}"), "-o", "out.jsonl", "--json").stdout)
    assert summary["documents"] == summary["kept"] == documents


def test_classical_verse_is_not_random_but_random_characters_in_its_metre_are():
    verse = [
        "螽斯羽，诜诜兮。宜尔子孙，振振兮。螽斯羽，薨薨兮。宜尔子孙，绳绳兮。",
        "蔽芾甘棠，勿翦勿伐，召伯所茇。蔽芾甘棠，勿翦勿敗，召伯所憩。",
        "青青河畔草，郁郁园中柳。盈盈楼上女，皎皎当窗牖。娥娥红粉妆，纤纤出素手。",
        "迢迢牽牛星皎皎河漢女纖纖擢素手札札弄機杼終日不成章泣涕零如雨",
        "浴兰汤兮沐芳，华采衣兮若英。灵连蜷兮既留，烂昭昭兮未央。",
        "寻寻觅觅，冷冷清清，凄凄惨惨戚戚。乍暖还寒时候，最难将息。",
    ]
    assert faults(verse) == [None] * len(verse)
    chance = random.Random(0)
    in_metre = [re.sub("(....)", r"\1，", JUNK["everyday han"](chance)) for _ in range(200)]
    assert sum(map(bool, faults(in_metre))) >= 190


def drawn(alphabet):
    return lambda chance: "".join(chance.choices(alphabet, k=chance.randint(50, 600)))


def misread(texts, saved, read):
    return lambda chance: chance.choice(texts).encode(saved, "ignore").decode(read, "replace")


JUNK = {
    "short": lambda chance: chance.choice(["顶", "ok", "沙发！", "thanks!", " \n", "감사"]),
    "letters": drawn(string.ascii_lowercase),
    "words": drawn(string.ascii_lowercase + " " * 4),
    "printable": drawn(string.ascii_letters + string.digits + string.punctuation),
    "base64": lambda chance: base64.b64encode(chance.randbytes(90)).decode(),
    "hex": drawn("0123456789abcdef"),
    "han": drawn([chr(code) for code in range(0x4E00, 0x9FA6)]),
    "everyday han": drawn(
        [bytes([high, low]).decode("gb2312") for high in range(0xB0, 0xD7) for low in range(0xA1, 0xFF)]
    ),
    "hangul": drawn([chr(code) for code in range(0xAC00, 0xD7A4)]),
    "symbols": drawn(string.punctuation + "★☆→■。！ ab1"),
    "phrase": lambda chance: chance.choice(CHINESE + ENGLISH)[: chance.randint(4, 60)] * chance.randint(8, 90),
    "utf-8 as cp1252": misread(CHINESE + KOREAN, "utf-8", "cp1252"),
    "utf-8 as latin-1": misread([text.replace("e", "é", 2) for text in ENGLISH], "utf-8", "latin-1"),
    "utf-8 as gbk": misread(CHINESE, "utf-8", "gbk"),
    "gbk as latin-1": misread(CHINESE, "gbk", "latin-1"),
    "gbk as utf-8": misread(CHINESE, "gbk", "utf-8"),
}


@pytest.mark.parametrize("kind", JUNK)
def test_quality_filters_catch_planted_junk(kind):
    chance = random.Random(kind)
    assert sum(map(bool, faults([JUNK[kind](chance) for _ in range(200)]))) >= 190


def test_an_advertisement_becomes_a_token_and_clean_prevents_that(cli):
    Path("c.txt").write_text("\n\n".join(CHINESE + [ADVERTISEMENT] * 200), "utf-8")
    for flags, count in (([], 1), (["--clean"], 2)):
        assert cli("train", "c.txt", "-o", "out", "--force", *flags).returncode == 0
        tokens = int(cli("encode", "-t", "out", "--count", "点击这里免费领取限量优惠券").stdout)
        assert tokens == 1 if count == 1 else tokens > 8
    assert json.loads(Path("out/tokui.json").read_bytes())["corpus"]["options"]["filters"]["near"]
    assert cli("train", "--resume", "out", "--min-frequency=1", "-o", "more").stderr.count("changed") == 0


@pytest.mark.smoke
def test_records_keep_their_fields_and_order_and_every_removal_is_accounted_for(cli):
    texts = [CHINESE[0], "ok", ENGLISH[0] + "\ud83c", CHINESE[0], altered(ENGLISH[0], random.Random(0)), KOREAN[0]]
    records = [{"id": number, "body": {"text": text}, "tags": ["a"]} for number, text in enumerate(texts)]
    Path("c.jsonl").write_text(contents := "".join(json.dumps(record) + "\n" for record in records))
    command = ["clean", "c.jsonl", "--field=body.text", "-o", "out.jsonl", "--rejected", "r.jsonl", "--force"]
    summary = json.loads(cli(*command, "--json").stdout)
    assert (summary["documents"], summary["kept"], summary["removed"]) == (6, 3, {"quality": 1, "exact": 1, "near": 1})
    assert records_in("out.jsonl") == [records[0], records[2], records[5]]
    reasons = [(row["record"]["id"], row["reason"]) for row in records_in("r.jsonl")]
    assert reasons == [(1, "too short"), (3, "a copy of document 1"), (4, "nearly document 3")]
    assert "quality: 1 document, 2 characters\n           too short: ok" in cli(*command).stdout
    assert Path("c.jsonl").read_text() == contents


def test_each_filter_can_be_turned_off(cli):
    texts = [ENGLISH[0], ENGLISH[0], ENGLISH[0] + " The end.", "ok"]
    assert cleaned(cli, texts, "--no-quality") == [texts[0], "ok"]
    assert cleaned(cli, texts, "--no-near") == cleaned(cli, texts, "--similarity=1") == [texts[0], texts[2]]
    assert cleaned(cli, texts, "--no-near", "--no-exact", "--no-quality") == texts


@pytest.mark.parametrize(("unit", "gap"), [("paragraph", "\n\n"), ("line", "\n")])
def test_the_documents_that_a_user_asks_for_are_judged_alone_and_become_records(cli, unit, gap):
    Path("c.txt").write_text(gap.join([ENGLISH[0], "ok", ENGLISH[1], ENGLISH[0]]), "utf-8")
    assert cli("clean", "c.txt", "-o", "out.jsonl.gz", "--document", unit).returncode == 0
    kept = list(map(json.loads, gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()))
    assert kept == [{"text": ENGLISH[0] + gap}, {"text": ENGLISH[1] + gap}]
    filtered = documents_in("c.txt", document=unit, filters=Filters(exact=True, quality=True))
    assert filtered == [row["text"] for row in kept]


def test_paragraphs_that_were_asked_for_and_are_not_there_get_a_warning(cli):
    for text in ("title\n\n" + "one line\n" * 2000, "one line\n" * 30):
        Path("lines.txt").write_text(text)
        done = cli("clean", "lines.txt", "lines.txt", "-o", "l.jsonl", "--force", "--document=paragraph")
        assert done.stderr.count("--document line") == 1


def test_repeated_lines_and_passages_are_cut_from_all_but_the_first(cli):
    footer, passage = "版权所有，未经许可不得转载。", ENGLISH[0]
    texts = [
        f"{CHINESE[0]}\n{footer}\n",
        f"{footer}\n{CHINESE[1]}",
        f"甲{passage}乙{passage}",
        f"{CHINESE[2]}{passage}{CHINESE[3]}",
        footer,
    ]
    assert cleaned(cli, texts, "--repeats", "--rejected=r.jsonl") == [
        texts[0],
        CHINESE[1],
        texts[2],
        CHINESE[2] + CHINESE[3],
    ]
    assert [row["text"] for row in records_in("r.jsonl")] == [footer + "\n", passage, footer]


@pytest.mark.smoke
def test_languages(cli, monkeypatch):
    assert cleaned(cli, [KOREAN[0], CHINESE[0], ENGLISH[0]], "--language", "ZH,en") == [CHINESE[0], ENGLISH[0]]
    assert_clean_error(cli("clean", "c.jsonl", "-o", "x.jsonl", "--language=chinese"), "chinese", "zh")
    monkeypatch.setitem(sys.modules, "py3langid.langid", None)
    assert_clean_error(cli("clean", "c.jsonl", "-o", "x.jsonl", "--language=zh"), "pip install py3langid")


def test_only_the_near_filter_needs_rensa(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "rensa", None)
    assert cleaned(cli, [ENGLISH[0]] * 2, "--no-near") == [ENGLISH[0]]
    assert_clean_error(cli("clean", "c.jsonl", "-o", "x.jsonl"), "pip install 'rensa", "--no-near")


def test_a_blocklist_matches_whole_words_where_there_are_spaces(cli):
    terms = ["Ass", "", " 赌场 ", "c++", "free money", *(f"term{number}" for number in range(100_000))]
    Path("terms.txt").write_bytes("\r\n".join(terms).encode("utf-8-sig"))
    stay, go = (
        ["a classic assembly", "free moneybags", "term100000"],
        ["an ASS.", "去赌场玩", "学ass吧", "c++17", "term99999!"],
    )
    assert cleaned(cli, go + stay, "--no-quality", "--blocklist=terms.txt") == stay


def test_the_users_own_filter(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_filters.py").write_text(
        "def ascii(texts): return map(str.isascii, texts)\ndef score(texts): return [0.5]"
    )
    assert cleaned(cli, [CHINESE[0], ENGLISH[1]], "--filter", "own_filters:ascii") == [ENGLISH[1]]
    for name, words in (
        ("own_filters:score", "True or False"),
        ("own_filters:lacking", "AttributeError"),
        ("own", "MODULE"),
    ):
        assert_clean_error(cli("clean", "c.jsonl", "-o", "x.jsonl", "--filter", name), words)
        assert not Path("x.jsonl").exists()


def test_the_input_is_never_the_output(cli):
    before = write_jsonl(Path("c.jsonl"), ["ok"]).read_bytes()
    assert_clean_error(cli("clean", "c.jsonl", "-o", "./c.jsonl", "--force"), "never changed")
    assert_clean_error(cli("clean", ".", "-o", "x.jsonl", "--rejected", "c.jsonl", "--force"), "never changed")
    assert_clean_error(cli("train", "c.jsonl", "--clean", "-o", "out"), "leave nothing")
    assert Path("c.jsonl").read_bytes() == before


def test_neither_workers_nor_batches_change_the_outcome(monkeypatch):
    chance = random.Random(0)
    changes = (
        str,
        lambda text: altered(text, chance),
        lambda text: text + chance.choice(CHINESE),
        lambda text: text[:3],
    )
    texts = [chance.choice(changes)(chance.choice(CHINESE + ENGLISH)) for _ in range(400)]
    filters = dict.fromkeys(("exact", "near", "quality", "repeats"), True)
    expected = verdicts(texts, 1, **filters)
    assert {verdict.dropped_by for verdict in expected} == {None, *filters}
    monkeypatch.setattr(pipeline, "BATCH_DOCUMENTS", 7)
    assert verdicts(texts, 1, **filters) == verdicts(texts, 5, **filters) == expected


def test_the_index_of_keys_acts_like_a_dict(monkeypatch):
    monkeypatch.setattr(exact, "LONGEST_RUN", 300)
    chance, seen, plain = np.random.default_rng(0), exact.FirstSeen(), {}
    for start in range(0, 5000, 50):
        keys, values = chance.integers(2000, size=50), np.arange(start, start + 50)
        assert seen.settle(keys, values).tolist() == list(map(plain.setdefault, keys.tolist(), values.tolist()))
