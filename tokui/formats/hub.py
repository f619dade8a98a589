"""Get a tokenizer by name, from tiktoken's store or from the Hugging Face Hub. Only data files are fetched."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

from tokui.core.atomic import write_privately
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.network import hub, limit_hub_stalls, network_timeout, refuse_unusable_proxy
from tokui.core.paths import cache_folder
from tokui.corpus.urls import is_web_url
from tokui.formats.config import CONFIG, TEMPLATE, TOOL_TEMPLATE
from tokui.tokenizer.definition import COMPANIONS, NAMED_TEMPLATES

HUB_EXAMPLES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": translatable("BPE, with chat"),
    "google-bert/bert-base-multilingual-cased": "WordPiece",
    "FacebookAI/xlm-roberta-base": "Unigram",
    "openai-community/gpt2": "BPE",
}
FAMILIES = {
    "bert": "google-bert/bert-base-uncased",
    "bloom": "bigscience/bloom",
    "chatglm": "zai-org/GLM-4.5",
    "chatgpt": "gpt-4o",
    "deepseek": "deepseek-ai/DeepSeek-V3",
    "gemma": "google/gemma-3-1b-it",
    "glm": "zai-org/GLM-4.5",
    "gpt": "gpt-4o",
    "llama": "meta-llama/Llama-3.2-1B-Instruct",
    "minimind": "jingyaogong/MiniMind2",
    "mistral": "mistralai/Mistral-7B-Instruct-v0.3",
    "mixtral": "mistralai/Mixtral-8x7B-Instruct-v0.1",
    "olmo": "allenai/OLMo-2-1124-7B",
    "openai": "gpt-4o",
    "phi": "microsoft/phi-4",
    "pythia": "EleutherAI/pythia-160m",
    "qwen": "Qwen/Qwen2.5-7B-Instruct",
    "roberta": "FacebookAI/roberta-base",
    "smol": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "t5": "google-t5/t5-base",
    "xlm": "FacebookAI/xlm-roberta-base",
}
"""People call a model by its family. Each has one member here, as an example of a whole name."""
UNPUBLISHED = ("claude", "gemini")
_TIKTOKEN_LOCK = Lock()
_UNFINISHED = "unfinished"


def _family_advice(name: str) -> str:
    """A family is never opened in place of the name, since its members have different tokenizers."""
    from difflib import get_close_matches

    if name.startswith(UNPUBLISHED):
        return tr("That model's tokenizer is not published. Another, such as gpt-4o, gives only a rough count.")
    starting = [family for family in FAMILIES if name.startswith(family)]
    if families := starting or get_close_matches(name, FAMILIES, 1, 0.75):
        return tr("Give the model's whole name, such as {name}.", name=FAMILIES[families[0]])
    return ""


def near_matches(name: str) -> str:
    from difflib import get_close_matches

    import tiktoken

    folders = [str(path.parent) for path in Path(name).parent.glob("*/tokenizer.json")]
    known = [*tiktoken.list_encoding_names(), *tiktoken.model.MODEL_TO_ENCODING, *HUB_EXAMPLES, *folders]
    if found := get_close_matches(name, dict.fromkeys(known), 3, 0.7):
        return tr("Did you mean {names}?", names=", ".join(found))
    return "" if "/" in name else _family_advice(name.lower())


def _read_unless_stalled(url: str) -> bytes:
    import requests

    response = requests.get(url, timeout=network_timeout())
    response.raise_for_status()
    return response.content


@contextmanager
def _tiktoken_stalls_limited() -> Iterator[None]:
    """tiktoken's downloads have no timeout, and no way to be given one. It still checks and caches them."""
    from tiktoken import load

    with _TIKTOKEN_LOCK:
        own = load.read_file
        load.read_file = lambda blobpath: (_read_unless_stalled if is_web_url(blobpath) else own)(blobpath)
        try:
            yield
        finally:
            load.read_file = own


