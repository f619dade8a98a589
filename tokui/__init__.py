"""Watch a BPE tokenizer being trained, steer it, and export it.

The names in `__all__` are the public API, described in docs/library.md. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tokui.core.version import __version__ as __version__

if TYPE_CHECKING:
    from tokui.core.errors import Cancelled, TokuiError
    from tokui.corpus.options import ReadOptions
    from tokui.library import check, evaluate, open_tokenizer
    from tokui.model import TrainerModel
    from tokui.tokenizer.recipe import Recipe


__all__ = ["Cancelled", "ReadOptions", "Recipe", "TokuiError", "TrainerModel", "check", "evaluate", "open_tokenizer"]

_HOMES = {
    "Cancelled": "core.errors",
    "ReadOptions": "corpus.options",
    "Recipe": "tokenizer.recipe",
    "TokuiError": "core.errors",
    "TrainerModel": "model",
    "check": "library",
    "evaluate": "library",
    "open_tokenizer": "library",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `tokui encode` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'tokui' has no attribute {name!r}")
    return getattr(import_module(f"tokui.{_HOMES[name]}"), name)
