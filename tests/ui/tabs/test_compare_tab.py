import json
from pathlib import Path

import pytest
from driver import explorer
from support import SAMPLES, model_of, output_of
from tokenizers import Tokenizer

CHINESE = "samples/chinese.txt"


async def test_with_only_tokenizers_it_opens_on_compare_and_lines_the_cuts_up(published):
    async with explorer("-t", published("gpt2").name, "-t", published("gpt-4o").name) as ui:
        await ui.type("hello 学习")
        assert ui.text_of("Cuts").splitlines()[:3] == [
            "gpt2           6 hello ␣学 ∙ ∙ 习 ∙",
            "gpt-4o         3 hello ␣学     习",
            "jieba words    3 hello ␣   学习",
        ]
        await ui.press("escape", "v", "2")
        await ui.answer("/", "深度")
        assert ui.shown_ids == published("gpt-4o").encode("hello 学习") and "gpt-4o: " in ui.screen


async def test_an_export_opens_on_compare():
    output_of("train", "samples/classroom.txt", "-o", "out")
    async with explorer("out/") as ui:
        await ui.type("深度学习")
        assert ui.scene.tab == "compare" and ui.shown_tokens == ["深度学习", "</w>"]


async def test_a_gguf_opens_on_compare():
    output_of("train", "samples/english.txt", "--preset", "gpt4", "--vocab-size", "400", "-o", "out")
    output_of("convert", "-t", "out", "--to", "gguf", "-o", "out")
    async with explorer("-t", "out/tokenizer.gguf") as ui:
        await ui.type("the river")
        assert ui.shown_ids == Tokenizer.from_file("out/tokenizer.json").encode("the river").ids


async def test_the_table_follows_the_steps_and_has_a_row_for_each_source(published):
    async with explorer(CHINESE, "samples/english.txt", size=(120, 40)) as ui:
        await ui.press("3")
        await ui.answer("a", published("gpt2").name)
        await ui.answer("a", "gtp2")
        assert "Did you mean gpt2" in ui.notice
        await ui.press("r", "m")
        await ui.until(lambda: ".." not in ui.text_of("MetricsTable"))
        rows = [row[1:].replace("this BPE", "ours").split() for row in ui.text_of("MetricsTable").splitlines()[1:5]]
        assert [row[:2] for row in rows] == [
            [name, f"{text}.txt"] for text in ("chinese", "english") for name in ("ours", "gpt2")
        ]
        assert rows[0][2] == f"{ui.model.vocab_size:,}" and float(rows[0][4]) > 1 > float(rows[1][4])
        await ui.press("down", "x")
        assert not ui.scene.others


async def test_unigram_joins_on_one_key_does_not_step_and_exports():
    async with explorer("samples/english.txt", "--algorithm", "wordpiece", "--vocab-size", "600") as ui:
        assert (ui.scene.tab, ui.scene.run.recipe.algorithm) == ("train", "wordpiece")
        await ui.press("3", "W", "U", "v", "v", "n")
        assert "unigram does not step" in ui.notice and ui.scene.run.step == 1
        await ui.paste("the tokens")
        await ui.press("escape", "e", "enter")
        assert "--algorithm unigram" in " ".join(ui.screen.replace("│", "").split())
        assert Tokenizer.from_file("out/tokenizer.json").encode(ui.scene.text).ids == ui.shown_ids


@pytest.mark.smoke
async def test_a_typed_or_loaded_chat_is_previewed():
    async with explorer("samples/chat.jsonl") as ui:
        await ui.press("3", "c")
        await ui.paste("user: 早\nassistant: 好")
        assert ui.text_of("ChatPane").splitlines()[2:6] == [
            "  <|im_start|>user\\n",
            "  早<|im_end|>\\n",
            "  <|im_start|>assistant\\n",
            "* 好<|im_end|>\\n",
        ]
        assert "round-trips" in ui.screen
        await ui.press("escape", "l", "enter")
        assert ui.scene.text.count("\n") >= 1 and "早" not in ui.scene.text


