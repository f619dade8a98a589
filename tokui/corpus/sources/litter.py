"""Which files of a folder, a bucket or an archive are no part of its text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath, PurePosixPath

from tokui.core.filenames import RUN_FILE, is_own_output

_DATASET_INFO, _DATASET_STATE, _DATASET_SPLITS = "dataset_info.json", "state.json", "dataset_dict.json"


def is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def is_dataset_note(name: str, siblings: list[str]) -> bool:
    """What `datasets` keeps beside its rows. Its `map` and `filter` leave copies of them there."""
    if name == _DATASET_INFO:
        return any(sibling.endswith(".arrow") for sibling in siblings)
    if name == _DATASET_STATE or (name.startswith("cache-") and name.endswith(".arrow")):
        return _DATASET_INFO in siblings
    return name == _DATASET_SPLITS


def is_litter(name: str, siblings: list[str]) -> bool:
    return is_hidden(name) or is_dataset_note(name, siblings) or is_own_output(name, siblings)


def may_be_litter(name: str) -> bool:
    """For a file whose siblings are not known yet."""
    return is_litter(name, [RUN_FILE, _DATASET_INFO, "data.arrow"])


def names_by_folder(paths: Iterable[PurePath]) -> dict[PurePath, list[str]]:
    names = defaultdict(list)
    for path in paths:
        names[path.parent].append(path.name)
    return names


def without_litter(paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    """In order of name. The paths start below the folder that was named, which may itself be hidden."""
    shown = [path for path in paths if not any(map(is_hidden, path.parts))]
    siblings = names_by_folder(shown)
    return sorted(path for path in shown if not is_litter(path.name, siblings[path.parent]))
