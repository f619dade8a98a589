"""Exports load in `AutoTokenizer`. Importing it is slow, so these are few tests that each check much."""

from support import sample_model

from tokui.tokenizer.recipe import CHATML, PRESETS

CHAT = [
    {"role": "system", "content": "你是一个优秀的聊天机器人,总是给我正确的回应!"},
    {"role": "user", "content": "你来自哪里?"},
    {"role": "assistant", "content": "我来自地球"},
]
RENDERED = (
    "<|im_start|>system\n你是一个优秀的聊天机器人,总是给我正确的回应!<|im_end|>\n"
    "<|im_start|>user\n你来自哪里?<|im_end|>\n<|im_start|>assistant\n我来自地球<|im_end|>\n"
)


def loaded(preset, folder):
    from transformers import AutoTokenizer

    model = sample_model("chinese.txt", preset, merges=100)
    model.run()
    model.export(folder)
    return model, AutoTokenizer.from_pretrained(folder)


def test_every_preset_gives_the_models_ids_and_text(tmp_path):
    for preset in PRESETS:
        model, tokenizer = loaded(preset, tmp_path / preset)
        assert len(tokenizer) == model.vocab_size
        for text in ("  ok , go !\n\t", "深度学习 a龘b 1765", RENDERED):
            assert tokenizer(text).keys() == {"input_ids", "attention_mask"}
            assert tokenizer.encode(text) == model.encode(text)
            assert tokenizer.decode(model.encode(text)) == model.decode(model.encode(text))
            assert preset == "classroom" or model.decode(model.encode(text)) == text


def test_minimind_has_its_specials_and_renders_chats(tmp_path):
    _, tokenizer = loaded("minimind", tmp_path)
    assert tokenizer.convert_tokens_to_ids(list(CHATML)) == [0, 1, 2]
    assert (tokenizer.pad_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id) == (0, 1, 2)
    assert tokenizer.clean_up_tokenization_spaces is False
    assert tokenizer.apply_chat_template(CHAT, tokenize=False) == RENDERED
    assert tokenizer.decode(tokenizer.encode(RENDERED)) == RENDERED

    turn = [{"role": "user", "content": "早"}]
    finished = tokenizer.apply_chat_template(turn, tokenize=False)
    assert finished.endswith("<|im_start|>user\n早<|im_end|>\n")
    prompted = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
    assert prompted == finished + "<|im_start|>assistant\n"


def test_x12_berts_special_tokens_bring_its_roles_its_frame_and_its_segments(cli):
    from transformers import AutoTokenizer

    specials = [f"--special=[{name}]" for name in ("PAD", "UNK", "CLS", "SEP", "MASK")]
    assert cli("train", "samples/english.txt", "--algorithm=wordpiece", *specials, "-o", "out").returncode == 0
    tokenizer = AutoTokenizer.from_pretrained("out")
    assert (tokenizer.cls_token, tokenizer.sep_token, tokenizer.mask_token) == ("[CLS]", "[SEP]", "[MASK]")
    pair = tokenizer("a", "b")
    assert (pair.tokens(), pair["token_type_ids"]) == (["[CLS]", "a", "[SEP]", "b", "[SEP]"], [0, 0, 0, 1, 1])
