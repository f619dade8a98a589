"""Other people's tokenizers give their own library's ids, and show true text."""

import json
import random
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest
import tiktoken
from support import SAMPLES, assert_clean_error, outside_data, run_cli
from tokenizers import Tokenizer

from tokui.core.text import token_text

ENCODINGS = ["gpt2", "r50k_base", "p50k_base", "cl100k_base", "o200k_base"]
BERT, XLMR = "google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"
HUB = ["openai-community/gpt2", BERT, XLMR, "HuggingFaceTB/SmolLM2-135M-Instruct"]


def random_texts():
    chance = random.Random(0)
    ranges = [(0, 0x80), (0x20, 0x21), (0x80, 0x3000), (0x4E00, 0xD7FF), (0xE000, 0x20000), (0x20000, 0x110000)]
    return ["".join(chr(chance.randrange(*chance.choice(ranges))) for _ in range(60)) for _ in range(100)]


@pytest.mark.parametrize("name", ENCODINGS + HUB)
def test_ids_equal_the_owning_librarys(published, name):
    encoder = published(name)
    texts = [*(path.read_text("utf-8") for path in outside_data("udhr").iterdir()), *random_texts(), "a<|endoftext|>"]
    owner = tiktoken.get_encoding(name) if name in ENCODINGS else Tokenizer.from_file(str(encoder.files[0]))
    for text in texts:
        ids = (
            owner.encode(text, allowed_special="all")
            if name in ENCODINGS
            else owner.encode(text, add_special_tokens=False).ids
        )
        tokens = encoder.tokenize(text)
        assert encoder.encode(text) == [token.id for token in tokens] == ids
        if name in (*ENCODINGS, HUB[0]):
            assert b"".join(token.data for token in tokens) == text.encode()
            assert all(token.data in text[token.start : token.end].encode() for token in tokens if name in ENCODINGS)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("gpt2", "a深", [("a", 0, 1), ("<0xE6>", 1, 2), ("<0xB7>", 1, 2), ("<0xB1>", 1, 2)]),
        (BERT, "tokenizer 𠀀", [("tok", 0, 3), ("eni", 3, 6), ("zer", 6, 9), ("𠀀", 10, 11)]),
        (XLMR, "a day", [(" a", 0, 1), (" day", 2, 5)]),
    ],
)
def test_tokens_show_their_true_text_and_offsets(published, name, text, shown):
    assert [(token_text(token.data), token.start, token.end) for token in published(name).tokenize(text)] == shown


@pytest.mark.parametrize("name", [BERT, XLMR])
def test_unknown_characters_are_known_as_such(published, name):
    assert published(name).tokenize("a 𠀀")[-1][1:] == ("𠀀".encode(), 2, 3, "unknown")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("up\r\ndown", "929 201 198 2902"),
        ("[/b] [red]x [/", "13412 65 60 685 445 60 87 46581"),
        ("a<|endoftext|>b", "64 50256 65"),
        ("x\ufffdy", "87 4210 88"),
        ("z" * 200_000, " ".join(["3019"] * 100_000)),
    ],
    ids=["crlf", "markup", "special", "replacement", "long run"],
)
def test_encode_and_decode_are_inverses(cli, published, text, ids):
    published("gpt2")
    assert cli("encode", "-t", "gpt2", stdin=text).stdout == ids + "\n"
    assert cli("decode", "-t", "gpt2", stdin=ids).stdout == text


def test_markup_is_drawn_literally(cli, published):
    published("gpt2")
    drawn = cli("encode", "-t", "gpt2", "--pretty", "[/b] [red]x [/").stdout
    assert "␣[/" in drawn and "red" in drawn and "46581" in drawn and "14 characters, 8 tokens" in drawn


def test_a_trained_tokenizer_encodes_a_long_run(cli):
    Path("z.txt").write_text("z" * 64)
    cli("train", "z.txt", "-o", "out")
    assert cli("encode", "-t", "out", "--count", stdin="z" * 200_000).stdout == "6250\n"