def tiktoken_encoding(name: str) -> Any:
    """Give None if tiktoken knows no such encoding or model."""
    import tiktoken

    try:
        name = name if name in tiktoken.list_encoding_names() else tiktoken.encoding_name_for_model(name)
    except KeyError:
        return None
    try:
        with _tiktoken_stalls_limited():
            return tiktoken.get_encoding(name)
    except Exception as error:  # A plugin's encoding may fail in any way.
        refuse_unusable_proxy(name, error)
        message = tr(
            "Cannot download {name} ({error}). Offline, set TIKTOKEN_CACHE_DIR to a copy of "
            "tiktoken's cache; on a line that stalls, raise TOKUI_TIMEOUT.",
            name=name,
            error=type(error).__name__,
        )
        raise TokuiError(message) from None


def _status(error: BaseException) -> int | None:
    """Mirrors answer with a bare status, which the client passes on only as the cause of a vaguer error."""
    responses = (getattr(found, "response", None) for found in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)


def _is_missing_file(error: Exception) -> bool:
    return _status(error) == 404 and not isinstance(error, hub().errors.RepositoryNotFoundError)


class Offline(TokuiError):
    """The Hub gave no answer at all."""


def _hub_problem(name: str, error: Exception | None, file: str = "", is_known: bool = False) -> TokuiError:
    """The model `is_known` if the Hub or the cache has given any of its files."""
    if isinstance(error, hub().errors.GatedRepoError):
        return TokuiError(tr("{name} is gated. Accept its terms on the Hub, and set HF_TOKEN.", name=name))
    status = _status(error) if error else None
    if status and (is_known or status not in (401, 403, 404)):
        message = tr(
            "The Hub answers {status} for {file} of {name}. Try again later, or check HF_TOKEN and HF_ENDPOINT.",
            status=status,
            file=file,
            name=name,
        )
        return TokuiError(message)
    if error is None or status:
        problem = tr("{name} is no tokenizer here or on the Hub; a private one needs HF_TOKEN.", name=name)
        return TokuiError(sentences(problem, *filter(None, [near_matches(name)])))
    message = tr(
        "Cannot fetch {name} from the Hub ({error}). Check the network, or set HF_ENDPOINT.",
        name=name,
        error=type(error).__name__,
    )
    return Offline(message)


class Repository:
    """A model on the Hub. The cache answers for a file that it has, or that it knows to be missing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._is_known = False

    def cached(self, file: str) -> Path | None:
        found = self._lookup(file)
        return Path(found) if isinstance(found, str) else None

    def knows(self, file: str) -> bool:
        """Tell whether the cache has a file, or has noted that there is none."""
        return self._lookup(file) is not None

    def _lookup(self, file: str) -> Any:
        try:
            return hub().try_to_load_from_cache(self.name, file)
        except ValueError:
            message = tr("There is no tokenizer at {name}, and it is no Hugging Face id.", name=self.name)
            raise TokuiError(message) from None

    def _metadata(self, file: str) -> Any:
        """A download would answer a dead line or a 429 with minutes of retries, so each file is asked about first."""
        try:
            return hub().get_hf_file_metadata(hub().hf_hub_url(self.name, file), timeout=network_timeout())
        except Exception as error:
            if _is_missing_file(error):
                return None
            raise

    @contextmanager
    def _explained(self, file: str) -> Iterator[None]:
        try:
            yield
        except TokuiError:
            raise
        except Exception as error:  # Its errors come from whichever HTTP library this version uses.
            refuse_unusable_proxy(self.name, error)
            raise _hub_problem(self.name, error, file, is_known=True) from None

    def size_of(self, file: str) -> int | None:
        """Give the bytes of a file that is not in the cache, or None if the model has no such file."""
        if self.knows(file):
            return None
        with self._explained(file):
            return metadata.size if (metadata := self._metadata(file)) else None

    def part(self, file: str, start: int, size: int) -> bytes:
        """Fetch a stretch of a file. The Hub's client fetches only whole ones."""
        import requests

        url, wanted = hub().hf_hub_url(self.name, file), f"bytes={start}-{start + size - 1}"
        headers = hub().utils.build_hf_headers() | {"Range": wanted, "Accept-Encoding": "identity"}
        with (
            self._explained(file),
            requests.get(url, headers=headers, timeout=network_timeout(), stream=True) as answer,
        ):
            answer.raise_for_status()
            if answer.status_code != 206 or len(answer.content) != size:
                message = tr(
                    "The Hub does not send parts of {file}. Download {name} whole, and try again.",
                    file=file,
                    name=self.name,
                )
                raise TokuiError(message)
            return answer.content

    def file(self, file: str) -> Path | None:
        """Fetch a file, or give None if the model has no such file."""
        if self.knows(file):
            self._is_known = self._is_known or self.cached(file) is not None
            return self.cached(file)
        try:
            limit_hub_stalls()
            if not self._metadata(file):
                return None
            path = Path(hub().hf_hub_download(self.name, file, etag_timeout=network_timeout()))
        except Exception as error:  # Its errors come from whichever HTTP library this version uses.
            if _is_missing_file(error):
                return None
            refuse_unusable_proxy(self.name, error)
            raise _hub_problem(self.name, error, file, self._is_known) from None
        self._is_known = True
        return path

    def optional(self, file: str) -> Path | None:
        """Fetch a file that a whole model may lack. Offline, the cache is taken for the whole."""
        try:
            return self.file(file)
        except Offline:
            return None

    def files_in(self, folder: str) -> list[str]:
        """List a folder of the model. A mirror need not be able to, and then the list is empty."""
        try:
            return [entry.path for entry in hub().list_repo_tree(self.name, folder)]
        except Exception as error:
            if _status(error) in (429, 500, 502, 503, 504):
                raise _hub_problem(self.name, error, folder, self._is_known) from None
            return []


