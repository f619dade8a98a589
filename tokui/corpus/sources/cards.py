"""What the YAML at the top of a dataset's README.md says of its files."""

import re
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.splits import TRAIN

CARD, MAX_CARD = "README.md", 1 << 23  # Bytes.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\r?\n---", re.DOTALL)
_DATASET_KEY = re.compile(r"^(configs|dataset_info|task_categories|size_categories|pretty_name) *:", re.MULTILINE)


class Config(NamedTuple):
    name: str
    folder: str = ""
    patterns: dict[str, list[str]] | None = None
    """By split. Without them, the names of the files decide."""
    is_default: bool = False


def _paths(value: Any) -> list[str]:
    paths = [value] if isinstance(value, str) else value
    if not all(isinstance(path, str) for path in paths):
        raise TypeError
    return paths


def _patterns(data_files: Any) -> dict[str, list[str]]:
    if isinstance(data_files, list) and any(isinstance(entry, dict) for entry in data_files):
        return {entry["split"]: _paths(entry["path"]) for entry in data_files}
    if isinstance(data_files, dict):
        return {split: _paths(paths) for split, paths in data_files.items()}
    return {TRAIN: _paths(data_files)}


def _config(entry: dict[str, Any]) -> Config:
    name, folder = _paths([entry["config_name"], entry.get("data_dir", "")])
    patterns = _patterns(entry["data_files"]) if entry.get("data_files") else None
    return Config(name, folder, patterns, name == "default" or entry.get("default", "").lower() in ("true", "yes"))


def _yaml_in(card: bytes) -> str:
    front_matter = _FRONT_MATTER.match(card.decode("utf-8-sig", "replace"))
    return front_matter[1] if front_matter else ""


def is_dataset_card(readme: bytes) -> bool:
    return bool(_DATASET_KEY.search(_yaml_in(readme)))


def configs_in(source: str, card: bytes) -> list[Config]:
    import yaml

    try:
        # This loader makes strings of all values, so a config may be called `no` or `2024`.
        entries = yaml.load(_yaml_in(card), yaml.BaseLoader).get("configs") or []
        return [_config(entry) for entry in entries if not isinstance(entry, str)]  # Old cards list bare names.
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        raise unreadable_card(source) from None


def unreadable_card(source: str) -> TokuiError:
    message = tr(
        "The YAML in README.md of {source} does not say validly where its data is. Mend it, or name the files.",
        source=source,
    )
    return TokuiError(message)
