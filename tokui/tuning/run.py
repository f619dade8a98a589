"""Train the new rows of a model on a corpus, with all else frozen. Start reading at `Tuner.run`."""

import hashlib
import io
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from tokui.core.atomic import write_privately
from tokui.core.errors import Cancelled, TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder
from tokui.core.progress import Meter, Monitor, Stage, announce
from tokui.core.version import __version__
from tokui.corpus.loader import Corpus
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.causal_model import CausalModel, NewRows, running
from tokui.tuning.optimizer import RowOptimizer, RowState, Sharing, are_finite, spread_of
from tokui.tuning.passages import Framing, Passage, TuningText, Window, bytes_in, english_sample, sample_of
from tokui.tuning.plan import WINDOW, WINDOWS, Extension, Side, Tuned, TuningPlan
from tokui.tuning.record import Ending, Figures, Samples, Tuning

TOKENS_BETWEEN_LOOKS = 6  # This is for each held-out token, so that looking takes under a tenth of the time.
PATIENCE, LEAST_GAIN = 2, 0.003
"""Tuning ends once so many looks together have gained less than this share."""
USUAL_EPOCHS, USUAL_TOKENS, USUAL_TOKENS_FOR_A_ROW = 6, 50_000, 500  # Only the forecast uses these.
PROMPT, SAMPLE = 48, 96  # Bytes.
KEPT_CHECKPOINTS = 3
_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


class _Standing(NamedTuple):
    """A checkpoint holds this."""

    step: int
    states: list[RowState]
    best: list[Tensor]
    curve: tuple[tuple[int, float], ...]


