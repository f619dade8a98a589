"""Keep the tokens and merges of a BPE model from `tokenizers` until it has to encode.

A large model takes it long, and a job that goes through fastokens can load it while that is built. All the rest of
tokenizer.json is loaded at once, round a stub of the model, so a bad file is still refused when it is opened.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from tokui.tokenizer.pipeline import Json

_SETTINGS = (
    *("unk_token", "continuing_subword_prefix", "end_of_word_suffix"),
    *("fuse_unk", "byte_fallback", "ignore_merges"),
)


def _pairs(merges: Sequence[Any]) -> Iterable[Sequence[str]]:
    return (merge.split(" ") for merge in merges) if merges and isinstance(merges[0], str) else merges


def _is_sound(vocab: dict[str, int], merges: Sequence[Any]) -> bool:
    """Tell whether `tokenizers` is sure to take these as they are. What is no table at all raises an error."""
    if set(map(type, vocab.values())) != {int} or sorted(vocab.values()) != list(range(len(vocab))):
        return False
    texts = "".join(vocab).encode()  # Half a surrogate pair raises an error here.
    kinds = set(map(type, merges))
    if kinds == {str} and b"#version" in texts:  # Such a merge would be skipped as a heading.
        return False
    if kinds != {str} and not kinds <= {list, tuple}:
        return False
    return all(left in vocab and right in vocab and left + right in vocab for left, right in _pairs(merges))


class BpeTable:
    """Its ids have no gaps, and its merges join its own tokens. Threads may share it."""

    def __init__(self, vocab: dict[str, int], merges: Sequence[Any]) -> None:
        self.vocab, self._merges = vocab, merges
        self._lock = threading.Lock()
        self._model: Any = None

    @classmethod
    def in_spec(cls, spec: Any) -> "BpeTable | None":
        """Give None for any other tokenizer.json. `tokenizers` then loads it whole, and says what is wrong with it."""
        try:
            model = spec["model"]
            if model.get("type", "BPE") != "BPE" or model.get("continuing_subword_prefix") or model.get("dropout"):
                return None
            has_contents = all(isinstance(token["content"], str) for token in spec.get("added_tokens", ()))
            vocab, merges = model["vocab"], model["merges"]
            return cls(vocab, merges) if has_contents and type(merges) is list and _is_sound(vocab, merges) else None
        except (AttributeError, KeyError, TypeError, ValueError):
            return None

    def with_stub(self, spec: Json) -> Json:
        """Give the model only the added tokens, at the ids that they get beside the whole table."""
        contents = dict.fromkeys(token["content"] for token in spec.get("added_tokens", ()) if token["content"])
        listed = {text: self.vocab[text] for text in contents if text in self.vocab}
        others = (text for text in contents if text not in listed)
        vocab = listed | {text: token for token, text in enumerate(others, len(self.vocab))}
        return {**spec, "model": {**spec["model"], "vocab": vocab, "merges": []}}

    @staticmethod
    def _settings_of(stub: Any) -> Json:
        settings = {name: getattr(stub, name) for name in _SETTINGS}
        return {name: value for name, value in settings.items() if value is not None}

    def model(self, stub: Any) -> Any:
        """Give the `tokenizers` model that the stub stands for."""
        from tokenizers.models import BPE

        with self._lock:
            if self._model is None:
                pairs = [(left, right) for left, right in _pairs(self._merges)]
                self._model = BPE(self.vocab, pairs, **self._settings_of(stub))
        return self._model

    def may_make(self, text: str, stub: Any) -> bool:
        """Tell whether the model could give this token for its own text. Most special tokens have no two halves."""
        if text not in self.vocab:
            return False
        has_halves = any(text[:cut] in self.vocab and text[cut:] in self.vocab for cut in range(1, len(text)))
        return has_halves or len(text) == 1 or stub.ignore_merges or text == stub.unk_token

    def as_json(self, frame: Json, stub: Any) -> str:
        """Write a tokenizer.json. Merges that are one text each are read faster, and in less memory."""
        import msgspec

        merges = self._merges
        if merges and not isinstance(merges[0], str) and " " not in "".join(self.vocab):
            merges = list(map(" ".join, merges))
        model = {"type": "BPE", **self._settings_of(stub), "vocab": self.vocab, "merges": merges}
        return msgspec.json.encode({**frame, "model": model}).decode()
