"""With no flags, cleaning takes junk and copies, and nothing that somebody meant to have."""

import json
import random
from pathlib import Path

import pytest
from support import SAMPLES, documents_in, outside_data

from tokui.corpus.options import Filters

USUAL = Filters(exact=True, near=True, quality=True)
ENGLISH = [line for line in (SAMPLES / "english.txt").read_text("utf-8").splitlines() if len(line) > 200]
CHINESE = [line for line in (SAMPLES / "chinese.txt").read_text("utf-8").splitlines() if len(line) > 100]
PROMPT = " ".join(ENGLISH)[:400].rpartition(" ")[0] + "."
EXCHANGES = [
    ("How do I reset my password?", "Choose Forgotten password on the first page, and follow the link that we send."),
    ("What is 2+2?", "4"),
    ("What is 3+3?", "6"),
    ("Is 17 a prime number?", "Yes."),
    ("Is 19 a prime number?", "Yes."),
    ("Is a cat a mammal?", "Yes."),
    ("Is a bat a mammal?", "Yes."),
    ("猫是动物吗？", "是"),
    ("狗是动物吗？", "是"),
]


def chat(*turns, system=None):
    roles = ["user", "assistant"] * len(turns)
    opening = [{"role": "system", "content": system}] if system else []
    return {"messages": opening + [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]}


SHAPES = {
    "system": lambda shared, asked, answer: chat(asked, answer, system=shared),
    "pasted before": lambda shared, asked, answer: chat(f"{shared}\n\n{asked}", answer),
    "pasted after": lambda shared, asked, answer: chat(f"{asked} {shared}", answer),
    "passage": lambda shared, asked, answer: {"context": shared, "question": asked, "answer": answer},
    "alpaca": lambda shared, asked, answer: {"instruction": asked, "input": shared, "output": answer},
    "completion": lambda shared, asked, answer: {"prompt": f"{shared} {asked}", "completion": f" {answer}"},
    "chatml": lambda *texts: {
        "text": "".join(
            f"<|im_start|>{role}\n{text}<|im_end|>\n"
            for role, text in zip(("system", "user", "assistant"), texts, strict=True)
        )
    },
    "labels": lambda shared, asked, answer: {"text": f"{shared}\nQuestion: {asked}\nAnswer: {answer}"},
    "bare": lambda shared, asked, answer: {"text": f"{shared}\n{asked}\n{answer}"},
    "question first": lambda shared, asked, answer: {"text": f"{asked}\n{shared}\n{answer}"},
}


