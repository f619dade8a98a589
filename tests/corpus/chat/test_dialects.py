"""Every dialect is read into the same chat."""

import json
import random

import pytest
from chat_cases import (
    CALL,
    CALLS,
    CHOSEN,
    EVERYTHING,
    FUNCTION,
    PAIR,
    REJECTED,
    SCHEMA,
    THINKING,
    TIDE,
    TOOLS,
    real_records,
    said,
)

from tokui.corpus.chat.dialects import chat_parts, chats_in, chats_named
from tokui.corpus.chat.message import as_messages
from tokui.corpus.chat.parse import chat_text, parse_chat
from tokui.corpus.chat.turns import is_turn

FOUR = [said("user", "甲问"), said("assistant", "甲答"), said("user", "乙问"), said("assistant", "乙答")]
EXCHANGES = [{"human": "甲问", "assistant": "甲答"}, {"assistant": "乙答", "human": "乙问"}]


def messages_in(record):
    return [as_messages(chat).messages for chat in chats_in(record)]


def texts_in(record):
    return [text for _, text in chat_parts(record)]


def spelled(speaker, body, user="user", assistant="assistant"):
    return [{speaker: user if turn["role"] == "user" else assistant, body: turn["content"]} for turn in FOUR]


@pytest.mark.parametrize(
    "record",
    [
        FOUR,
        {"messages": FOUR},
        {"messages": json.dumps(FOUR)},
        {" Messages": spelled("Role", "Content", "USER", "Assistant")},
        {"conversations": spelled("from", "value", "human", "gpt")},
        {"conversation": EXCHANGES},
        {"conversation": [{"input": "甲问", "output": "甲答"}, {"input": "乙问", "output": "乙答"}]},
        {"turns": [{"answer": "甲答", "question": "甲问"}, {"answer": "乙答", "question": "乙问"}]},
        {"conversations": {"from": ["human", "gpt"] * 2, "value": ["甲问", "甲答", "乙问", "乙答"]}},
        {"chat": {"turn_10": EXCHANGES[1], "turn_2": EXCHANGES[0], "turn_11": None}},
        {"dialog": spelled("speaker", "utterance", "老周", "小林")},
        {"turns": spelled("speaker", "text", 0, 1)},
        {"dialogue": spelled("role", "message", "A", "B")},
        {"id": 1, "transcript": spelled("sender", "msg", "human", "bot")},
        {"messages": spelled("type", "content", "human", "ai")},
        {"contents": [{"role": turn["role"], "parts": [{"text": turn["text"]}]} for turn in spelled("role", "text")]},
        {"custom_id": "r1", "body": {"model": "m", "messages": FOUR}},
        {"prompt": FOUR[:3], "completion": FOUR[3:]},
        {"input": FOUR[:3], "output": "乙答"},
    ],
)
def test_four_turns(record):
    (messages,) = messages_in(record)
    assert [said(message["role"], message["content"]) for message in messages] == FOUR
    assert texts_in(record) == ["甲问", "甲答", "乙问", "乙答"]


def block(kind, **fields):
    return {"type": kind, **fields}


