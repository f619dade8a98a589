"""A base with only some of its tokens."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tokui.tokenizer.config_ids import renumbered
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary


def ids_in_post_processor(part: Any) -> set[int]:
    found: set[int] = set()

    def noted(token: int) -> int:
        found.add(token)
        return token

    _with_ids(part, noted)
    return found


def _with_ids(part: Any, new_id: Callable[[int], int]) -> Any:
    """A template lists `ids`, and BERT's and RoBERTa's processors have `cls` and `sep`, each a text and an id."""
    if isinstance(part, list):
        return [_with_ids(item, new_id) for item in part]
    if not isinstance(part, dict):
        return part
    changed = {key: _with_ids(value, new_id) for key, value in part.items()}
    if isinstance(part.get("ids"), list):
        changed["ids"] = list(map(new_id, part["ids"]))
    for key in ("cls", "sep"):
        if isinstance(part.get(key), list):
            changed[key] = [part[key][0], new_id(part[key][1])]
    return changed


def _with_new_ids(name: str, text: str, new_ids: dict[int, int]) -> str:
    """A file that holds no id stays as it was written."""
    if not name.endswith("_config.json"):
        return text
    try:
        config = json.loads(text)
    except ValueError:
        return text
    changed = renumbered(config, new_ids)
    return text if changed == config else json.dumps(changed, ensure_ascii=False, indent=2) + "\n"


def with_only(base: Tokenizer, kept: Sequence[int]) -> Tokenizer:
    """`kept` has the old id of each new id."""
    listed, new_ids = base.vocabulary.listed, {old: new for new, old in enumerate(kept)}
    entries = {new: listed.spelled(old) for old, new in new_ids.items()}
    spellings = set(entries.values())
    merges = [pair for pair in listed.spelled_merges() if spellings.issuperset((*pair, "".join(pair)))]
    added = tuple(token._replace(id=new_ids[token.id]) for token in listed.added)
    post_processor = _with_ids(base.pipeline.post_processor, new_ids.__getitem__)
    return replace(
        base,
        vocabulary=Vocabulary.of(Listing(entries, listed.spelling, added, merges)),
        pipeline=replace(base.pipeline, post_processor=post_processor),
        config=renumbered(base.config, new_ids),
        model_config=renumbered(base.model_config, new_ids),
        companions={name: _with_new_ids(name, text, new_ids) for name, text in base.companions.items()},
        files=(),
        tiktoken_name=None,
    )
