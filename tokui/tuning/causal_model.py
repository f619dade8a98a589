"""Load a causal model with `transformers`, measure it, and lend it rows for new tokens. Its own code is never run."""

import logging
import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.system import free_memory, reusing_memory
from tokui.core.text import size_text
from tokui.tokenizer.tokenizer import MASKED, Tokenizer
from tokui.tuning.passages import Framing, Passage, Window, bytes_in, labelled_ids, window_of
from tokui.tuning.plan import ModelFiles

LONGEST_CONTEXT = 2048
TELLING_ROWS = 2048
PROBED = 6
_NAMES_CODE = ("auto_map", "attn_implementation", "experts_implementation")


class NewRows(NamedTuple):
    """The tokens from `first` on have these rows, in place of any that the model has for them."""

    first: int
    input: Tensor
    output: Tensor
    bias: Tensor | None


class _Logits(torch.autograd.Function):  # type: ignore[misc]
    """Give the logits of the frozen rows, with those of the new rows in their place among them.

    Nearly all of the gradient comes through a few of the frozen rows, so the way back skips the others.
    """

    @staticmethod
    def forward(context: Any, hidden: Tensor, own: Tensor, new: slice, frozen: Tensor, bias: Tensor | None) -> Tensor:
        context.new, context.frozen = new, frozen
        logits = hidden.new_empty(len(hidden), max(len(frozen), new.stop))
        torch.mm(hidden, frozen.T, out=logits[:, : len(frozen)])  # Each copy of so many would cost 3% of a step.
        if bias is not None:
            logits[:, : len(frozen)] += bias
        logits[:, new] = own
        return logits

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        sizes = torch.maximum(gradient.amax(0), -gradient.amin(0))
        sizes[context.new] = 0
        largest = sizes.topk(min(TELLING_ROWS, len(sizes)))
        telling = largest.indices[largest.values > 0].sort().values
        through_frozen = gradient.index_select(1, telling) @ context.frozen.index_select(0, telling)
        return through_frozen, gradient[:, context.new], None, None, None


def _without_code(config: Any) -> Any:
    """These keys, and private ones, can name a module or a kernel that `transformers` would fetch and run."""
    if not isinstance(config, dict):
        return config
    return {key: _without_code(own) for key, own in config.items() if key[:1] != "_" and key not in _NAMES_CODE}


@contextmanager
def running(name: str) -> Iterator[None]:
    """Keep the libraries' remarks off the screen, and make their failures plain errors."""
    if not os.environ.get("TOKUI_DEBUG"):
        transformers.logging.set_verbosity(logging.CRITICAL)
        transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(), reusing_memory():
            warnings.filterwarnings("ignore", module="torch|transformers")
            yield
    except torch.OutOfMemoryError:
        advice = tr("Set CUDA_VISIBLE_DEVICES to nothing to use the processor.")
        raise TokuiError(sentences(tr("The GPU has too little memory for {name}.", name=name), advice)) from None


def _cannot_run(name: str, why: object) -> TokuiError:
    return TokuiError(tr("tokui cannot run {name}: {why}.", name=name, why=str(why).partition("\n")[0].rstrip(".")))


def _load(files: ModelFiles, device: torch.device) -> Any:
    kind = str(files.config.get("model_type"))
    if kind not in transformers.CONFIG_MAPPING:
        why = tr("transformers does not know its type, {kind}, and a model's own code is never run", kind=kind)
        raise _cannot_run(files.name, why)
    # Few processors are quick at bf16, and fp16 loses small gradients.
    dtype = torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
    if (needed := files.parameters * dtype.itemsize) > (free := free_memory()):
        sizes = {"needed": size_text(needed), "free": size_text(free)}
        raise _cannot_run(files.name, tr("it needs {needed} of memory, and {free} is free", **sizes))
    try:
        config = transformers.CONFIG_MAPPING[kind].from_dict(_without_code(files.config))
        if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            raise ValueError(tr("it is not a causal language model"))
        model, found = transformers.AutoModelForCausalLM.from_pretrained(
            files.folder,
            config=config,
            dtype=dtype,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
        )
    except MemoryError:
        raise
    except Exception as error:  # A config that makes no sense can raise any kind.
        raise _cannot_run(files.name, error) from None
    if found["missing_keys"]:
        raise _cannot_run(files.name, tr("its files lack {tensor}", tensor=min(found["missing_keys"])))
    return model.requires_grad_(False).eval().to(device)