ANTHROPIC = {
    "system": [block("text", text="守港人")],
    "tools": [{"name": "tide", "description": "查潮汐", "input_schema": SCHEMA}],
    "messages": [
        said("user", [block("image", source={"data": "AAAA"}), block("text", text="几点涨潮")]),
        said("assistant", [block("tool_use", name="tide", input={"port": "厦门"})]),
        said("user", [block("tool_result", content=[block("text", text="15:00")])]),
        said("assistant", [block("thinking", thinking="先查表", signature="c2ln"), block("text", text="下午三点")]),
    ],
}
SHAREGPT = {
    "system": "守港人",
    "tools": json.dumps([FUNCTION]),
    "conversations": [
        {"from": "human", "value": "几点涨潮"},
        {"from": "function_call", "value": json.dumps(CALL, ensure_ascii=False)},
        {"from": "observation", "value": "15:00"},
        {"from": "gpt", "value": "下午三点", "reasoning": "先查表"},
    ],
}
OLDER_OPENAI = {
    "functions": [FUNCTION],
    "messages": [
        said("system", "守港人"),
        said("user", "几点涨潮"),
        said("assistant", None, function_call=CALL),
        said("function", "15:00"),
        said("assistant", "下午三点", reasoning="先查表", reasoning_content="先查表"),
    ],
}
MINIMIND = {
    "conversations": [
        said("system", "守港人", tools=json.dumps(TOOLS)),
        said("user", "几点涨潮", tool_calls=None, reasoning_content=""),
        said("assistant", "", tool_calls=json.dumps([CALL])),
        *EVERYTHING["messages"][3:],
    ]
}
TYPED_PARTS = {
    "tools": json.dumps(TOOLS),
    "messages": [
        said("system", [block("text", value="守港人")]),
        said("user", [block("text", value="几点涨潮")]),
        said("assistant", [block("tool_call", value=json.dumps(CALL, ensure_ascii=False))]),
        said("tool", [block("text", value="15:00")]),
        said("assistant", [block("reasoning", value="先查表"), block("text", value="下午三点")]),
    ],
}
GEMINI = {
    "systemInstruction": {"parts": [{"text": "守港人"}]},
    "tools": [{"functionDeclarations": [FUNCTION]}],
    "contents": [
        {"role": "user", "parts": [{"text": "几点涨潮"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "tide", "args": {"port": "厦门"}}}]},
        {"role": "user", "parts": [{"functionResponse": "15:00"}]},
        {"role": "model", "parts": [{"text": "先查表", "thought": True}, {"text": "下午三点"}]},
    ],
}


@pytest.mark.parametrize("record", [EVERYTHING, ANTHROPIC, SHAREGPT, OLDER_OPENAI, MINIMIND, TYPED_PARTS, GEMINI])
def test_tools_calls_results_and_reasoning(record):
    (chat,) = chats_in(record)
    messages = [
        said("system", "守港人"),
        said("user", "几点涨潮"),
        said("assistant", "", tool_calls=CALLS),
        said("tool", "15:00"),
        said("assistant", "下午三点", reasoning_content="先查表", thinking="先查表"),
    ]
    assert as_messages(chat) == (messages, TOOLS)
    assert as_messages(parse_chat(chat_text(chat))) == (messages, TOOLS)
    system, tools, question, call, *rest = texts_in(record)
    assert [system, question, *rest] == ["守港人", "几点涨潮", "15:00", "先查表", "下午三点"]
    assert "查潮汐" in tools and "厦门" in call


def test_each_result_keeps_the_id_of_its_call():
    calls = [block("tool_use", id=name, name="tide", input={}) for name in "ab"]
    results = [block("tool_result", tool_use_id="a", content="高"), block("tool_result", tool_use_id="b", content=0)]
    ((calling, *rest),) = messages_in([said("assistant", calls), said("user", [*results, block("text", text="谢")])])
    assert [call["id"] for call in calling["tool_calls"]] == ["a", "b"]
    assert rest == [said("tool", "高", tool_call_id="a"), said("tool", "0", tool_call_id="b"), said("user", "谢")]


RESPONSES = [
    block("reasoning", summary=[block("summary_text", text="先查表")]),
    block("function_call", **CALL),
    block("function_call_output", output="15:00"),
]
CHATGLM = [{"role": "tool", "name": "tide", "parameters": {"port": "厦门"}, "observation": "15:00"}]


@pytest.mark.parametrize(("items", "reasoning"), [(RESPONSES, "先查表"), (CHATGLM, None)])
def test_calls_that_are_items_of_their_own(items, reasoning):
    ((_, calling, result),) = messages_in([CHOSEN[0], *items])
    assert (calling["tool_calls"], calling.get("reasoning_content")) == (CALLS, reasoning)
    assert (result["role"], result["content"]) == ("tool", "15:00")


def test_what_cannot_be_parsed_is_kept_as_text():
    turns = [said("assistant", "好", tool_calls="tide(厦门"), said("tool", {"高度": 4})]
    assert messages_in({"tools": "可以查潮汐", "messages": turns}) == [
        [said("system", "可以查潮汐"), said("assistant", "好\ntide(厦门"), said("tool", '{"高度": 4}')]
    ]


