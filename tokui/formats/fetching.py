"""Get a tokenizer by name, from tiktoken's store or from the Hugging Face Hub. Only data files are fetched."""

import logging
import os
import queue
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.core.paths import network_timeout

HUB_EXAMPLES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": translatable("BPE, with chat"),
    "google-bert/bert-base-multilingual-cased": "WordPiece",
    "FacebookAI/xlm-roberta-base": "Unigram",
    "openai-community/gpt2": "BPE",
}


def near_matches(name: str) -> str:
    from difflib import get_close_matches

    import tiktoken

    folders = [str(path.parent) for path in Path(name).parent.glob("*/tokenizer.json")]
    known = [*tiktoken.list_encoding_names(), *tiktoken.model.MODEL_TO_ENCODING, *HUB_EXAMPLES, *folders]
    found = get_close_matches(name, dict.fromkeys(known), 3, 0.7)
    return tr("Did you mean {names}?", names=", ".join(found)) if found else ""


def _within_timeout(call: Callable[[], Any]) -> Any:
    """tiktoken's downloads have no timeout of their own."""
    outcome: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def run() -> None:
        try:
            outcome.put(call())
        except Exception as error:
            outcome.put(error)

    Thread(target=run, daemon=True).start()
    try:
        return outcome.get(timeout=network_timeout())
    except queue.Empty:
        return TimeoutError()


def tiktoken_encoding(name: str) -> Any:
    """None where tiktoken knows no such encoding or model."""
    import tiktoken

    try:
        name = name if name in tiktoken.list_encoding_names() else tiktoken.encoding_name_for_model(name)
    except KeyError:
        return None
    found = _within_timeout(lambda: tiktoken.get_encoding(name))
    if isinstance(found, Exception):
        raise TokuiError(
            tr(
                "Cannot download {name} ({error}). Offline, set TIKTOKEN_CACHE_DIR to a copy of "
                "tiktoken's cache; on a slow line, raise TOKUI_TIMEOUT.",
                name=name,
                error=type(found).__name__,
            )
        )
    return found


def _status(error: BaseException) -> int | None:
    """Mirrors answer with a bare status, which the client passes on only as the cause of a vaguer error."""
    responses = (getattr(found, "response", None) for found in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)


def hub_tokenizer(name: str, others: tuple[str, ...]) -> Path:
    """The cached tokenizer.json of a model, with those of `others` that it has beside it."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    import huggingface_hub as hub
    from huggingface_hub import errors

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        cached = [hub.try_to_load_from_cache(name, file) for file in ("tokenizer.json", "tokenizer_config.json")]
        if isinstance(cached[0], str) and None not in cached:
            return Path(cached[0])
    except ValueError:
        raise TokuiError(tr("There is no tokenizer at {name}, and it is no Hugging Face id.", name=name)) from None
    try:
        # One question first, since a download would answer a dead line with minutes of retries.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "tokenizer.json"), timeout=network_timeout())
        for file in others:
            try:
                hub.hf_hub_download(name, file, etag_timeout=network_timeout())
            except errors.EntryNotFoundError as error:
                if _status(error) != 404:
                    raise
        return Path(hub.hf_hub_download(name, "tokenizer.json", etag_timeout=network_timeout()))
    except Exception as error:  # Its errors come from whichever HTTP library this version uses.
        if isinstance(cached[0], str):
            return Path(cached[0])
        status = _status(error)
        if isinstance(error, errors.GatedRepoError):
            raise TokuiError(tr("{name} is gated. Accept its terms on the Hub, and set HF_TOKEN.", name=name)) from None
        if isinstance(error, errors.EntryNotFoundError) and status:
            raise TokuiError(tr("{name} has no tokenizer.json, which tokui needs.", name=name)) from None
        if status in (401, 403, 404):
            problem = tr("{name} is no tokenizer here or on the Hub; a private one needs HF_TOKEN.", name=name)
            raise TokuiError(f"{problem} {near_matches(name)}".rstrip()) from None
        raise TokuiError(
            tr(
                "Cannot fetch {name} from the Hub ({error}). Check the network, or set HF_ENDPOINT.",
                name=name,
                error=type(error).__name__,
            )
        ) from None
