"""Find a base's model, and refuse one whose rows cannot be changed safely."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.formats.config import MODEL_FILES, language_config, read_object, stated_rows
from tokui.formats.hub import Repository
from tokui.formats.load import is_hub_id
from tokui.formats.weights.safetensors import FLOATS, WeightsFile, read_shard
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.plan import ModelFiles

CONFIG, GENERATION, SINGLE, INDEX = MODEL_FILES
_INPUT = re.compile(r"(^|\.)(embed_tokens|wte|embed_in|word_embeddings|tok_embeddings|embeddings?)\.weight$")
_OUTPUT = re.compile(r"^((model\.)?language_model\.)?(lm_head|embed_out|output)\.(weight|bias)$")
_NOT_BY_TOKEN = re.compile(r"\.\d+\.|wpe|position|vision|visual|audio|projector")
"""Layers, positions and the towers of other senses may have the vocabulary's size by chance."""
_QUANTISED = re.compile(r"\.(qweight|qzeros|scales|absmax|weight_scale\w*|SCB)$")
_CAUSAL = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_RELATIVE_IMPORT = re.compile(r"^\s*from \.(\w+) import", re.MULTILINE)

Fetch = Callable[[str], Path | None]


@dataclass(frozen=True)
class Weights:
    name: str
    config: Json
    generation: Json
    index: Json
    """This is empty for a model in one file."""
    shards: dict[str, WeightsFile]
    by_token: frozenset[str]
    """These tensors have a row for each id."""
    rows: int
    code: dict[str, Path]
    """The model's own modules are copied, and never run."""

    @property
    def files(self) -> ModelFiles:
        tensors = (tensor for shard in self.shards.values() for tensor in shard.tensors.values())
        folder = next(iter(self.shards.values())).path.parent
        return ModelFiles(self.name, folder, self.config, sum(math.prod(tensor.shape) for tensor in tensors))


def repository_of(tokenizer: Tokenizer) -> Repository | None:
    place = tokenizer.name.partition(":")[0]
    return Repository(place) if tokenizer.files and is_hub_id(place) else None


def _fetcher(base: Tokenizer) -> Fetch:
    if not base.files:
        raise TokuiError(
            tr("{name} is a tokenizer with no model. Name a model's folder or its Hub id.", name=base.name)
        )
    if repository := repository_of(base):
        optional = (GENERATION, SINGLE) if repository.cached(INDEX) else (GENERATION,)
        return lambda file: repository.optional(file) if file in optional else repository.file(file)
    folder = base.files[0].parent
    return lambda file: folder / file if (folder / file).is_file() else None


def _object(fetch: Fetch, file: str) -> Json:
    return read_object(path) if (path := fetch(file)) else {}


def generation_config(tokenizer: Tokenizer) -> Json:
    """Give the generation_config.json of the model that a tokenizer came with."""
    if not tokenizer.model_config:
        return {}
    repository = repository_of(tokenizer)
    return _object(repository.optional if repository else _fetcher(tokenizer), GENERATION)


def _unknown_layout(name: str, why: str) -> TokuiError:
    return TokuiError(
        tr("tokui does not know the layout of {name}: {why}. Leave --with-model out.", name=name, why=why)
    )


def _quantised(name: str) -> TokuiError:
    return TokuiError(tr("{name} is quantised. Start from its bf16, fp16 or fp32 weights.", name=name))


def _check_config(name: str, config: Json) -> None:
    if not config:
        raise TokuiError(tr("{name} has no config.json, so there is no model to write.", name=name))
    if config.get("quantization_config") or config.get("quantization"):
        raise _quantised(name)
    own = language_config(config)
    if config.get("is_encoder_decoder") or (own is config and stated_rows(config) is None):
        raise _unknown_layout(name, tr("its config.json is not that of a plain causal language model"))
    if other_sizes := [key for key, value in own.items() if key.startswith("vocab_size_") and value]:
        raise _unknown_layout(name, tr("{tensor} seems to depend on the vocabulary", tensor=other_sizes[0]))


def can_be_rewritten(config: Json) -> bool:
    """Tell from its config alone whether `--with-model` takes a model."""
    try:
        _check_config("", config)
    except TokuiError:
        return False
    classes = config.get("architectures")
    return not isinstance(classes, list) or all(str(name).endswith(_CAUSAL) for name in classes)