def _main_file(get: Callable[[str], Path | None], choices: Sequence[tuple[str, ...]]) -> Path | None:
    return next((get(names[0]) for names in choices if all(map(get, names))), None)


def _fetched_mark(main: Path) -> Path:
    """Behind some mirrors the Hub's cache cannot note that a file is missing, and would ask for it each time."""
    return cache_folder() / f"fetched-{hashlib.sha256(os.fsencode(main)).hexdigest()[:24]}"


def _fetch_beside(repository: Repository, main: Path, beside: tuple[str, ...]) -> None:
    with suppress(OSError):
        if not repository.knows(CONFIG):
            write_privately(_fetched_mark(main), _UNFINISHED.encode())
    for file in dict.fromkeys([*beside, *(name for name in COMPANIONS if name != NAMED_TEMPLATES)]):
        repository.file(file)
    if repository.cached(TEMPLATE):
        for file in dict.fromkeys([TOOL_TEMPLATE, *repository.files_in(NAMED_TEMPLATES)]):
            repository.file(file)


def _mark_of(main: Path | None) -> str | None:
    try:
        return _fetched_mark(main).read_text("utf-8") if main else None
    except OSError:
        return None


def hub_tokenizer(name: str, choices: Sequence[tuple[str, ...]], beside: tuple[str, ...]) -> Path:
    """Fetch the first of the `choices` that a model has, and the files beside it. Give its main file."""
    repository = Repository(name)
    cached = _main_file(repository.cached, choices)
    mark = _mark_of(cached)
    if cached and mark == _names_beside(cached):
        return cached
    # Another program may have filled the cache. A fetch that tokui left unfinished is never taken for whole.
    may_be_whole = mark != _UNFINISHED and bool(mark or repository.knows(CONFIG))
    is_whole = may_be_whole and bool(mark or all(map(repository.knows, beside)))
    try:
        if main := _main_file(repository.file, choices):
            _fetch_beside(repository, main, beside)
        # Asked again, since a download may have moved the cache on to a later revision.
        found = _main_file(repository.file, choices)
    except TokuiError as error:
        if cached and (is_whole or (may_be_whole and isinstance(error, Offline))):
            return cached
        raise
    if found is None:
        raise _hub_problem(name, None)
    with suppress(OSError):
        write_privately(_fetched_mark(found), _names_beside(found).encode())
    return found


def _names_beside(main: Path) -> str:
    """The text starts with the names that are looked for, so that a later tokui that wants more asks again."""
    return " ".join([*COMPANIONS, *sorted(os.listdir(main.parent))])
