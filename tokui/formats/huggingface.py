"""The files that `transformers` and `tokenizers` load."""

import json
from pathlib import Path
from typing import Any

from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spec import tokenizer_config


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent) + "\n", "utf-8", newline="\n")


def has_merge_list(recipe: Recipe) -> bool:
    """merges.txt separates tokens by spaces, which only byte-level tokens never hold."""
    return recipe.level == "byte"


def write_huggingface(folder: Path, spec: Json, recipe: Recipe) -> None:
    write_json(folder / "tokenizer.json", spec)
    write_json(folder / "tokenizer_config.json", tokenizer_config(recipe))
    if has_merge_list(recipe) and "merges" in spec["model"]:
        write_json(folder / "vocab.json", spec["model"]["vocab"], indent=None)
        lines = ["#version: 0.2", *map(" ".join, spec["model"]["merges"]), ""]
        (folder / "merges.txt").write_text("\n".join(lines), "utf-8", newline="\n")