def _check_rows(base: Tokenizer, rows: int) -> None:
    """An added token may lie past the last row, as one of Gemma 3's does. It gets a row as a new token would."""
    if not set(range(rows, base.vocab_size)) <= {token.id for token in base.added}:
        why = tr("it has {rows:,} rows for {tokens:,} tokens", rows=rows, tokens=base.vocab_size)
        raise _unknown_layout(base.name, why)


def shard_names(name: str, index: Json) -> list[str]:
    places = index.get("weight_map")
    files = list(dict.fromkeys(map(str, places.values()))) if isinstance(places, dict) else []
    if not files or not all(re.fullmatch(r"[\w.-]+\.safetensors", file) for file in files):
        raise _unknown_layout(name, tr("its index does not list files that lie beside it"))
    return files


def _shards(name: str, fetch: Fetch, files: list[str], monitor: Monitor) -> dict[str, WeightsFile]:
    shards = {}
    for done, file in enumerate(files):
        monitor.report(Stage.OPENING_MODEL, done, len(files))
        if (path := fetch(file)) is None:
            message = tr(
                "{name} has no {file}. tokui reads only safetensors, since pickled weights can run code: "
                "convert those with save_pretrained.",
                name=name,
                file=file,
            )
            raise TokuiError(message)
        shards[file] = read_shard(path)
    return shards


def token_tensors(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Pick out the input embeddings, and the tensors of the output layer."""
    outside_layers = [name for name in names if not _NOT_BY_TOKEN.search(name)]
    return list(filter(_INPUT.search, outside_layers)), list(filter(_OUTPUT.search, outside_layers))


def _by_token(name: str, shards: dict[str, WeightsFile], stated: int | None) -> tuple[frozenset[str], int]:
    """Find the tensors that have a row for each id, and how many rows that is."""
    tensors = {key: tensor for shard in shards.values() for key, tensor in shard.tensors.items()}
    if any(_QUANTISED.search(key) or tensor.dtype.startswith("F8") for key, tensor in tensors.items()):
        raise _quantised(name)
    outside_layers = [key for key in tensors if not _NOT_BY_TOKEN.search(key)]
    inputs, outputs = token_tensors(tensors)
    if len(inputs) != 1:
        raise _unknown_layout(name, tr("it has no single matrix of token embeddings"))
    width = tensors[inputs[0]].shape[-1:]
    rows = stated or next(iter(tensors[inputs[0]].shape), 0)
    for key in outside_layers:
        dtype, shape, *_ = tensors[key]
        if key not in (*inputs, *outputs):
            if rows in shape and width != (rows,):
                raise _unknown_layout(name, tr("{tensor} seems to depend on the vocabulary", tensor=key))
        elif dtype not in FLOATS:
            raise _quantised(name)
        elif shape[:1] != (rows,) or 0 in shape:
            raise _unknown_layout(name, tr("{tensor} does not have {rows:,} rows", tensor=key, rows=rows))
    return frozenset((*inputs, *outputs)), rows


def _code(config: Json, fetch: Fetch) -> dict[str, Path]:
    """Fetch the modules that `auto_map` names, and those beside them that they import."""
    classes = config.get("auto_map")
    named = classes.values() if isinstance(classes, dict) else ()
    pending = [found[1] for name in named if (found := re.fullmatch(r"(\w+)\.\w+", str(name)))]
    modules: dict[str, Path] = {}
    while pending:
        if (file := f"{pending.pop()}.py") not in modules and (path := fetch(file)):
            modules[file] = path
            pending += _RELATIVE_IMPORT.findall(path.read_text("utf-8", "replace"))
    return modules


def weights_of(base: Tokenizer, monitor: Monitor) -> Weights:
    """The config is judged first, since the weights may be a long download."""
    name, fetch = base.name, _fetcher(base)
    config = _object(fetch, CONFIG)
    _check_config(name, config)
    _check_rows(base, stated_rows(config) or base.vocab_size)
    monitor.report(Stage.OPENING_MODEL)
    index = {} if fetch(SINGLE) else _object(fetch, INDEX)  # `transformers` looks in this order too.
    shards = _shards(name, fetch, shard_names(name, index) if index else [SINGLE], monitor)
    by_token, rows = _by_token(name, shards, stated_rows(config))
    _check_rows(base, rows)
    return Weights(name, config, _object(fetch, GENERATION), index, shards, by_token, rows, _code(config, fetch))
