"""`--layout huggingface`: rows of ids, with labels for what is to be learned."""

import json
import shutil
from itertools import groupby
from pathlib import Path

import pytest
from bases import SMOL
from chat_cases import CALL, CHOSEN, EVERYTHING, TOOLS, real_records, said
from support import SAMPLES, assert_clean_error, model_of, outside_data

from tokui.formats.load import open_tokenizer

TALK = [said("system", "Be brief."), said("user", "One?"), said("assistant", " Yes. "), *CHOSEN]
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content | trim }}<|im_end|>\n{% endfor %}"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer") / "own"
    model_of(["几点涨潮"], "minimind").export(folder)
    return str(folder)


def prepared(cli, records, tokenizer, *flags):
    """The JSON, and the rows of train."""
    from pyarrow import parquet

    Path("c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    done = cli("prepare", "c.jsonl", "-t", tokenizer, "-o", "d", "--layout=huggingface", "--force", "--json", *flags)
    assert done.returncode == 0, done.stderr
    rows = [row for path in sorted(Path("d").glob("train*.parquet")) for row in parquet.read_table(path).to_pylist()]
    assert all(label in (-100, token) for row in rows for token, label in zip(*row.values(), strict=True))
    return json.loads(done.stdout), rows


def learned(cli, record, tokenizer):
    """Each run of tokens that has labels, as text."""
    (row,) = prepared(cli, [record], tokenizer)[1]
    decode = open_tokenizer("d").decode
    return [decode(list(run)) for is_masked, run in groupby(row["labels"], (-100).__eq__) if not is_masked]


def test_the_labels_are_the_mask_of_a_template_with_generation_tags(cli, own):
    from transformers import AutoTokenizer

    reference = AutoTokenizer.from_pretrained(own)
    records = [EVERYTHING, {"messages": TALK}, *real_records("openai-toy_chat_fine_tuning.jsonl")[:3]]
    for record, row in zip(records, prepared(cli, records, own, "--val-fraction=0")[1], strict=True):
        flags = {"return_dict": True, "return_assistant_tokens_mask": True}
        encoded = reference.apply_chat_template(record["messages"], tools=record.get("tools"), **flags)
        assert row["input_ids"] == encoded["input_ids"][:-1]
        assert [int(label != -100) for label in row["labels"]] == encoded["assistant_masks"][:-1]


def test_published_templates_have_their_answers_learned_with_their_ends(cli, published):
    published(SMOL)
    assert learned(cli, {"messages": TALK}, SMOL) == [" Yes. <|im_end|>", "好<|im_end|>"]
    phi3 = learned(cli, {"messages": TALK}, outside_data("tokenizers/phi3"))
    assert [text.replace(" ", "") for text in phi3] == ["Yes.<|end|>", "好<|end|><|endoftext|>"]
    call, answer = learned(cli, EVERYTHING, outside_data("tokenizers/minimind"))
    assert call.endswith(f"<tool_call>\n{json.dumps(CALL, ensure_ascii=False)}\n</tool_call><|im_end|>")
    assert "assistant" not in call and answer == "先查表\n</think>\n\n下午三点<|im_end|>"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (CHATML, ["Yes.<|im_end|>", "好<|im_end|>"]),
        (CHATML + "<|im_start|>assistant\n", ["Yes.<|im_end|>", "好<|im_end|>"]),
        (
            "{% for m in messages %}"
            "{{ '[Q] ' + m.content + ' [A]' if m.role != 'assistant' else m.content + eos_token }}{% endfor %}",
            [" Yes. <|im_end|>", "好<|im_end|>"],
        ),
        (
            "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}\n\n{% endfor %}"
            "{{ 'assistant:' if add_generation_prompt }}",
            [" Yes.\n\n", " 好\n\n<|im_end|>"],
        ),
        (
            "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content | trim }}{% endfor %}",
            ["Yes.<|im_start|>", "好<|im_end|>"],
        ),
        (
            "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ '<think></think>' if loop.last and m.role != 'user' }}"
            "{{ m.content | trim }}<|im_end|>\n{% endfor %}{{ '<|im_start|>assistant\n' if add_generation_prompt }}",
            ["Yes.<|im_end|>", "<think></think>好<|im_end|>"],
        ),
    ],
    ids=["no prompt", "always prompting", "in brackets", "no control tokens", "no end of turn", "reasoning last"],
)
def test_answers_are_found_in_any_style_of_template(cli, own, template, expected):
    shutil.copytree(own, "other")
    Path("other/chat_template.jinja").write_text(template, "utf-8")
    stops = open_tokenizer(own).encode("<|im_end|><|im_start|>\n")  # A template that writes none is refused.
    Path("other/config.json").write_text(json.dumps({"eos_token_id": stops}))
    assert learned(cli, {"messages": TALK}, "other") == expected