async def test_each_held_out_text_is_named_and_measured():
    texts = {"zh/val.txt": "深度学习模型", "en/val.txt": "the model learns", "other.txt": "学习 learning"}
    for name, text in texts.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    holdouts = [word for name in texts for word in ("--holdout", name)]
    async with explorer(CHINESE, *holdouts, size=(120, 40)) as ui:
        await ui.press("r", "3", "m")
        await ui.until(lambda: ".." not in ui.text_of("MetricsTable"))
        rows = [row[1:].removeprefix("this BPE").split() for row in ui.text_of("MetricsTable").splitlines()[1:] if row]
        assert [row[0] for row in rows] == ["chinese.txt", "*zh/val.txt", "*en/val.txt", "*other.txt"]
        expected = [len(text) / len(ui.model.encode(text)) for text in texts.values()]
        assert [float(row[3]) for row in rows[1:]] == pytest.approx(expected, abs=0.006)
        assert "* is held out" in ui.screen


async def test_the_picker_marks_its_cursor_and_adds_the_offer_under_it():
    async with explorer("samples/english.txt", "--vocab-size", "600") as ui:
        await ui.press("3", "a")
        assert ">o200k_base" in ui.screen
        await ui.press("down", "down", "down")
        assert ">wordpiece" in ui.screen and ">o200k_base" not in ui.screen
        await ui.press("enter")
        assert [other.name for other in ui.scene.others] == ["wordpiece"]


async def test_the_chat_view_says_what_a_template_leaves_out():
    model_of(["早"], "minimind").export("plain")
    Path("plain/chat_template.jinja").write_text("{{ messages[0].content }}")
    async with explorer("-t", "plain") as ui:
        await ui.press("escape", "c")
        await ui.paste('[{"role": "assistant", "thinking": "先查表", "content": "三点"}]')
        assert "leaves out reasoning (3 characters)." in ui.text_of("ChatPane")


async def test_at_80_columns_the_table_has_the_tokens_of_the_whole_file(published):
    gpt4o = published("gpt-4o")
    async with explorer("samples/python.txt", "-t", gpt4o.name, size=(80, 24)) as ui:
        await ui.press("3")
        await ui.until(lambda: ".." not in ui.text_of("MetricsTable"))
        heading, _, row = (line[1:].split() for line in ui.text_of("MetricsTable").splitlines()[:3])
        assert heading[1:3] == ["vocab", "tokens"] and heading[-1] == "lossless" and row[-1] == "yes"
        assert row[2] == f"{len(gpt4o.encode((SAMPLES / 'python.txt').read_text('utf-8'))):,}"


@pytest.mark.parametrize("text", ["深度学习模型", "20251", "a  naïve 사람 " + "-" * 64])
async def test_a_gap_is_a_cut_and_nothing_else_is(published, text):
    tokenizers = [published("gpt-4o"), published("gpt2")]
    async with explorer("-t", "gpt-4o", "-t", "gpt2", size=(100, 30)) as ui:
        await ui.paste(text)
        for tokenizer in tokenizers:
            lines = [line.split()[1:] for line in ui.text_of("Cuts").splitlines() if line.startswith(tokenizer.name)]
            count, *drawn = (word for line in lines for word in line)
            assert int(count) == len(drawn) == len(tokenizer.encode(text))
            assert "".join(drawn).replace("∙", "").replace("␣", " ") == text


async def test_the_cuts_go_on_to_the_end_of_a_long_text():
    async with explorer(CHINESE) as ui:
        await ui.press("3")
        await ui.paste("学习，" * 3000 + "模型")
        assert ui.text_of("Cuts").split()[2] == "9,002"
        await ui.press("escape", "shift+tab", "end")
        assert ui.text_of("Cuts").split()[-1] == "模型"


async def test_in_the_chat_view_y_copies_the_chats_ids():
    async with explorer("samples/chat.jsonl") as ui:
        await ui.press("3", "c")
        await ui.paste('[{"role": "user", "content": "你好"}]')
        await ui.press("escape", "y")
        copied = ui.app.clipboard
        assert "<|im_start|>user\n你好<|im_end|>" in ui.model.decode(json.loads(copied))
        await ui.paste('[{"role": ')
        await ui.press("escape", "y")
        assert ui.app.clipboard == copied and "Sent" not in ui.notice


@pytest.mark.parametrize("before", [["r"], ["g", "9", "0", "0", "enter"], []], ids=["ended", "under way", "not begun"])
async def test_w_and_u_are_offered_and_train_to_the_size_of_the_run(before):
    async with explorer("samples/english.txt") as ui:
        await ui.press(*before, "3", "W", "U", *([] if before else ["r"]))
        assert "W Train WordPiece  U Train Unigram" in ui.screen and ui.model.vocab_size < ui.model.recipe.vocab_size
        assert [other.vocab_size for other in ui.scene.others] == [ui.model.vocab_size] * 2