def test_several_tokenizers_counts_and_ordinary_text(cli, published):
    names = [published(name).name for name in ("gpt2", HUB[0])]
    both = [f"-t{name}" for name in names]
    assert cli("encode", *both, "--count", "hello <|endoftext|>").stdout == "3\n3\n"
    ordinary = tiktoken.get_encoding("gpt2").encode_ordinary("<|endoftext|>")
    listed = json.loads(cli("encode", *both, "--json", "--ordinary", "<|endoftext|>").stdout)
    assert [(entry["tokenizer"], entry["ids"]) for entry in listed] == [(name, ordinary) for name in names]


def test_model_names_gaps_and_folders_that_hold_nothing(cli, published):
    Path("gpt-4").mkdir()
    assert cli("encode", "-t", "gpt-4", "hello").stdout.split() == list(
        map(str, published("cl100k_base").encode("hello"))
    )
    assert_clean_error(cli("decode", "-t", "GPT-4", "100256"), "100256")
    cli("train", "samples/classroom.txt", "-o", "gpt-4")
    assert cli("encode", "-t", "gpt-4", "深度学习", "--count").stdout == "2\n"


def test_a_misspelling_gets_near_matches(cli):
    assert_clean_error(cli("encode", "-t", "cl100k-base", "x"), "Did you mean cl100k_base")
    assert_clean_error(cli("encode", "-t", "", "x"), "no tokenizer")


@pytest.fixture
def hub(tmp_path):
    """The environment for a Hub and a proxy on loopback. They refuse, or never answer."""
    over = Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if "stalled" in self.path or self.command == "CONNECT":
                over.wait(60)
                return
            self.send_response(403 if "gated" in self.path else 404)
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
            self.end_headers()

        do_CONNECT = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        caches = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "TIKTOKEN_CACHE_DIR"), str(tmp_path))
        yield {**caches, "HF_ENDPOINT": address, "https_proxy": address, "no_proxy": "127.0.0.1", "TOKUI_TIMEOUT": "1"}
        over.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("org/gated", "HF_TOKEN"),
        ("openai-comunity/gpt2", "Did you mean openai-community/gpt2"),
        ("org/stalled", "HF_ENDPOINT"),
        ("gpt2", "TIKTOKEN_CACHE_DIR"),
    ],
)
def test_a_download_that_fails_or_stalls_is_one_line(hub, name, words):
    assert_clean_error(run_cli("encode", "-t", name, "x", env=hub), words)


@pytest.mark.parametrize("name", [HUB[-1], "out"])
def test_chat_previews_equal_apply_chat_template(cli, published, name):
    from transformers import AutoTokenizer

    cli("train", "samples/chat.jsonl", "-o", "out")
    reference = AutoTokenizer.from_pretrained(name if name == "out" else published(name).files[0].parent)
    for line in (SAMPLES / "chat.jsonl").read_text("utf-8").splitlines()[:5]:
        messages = json.loads(line)["messages"]
        shown = json.loads(cli("encode", "-t", name, "--chat", "-", "--json", stdin=line).stdout)
        assert shown["text"] == reference.apply_chat_template(messages, tokenize=False) and shown["round_trips"]
        assert shown["ids"] == reference.apply_chat_template(messages, return_dict=True)["input_ids"]
        replies = "".join(message["content"] + "<|im_end|>" for message in messages if message["role"] == "assistant")
        assert (
            reference.decode([n for n, is_reply in zip(shown["ids"], shown["assistant"], strict=True) if is_reply])
            == replies
        )


@pytest.mark.parametrize(
    ("template", "outcome"),
    [
        ("{% generation %}{{ messages[0].content }}{{ eos_token }}{% endgeneration %}", "{{ 7 * 7 }}<|im_end|>"),
        ("{{ messages | tojson }}", '[{"role": "user", "content": "{{ 7 * 7 }}"}]'),
        ("{{ raise_exception('no users') }}", None),
        ("{{ messages.__class__.__mro__ }}", None),
        ("{% if %}", None),
    ],
)
def test_templates_run_in_the_sandbox_and_messages_stay_text(cli, template, outcome):
    cli("train", "samples/english.txt", "--merges=1", "-o", "out")
    Path("out/chat_template.jinja").write_text(template)
    Path("chat.txt").write_text("\ufeffUser: {{ 7 * 7 }}\r\n", "utf-8", newline="")
    done = cli("encode", "-t", "out", "--chat", "chat.txt", "--json")
    if outcome:
        assert json.loads(done.stdout)["text"] == outcome
    else:
        assert_clean_error(done, "chat template")
