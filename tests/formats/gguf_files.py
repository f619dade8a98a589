"""GGUF files for tests, made as llama.cpp's converter makes them, and the ids that llama.cpp finds with them."""

import json
import os
import random
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
import tokenizers
from gguf import GGUFEndian, GGUFValueType, GGUFWriter
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support import HANG, SAMPLES

BITS = [
    *("the", "The", "THE", "camelCase", "HTTPServer", "a", "I", "é", "É", "straße", "привет", "Мир", "ǅ", "ª", "ա"),
    *("'s", "'S", "'ll", "'RE", "'t", "'", "’", "1", "23", "4567", "٣", "½", "２"),
    *("深度", "学", "ひらがな", "カナ", "한국어"),
    *("किताब", "ไทย", "שלום", "e\u0301", "𠀀", "🦙", "\u200d", "€", "©", "，", "。", "！", "…", "“", "、", "।"),
    *'!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~',
    *(" ", " ", " ", " ", "  ", "     ", "\t", "\n", "\n", "\n\n", "\r\n", "\u00a0", "\u3000", "\u2003", "\x1b"),
]
SAMPLE = "".join((SAMPLES / name).read_text("utf-8")[:3000] for name in ("chinese.txt", "english.txt", "python.txt"))


def jumble(length, bits=BITS, seed=0):
    return "".join(random.Random(seed).choices(bits, k=length))


def write_gguf(path, keys, general=None, endianess=GGUFEndian.LITTLE, architecture="llama"):
    """`keys` are those under tokenizer.ggml, and `general` any others, in full."""
    writer = GGUFWriter(path, architecture, endianess=endianess)
    for key, value in ({f"tokenizer.ggml.{key}": value for key, value in keys.items()} | (general or {})).items():
        if isinstance(value, bytes):
            writer.add_array(key, value)
        else:
            writer.add_key_value(
                key, value, GGUFValueType.UINT32 if type(value) is int else GGUFValueType.get_type(value)
            )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return str(path)


@cache
def _merged_across_everything(size):
    trained = tokenizers.Tokenizer(tokenizers.models.BPE())
    trained.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    trained.train_from_iterator([one + other for one in BITS for other in BITS], trainer)
    return json.loads(trained.to_str())["model"]


def byte_level_keys(pre="gpt-2", size=600):
    """Its merges reach over any boundary, so a wrong split gives other ids."""
    model = _merged_across_everything(size)
    count = len(model["vocab"])
    return {
        "model": "gpt2",
        **({"pre": pre} if pre else {}),
        "tokens": [*model["vocab"], "<|begin|>", "<|im_end|>", "<think>", f"[PAD{count + 3}]"],
        "token_type": [1] * count + [3, 3, 4, 5],
        "merges": list(map(" ".join, model["merges"])),
        "bos_token_id": count,
        "eos_token_id": count + 1,
    }


def sentence_piece_keys(path):
    proto = ModelProto.FromString(Path(path).read_bytes())
    keys = {
        "model": "llama",
        "tokens": [piece.piece for piece in proto.pieces],
        "scores": [piece.score for piece in proto.pieces],
        "token_type": [piece.type for piece in proto.pieces],
        "add_space_prefix": proto.normalizer_spec.add_dummy_prefix,
    }
    if proto.trainer_spec.model_type == proto.trainer_spec.UNIGRAM:
        keys |= {
            "model": "t5",
            "remove_extra_whitespaces": proto.normalizer_spec.remove_extra_whitespaces,
            "precompiled_charsmap": proto.normalizer_spec.precompiled_charsmap,
            "unknown_token_id": proto.trainer_spec.unk_id,
            "eos_token_id": proto.trainer_spec.eos_id,
        }
    return keys


def llama_tokenize(path, text, *flags):
    program = shutil.which("llama-tokenize")
    if program is None and not os.environ.get("CI"):
        pytest.skip("needs llama.cpp's llama-tokenize on the PATH")
    Path("text.txt").write_bytes(text.encode())
    command = [program, "-m", path, "-f", "text.txt", "--ids", "--no-escape", "--log-disable", *flags]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=HANG).stdout)
