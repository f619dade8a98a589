"""Choose which splits of a dataset are read, and describe that choice."""

from collections.abc import Collection
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import listed, tr, tr_n

TRAIN, VALIDATION, TEST = "train", "validation", "test"
ALL, HELD_OUT = "all", "held-out"
SPLIT_WORDS = {
    TRAIN: ("train", "training"),
    VALIDATION: ("validation", "valid", "dev", "val"),
    TEST: ("test", "testing", "eval", "evaluation"),
}
"""`datasets` takes these words for each split."""
LISTED_NAMES = 12


def canonical(name: str) -> str:
    return next((split for split, words in SPLIT_WORDS.items() if name.lower() in words), name)


def names_in(option: str | None) -> list[str]:
    return [name for part in (option or "").replace("，", ",").split(",") if (name := part.strip())]


def some_names(names: Collection[str]) -> str:
    first = listed(list(names)[:LISTED_NAMES])
    if len(names) <= LISTED_NAMES:
        return first
    return tr("{first} and {others} more", first=first, others=len(names) - LISTED_NAMES)


def _is_held_out(split: str) -> bool:
    return any(canonical(word) in (VALIDATION, TEST) for word in split.split("_"))


def _training_split(source: str, splits: list[str]) -> str:
    if TRAIN in splits:
        return TRAIN
    candidates = [split for split in splits if not _is_held_out(split)]
    if len(candidates) == 1:
        return candidates[0]
    message = tr(
        "{source} has no train split. Choose among its splits with --dataset-split: {splits}.",
        source=source,
        splits=some_names(splits),
    )
    raise TokuiError(message)


def _held_out_split(source: str, splits: list[str]) -> str:
    candidates = [*(split for split in (VALIDATION, TEST) if split in splits), *filter(_is_held_out, splits)]
    return candidates[0] if candidates else _training_split(source, splits)


def _named_splits(source: str, splits: list[str], name: str) -> list[str]:
    if name in splits:
        return [name]
    if name.lower() == ALL:
        return splits
    if name.lower() == HELD_OUT:
        return [_held_out_split(source, splits)]
    if canonical(name) in splits:
        return [canonical(name)]
    message = tr(
        "{source} has no split {name!r}. Its splits are: {splits}.", source=source, name=name, splits=some_names(splits)
    )
    raise TokuiError(message)


def chosen_splits(source: str, splits: list[str], option: str | None) -> list[str]:
    """`option` is what `--dataset-split` says."""
    chosen = {split for name in names_in(option) for split in _named_splits(source, splits, name)}
    return [split for split in splits if split in chosen] or [_training_split(source, splits)]


class SplitChoice(NamedTuple):
    """What was taken of one source that is a dataset. JSON can hold it."""

    source: str
    read: list[str]
    left: list[str]
    configs: list[str]
    other_configs: list[str]
    other_files: int
    """This many files are in no split of any config, the card and the licence aside."""

    def joined(self, later: "SplitChoice") -> "SplitChoice":
        left = [split for split in self.left if split in later.left]
        return self._replace(read=list(dict.fromkeys([*self.read, *later.read])), left=left)

    def describe(self) -> str:
        text = listed(self.read)
        if self.other_configs:
            text = tr("{splits} of the config {configs}", splits=text, configs=listed(self.configs))
        left = [some_names(self.left)] if self.left else []
        if configs := len(self.other_configs):
            left.append(tr_n("{count:,} other config", "{count:,} other configs", configs))
        if self.other_files:
            left.append(tr_n("{count:,} file of no split", "{count:,} files of no split", self.other_files))
        return tr("{read}; left out: {left}", read=text, left=listed(left)) if left else text
