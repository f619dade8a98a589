"""The tokens that a post-processor puts around a text. It names each by its text and by its id."""

from collections.abc import Mapping
from itertools import takewhile

from tokui.tokenizer.pipeline import Json

_ENDS = ("cls", "sep")  # Of BERT's and RoBERTa's.


def tokens_in(processor: Json | None) -> list[str]:
    if processor is None:
        return []
    nested = [text for step in processor.get("processors", ()) for text in tokens_in(step)]
    listed = [text for entry in processor.get("special_tokens", {}).values() for text in entry["tokens"]]
    return [*nested, *listed, *(processor[end][0] for end in _ENDS if end in processor)]


def opening_of(processor: Json | None) -> list[int]:
    """The ids that it puts before a single text."""
    if processor is None:
        return []
    if "cls" in processor:
        return [processor["cls"][1]]
    before = takewhile(lambda item: "SpecialToken" in item, processor.get("single", ()))
    own = [token for item in before for token in processor["special_tokens"][item["SpecialToken"]["id"]]["ids"]]
    return own + [token for step in reversed(processor.get("processors", ())) for token in opening_of(step)]


def naming(processor: Json | None, ids: Mapping[str, int], successors: Mapping[str, str]) -> Json | None:
    """The same, with each token replaced by its successor, and with these ids where they have one."""
    if processor is None:
        return None

    def token_for(text: str, token: int) -> tuple[str, int]:
        text = successors.get(text, text)
        return text, ids.get(text, token)

    def entry_for(entry: Json) -> Json:
        tokens = list(map(token_for, entry["tokens"], entry["ids"]))
        return {**entry, "ids": [token for _, token in tokens], "tokens": [text for text, _ in tokens]}

    changes: Json = {end: list(token_for(*processor[end])) for end in _ENDS if end in processor}
    if "processors" in processor:
        changes["processors"] = [naming(step, ids, successors) for step in processor["processors"]]
    if "special_tokens" in processor:
        changes["special_tokens"] = {key: entry_for(entry) for key, entry in processor["special_tokens"].items()}
    return {**processor, **changes}
