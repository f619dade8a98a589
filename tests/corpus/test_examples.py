"""What a model learns from the layouts of public datasets. Their text is written for these tests."""

import json
import random
from itertools import product

import pytest
from chat_cases import said
from saved_records import read, saved
from support import outside_data

from tokui.corpus.chat.message import as_messages
from tokui.corpus.examples import DocumentKind, example_of

Q, GOOD, BAD = "Which moon is the largest?", "Ganymede is the largest.", "The Sun, I believe."
SYSTEM, PASSAGE = "You are a careful astronomer.", "Jupiter has many moons, and Ganymede outgrows them all."
CRITIQUE = "This reply mistakes a star for a moon."
U, A, R = said("user", Q), said("assistant", GOOD), said("assistant", BAD)
MOONS = ["Io", "Ganymede", "Titan", "Europa"]
LETTERED = "\n".join(f"{letter}. {moon}" for letter, moon in zip("ABCD", MOONS, strict=True))
PREAMBLE = "Below is an instruction that describes a task. Write a response that completes it."


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def example_in(record, form="jsonl", field=None):
    """The third, since a file's first records take another way through the reader."""
    first, _, third = (example_of(document, field) for document in read(saved([record] * 3, form), field=field))
    assert first == third
    return third


def turns(example):
    chats = [as_messages(chat).messages for chat in example.chats]
    return [[said(message["role"], message["content"]) for message in chat] for chat in chats]


def learned(example):
    return "".join(text for text, is_learned in example.segments if is_learned)


def chat(question, answer, *opening):
    return [*opening, said("user", question), said("assistant", answer)]


