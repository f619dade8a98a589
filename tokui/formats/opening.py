"""Open the tokenizer that `-t` names."""

from pathlib import Path

from tokui.encoders.base import Encoder
from tokui.errors import TokuiError


def open_tokenizer(name: str) -> Encoder:
    from tokui.encoders.huggingface import HuggingFaceEncoder

    path = Path(name).expanduser()
    path = path / "tokenizer.json" if path.is_dir() else path
    if not path.is_file():
        raise TokuiError(
            f"There is no tokenizer at {name}. Give a folder that `tokui train` wrote, or a tokenizer.json."
        )
    return HuggingFaceEncoder.open(path, name)