class CausalModel:
    """All of its own weights are frozen. Use it within `running`."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self._model = _load(files, self.device)
        self._model.generation_config = transformers.GenerationConfig()
        self.input, self.output = self._model.get_input_embeddings(), self._model.get_output_embeddings()
        stated = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        self.context = min(stated or LONGEST_CONTEXT, LONGEST_CONTEXT)
        self._check_is_causal()

    @property
    def is_tied(self) -> bool:
        return self.input.weight is self.output.weight

    def _logits(self, ids: Any) -> Tensor:
        return self._model(input_ids=torch.as_tensor(ids, device=self.device), use_cache=False).logits.float()

    def _are_close(self, one: Tensor, other: Tensor) -> bool:
        noise = 1e-4 if self.input.weight.dtype == torch.float32 else 0.05
        return bool((one - other).abs().max() <= noise * one.abs().max())

    def _check_is_causal(self) -> None:
        """A model that sees ahead, as BERT does, would seem to need no bits at all."""
        ids = list(range(PROBED))
        with_another_end = ids[:2] + [0] * (PROBED - 2)
        one, other = self._logits([ids, with_another_end])[:, :2]
        if not one.isfinite().all():
            raise _cannot_run(self.name, tr("its weights give no numbers"))
        if not self._are_close(one, other):
            raise _cannot_run(self.name, tr("it is not a causal language model"))

    @contextmanager
    def with_rows(self, new: NewRows) -> Iterator[None]:
        """Only the two layers are changed, so whatever the model does around them, such as scaling, still holds."""
        embed, frozen, bias = self.input.forward, self.output.weight, self.output.bias
        dtype, first, end = frozen.dtype, new.first, new.first + len(new.input)

        def embedded(ids: Tensor) -> Tensor:
            is_new = (ids >= first) & (ids < end)
            own = functional.embedding((ids - first) * is_new, new.input) * getattr(self.input, "embed_scale", 1)
            return torch.where(is_new[..., None], own.to(dtype), embed(ids * ~is_new))

        def logits(hidden: Tensor) -> Tensor:
            flat = hidden.flatten(0, -2)
            own = functional.linear(flat, new.output.to(dtype), None if new.bias is None else new.bias.to(dtype))
            return _Logits.apply(flat, own, slice(first, end), frozen, bias).unflatten(0, hidden.shape[:-1])

        self.input.forward, self.output.forward = embedded, logits
        try:
            yield
        finally:
            del self.input.forward, self.output.forward

    def check_takes_rows(self, first: int) -> None:
        """New tokens with copies of old rows must act just as the old tokens do."""
        ids, bias = list(range(PROBED)), self.output.bias
        copies = NewRows(first, self.input.weight[ids], self.output.weight[ids], None if bias is None else bias[ids])
        expected = self._logits([ids])[..., :PROBED]
        try:
            with self.with_rows(copies):
                found = self._logits([[first + token for token in ids]])[..., first : first + PROBED]
        except (IndexError, RuntimeError, TypeError):
            found = expected[:0]
        if found.shape != expected.shape or not self._are_close(expected, found):
            raise _cannot_run(self.name, tr("it uses its rows in a way that tokui does not know"))

    def gradients(self, windows: Sequence[Window], tables: Sequence[Tensor]) -> Sequence[Tensor]:
        """Give the gradient of the mean next-token loss, for each table of the rows that are lent."""
        ids, labels = map(np.stack, zip(*windows, strict=True))
        logits = self._logits(ids).flatten(0, 1)
        targets = torch.as_tensor(labels, device=self.device).flatten()
        # This is the gradient of cross entropy, for which autograd would make three arrays of this size.
        errors = logits.detach().softmax(1)
        errors[range(len(targets)), targets.clamp(min=0)] -= 1
        errors.index_fill_(0, (targets == MASKED).nonzero().flatten(), 0)
        return [gradient / len(targets) for gradient in torch.autograd.grad(logits, tables, errors)]

    def _nats(self, window: Window) -> float:
        targets = torch.as_tensor(window.labels, device=self.device)
        logits = self._logits(window.ids[None])[0]
        return functional.cross_entropy(logits, targets, ignore_index=MASKED, reduction="sum").item()

    def bits_per_byte(
        self, passages: list[Passage], tokenizer: Tokenizer, framing: Framing, advance: Callable[[int], None]
    ) -> float:
        """The bytes are the text's own, whatever the tokenizer makes of them. `advance` hears of each passage."""
        nats = 0.0
        for passage in passages:
            ids, labels = labelled_ids(passage, tokenizer, framing, scores_ends=False)
            for first in range(1, len(ids), self.context):
                nats += self._nats(window_of(ids, labels, framing.start, first, self.context))
            advance(1)
        return nats / math.log(2) / max(1, bytes_in(passages))

    def continuation(self, prompt: str, tokens: int, tokenizer: Tokenizer, framing: Framing) -> str:
        """Take the likeliest token each time, but for a penalty on repeats, without which a small model soon loops."""
        ids = [framing.start, *tokenizer.encode(prompt)][: self.context // 2]
        config = transformers.GenerationConfig(
            max_new_tokens=min(tokens, self.context // 2), repetition_penalty=1.2, eos_token_id=framing.end
        )
        given = torch.tensor([ids], device=self.device)
        found = self._model.generate(given, generation_config=config, attention_mask=torch.ones_like(given))[0].tolist()
        known = [token for token in found if token in tokenizer.vocabulary]  # Spare rows have no token.
        return tokenizer.decode(known).removeprefix(tokenizer.decode(ids)).rstrip("\ufffd")
