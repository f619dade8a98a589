"""What a release's folder holds, and what is asked of each file. Only the public API is used."""

import json
from pathlib import Path

from tokui import TrainerModel

RELEASES = Path(__file__).resolve().parent / "releases"
TEXTS = [
    "深度学习模型需要训练数据。我们的时候",
    "It's the 1765th time; WE'LL see  what\tthey\r\nthink of it.\n",
    "def merge(pairs):\n    return sorted(pairs)  # 한국어",
    "a龘b 𠀀 e\u0301 ﬁ 👩\u200d👧 \x1b[31m <0x41> a</w>b",
    "<|im_start|>user\nthe<|im_end|><|endoftext|><unk>[UNK]",
]
BOTH = "samples/chinese.txt samples/english.txt"
EXPORTS = {
    "default": f"{BOTH} --vocab-size 480",
    "minimind": f"{BOTH} samples/python.txt --preset minimind --vocab-size 380",
    "gpt4": f"{BOTH} samples/python.txt --preset gpt4 --vocab-size 380",
    "classroom": "samples/classroom.txt",
    "wordpiece": f"{BOTH} --algorithm wordpiece --vocab-size 360",
    "unigram": "samples/english.txt --algorithm unigram --vocab-size 400",
}
"""The arguments of `tokui train`."""
PREPARED = {
    "char": "samples/korean.txt -t char",
    "export": "samples/chat.jsonl samples/classroom.txt -t exports/default",
    "gpt2": "samples/english.txt -t gpt2",
}
"""The arguments of `tokui prepare`, in the release's folder."""
FURTHER_STEPS = 40


def resumed(path):
    model = TrainerModel()
    problem = model.resume(path)
    assert problem is None, problem
    return model


def state_of(model):
    pairs = [] if model.recipe.algorithm == "unigram" else model.top_pairs(5)
    return {
        "vocab_size": model.vocab_size,
        "merges": [[merge.left, merge.right, merge.count, merge.picked] for merge in model.merges],
        "next_pairs": [[pair.left, pair.right, pair.count] for pair in pairs],
        "ids": [model.encode(text) for text in TEXTS],
    }


def course_of(path):
    """A run as it opens, after training on, and with its bans lifted."""
    model = resumed(path)
    course = {"opened": state_of(model)}
    model.set_limits(min_frequency=1)
    model.go_to(len(model.merges) + FURTHER_STEPS)
    course["trained on"] = state_of(model)
    if bans := json.loads(path.read_bytes())["bans"]:
        for text in bans:
            model.unban(text)
        course["unbanned"] = state_of(model)
    return course


def runs_in(release):
    """The run files, by their names in the folder."""
    paths = [*release.glob("exports/*/tokui.json"), *release.glob("autosave/*.json")]
    return sorted(path.relative_to(release).as_posix() for path in paths)


def tokenizers_in(release):
    """All that `-t` can name."""
    paths = [*release.glob("exports/*"), *release.glob("exports/*/tokenizer.tiktoken")]
    return sorted(path.relative_to(release).as_posix() for path in paths)