QUESTIONS = {
    "alpaca": ({"instruction": Q, "input": "Of Jupiter.", "output": GOOD}, chat(f"{Q}\nOf Jupiter.", GOOD)),
    "alpaca with history": (
        {"instruction": Q, "input": "", "output": GOOD, "system": SYSTEM, "history": [["Hello.", "Good day."]]},
        chat(Q, GOOD, *chat("Hello.", "Good day.", said("system", SYSTEM))),
    ),
    "alpaca on the hub": (
        {"instruction": Q, "input": "", "output": GOOD,
         "text": f"{PREAMBLE}\n\n### Instruction:\n{Q}\n\n### Response:\n{GOOD}"},
        [U, A],
    ),
    "code alpaca": ({"instruction": Q, "output": GOOD, "prompt": f"{PREAMBLE}\n### Instruction:\n{Q}"}, [U, A]),
    "dolly": (
        {"instruction": Q, "context": PASSAGE, "response": GOOD, "category": "closed_qa"},
        chat(f"{Q}\n{PASSAGE}", GOOD),
    ),
    "open orca": (
        {"id": "flan.7", "system_prompt": SYSTEM, "question": Q, "response": GOOD}, [said("system", SYSTEM), U, A]
    ),
    "gsm8k": ({"question": Q, "answer": "3 + 4 = <<3+4=7>>7\n#### 7"}, chat(Q, "3 + 4 = <<3+4=7>>7\n#### 7")),
    "math": ({"problem": Q, "solution": "So it is $\\boxed{7}$.", "answer": "7"}, chat(Q, "So it is $\\boxed{7}$.")),
    "a result within another number": (
        {"problem": Q, "solution": "Halve 14.", "answer": "4"}, chat(Q, "Halve 14.\n4")
    ),
    "metamath": ({"type": "GSM_Rephrased", "query": Q, "original_question": PASSAGE, "response": GOOD}, [U, A]),
    "a number": ({"question": Q, "answer": 0}, chat(Q, "0")),
    "a question of no known name": ({"title": Q, "desc": PASSAGE, "answer": GOOD}, chat(f"{Q}\n{PASSAGE}", GOOD)),
    "choices called answers": (
        {"question": Q, **{f"answer_{letter}": moon for letter, moon in zip("abcd", MOONS, strict=True)},
         "correct": "B"},
        chat(f"{Q}\n{LETTERED}", "B"),
    ),
    "flan": ({"inputs": Q, "targets": "Ganymede", "task": "trivia_qa"}, chat(Q, "Ganymede")),
    "a short answer of another name": ({"Question": Q, "Final Answer": "3"}, chat(Q, "3")),
    "in chinese": ({"问题": "哪颗卫星最大？", "答案": "木卫三"}, chat("哪颗卫星最大？", "木卫三")),
    "a passage called text": ({"text": PASSAGE, "question": Q, "answer": "Ganymede"},
        chat(f"{PASSAGE}\n{Q}", "Ganymede")),
    "squad": (
        {"id": "5733be28", "title": "Jupiter", "context": PASSAGE, "question": Q,
         "answers": {"answer_start": [28, 28], "text": ["Ganymede", "Ganymede outgrows"]}},
        chat(f"{PASSAGE}\n{Q}", "Ganymede"),
    ),
    "mmlu": (
        {"question": Q, "subject": "astronomy", "choices": MOONS, "answer": 1}, chat("\n".join([Q, *MOONS]), "Ganymede")
    ),
    "arc": (
        {"id": "M7", "question": Q, "choices": {"text": MOONS, "label": list("ABCD")}, "answerKey": "B"},
        chat(f"{Q}\n{LETTERED}", "B"),
    ),
    "race": ({"article": PASSAGE, "answer": "B", "question": Q, "options": MOONS},
        chat(f"{PASSAGE}\n{Q}\n{LETTERED}", "B")),
    "c-eval": (
        {"id": 0, "question": Q, **dict(zip("ABCD", MOONS, strict=True)), "answer": "B",
        "explanation": "By its width."},
        chat(f"{Q}\n{LETTERED}", "By its width.\nB"),
    ),
    "hellaswag": (
        {"ctx": "The largest moon of Jupiter is", "endings": MOONS, "label": "1"},
        chat("\n".join(["The largest moon of Jupiter is", *MOONS]), "Ganymede"),
    ),
    "no robots": ({"prompt": Q, "prompt_id": "9f2c", "messages": [U, A], "category": "Open QA"}, [U, A]),
    "numina": ({"source": "cn_k12", "problem": Q, "solution": GOOD, "messages": [U, A]}, [U, A]),
    "rendered beside its messages": (
        {"text": f"<|im_start|>user\n{Q}<|im_end|>\n<|im_start|>assistant\n{GOOD}<|im_end|>",
        "messages": [U, A]}, [U, A]
    ),
    "kto": ({"prompt": [U], "completion": [A], "label": True}, [U, A]),
}  # fmt: skip


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_m9_a_question_and_its_answer_are_a_chat(name, form):
    record, expected = QUESTIONS[name]
    example = example_in(record, form)
    assert (example.kind, turns(example), example.rejected) == (DocumentKind.CHAT, [expected], 0)
    assert learned(example).strip() == "\n".join(turn["content"] for turn in expected if turn["role"] == "assistant")
    assert "\n".join(turn["content"] for turn in expected) in example.text and PREAMBLE not in example.text


def test_m9_questions_within_a_record():
    questions = [
        {"question": text, "id": "q1", "answers": [{"text": "Ganymede", "answer_start": 28}]}
        for text in (Q, "And who?")
    ]
    example = example_in({"title": "Jupiter", "paragraphs": [{"context": PASSAGE, "qas": questions}]})
    assert turns(example) == [chat(f"{PASSAGE}\n{text}", "Ganymede") for text in (Q, "And who?")]
    assert example.text == f"{PASSAGE}\n{Q}\nGanymede\nAnd who?\nGanymede"
    choices = [{"text": moon, "label": letter} for letter, moon in zip("ABCD", MOONS, strict=True)]
    example = example_in({"question": {"stem": Q, "choices": choices}, "answerKey": "B"})
    assert turns(example) == [chat(f"{Q}\n{LETTERED}", "B")]