@pytest.mark.parametrize(
    ("record", "paths"),
    [
        (THINKING, ["messages.thinking", "messages.content"]),
        (TIDE, ["tools", "messages.content", "messages.tool_calls"]),
        ({"Conversation": EXCHANGES[:1]}, ["Conversation.human", "Conversation.assistant"]),
        ({"messages": [said("user", [block("text", text="问")])]}, ["messages.content.text"]),
        ({"messages": json.dumps(CHOSEN)}, ["messages", "messages"]),
        (CHOSEN, ["content", "content"]),
    ],
)
def test_paths(record, paths):
    assert [path for path, _ in chat_parts(record)] == paths


@pytest.mark.parametrize(
    "record",
    [
        PAIR,
        {"chosen": CHOSEN, "rejected": REJECTED},
        {"prompt": "问", "chosen": CHOSEN[1:], "rejected": REJECTED[1:]},
        {"prompt": CHOSEN[:1], "chosen": "好", "rejected": "坏"},
        {"prompt": CHOSEN[:1], "chosen": CHOSEN, "rejected": REJECTED},
        {"messages": CHOSEN[:1], "chosen": CHOSEN, "rejected": REJECTED},
        {"messages": CHOSEN, "chosen": "好", "rejected": "坏"},
        {
            "conversations": [{"from": "human", "value": "问"}],
            "chosen": {"from": "gpt", "value": "好"},
            "rejected": "坏",
        },
        {"input": {"messages": CHOSEN[:1]}, "preferred_output": CHOSEN[1:], "non_preferred_output": REJECTED[1:]},
        {"conversation_a": CHOSEN, "conversation_b": REJECTED},
    ],
)
def test_a_preference_pair_is_two_chats_and_nothing_is_doubled(record):
    assert messages_in(record) == [CHOSEN, REJECTED]
    are_whole = CHOSEN in record.values() and REJECTED in record.values()
    assert texts_in(record) == (["问", "好", "问", "坏"] if are_whole else ["问", "好", "坏"])


def test_a_pair_loses_nothing_that_is_no_copy():
    assert texts_in({"prompt": "另问", "chosen": CHOSEN, "rejected": REJECTED}) == ["另问", "问", "好", "问", "坏"]
    assert texts_in(PAIR | {"messages": [CHOSEN[0], said("assistant", "平")]}) == ["问", "平", "问", "好", "问", "坏"]
    assert texts_in(PAIR | {"system": "守港人"}) == ["守港人", "问", "好", "问", "坏"]


@pytest.mark.parametrize(
    "record",
    [
        "问",
        [],
        [{"text": "a"}, {"text": "b"}],
        {"text": "t", "messages": CHOSEN},
        {"content": "c", "messages": CHOSEN},
        {"messages": ["a", "b"]},
        {"prompt": "问", "chosen": "好", "rejected": "坏"},
        {"instruction": "i", "output": "o", "history": CHOSEN},
        {"title": "t", "comments": [{"author": "老周", "text": "好文"}]},
        {"symbols": [{"type": "function", "body": "pass"}]},
        {"utterances": [{"speaker": name, "text": "到"} for name in "甲乙丙"]},
        {"context": CHOSEN[:1], "response1": "好", "response2": "坏"},
        {"qas": [{"question": "问", "answer": "答"}]},
        [{"input": "问", "output": "答"}],
        {"user": "老周", "model": "m1", "review": "好"},
    ],
)
def test_what_is_no_chat(record):
    assert chat_parts(record) is None


def test_a_turn_is_told_from_a_record():
    assert all(map(is_turn, [*TIDE["messages"], *EXCHANGES, *SHAREGPT["conversations"]]))
    records = ["问", {"text": "t"}, {"from": "a@example.org", "text": "t"}, {"role": "user", "name": "老周"}, TIDE]
    assert not any(map(is_turn, records))


