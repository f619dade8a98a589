"""tekken.json gives the ids of Mistral's own package."""

import base64
import json
from pathlib import Path

import mistral_common
import pytest
from gguf_files import SAMPLE, jumble
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from support import assert_clean_error
from transformers import AutoTokenizer

from tokui.formats.load import open_tokenizer

DATA = Path(mistral_common.__file__).parent / "data"
TEXT = SAMPLE + jumble(3000)


def assert_like_mistral_common(path):
    ours, theirs = open_tokenizer(str(path)), Tekkenizer.from_file(path)
    assert ours.encode(TEXT) == theirs.encode(TEXT, bos=False, eos=False)
    assert ours.decode(ours.encode(TEXT)) == TEXT
    assert (ours.vocab_size, ours.opening_ids) == (theirs.n_words, [theirs.bos_id])
    assert {token.id: token.content for token in ours.added} == {
        at: theirs.id_to_piece(at) for at in theirs.special_ids
    }
    return ours


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tekken_240718.json", "tekken_240911.json"])
def test_x17_the_published_files(name):
    assert assert_like_mistral_common(DATA / name).encode("hello world") == [29706, 4304]


@pytest.fixture(scope="module")
def small():
    contents = json.loads((DATA / "tekken_240718.json").read_bytes())
    config = contents["config"] | {"default_vocab_size": 2030, "default_num_special_tokens": 30}
    return {"config": config, "vocab": contents["vocab"][:2500]}


def written(contents):
    Path("model").mkdir(exist_ok=True)
    Path("model/tekken.json").write_text(json.dumps(contents))
    return Path("model/tekken.json")


def test_later_files_list_their_special_tokens(cli, small):
    names = ["<unk>", "<s>", "</s>", "[THINK]"]
    listed = [{"rank": rank, "token_str": text, "is_control": True} for rank, text in enumerate(names)]
    ours = assert_like_mistral_common(
        written({**small, "config": small["config"] | {"version": "v11"}, "special_tokens": listed})
    )
    assert ours.encode("[THINK]</s>") == [3, 2] and "pad_token" not in ours.roles


def test_x17_it_works_wherever_a_tokenizer_is_named(cli, small):
    ids = assert_like_mistral_common(written(small)).encode(TEXT)
    Path("model/chat_template.jinja").write_text("{{ bos_token }}[INST]{{ messages[0].content }}[/INST]")
    assert cli("encode", "-t", "model", "--chat", "-", stdin="user: a").stdout.split() == ["1", "3", "127", "4"]
    for command in (
        "count samples/english.txt -t model",
        "eval samples/english.txt -t model",
        "convert -t model --to huggingface -o hf",
        "convert -t model --to tiktoken -o ranks",
        "diff model hf --json",
        "extend samples/chinese.txt --base model --add 20 -o more",
        "shrink samples/english.txt --base model --vocab-size 500 -o less",
    ):
        done = cli(*command.split())
        assert done.returncode == 0, done.stderr
    assert open_tokenizer("ranks").encode(TEXT) == ids
    assert AutoTokenizer.from_pretrained("hf").encode(TEXT, add_special_tokens=False) == ids
    assert [open_tokenizer(name).opening_ids for name in ("hf", "more", "less")] == [[1]] * 3


def test_x17_damage_is_named(cli, small):
    twice = {"rank": 300, "token_bytes": base64.b64encode(b"a").decode()}
    for contents, cause in (
        ({"vocab": small["vocab"]}, "'config'"),
        ({**small, "config": small["config"] | {"version": "v11"}}, "'special_tokens'"),
        ({**small, "vocab": small["vocab"][:1000]}, "default_vocab_size"),
        ({**small, "vocab": [*small["vocab"][:300], twice, *small["vocab"][301:]]}, "default_vocab_size"),
        ({**small, "config": small["config"] | {"pattern": "("}}, "cannot be loaded"),
    ):
        assert_clean_error(cli("encode", "-t", written(contents), "x"), cause)
    Path("model/tekken.json").write_text(json.dumps(small)[:9000])
    assert_clean_error(cli("encode", "-t", "model", "x"), "damaged")