def test_m9_reasoning_stays_reasoning_and_an_object_stays_whole():
    (found,) = example_in({"Question": Q, "Complex_CoT": PASSAGE, "Response": GOOD}).chats
    assert as_messages(found).messages == [U, said("assistant", GOOD, reasoning_content=PASSAGE, thinking=PASSAGE)]
    assert learned(example_in({"instruction": Q, "output": {"moon": "Io", "km": 3}})).startswith(
        '{"moon": "Io", "km": 3}'
    )


def completion(text, score):
    rating = {"honesty": {"Rating": "1", "Rationale": CRITIQUE}}
    return {"annotations": rating, "critique": CRITIQUE, "model": "m", "overall_score": score, "response": text}


def transcript(answer):
    return f"\n\nHuman: {Q}\n\nAssistant: {answer}"


PREFERENCES = {
    "trl": {"prompt": Q, "chosen": GOOD, "rejected": BAD},
    "whole chats": {"chosen": [U, A], "rejected": [U, R]},
    "ultrafeedback binarized": {"prompt": Q, "chosen": [U, A], "rejected": [U, R], "messages": [U, A],
        "score_rejected": 2.0},
    "messages that copy the rejected": {"messages": [U, R], "chosen": [U, A], "rejected": [U, R]},
    "messages that end with the rejected": {"messages": [U, R], "chosen": GOOD, "rejected": BAD},
    "ultrafeedback": {"source": "evol", "instruction": Q, "completions": [completion(BAD, 2.0), completion(GOOD, 9.0)]},
    "hh-rlhf": {"chosen": transcript(GOOD), "rejected": transcript(BAD)},
    "hh with a prompt": {"prompt": transcript("").rstrip(), "response": f" {GOOD}", "chosen": f" {GOOD}",
        "rejected": f" {BAD}"},
    "orca pairs": {"system": "", "question": Q, "chosen": GOOD, "rejected": BAD},
    "distilabel": {"input": Q, "generations": [BAD, GOOD], "rationale": CRITIQUE, "chosen": GOOD, "rejected": BAD,
                   "rating": [1.0, 9.0], "original_rejected": BAD},
    "argilla": {"instruction": Q, "rejected_critique": CRITIQUE, "chosen_response": GOOD, "rejected_response": BAD,
                "rejected_model": "m2"},
    "a judge's reasoning": {"prompt": Q, "reasoning": CRITIQUE, "feedback": CRITIQUE, "chosen": GOOD, "rejected": BAD},
    "a question of no known name": {"topic_line": Q, "feedback": CRITIQUE, "chosen": GOOD, "rejected": BAD},
    "medical": {"question": Q, "response_chosen": GOOD, "response_rejected": BAD},
    "camel case": {"prompt": Q, "chosenResponse": GOOD, "rejectedResponse": BAD},
    "cvalues": {"prompt": Q, "pos_resp": GOOD, "neg_resp": BAD, "pos_type": "safe"},
    "stack exchange": {"qid": 1, "question": Q, "response_j": GOOD, "response_k": BAD},
    "truthful": {"question": Q, "best_answer": GOOD, "incorrect_answers": [BAD]},
    "sharegpt": {"conversations": [{"from": "human", "value": Q}], "chosen": {"from": "gpt", "value": GOOD},
                 "rejected": {"from": "gpt", "value": BAD}},
    "openai": {"input": {"messages": [U]}, "preferred_output": [A], "non_preferred_output": [R]},
    "arena": {"model_a": "m1", "model_b": "m2", "winner": "model_b", "conversation_a": [U, R],
        "conversation_b": [U, A]},
    "arena in columns": {"prompt": json.dumps([Q]), "response_a": json.dumps([GOOD]), "response_b": json.dumps([BAD]),
                         "winner_model_a": 1, "winner_model_b": 0, "winner_tie": 0},
    "safe rlhf": {"prompt": Q, "response_0": BAD, "response_1": GOOD, "better_response_id": 1},
    "helpsteer": {"context": [U], "response1": GOOD, "response2": BAD, "overall_preference": -2},
    "shp": {"history": Q, "human_ref_A": BAD, "human_ref_B": GOOD, "labels": 0, "score_A": 3, "score_B": 9},
    "webgpt": {"question": Q, "answer_0": BAD, "score_0": -0.5, "answer_1": GOOD, "score_1": 0.5},
    "alpaca farm": {"instruction": Q, "input": "", "output_1": BAD, "output_2": GOOD, "preference": 2},
    "nectar": {"prompt": transcript(""), "answers": [{"answer": BAD, "rank": 2}, {"answer": GOOD, "rank": 1}]},
    "revised": {"instruction": Q, "response": BAD, "critique": CRITIQUE, "revised_response": GOOD},
    "two outputs": {"instruction": Q, "input": "", "output": [GOOD, BAD]},
    "scores beside": {"prompt": Q, "responses": [BAD, GOOD], "scores": [0.1, 0.8]},
    "within an object": {"prompt": Q, "responses": {"rejected": BAD, "chosen": GOOD}},
}  # fmt: skip


