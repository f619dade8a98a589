"""Chats through a template: the ids are those of `transformers`, and what the template drops is named."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from chat_cases import CALL, CALLS, CHOSEN, EVERYTHING, PAIR, REJECTED, THINKING, TIDE, TOOLS, real_records, said
from support import assert_clean_error, model_of, outside_data

PLAIN = "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}{{ eos_token }}\n{% endfor %}"


def loaded(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


@pytest.fixture(scope="module")
def minimind():
    return loaded(outside_data("tokenizers/minimind"))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chats") / "own"
    model_of(["几点涨潮"], "minimind").export(folder)
    return loaded(folder)


def with_template(own, template):
    shutil.copytree(own.name_or_path, "other")
    Path("other/chat_template.jinja").write_text(template, "utf-8")
    return "other"


def prepare(cli, folder, records, *flags):
    """The ids, the summary and the warnings."""
    Path("c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    done = cli("prepare", "c.jsonl", "-t", folder, "-o", "d", "--val-fraction=0", "--force", "--json", *flags)
    assert done.returncode == 0, done.stderr
    return np.fromfile("d/train.bin", "<u2").tolist(), json.loads(done.stdout), done.stderr


def reference_ids(reference, messages, tools=None):
    """Up to the last end token."""
    ids = reference.apply_chat_template(messages, tools=tools, return_dict=True)["input_ids"]
    return ids[: len(ids) - ids[::-1].index(reference.eos_token_id)]


def test_tools_and_a_call_with_null_content(cli, minimind):
    ids, summary, _ = prepare(cli, minimind.name_or_path, [TIDE])
    assert ids == reference_ids(minimind, **TIDE) and len(ids) == 241
    assert summary["dropped"] == {} and "查潮汐" in minimind.decode(ids)
    assert prepare(cli, minimind.name_or_path, [TIDE], "--field=messages")[0] == ids


def test_calls_and_tools_as_strings_of_json(cli, minimind):
    turns = [TIDE["messages"][0], said("assistant", None, tool_calls=json.dumps(CALLS))]
    in_the_row = {"messages": turns, "tools": json.dumps(TOOLS)}
    on_the_system = {"conversations": [said("system", "", tools=json.dumps(TOOLS)), *turns]}
    expected = reference_ids(minimind, **TIDE) + reference_ids(minimind, [said("system", ""), *TIDE["messages"]], TOOLS)
    assert prepare(cli, minimind.name_or_path, [in_the_row, on_the_system])[0] == expected


def test_c3_a_preference_pair_gives_its_chosen_chat_once(cli, minimind):
    records = [PAIR, *real_records("firefly-dummy_dpo.jsonl")[:3]]
    ids, summary, _ = prepare(cli, minimind.name_or_path, records)
    chats = [record["chosen"] for record in records]
    assert ids == [token for chat in chats for token in reference_ids(minimind, chat)] and summary["records"] == 4


def test_real_chats_with_tools_lose_nothing(cli, minimind, own):
    names = (
        "llamafactory-reason_tool_use.jsonl",
        "sharegpt-glaive_toolcall_zh_demo.json",
        "moss-calculator_conversation.json",
    )
    records = [record for name in names for record in real_records(name)[:4]]
    for reference in (minimind, own):
        ids, summary, _ = prepare(cli, reference.name_or_path, records)
        assert (summary["records"], summary["skipped"], summary["dropped"]) == (9, 0, {})
        text = reference.decode(ids)
        assert all(words in text for words in ("get_device_asset_by_identifier", "约翰·多伊", "INV12345", "海伦公式"))


def test_tokuis_template_keeps_everything(cli, own):
    as_string = [{"function": {"name": "tide", "arguments": '{"port":"泉州"}'}}]
    parts = [said("user", [{"type": "text", "text": "问"}]), said("assistant", "稍等", tool_calls=as_string * 2)]
    records = [TIDE, THINKING, EVERYTHING, {"messages": parts}]
    ids, summary, _ = prepare(cli, own.name_or_path, records)
    assert ids == [token for record in records for token in reference_ids(own, **record)]
    assert summary["dropped"] == {}
    kept = [json.dumps(value, ensure_ascii=False) for value in (TOOLS[0], CALL)]
    assert all(
        words in own.decode(ids) for words in (*kept, "<think>\n先查表\n</think>\n\n三点", "15:00", '{"port":"泉州"}')
    )


def test_tokuis_template_marks_the_answers(cli, own):
    encoded = own.apply_chat_template(
        EVERYTHING["messages"], tools=TOOLS, return_dict=True, return_assistant_tokens_mask=True
    )
    marked = [
        token for token, is_marked in zip(encoded["input_ids"], encoded["assistant_masks"], strict=True) if is_marked
    ]
    call = json.dumps(CALL, ensure_ascii=False)
    assert (
        own.decode(marked)
        == f"<tool_call>\n{call}\n</tool_call><|im_end|><think>\n先查表\n</think>\n\n下午三点<|im_end|>"
    )
    shown = json.loads(cli("encode", "-t", own.name_or_path, "--chat=-", "--json", stdin=json.dumps(EVERYTHING)).stdout)
    assert (shown["ids"], shown["assistant"]) == (encoded["input_ids"], list(map(bool, encoded["assistant_masks"])))


@pytest.mark.parametrize("system", [None, "", " 守港人\n"])
def test_plain_chats_are_plain_chatml(own, system):
    turns = [
        said("user", " 问\n"),
        said("assistant", "\n答 "),
        said("system", "又"),
        said("老周", ""),
        said("tool", "1"),
    ]
    opening = said("system", "You are a helpful assistant" if system is None else system)
    expected = "".join(f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in (opening, *turns))
    assert own.apply_chat_template(turns if system is None else [opening, *turns], tokenize=False) == expected


def test_what_a_template_drops_is_named_and_counted(cli, own):
    folder = with_template(own, PLAIN.replace("in messages", "in messages if m.role in ('user', 'assistant')"))
    _, summary, warnings = prepare(cli, folder, [EVERYTHING, EVERYTHING, {"messages": CHOSEN}])
    tools, calls = (len(json.dumps(values[0], ensure_ascii=False)) for values in (TOOLS, CALLS))
    assert summary["dropped"] == {"system": 6, "tools": 2 * tools, "reasoning": 6, "calls": 2 * calls, "results": 10}
    assert "leaves out system messages (6 characters), tool definitions (" in warnings
    shown = cli("encode", "-t", folder, "--chat=-", stdin=json.dumps(THINKING))
    assert "leaves out reasoning (3 characters)." in shown.stderr


def test_dropped_reasoning_is_found_though_the_answer_repeats_it_or_holds_it(cli, own):
    content = "m.content if loop.last else m.content.split('</think>')[-1]"
    template = "{% for m in messages %}{{ (" + content + ") | tojson }}{{ eos_token }}{% endfor %}"
    turns = [said("assistant", "三点", thinking="三点"), *[said("assistant", '<think>先查表</think>"三"\n')] * 2]
    assert prepare(cli, with_template(own, template), [{"messages": turns}])[1]["dropped"] == {"reasoning": 5}


def test_a_prompt_that_is_in_neither_chat_is_named(cli, own):
    assert prepare(cli, own.name_or_path, [PAIR | {"messages": None, "prompt": "另问"}])[1]["dropped"] == {"prompt": 2}


@pytest.mark.parametrize(
    ("condition", "shown", "expected"),
    [
        ("m.tool_calls", "call.arguments", '{"port":"厦门"}'),
        ("m.tool_calls", "call.arguments | tojson", '{"port": "厦门"}'),
        ("m.tool_calls", "call.arguments.values() | join", "厦门"),
        ("m.content is none", "call.arguments", '{"port":"厦门"}'),
    ],
)
def test_a_call_is_given_in_the_form_that_the_template_takes(cli, own, condition, shown, expected):
    calls = "{% for call in m.tool_calls | map(attribute='function') %}{{ call.name }} {{ " + shown + " }}{% endfor %}"
    folder = with_template(own, "{% for m in messages if " + condition + " %}" + calls + "{% endfor %}")
    turn = said("assistant", None, function_call={"name": "tide", "arguments": '{"port":"厦门"}'})
    assert own.decode(prepare(cli, folder, [{"messages": [turn]}])[0]) == f"tide {expected}<|im_end|>"


def test_a_template_for_tools_is_used_for_chats_that_have_them(cli, own):
    path = Path(shutil.copytree(own.name_or_path, "other"), "tokenizer_config.json")
    named = {"default": PLAIN + "<|im_end|>", "tool_use": "{{ tools | tojson }}" + own.chat_template}
    templates = [{"name": name, "template": template} for name, template in named.items()]
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"chat_template": templates}))
    reference = loaded("other")
    assert prepare(cli, "other", [TIDE, CHOSEN])[0] == reference_ids(reference, **TIDE) + reference_ids(
        reference, CHOSEN
    )


def test_a_field_that_is_not_the_chat_gives_its_own_text(cli, own):
    record = PAIR | {"title": "潮汐表"}
    assert own.decode(prepare(cli, own.name_or_path, [record], "--field=title")[0]) == "潮汐表<|im_end|>"
    assert prepare(cli, own.name_or_path, [record], "--field=rejected")[0] == reference_ids(own, REJECTED)


@pytest.mark.parametrize("text", ["[]", "[[]]", "3", '{"messages": [{}]}'])
def test_json_without_a_chat_is_a_clean_error(cli, own, text):
    Path("c.json").write_text(text)
    assert_clean_error(cli("encode", "-t", own.name_or_path, "--chat=c.json"), "no conversation")