class Tuner:
    def __init__(self, extension: Extension, corpus: Corpus, plan: TuningPlan, monitor: Monitor) -> None:
        tokenizer, first = extension.tokenizer, extension.first
        assert tokenizer.base is not None
        self._extension, self._plan, self._monitor = extension, plan, monitor
        self._base, self._extended = tokenizer.base.ordinary(), tokenizer.ordinary()
        self._framing, self._text = Framing.of(tokenizer.base), TuningText(corpus.spool)
        vocabulary = tokenizer.vocabulary
        # No corpus holds a special token, so training would only teach the model never to write it.
        trained = (token for token in range(first, tokenizer.vocab_size) if vocabulary.kind(token) != "special")
        if not (tokens := {token - first: vocabulary.data(token) for token in trained}):
            raise TokuiError(tr("There are no new tokens of ordinary text, so there is nothing to tune."))
        monitor.report(Stage.LOADING_MODEL)
        self._model = model = CausalModel(extension.files)
        model.check_takes_rows(first)
        self._length = min(WINDOW, model.context)
        self._step_tokens = WINDOWS * self._length
        self._optimizers = self._optimizers_for(tokens)
        self._rows = len(tokens)
        self._held_out_tokens = self._tokens_in(self._text.held_out, self._extended)
        key = __version__, corpus.origin.sha256, extension.identity, first, tokens, model.device.type
        self._checkpoint = cache_folder() / f"tuning-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.pt"
        self._untrained = list(map(self._untrained_rows, self._optimizers))

    def _untrained_rows(self, side: Side) -> Tensor:
        values = self._extension.tables[side].values
        return torch.tensor(values, device=self._model.device).reshape(len(values), -1)

    def _start_rows(self, side: Side, trained: list[int]) -> Tensor:
        """An output row of its own starts as that of the token's first part, which the model knows when to expect."""
        rows, head = self._untrained_rows(side), self._model.output
        if side is not Side.INPUT:
            first_parts = [self._extension.parts[row][0] for row in trained]
            old = head.weight if side is Side.OUTPUT else head.bias[:, None]
            rows[trained] = old[first_parts].float()
        return rows

    def _optimizers_for(self, tokens: dict[int, bytes]) -> dict[Side, RowOptimizer]:
        model, tables = self._model, self._extension.tables
        spreads = {Side.INPUT: spread_of(model.input.weight)}
        if not model.is_tied:
            spreads[Side.OUTPUT] = spread_of(model.output.weight)
        if model.output.bias is not None:
            spreads[Side.BIAS] = 1.0  # It is in the units of the logits.
        if not spreads.keys() <= tables.keys():
            raise TokuiError(tr("The files of {name} do not hold the rows that its model uses.", name=model.name))
        sharing, trained = Sharing.among(tokens, model.device), list(tokens)
        return {side: RowOptimizer(self._start_rows(side, trained), sharing, own) for side, own in spreads.items()}

    @staticmethod
    def _tokens_in(passages: list[Passage], tokenizer: Tokenizer) -> int:
        return sum(len(tokenizer.encode(text)) for passage in passages for text in passage)

    def _new_rows(self, tables: Sequence[Tensor]) -> NewRows:
        bias = None if self._model.output.bias is None else tables[-1].flatten()
        return NewRows(self._extension.first, tables[0], tables[0 if self._model.is_tied else 1], bias)

    def _gradients(self, states: list[RowState], windows: list[Window]) -> Sequence[Tensor]:
        tables = [state.rows.detach().requires_grad_() for state in states]
        with self._model.with_rows(self._new_rows(tables)):
            return self._model.gradients(windows, tables)

    def _batches(self, skipped: int) -> Iterator[list[Window]]:
        windows = islice(self._text.windows(self._extended, self._framing, self._length), skipped * WINDOWS, None)
        while True:
            yield list(islice(windows, WINDOWS))

    def _stepped(self, now: _Standing, windows: list[Window]) -> _Standing:
        gradients, step = self._gradients(now.states, windows), now.step + 1
        if not are_finite(gradients):
            return now._replace(step=step)
        each = zip(self._optimizers.values(), now.states, gradients, strict=True)
        return now._replace(step=step, states=[own.stepped(state, gradient, step) for own, state, gradient in each])

    def _bits(self, passages: list[Passage], tables: Sequence[Tensor] | None, meter: Meter) -> float:
        """Without tables, it is the original model that is measured."""
        with self._model.with_rows(self._new_rows(tables)) if tables else nullcontext():
            tokenizer = self._extended if tables else self._base
            return self._model.bits_per_byte(passages, tokenizer, self._framing, meter.advance)

    def _as_stored(self, states: list[RowState]) -> list[Tensor]:
        """The rows are measured as the files will hold them."""
        each = zip(self._optimizers, states, strict=True)
        return [state.average.to(_DTYPES[self._extension.tables[side].dtype]).float() for side, state in each]

    def _looked(self, now: _Standing) -> _Standing:
        tables = self._as_stored(now.states)
        bits = self._bits(self._text.held_out, tables, Meter(self._monitor, None, None))
        if not math.isfinite(bits):
            return now
        is_best = all(bits < earlier for _, earlier in now.curve)
        point = now.step * self._step_tokens, bits
        return now._replace(best=tables if is_best else now.best, curve=(*now.curve, point))

    @property
    def _steps_between_looks(self) -> int:
        return max(2, TOKENS_BETWEEN_LOOKS * self._held_out_tokens // self._step_tokens)

    def _is_time_to_look(self, step: int) -> bool:
        """The first looks come sooner, while the curve is steep."""
        between = self._steps_between_looks
        return step % between == 0 or step in (between // 8, between // 3)

    def _ending(self, now: _Standing) -> Ending | None:
        if self._plan.tokens is not None:
            return Ending.BUDGET if (now.step + 1) * self._step_tokens > self._plan.tokens else None
        patience = PATIENCE * self._steps_between_looks
        earlier = [bits for tokens, bits in now.curve if tokens <= (now.step - patience) * self._step_tokens]
        if not earlier or not self._is_time_to_look(now.step):
            return None
        return Ending.NO_GAIN if min(bits for _, bits in now.curve) > (1 - LEAST_GAIN) * min(earlier) else None

    def _save(self, now: _Standing, original: float) -> None:
        """Where the cache folder cannot be written, tuning does without a checkpoint."""
        contents = io.BytesIO()
        torch.save((original, now.step, [list(state) for state in now.states], now.best, now.curve), contents)
        with suppress(OSError):
            write_privately(self._checkpoint, contents.getvalue())
            by_age = sorted(self._checkpoint.parent.glob("tuning-*.pt"), key=lambda path: -path.stat().st_mtime)
            for path in by_age[KEPT_CHECKPOINTS:]:
                path.unlink()

    def _saved(self) -> tuple[_Standing, float] | None:
        """Give a checkpoint, with the original's figure. One that has gone past the budget is no use."""
        try:
            original, step, states, best, curve = torch.load(self._checkpoint, self._model.device, weights_only=True)
            now = _Standing(step, [RowState(*state) for state in states], best, curve)
        except Exception:  # There is none, or it is damaged in any of many ways.
            return None
        return None if step * self._step_tokens > (self._plan.tokens or math.inf) else (now, original)

    def _forecast(self, now: _Standing, others: list[list[Passage]]) -> Tuning:
        """Time a step, after one that warms up. Measuring a token takes half as long as training on one."""
        for windows in islice(self._batches(0), 2):
            self._monitor.check()
            began = time.monotonic()
            are_finite(self._gradients(now.states, windows))  # This waits for a GPU.
        for_a_token = (time.monotonic() - began) / self._step_tokens
        corpus_tokens = self._text.trained_bytes * self._held_out_tokens / bytes_in(self._text.held_out)
        usual = min(USUAL_EPOCHS * corpus_tokens, USUAL_TOKENS + USUAL_TOKENS_FOR_A_ROW * self._rows)
        tokens = self._plan.tokens or max(1000, int(round(usual, -3)))
        passages = [passage for own in (self._text.held_out, *others) for passage in own]
        measured = self._tokens_in(passages, self._base) + 2 * self._tokens_in(passages, self._extended)
        left = max(0, tokens - now.step * self._step_tokens) * (1 + 0.5 / TOKENS_BETWEEN_LOOKS)
        return Tuning(self._rows, self._model.device.type, tokens, for_a_token * (left + measured / 2))

    def _sample(self, prompt: str, tables: Sequence[Tensor] | None) -> str:
        tokenizer = self._extended if tables else self._base
        tokens = 1 + SAMPLE * self._tokens_in(self._text.held_out, tokenizer) // bytes_in(self._text.held_out)
        with self._model.with_rows(self._new_rows(tables)) if tables else nullcontext():
            return self._model.continuation(prompt, tokens, tokenizer, self._framing)

    def _shown(self, record: Tuning, now: _Standing) -> Tuning:
        record = replace(record, curve=now.curve)
        if self._plan.wants_samples:
            lines = [line for passage in self._text.held_out for line in "\n".join(passage).splitlines()[1:]]
            opening = next((line for line in lines if len(line.encode()) > PROMPT), self._text.held_out[0][0])
            prompt = opening.encode()[:PROMPT].decode(errors="ignore").rstrip()
            original = record.samples.original if record.samples else self._sample(prompt, None)
            record = replace(record, samples=Samples(prompt, original, self._sample(prompt, now.best)))
        self._plan.watch(record)
        return record

    def _train(self, now: _Standing, record: Tuning) -> tuple[_Standing, Tuning]:
        """An interrupt, or `enough`, ends it with a result. However it ends, a checkpoint is left."""
        assert record.original is not None
        original, ending = record.original, None
        try:
            record = self._shown(record, now)
            batches = self._batches(now.step)
            while not (ending := self._ending(now)) and not self._plan.enough.is_set():
                done = now.step * self._step_tokens
                self._monitor.report(Stage.TUNING, done, max(done + 1, record.expected_tokens))
                after = self._stepped(now, next(batches))
                if is_looked_at := self._is_time_to_look(after.step):
                    after = self._looked(after)
                now = after
                if is_looked_at:
                    self._save(now, original)
                    record = self._shown(record, now)
        except KeyboardInterrupt:
            ending = None
        except Cancelled:
            self._save(now, original)
            raise
        self._save(now, original)
        record = replace(record, ending=ending or Ending.INTERRUPTED)
        self._plan.watch(record)
        if now.curve[-1][0] < now.step * self._step_tokens:  # No checkpoint has this look, which a longer run lacks.
            self._monitor.report(Stage.MEASURING_HELD_OUT)
            now = self._looked(now)
        return now, replace(record, curve=now.curve)

    def run(self, held_out: dict[str, Corpus]) -> Tuned:
        others = [*(sample_of(corpus.spool) for corpus in held_out.values()), english_sample()]
        saved = self._saved()
        starts = [optimizer.start for optimizer in self._optimizers.values()]
        now = saved[0] if saved else _Standing(0, starts, self._untrained, ())
        record = self._forecast(now, others)
        self._plan.watch(record)
        if saved:
            tokens, original = now.step * self._step_tokens, saved[1]
            announce(tr("This tuning was stopped before. It goes on after {tokens:,} tokens.", tokens=tokens))
        else:
            meter = Meter(self._monitor, Stage.MEASURING_HELD_OUT, 2 * len(self._text.held_out))
            original = self._bits(self._text.held_out, None, meter)
            now = now._replace(curve=((0, self._bits(self._text.held_out, self._untrained, meter)),))
        now, record = self._train(now, replace(record, original=original))

        meter = Meter(self._monitor, Stage.MEASURING, len(Figures._fields) * sum(map(len, others)))
        kinds = None, self._untrained, now.best
        *own, english = (Figures(*(self._bits(passages, tables, meter) for tables in kinds)) for passages in others)
        record = replace(record, held_out=tuple(zip(held_out, own, strict=True)), english=english)
        best = {side: table.cpu().numpy() for side, table in zip(self._optimizers, now.best, strict=True)}
        if self._model.is_tied:  # Some files hold a copy of the tied rows.
            best[Side.OUTPUT] = best[Side.INPUT]
        return Tuned(record, best, self._checkpoint)


def tune(
    extension: Extension, corpus: Corpus, held_out: dict[str, Corpus], plan: TuningPlan, monitor: Monitor
) -> Tuned:
    with running(extension.files.name):
        return Tuner(extension, corpus, plan, monitor).run(held_out)