# In a table, a cell that holds a list of two strings may be just what a model is to write.
STORED_PREFERENCES = [
    pair for pair in product(PREFERENCES, ["jsonl", "parquet", "csv"]) if pair != ("two outputs", "csv")
]


@pytest.mark.parametrize(("name", "form"), STORED_PREFERENCES)
def test_m1_only_the_chosen_answer_is_learned(name, form):
    example = example_in(PREFERENCES[name], form)
    assert (turns(example), example.rejected) == ([[U, A]], 1)
    assert (example.text, learned(example)) == (f"{Q}\n{GOOD}", GOOD)


@pytest.mark.parametrize("name", PREFERENCES)
def test_m1_whatever_the_order_of_the_fields_and_the_prose_beside_them(name):
    chance = random.Random(name)
    for _ in range(5):
        fields = [*PREFERENCES[name].items(), ("review", CRITIQUE), ("draft", f"At first: {BAD}")]
        chance.shuffle(fields)
        example = example_in(dict(fields))
        everything = example.text + str(turns(example))
        assert GOOD in learned(example) and BAD not in everything and CRITIQUE not in everything, fields


@pytest.mark.parametrize(("winner", "chats"), [("tie", 2), ("tie (bothbad)", 0), ("the left one", 0), (None, 2)])
def test_m1_an_arena_without_a_winner(winner, chats):
    example = example_in({"prompt": Q, "response_a": GOOD, "response_b": "Ganymede.", "winner": winner})
    assert (len(example.chats), example.rejected, bool(example.segments)) == (chats, 2 - chats, bool(chats))


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"prompt": Q, "completion": BAD, "label": False}, None),
        ({"prompt": Q, "completion": BAD, "label": False}, "prompt,completion"),
        ({"prompt": [U], "completion": [R], "label": False}, None),
        ({"messages": [U, R], "label": False}, "messages"),
        ({"instruction": Q, "output": BAD, "kto_tag": False}, None),
        ({"prompt": Q, "chosen": "", "rejected": BAD}, None),
    ],
)
def test_m1_a_bad_answer_alone_teaches_nothing(record, field, form):
    example = example_in(record, form, field)
    assert (example.segments, example.chats, example.rejected) == ((), (), 1)


def test_m1_a_label_on_other_text_means_nothing():
    assert learned(example_in({"title": "Two moons", "text": PASSAGE, "label": False})) == f"Two moons\n{PASSAGE}"
    assert learned(example_in({"text1": Q, "text2": GOOD, "label": 0})) == f"{Q}\n{GOOD}"
    assert learned(example_in({"text": PASSAGE, "rejected": False})) == PASSAGE


def test_m1_a_turn_of_no_weight_is_context():
    example = example_in({"messages": [U, said("assistant", BAD, weight=0), said("user", "Sure?"), A]})
    assert learned(example) == GOOD and BAD in example.text


