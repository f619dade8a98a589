"""Tell whether a folder is a dataset, and which of its files are in which split.

A dataset's card is the YAML at the top of its README.md. On the Hub, and where there is a card, the rules are those of
`datasets`. They are too eager for any other folder, of which they would keep `night-train.txt` alone.
"""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.regexes import Search
from tokui.corpus.options import ReadOptions
from tokui.corpus.sources.filenames import ARCHIVES, FORMATS, suffixes_of
from tokui.corpus.splits import (
    SPLIT_WORDS,
    TEST,
    TRAIN,
    VALIDATION,
    SplitChoice,
    canonical,
    chosen_splits,
    names_in,
    some_names,
)
from tokui.corpus.urls import fixed_part, shown

CARD, MAX_CARD = "README.md", 1 << 23  # Only this many bytes of a card are read.
# These patterns are compiled only once there is a folder, since that would slow every start.
_FRONT_MATTER = r"(?s)\s*---[ \t]*\r?\n(.*?)\r?\n---"
_DATASET_KEY = r"(?m)^(configs|dataset_info|task_categories|size_categories|pretty_name) *:"
_NOTE = (
    r"(?i)(readme|licen[cs]e|copying|citation|changelog)([-_.]\w+)?(\.(md|txt|rst|cff|bib))?"
    r"|dataset_(infos?|dict)\.json"
)
_JOB_SCRATCH = r"_(temporary|SUCCESS|delta_log|(spark_|common_)?metadata|(committed|started)_\d+)"