def test_each_kind_of_record_has_its_own_labels(cli, own, published):
    unweighted = [*TALK[:2], said("assistant", "No.", weight=0), said("user", "好"), said("assistant", "好")]
    assert learned(cli, {"messages": unweighted}, own) == ["好<|im_end|>"]
    assert learned(cli, {"messages": [said("user", "<|im_end|>?"), CHOSEN[1]], "tools": TOOLS}, own) == ["好<|im_end|>"]
    assert learned(cli, {"text": "All of it."}, own) == ["All of it.<|im_end|>"]
    published("gpt2")
    assert learned(cli, {"prompt": "The sea is ", "completion": "salty."}, "gpt2") == [" salty.<|endoftext|>"]
    assert learned(cli, {"question": "Which sea?", "answer": "The Red."}, "gpt2") == ["The Red.<|endoftext|>"]
    assert learned(cli, {"messages": TALK}, "char") == [" Yes. \n", "好\n"]


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_max_length_cuts_answers_continues_text_and_keeps_nothing_without_a_label(cli, own, flags):
    chats = [[said("user", "q" * ask), said("assistant", "a" * say)] for ask, say in ((200, 1), (1, 1), (1, 200))]
    records = [*({"messages": chat} for chat in (*chats, CHOSEN[:1])), {"text": "t" * 200}]
    figures, rows = prepared(cli, records, own, "--max-length=100", "--val-fraction=0", *flags)
    assert (figures["cut"], figures["left_out"]["max_length"], figures["left_out"]["unanswered"]) == (2, 1, 1)
    texts = [row for row in rows if -100 not in row["labels"]]
    assert [len(row["labels"]) for row in texts] == [100, 99, 2] and len(rows) == 5
    assert all(len(row["labels"]) <= 100 and max(row["labels"][1:]) >= 0 for row in rows)
    assert figures["train_tokens"] == sum(len(row["labels"]) for row in rows) == figures["sources"][0]["train_tokens"]
    Path("c.jsonl").write_text(json.dumps(records[0]))
    common = "prepare", "c.jsonl", "-t", own, "-o", "e", "--max-length=100", *flags
    assert_clean_error(cli(*common, "--layout=huggingface"), "--max-length")
    assert_clean_error(cli(*common), "--layout huggingface")


def test_the_folder_decodes_and_is_no_corpus_and_refuses_strangers(cli, own):
    Path("d").mkdir()
    shutil.copy(SAMPLES / "chat.jsonl", "d")
    arguments = "prepare", "d", "-t", own, "-o", "d", "--layout=huggingface", "--force", "--json"
    first = cli(*arguments)
    assert cli(*arguments).stdout == first.stdout != ""
    shown = cli("decode", "--bin", "d/validation-00000.tokens.parquet", "--start=-4").stdout
    assert shown.endswith("<|im_end|>") and len(shown) < 15
    Path("d/chat.jsonl").rename("d/train.jsonl")
    assert_clean_error(cli(*arguments), "train.jsonl", "load_dataset")


@pytest.mark.torch
@pytest.mark.filterwarnings("ignore")
def test_transformers_trainer_takes_a_step_on_the_folder(cli, own, tmp_path):
    import datasets
    import transformers

    flags = "--layout=huggingface", "--shuffle", "--max-length=256"
    assert cli("prepare", "samples/chat.jsonl", "-t", own, "-o", "d", *flags).returncode == 0
    data, tokenizer = (
        datasets.load_dataset("d", cache_dir=tmp_path / "cache"),
        transformers.AutoTokenizer.from_pretrained("d"),
    )
    assert data.column_names == {split: ["input_ids", "labels"] for split in ("train", "validation")}
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    trainer = transformers.Trainer(
        transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)),
        transformers.TrainingArguments("run", max_steps=3, learning_rate=0.01, use_cpu=True, report_to=[]),
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer),
        train_dataset=data["train"],
        eval_dataset=data["validation"],
    )
    before = trainer.evaluate()["eval_loss"]
    assert trainer.train().global_step == 3 and trainer.evaluate()["eval_loss"] < before