def test_m1_a_pair_of_plain_texts_gives_the_chosen_one():
    example = example_in({"chosen": GOOD, "rejected": BAD, "critique": CRITIQUE})
    assert (example.kind, example.text, example.rejected) == (DocumentKind.TEXT, GOOD, 1)


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(("field", "text"), [(None, "The sea is salty."), ("prompt,completion", "The sea is\n salty.")])
def test_m10_a_completion_goes_on_from_its_prompt(form, field, text):
    record = {"completion": " salty.", "prompt": "The sea is", "text": "The sea is salty."}
    example = example_in(record, form, field)
    assert (example.kind, example.text, learned(example)) == (DocumentKind.COMPLETION, "The sea is salty.", " salty.")
    assert read(saved([record], form), field=field)[0].text == text


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("record", "field", "chats", "text"),
    [
        (PREFERENCES["trl"], "prompt,chosen", [[U, A]], GOOD),
        (PREFERENCES["trl"], "prompt,chosen,rejected", [[U, A]], GOOD),
        (PREFERENCES["trl"], "rejected", [], BAD),
        (PREFERENCES["whole chats"], "rejected", [[U, R]], BAD),
        (PREFERENCES["arena"], "conversation_a,conversation_b", [[U, A]], GOOD),
        (QUESTIONS["dolly"][0], "instruction,response", [[U, A]], GOOD),
        (QUESTIONS["dolly"][0], "context", [], PASSAGE),
        ({"system": SYSTEM, "messages": [U, A]}, "messages", [[said("system", SYSTEM), U, A]], GOOD),
    ],
)
def test_a_field_chooses_what_is_learned(record, field, chats, text, form):
    example = example_in(record, form, field)
    assert (turns(example), learned(example)) == (chats, text)


def test_a_question_without_its_answer_teaches_nothing():
    example = example_in({"instruction": Q, "input": "", "output": " "})
    assert (example.kind, learned(example), list(example.chats)) == (DocumentKind.CHAT, "", [])


def test_people_of_whom_none_is_the_assistant_are_text():
    example = example_in({"messages": [{"from": name, "text": f"{name} is here."} for name in ("Ann", "Bo", "Cy")]})
    assert (example.kind, learned(example)) == (DocumentKind.TEXT, "Ann is here.\nBo is here.\nCy is here.")


@pytest.mark.parametrize(
    ("name", "rejected"),
    [
        ("alpaca_zh_demo.json", 0),
        ("belle-zh_seed_tasks.json", 0),
        ("chatlm-my_valid_dataset_1k.parquet", 0),
        ("cmrc2018_trial.json", 0),
        ("firefly-dummy_data.jsonl", 0),
        ("firefly-dummy_dpo.jsonl", 1),
        ("minimind-tiny_dpo.jsonl", 1),
        ("sharegpt-glaive_toolcall_zh_demo.json", 0),
    ],
)
def test_real_files_keep_every_answer(name, rejected):
    for document in read(outside_data("real-files") / name):
        example = example_of(document, None)
        assert (example.kind, example.rejected) == (DocumentKind.CHAT, rejected)
        assert example.chats and all(chat.turns[0].role != "assistant" for chat in example.chats) and learned(example)
        if not rejected and "cmrc" not in name:
            assert example.text == document.text


NAMES = """prompt question instruction input context history system choices options A B C answer answers output response
completion solution chosen rejected response_a response_b winner label scores responses text content messages mapping
parent message current_node role from type rank"""
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    1e999,
    "",
    " ",
    "a",
    "1",
    "²",
    "[]",
    "['x', 1]",
    "user",
    Q,
    transcript(GOOD),
    [U, A],
    [U],
]


def odd_value(chance, depth):
    kind = chance.random() if depth else 0
    if kind < 0.6:
        return chance.choice(SCALARS)
    if kind < 0.8:
        return [odd_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return odd_record(chance, depth - 1)


def odd_record(chance, depth):
    return {name: odd_value(chance, depth) for name in chance.sample(NAMES.split(), chance.randrange(7))}


@pytest.mark.parametrize("field", [None, "prompt,chosen,rejected,completion,messages"])
def test_odd_records_never_raise(field):
    chance = random.Random(0)
    documents = read(saved([odd_record(chance, 2) for _ in range(3000)]), field=field)
    examples = [example_of(document, field) for document in documents]
    assert all(isinstance(example.text, str) and all(turns(example)) for example in examples)
    assert sum(bool(example.chats) for example in examples) > 50