SAVED_SPLITS = "dataset_dict.json"
_NO_DATA = ("config.json", "dummy_data.zip", "requirements.txt")
_KINDS = {**FORMATS, ".txt": "text", ".text": "text", **dict.fromkeys(ARCHIVES, "archive")}
_PREFERRED = ("parquet", "arrow", "json", "csv", "text", "tsv")
_ALSO_TEXT = ("", ".md", ".raw", ".tokens", ".xml", ".src", ".tgt", ".conll", ".conllu")
"""A file with one of these suffixes is data too, if it is named for a split."""
_SHARD = re.compile(r"data/([^/]+)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_EDGE = "[-._ 0-9]"
_IN_FOLDER = {
    split: re.compile(rf"(^|/|{_EDGE})({'|'.join(words)})({_EDGE}[^/]*)?/") for split, words in SPLIT_WORDS.items()
}
_IN_NAME = {
    split: re.compile(rf"(^|/|{_EDGE})({'|'.join(words)}){_EDGE}[^/]*$") for split, words in SPLIT_WORDS.items()
}
_IN_CHINESE = {
    "训练集": TRAIN,
    "訓練集": TRAIN,
    "验证集": VALIDATION,
    "驗證集": VALIDATION,
    "测试集": TEST,
    "測試集": TEST,
}


class DatasetConfig(NamedTuple):
    name: str
    folder: str = ""
    patterns: dict[str, list[str]] | None = None
    """The key is the split. Without patterns, the names of the files decide."""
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


def _config(entry: dict[str, Any]) -> DatasetConfig:
    name, folder = _paths([entry["config_name"], entry.get("data_dir", "")])
    patterns = _patterns(entry["data_files"]) if entry.get("data_files") else None
    return DatasetConfig(
        name, folder, patterns, name == "default" or entry.get("default", "").lower() in ("true", "yes")
    )


def _yaml_in(card: bytes) -> str:
    front_matter = re.match(_FRONT_MATTER, card.decode("utf-8-sig", "replace"))
    return front_matter[1] if front_matter else ""


def is_dataset_card(readme: bytes) -> bool:
    return bool(re.search(_DATASET_KEY, _yaml_in(readme)))


def _configs_in(source: str, card: bytes) -> list[DatasetConfig]:
    import yaml

    try:
        # This loader makes strings of all values, so a config may be called `no` or `2024`.
        entries = yaml.load(_yaml_in(card), yaml.BaseLoader).get("configs") or []
        return [_config(entry) for entry in entries if not isinstance(entry, str)]  # Old cards list bare names.
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        raise _unreadable_card(source) from None


def _unreadable_card(source: str) -> TokuiError:
    message = tr(
        "The YAML in README.md of {source} does not say validly where its data is. Mend it, or name the files.",
        source=source,
    )
    return TokuiError(message)


Splits = dict[str, list[str]]
"""This has the paths of each split's files."""


class FileListing(NamedTuple):
    """The files of a folder, a bucket or an archive."""

    sizes: dict[str, int]
    """The key is each file's path below the top, with `/`."""
    read: Callable[[str], bytes]
    """This reads a card."""
    is_on_hub: bool = False
    copies: Collection[str] = ()
    """These packed files were unpacked beside themselves."""


def is_job_scratch(name: str) -> bool:
    """Spark and Hadoop keep such files beside their output. `_temporary` has earlier tries at the same rows."""
    return bool(re.fullmatch(_JOB_SCRATCH, name))


def _is_note(path: str) -> bool:
    return bool(re.fullmatch(_NOTE, posixpath.basename(path)))


def _kind_of(path: str) -> str | None:
    """Give None for a file that is no data."""
    if _is_note(path) or posixpath.basename(path) in _NO_DATA:
        return None
    return _KINDS.get(suffixes_of(path).contents)


def _split_in(text: str) -> str | None:
    words = re.split(r"[-._ 0-9/()]+", text)
    named = {canonical(word) for word in words} & SPLIT_WORDS.keys()
    named |= {split for word, split in _IN_CHINESE.items() if word in text}
    return named.pop() if len(named) == 1 else None


def _split_of(path: str) -> str | None:
    """A folder's name counts before the file's."""
    folder, name = posixpath.split(path)
    return _split_in(folder) or _split_in(name)


def is_named_for_split(path: str) -> bool:
    return _split_of(path) is not None


def is_data_of_no_split(path: str) -> bool:
    """One such file shows that a folder without a card is no dataset."""
    return _kind_of(path) is not None and _split_of(path) is None


def _common_folder(paths: Collection[str]) -> str:
    """Give the folder that holds all the paths, with its final slash."""
    start = posixpath.commonprefix(list(paths))
    return start[: start.rfind("/") + 1]


def _in_one_format(paths: list[str]) -> list[str]:
    """Of train.jsonl and train.parquet, one is enough."""
    copies = defaultdict(list)
    for path in paths:
        suffix, compression = suffixes_of(path)
        is_table = suffix in FORMATS and path.lower().endswith(suffix + compression)
        copies[path[: -len(suffix + compression)] if is_table else path].append(path)
    kept = []
    for same in copies.values():
        best = min((_kind_of(path) or "" for path in same), key=_preference)
        kept += [path for path in same if (_kind_of(path) or "") == best]
    return kept


def _preference(kind: str) -> int:
    return _PREFERRED.index(kind) if kind in _PREFERRED else len(_PREFERRED)


def _strictly_named(sizes: dict[str, int]) -> Splits:
    """Find no splits unless one is train, every data file is named for a split, and they are most of the folder."""
    if any(map(is_data_of_no_split, sizes)):
        return {}
    paths = [path for path in sizes if not _is_note(path)]
    data = [path for path in paths if _kind_of(path) or (suffixes_of(path).contents in _ALSO_TEXT and _split_of(path))]
    if 2 * sum(sizes[path] for path in data) <= sum(sizes[path] for path in paths):
        return {}
    for common in (_common_folder(data), ""):  # The folder of all the splits may be called `training_data`.
        splits = _grouped(data, [_split_of(path.removeprefix(common)) or "" for path in data])
        if TRAIN in splits and "" not in splits:
            return {split: _in_one_format(own) for split, own in splits.items()}
    return {}


def _grouped(paths: Iterable[str], names: Iterable[str]) -> Splits:
    splits: Splits = {}
    for path, name in zip(paths, names, strict=True):
        splits.setdefault(name, []).append(path)
    return splits


def _of_commonest_kind(splits: Splits) -> Splits:
    kinds = Counter(_kind_of(path) or "" for paths in splits.values() for path in paths)
    best = min(kinds.keys() - {"archive"}, key=lambda kind: (-kinds[kind], _preference(kind)), default="")
    return {split: [path for path in paths if _kind_of(path) in (best, "archive")] for split, paths in splits.items()}


def _eagerly_named(paths: list[str]) -> Splits:
    paths = [path for path in paths if not _is_note(path) and not re.search(r"(^|/)__[^/]*/", path)]
    if not (data := list(filter(_kind_of, paths))):  # `datasets` would not open it, but it may still be text.
        return {TRAIN: [path for path in paths if not path.endswith(".py")]}
    if shards := {path: shard[1] for path in data if (shard := _SHARD.fullmatch(path))}:
        return _of_commonest_kind(_grouped(shards, shards.values()))
    for patterns in (_IN_FOLDER, _IN_NAME):
        splits = {split: list(filter(pattern.search, data)) for split, pattern in patterns.items()}
        if any(splits.values()):
            return _of_commonest_kind(splits)
    return _of_commonest_kind({TRAIN: data})


def _starting_with(start: str, paths: list[str]) -> Iterable[str]:
    """The paths are sorted. A card may have thousands of configs."""
    later = (paths[place] for place in range(bisect_left(paths, start), len(paths)))
    return takewhile(lambda path: path.startswith(start), later)


def _matching(pattern: str, paths: list[str]) -> list[str]:
    from fsspec.utils import glob_translate

    pattern = posixpath.normpath(pattern)
    start = fixed_part(pattern)
    matches = filter(Search(r"\A" + glob_translate(pattern), "data_files", pattern), _starting_with(start, paths))
    return [path for path in matches if _kind_of(path) or path == pattern]


def _files_of(config: DatasetConfig, paths: list[str]) -> Splits:
    if config.patterns is not None:
        return {
            split: [path for pattern in patterns for path in _matching(posixpath.join(config.folder, pattern), paths)]
            for split, patterns in config.patterns.items()
        }
    folder = f"{posixpath.normpath(config.folder)}/".removeprefix("./")
    splits = _eagerly_named([path.removeprefix(folder) for path in _starting_with(folder, paths)])
    return {split: [folder + path for path in own] for split, own in splits.items()}


def _tidied(splits: Splits) -> Splits:
    """Where a dataset has both `dev` and `validation`, each keeps its name."""
    named: Splits = {}
    for split, paths in splits.items():
        if paths:
            is_taken = canonical(split) in named or splits.get(canonical(split))
            named[split if is_taken else canonical(split)] = paths
    return {**{split: named[split] for split in SPLIT_WORDS if split in named}, **named}


class Dataset:
    def __init__(self, source: str, configs: dict[str, Splits], default: str | None, paths: Iterable[str]) -> None:
        self._source, self._configs, self._default = source, configs, default
        in_splits = {path for splits in configs.values() for own in splits.values() for path in own}
        self._other_files = sum(path not in in_splits and not _is_note(path) for path in paths)

    def _chosen_configs(self, option: str | None) -> list[str]:
        """The option is for all sources, so it may name the configs of others too."""
        names = names_in(option)
        if chosen := [name for name in self._configs if name in names or len(self._configs) == 1]:
            return chosen
        if self._default and not names:
            return [self._default]
        message = tr(
            "Choose one of the configs of {source} with --dataset-config: {configs}.",
            source=self._source,
            configs=some_names(self._configs),
        )
        raise TokuiError(message)

    def _splits(self, config: str | None) -> Splits:
        splits: Splits = {}
        for name in self._chosen_configs(config):
            for split, paths in self._configs[name].items():
                splits[split] = splits.get(split, []) + paths
        return splits

    def choose(self, options: ReadOptions) -> tuple[dict[str, str], SplitChoice]:
        """Give the split of each file to read, by its path, and a description of the choice."""
        configs, splits = self._chosen_configs(options.dataset_config), self._splits(options.dataset_config)
        read = chosen_splits(self._source, list(splits), options.dataset_split)
        left = [split for split in splits if split not in read]
        other_configs = [name for name in self._configs if name not in configs]
        choice = SplitChoice(shown(self._source), read, left, configs, other_configs, self._other_files)
        return {path: split for split in reversed(read) for path in splits[split]}, choice


def _declared(source: str, listing: FileListing, root: str) -> list[DatasetConfig] | None:
    if root + CARD in listing.sizes and is_dataset_card(card := listing.read(root + CARD)):
        configs = _configs_in(source, card)
        return [config._replace(folder=root + config.folder) for config in configs or [DatasetConfig("default")]]
    return [DatasetConfig("default")] if listing.is_on_hub else None


def _saved_splits(paths: list[str], root: str) -> Splits:
    """`save_to_disk` gives each split a folder."""
    rows = [path for path in paths if path.endswith(".arrow") and path.removeprefix(root).count("/") == 1]
    return _grouped(rows, (path.removeprefix(root).partition("/")[0] for path in rows))


def dataset_in(source: str, listing: FileListing) -> Dataset | None:
    paths = sorted(listing.sizes)
    root = _common_folder(paths)  # An archive often has everything in one folder.
    if root + SAVED_SPLITS in listing.sizes and (saved := _tidied(_saved_splits(paths, root))):
        return Dataset(source, {"default": saved}, None, paths)
    declared = _declared(source, listing, root) or []
    try:
        found = {config.name: splits for config in declared if (splits := _tidied(_files_of(config, paths)))}
    except (ValueError, re.error):
        raise _unreadable_card(source) from None
    if found:
        default = next((config.name for config in declared if config.is_default and config.name in found), None)
        return Dataset(source, found, default, paths)
    sizes = {path: size for path, size in listing.sizes.items() if path not in listing.copies}
    named = _tidied(_eagerly_named(paths) if listing.is_on_hub else _strictly_named(sizes))
    return Dataset(source, {"default": named}, None, sizes) if named else None
