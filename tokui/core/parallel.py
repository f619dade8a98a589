"""Run bulk work on several cores. A long job that can be resumed builds on this, in `executor/`.

Such work is a module-level function and a stream of items, all picklable, whose results the caller adds up in order. So
it gives the same on any `Executor`. The default is threads: the work is NumPy's or a tokenizer's, which let go of the
interpreter lock, so nothing is copied and no process can be left behind.
"""

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from threading import Thread, current_thread
from typing import Any, Generic, NamedTuple, TypeVar

from tokui.core.system import cores

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_THREADS = 16
WORTH_THREADS = 1 << 17  # Less than this many bytes or cells are done sooner in place.
SHIFT = 0.5  # Seconds.


class Workers(NamedTuple):
    """Says where bulk work runs."""

    number: int | None = None
    """This many items are worked on at once. By default there is one for each core."""
    executor: Executor | None = None
    """By default the work runs on threads. An executor that is given stays the caller's to shut down."""

    @property
    def at_once(self) -> int:
        return self.number or min(cores(), MAX_THREADS)


THREADS = Workers()


def _relieve(earlier: list[Thread], own: list[Thread]) -> None:
    own.append(current_thread())
    with suppress(IndexError):
        earlier.pop().join()


class ShiftPool(Executor):
    """In this pool each thread is relieved by a new one every so often.

    fastokens keeps a cache of words for each thread, which grows to 200 MB and is freed only when that thread ends.
    """

    def __init__(self, number: int) -> None:
        self._number = number
        self._threads: list[Thread] = []
        self._start_shift()

    def _start_shift(self) -> None:
        earlier, self._threads = self._threads, []
        self._pool = ThreadPoolExecutor(self._number, initializer=_relieve, initargs=(earlier, self._threads))
        self._end_of_shift = time.monotonic() + SHIFT
        self._submitted = 0

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        # A shift with only a few slow items would not get all its threads, and nor would any after it.
        if self._submitted > 2 * self._number and time.monotonic() > self._end_of_shift:
            self._pool.shutdown(wait=False)
            self._start_shift()
        self._submitted += 1
        return self._pool.submit(work, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=cancel_futures)


@lru_cache(maxsize=4)
def _unpickled(data: bytes) -> Any:
    return pickle.loads(data)


class _Reused(Generic[Item, Result]):
    """Pickles the work once, and unpickles it once in each process, since it may hold a whole tokenizer."""

    def __init__(self, work: Callable[[Item], Result]) -> None:
        self._work = work

    def __call__(self, item: Item) -> Result:
        return self._work(item)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self._work)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


def in_order(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    workers: Workers | int | None = None,
    *,
    in_shifts: bool = False,
    size: int | None = None,
) -> Iterator[Result]:
    """This is like `Executor.map`, but takes only a few items ahead. Bind what all items need with `partial`.

    Work that encodes text runs `in_shifts`: see `ShiftPool`. `size` is the bytes or cells of all items, where known.
    """
    if size is not None and size < WORTH_THREADS:
        yield from map(work, items)
        return
    workers = workers if isinstance(workers, Workers) else Workers(workers)
    number, given = workers.at_once, workers.executor
    executor = given or (ShiftPool if in_shifts else ThreadPoolExecutor)(number)
    reused = _Reused(work)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(executor.submit(reused, item))
            if len(waiting) > 2 * number:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
        if executor is not given:
            executor.shutdown(wait=False)


@cache
def _standing_threads(process: int) -> ThreadPoolExecutor:
    """Each process has its own pool, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)


def meanwhile(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    return _standing_threads(os.getpid()).submit(work, item)


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Run work of a millisecond on shared arrays. This thread takes the first item, and waiting threads the rest."""
    if len(items) == 1:
        return [work(items[0])]
    others = [meanwhile(work, item) for item in items[1:]]
    return [work(items[0]), *(future.result() for future in others)]