def rows_in(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def kept(cli, records, *flags):
    """What `clean` keeps. `--clean` on another command must agree."""
    Path("c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    done = cli("clean", "c.jsonl", "-o", "out.jsonl", "--force", *flags)
    assert done.returncode == 0, done.stderr
    assert flags or documents_in("c.jsonl", filters=USUAL) == documents_in("out.jsonl")
    return rows_in("out.jsonl")


def left_of(cli, *sources, flags=()):
    done = cli("clean", *sources, "-o", "out.jsonl", "--force", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    left = "".join(row["text"] for row in rows_in("out.jsonl"))
    assert flags or "".join(documents_in(*sources, filters=USUAL)) == left
    return left


@pytest.mark.parametrize("shared", [PROMPT, "\n".join(ENGLISH[:8])], ids=["prompt", "long passage"])
@pytest.mark.parametrize("shape", SHAPES)
def test_l1_what_is_shared_makes_no_copies(cli, shape, shared):
    records = [SHAPES[shape](shared, *exchange) for exchange in EXCHANGES]
    asked, answer = EXCHANGES[0]
    near_copy = SHAPES[shape](shared, asked, answer.replace("send.", "send!"))
    assert kept(cli, [*records, near_copy, records[1]]) == records


def test_l1_a_chat_with_a_few_slips_is_a_near_copy(cli):
    asked = "Could you tell me, in a paragraph, what you have been reading this week?"
    original = chat(asked, ENGLISH[2], system=PROMPT)
    copies = [
        chat(asked, ENGLISH[2].replace(" the ", " a ", 1), system=PROMPT),
        chat(asked, ENGLISH[2], system=PROMPT.replace("e", "3", 1)),
        chat(asked.upper().rstrip("?"), ENGLISH[2], system=PROMPT),
        chat(asked.replace("week", "weak"), ENGLISH[2], system=PROMPT),
    ]
    assert kept(cli, [original, *copies]) == [original]


def test_l1_other_questions_with_one_long_answer_and_other_last_answers_stay(cli):
    records = [chat(f"{opening}{asked}", ENGLISH[1]) for asked, _ in EXCHANGES for opening in ("", PROMPT)]
    records += [chat("Go on.", ENGLISH[0], "And then?", ENGLISH[1], "Why?", last) for last in ("No idea.", "Habit.")]
    assert kept(cli, records) == records


def test_l1_what_is_not_learned_tells_examples_apart_too(cli):
    pair = {"prompt": "Tell me a story.", "chosen": ENGLISH[0], "rejected": ENGLISH[1]}
    rated = {"prompt": "Largest moon?", "completion": "Ganymede."}
    duel = {"prompt": "Which is the largest moon?", "response_a": ENGLISH[0], "response_b": ENGLISH[1]}
    unweighted = chat("Hi", "Hello", "Bye", "Goodbye")
    unweighted["messages"][1]["weight"] = 0
    records = [
        *(pair, pair | {"rejected": ENGLISH[1] + " So there."}, pair | {"rejected": "No."}),
        pair | {"chosen": ENGLISH[1], "rejected": ENGLISH[0]},
        *(rated | {"label": True}, rated | {"label": False}),
        *(chat("Hi", "Hello", "Bye", "Goodbye"), unweighted),
        *(chat("What is this? <image>", "A cat.") | {"images": [name]} for name in ("1.png", "2.png")),
    ]
    assert kept(cli, [*records, pair | {"id": 7}]) == records
    duels = [duel | {"winner": winner} for winner in (0, 1)]
    assert kept(cli, duels) == duels


def test_an_article_with_other_words_or_a_footer_is_still_a_near_copy(cli):
    article = "\n".join(ENGLISH[:4])
    copies = [article.replace(" and ", " plus ", 3), article + "\nShare this page.", article.replace(" ", "\n", 9)]
    assert kept(cli, [{"text": text} for text in (article, *copies)]) == [{"text": article}]


def test_a_lower_similarity_lets_the_shared_strings_decide(cli):
    records = [{"text": f"{ENGLISH[0]} {ending}"} for ending in ("Written for the spring.", "Copied by a neighbour.")]
    assert kept(cli, records) == records
    assert kept(cli, records, "--similarity=0.6") == records[:1]


NOTATION = [
    r"$\frac{a}{b} = \sum_{i=0}^{n} (x_i - y_i)^{2} + \{[(-1)^{i}]\}$",
    r"$$x^{2}+y^{2}=(x+y)^{2}-(2)(x)(y)$$",
    "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |",
    "a | b\n--- | ---\n- | +\n+ | -",
    "| name | size |\n|------|------|\n" + "".join(f"| same row | {row % 3} |\n" for row in range(200)),
    "for (i=0;i<n;++i){a[i]=(b[i]+c[i])*d[i];}",
    "x = [\n" + "    [0, 0, 0, 0, 0, 0, 0, 0],\n" * 30 + "]",
    r"re.sub(r'(?<=[.!?])\s+(?=[^\w])', '', x)",
    " " * 60 + "Yours truly,\n" + " " * 70 + "Your neighbour",
]


def test_l2_the_rules_for_prose_spare_chats_code_formulas_and_tables(cli):
    chats = [chat("2+2?", "4"), chat("你好", "您好"), chat("½×½?", "¼"), chat("Say ha a lot.", "ha " * 200)]
    chats += [
        chat("Why do I see Ã© for é?", "The page is read in the wrong encoding."),
        {"prompt": "1+", "completion": "1"},
    ]
    records = chats + [{"text": text} for text in NOTATION]
    garbled = chat("你好".encode().decode("latin-1"), CHINESE[0].encode().decode("latin-1"))
    junk = [garbled, {"text": "ok"}, {"text": "Buy now (cheap) [here]! " * 40}, {"text": "★☆[→]■(!!)" * 2 + "a{;}"}]
    assert kept(cli, records + junk) == records


FUNCTION = """def {name}(path):
    check(path)

    with open(path, encoding='utf-8') as file:
        return file.read()


"""
PROGRAM = "".join(FUNCTION.format(name=f"read_{number}") for number in range(300))
REFRAIN = "    Row, row, the long way home,\n    under the bridge and over the foam.\n\n"


def articles(count, seed=0):
    """Each is unlike any other."""
    chance, words = random.Random(seed), " ".join(ENGLISH).lower().replace(".", "").split()
    return ["The " + " ".join(chance.choices(words, k=40)) + ".\n\n" for _ in range(count)]


def story(chapters):
    lines = '"No."\n\n"I have told you before that I will not go back there."\n\n* * * * *\n\n' + REFRAIN
    return "".join(f"Chapter {number}\n\n{text}{lines}" for number, text in enumerate(articles(chapters), 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", PROGRAM + f'"""{ENGLISH[0]}"""\n\n{ENGLISH[1]}\n\n' * 2),
        ("tiny.py", "x = 1\n"),
        ("program.txt", PROGRAM),
        ("notes.md", story(100) + articles(1)[0]),
        ("short.txt", story(2) + articles(1)[0]),
        ("novel.txt", story(100) + "THE END"),
    ],
    ids=lambda value: value[:12],
)
def test_l3_a_program_and_a_story_are_unchanged(cli, name, text):
    Path(name).write_text(text, "utf-8")
    assert left_of(cli, name) == text


@pytest.mark.parametrize("text", [story(2), story(100) + "THE END", "".join(f"{n}\n" for n in range(999))], ids=len)
def test_l3_a_second_copy_of_a_file_leaves_no_shreds(cli, text):
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(text, "utf-8")
    assert left_of(cli, "a.txt", "b.txt") == text


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_l3_a_long_file_of_articles_loses_its_junk_and_its_copies(cli, gap):
    own = [f"Report {number}{gap}{text.strip()}{gap}" for number, text in enumerate(articles(200))]
    advertisement = f"Click here to claim your free coupon today!{gap}"
    junk = ["qzx vbnk wrtp hgfd " * 20, "#$%^&*@!~" * 3 + "<>?/+=_-;:,.%$#@!~", CHINESE[0].encode().decode("latin-1")]
    junk = [text.replace("\x85", "") + gap for text in junk]
    near_copy = own[9].partition(gap)[2].replace("e", "c", 1)
    planted = [advertisement, *own[:50], own[3], *junk, *own[50:150], near_copy, advertisement * 9, *own[150:], own[7]]
    Path("c.txt").write_text("".join(planted), "utf-8")
    assert left_of(cli, "c.txt") == advertisement + "".join(own)


def test_repeats_cuts_neither_a_chat_nor_a_program(cli):
    records = [chat(ENGLISH[one], ENGLISH[other]) for one, other in ((0, 1), (2, 3), (0, 3))]
    assert kept(cli, records, "--repeats") == records
    programs = [FUNCTION.format(name="read"), FUNCTION.format(name="load") + "print(load(input()) * 2, 'was loaded')\n"]
    for name, text in zip(("a.py", "b.py"), programs, strict=True):
        Path(name).write_text(text)
    assert left_of(cli, "a.py", "b.py", flags=["--repeats"]) == "".join(programs)


def test_a_short_line_has_the_language_of_its_story_and_a_chat_that_of_its_turns(cli):
    Path("c.txt").write_text(text := story(100) + articles(1, seed=1)[0], "utf-8")
    assert left_of(cli, "c.txt", flags=["--language=en"]) == text
    records = [chat("今天天气怎么样？", "今天是晴天，很适合出门散步。", system=PROMPT)]
    assert kept(cli, records, "--language=zh") == records


@pytest.mark.slow
def test_each_file_of_real_code_stays_whole_or_goes_whole_as_a_copy(cli):
    texts = documents_in(outside_data("corpora/code.jsonl.xz"))
    Path("code").mkdir()
    for number, text in enumerate(texts):
        Path(f"code/{number:03}.py").write_text(text, "utf-8")
    for source in ("code", outside_data("corpora/code.jsonl.xz")):
        assert cli("clean", source, "-o", "out.jsonl", "--rejected", "r.jsonl", "--force").returncode == 0
        assert sorted(row["text"] for row in rows_in("out.jsonl") + rows_in("r.jsonl")) == sorted(texts)
        assert {row["filter"] for row in rows_in("r.jsonl")} <= {"exact", "near"}


@pytest.mark.slow
def test_every_distinct_record_of_the_real_files_stays(cli):
    for path in outside_data("real-files").iterdir():
        assert cli("clean", path, "-o", "out.jsonl", "--force").returncode == 0
        assert {text.strip() for text in documents_in("out.jsonl")} == {text.strip() for text in documents_in(path)}


@pytest.mark.slow
def test_novels_lose_next_to_nothing(cli):
    summary = json.loads(cli("clean", outside_data("corpora/en.txt.xz"), "-o", "out.jsonl", "--json").stdout)
    assert sum(summary["characters_removed"].values()) < 0.0001 * 59_000_000