@pytest.mark.parametrize(
    ("record", "field", "expected"),
    [
        (PAIR, "prompt,chosen,rejected", [CHOSEN, REJECTED]),
        (PAIR, "rejected", [REJECTED]),
        (PAIR, "Messages", [CHOSEN]),
        (PAIR, "prompt", []),
        (PAIR, "chosen.0.content", []),
        (PAIR | {"title": "题"}, "title,chosen", []),
        ({"text": "t", "messages": CHOSEN}, "messages", [CHOSEN]),
        ({"conversation": EXCHANGES}, "conversation.human", []),
        ({"messages": CHOSEN}, "messages.thinking,messages.content", [CHOSEN]),
        (THINKING, "messages.content", [[said("assistant", "三点")]]),
        (THINKING, "messages.thinking", []),
        (TIDE, "tools", []),
    ],
)
def test_the_chats_that_a_field_names(record, field, expected):
    assert [as_messages(chat).messages for chat in chats_named(record, field)] == expected


def test_firefly():
    for record in real_records("firefly-dummy_data.jsonl"):
        turns = [(said("user", pair["human"]), said("assistant", pair["assistant"])) for pair in record["conversation"]]
        assert messages_in(record) == [[turn for pair in turns for turn in pair]]
    for record in real_records("firefly-dummy_dpo.jsonl"):
        assert messages_in(record) == [record["chosen"], record["rejected"]]
        assert texts_in(record) == [turn["content"] for turn in (*record["chosen"], *record["rejected"])]


def test_moss():
    (record,) = real_records("moss-calculator_conversation.json")
    (messages,) = messages_in(record)
    roles = ["system", "user", "assistant", "user", "assistant", "tool", "assistant"]
    assert [message["role"] for message in messages] == roles
    assert (
        messages[2]["content"] == "这个三角形的第三条边长度是8√5。" and "勾股定理" in messages[2]["reasoning_content"]
    )
    assert messages[4]["tool_calls"][0]["function"]["name"] == "Calculate"


def test_llamafactory():
    for record in real_records("llamafactory-reason_tool_use.jsonl"):
        values = [part["value"] for message in record["messages"] for part in message["content"]]
        assert [text for path, text in chat_parts(record) if path != "tools"] == list(filter(None, values))
        assert as_messages(*chats_in(record)).tools == json.loads(record.get("tools") or "[]")


NAMES = """messages conversations conversation chosen rejected prompt completion system tools functions chat body role
from speaker content value text parts type thinking thought tool_calls function_call function name arguments human
assistant Commands turn_1 2 tool_use_id functionDeclarations functionResponse observation parameters input output"""
SCALARS = [None, True, 0, 1.5, b"x", "", " ", "话", "user", "assistant", "tool", "system", "function_call", "tool_use",
           "tool_result", "reasoning", "[", "[1]", "null", '[{"role": "user", "content": "x"}]']  # fmt: skip


def odd_json(chance, depth):
    kind = chance.random() if depth else 0
    if kind < 0.35:
        return chance.choice(SCALARS)
    if kind < 0.6:
        return [odd_json(chance, depth - 1) for _ in range(chance.randrange(3))]
    role = {"role": chance.choice(SCALARS[8:13])} if kind < 0.8 else {}
    return role | {name: odd_json(chance, depth - 1) for name in chance.sample(NAMES.split(), chance.randrange(4))}


def test_odd_json_never_raises():
    chance, chats = random.Random(0), 0
    for _ in range(1500):
        value = odd_json(chance, 4)
        for record in (value, {"messages": [value, *CHOSEN]}, PAIR | {chance.choice(NAMES.split()): value}):
            is_turn(record)
            assert all(isinstance(text, str) and text for _, text in chat_parts(record) or ())
            for chat in chats_in(record):
                assert all(isinstance(message["content"], str) for message in as_messages(chat).messages)
                chats += 1
    assert chats > 1500


def test_deep_nesting_never_raises():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert texts_in({"tools": "[" * 5000, "messages": [said("tool", deep), said("user", ["问", deep])]})[-1] == "问"
