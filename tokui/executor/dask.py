"""Connect to a Dask cluster, and check its workers before any work is given to them."""

import logging
import os
import pickle
import pkgutil
import platform
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from tokui.core.atomic import work_folder
from tokui.core.errors import TokuiError, without_panics
from tokui.core.i18n import tr
from tokui.core.locales import current_locale, use_locale
from tokui.core.parallel import Workers
from tokui.core.version import __version__

PATIENCE = 5.0  # The scheduler's answer, a first worker and each check may take this many seconds.
_CHECKED_FILES = 100
_VERSION = "tokui:__version__"


def _run_on_worker(version: str, locale: str, work: bytes, arguments: bytes) -> Any:
    from distributed import get_worker

    if version != __version__:  # This worker joined after the checks.
        raise _other_version(platform.node(), __version__, version)
    # The Rust libraries would start a thread for every core of the machine, in each of its workers.
    os.environ.setdefault("RAYON_NUM_THREADS", str(get_worker().state.nthreads))
    use_locale(locale)  # Warnings and errors are worded here.
    # Dask cannot send a panic back. Its threads never end, so they would keep their caches: see `ShiftPool`.
    with without_panics(), ThreadPoolExecutor(1) as thread:
        return thread.submit(pickle.loads(work), *pickle.loads(arguments)).result()


class _Cluster(Executor):
    """Dask gets arguments as bytes, since it would look inside tuples and lists for tasks of its own."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._sent: WeakKeyDictionary[Callable[..., Any], Any] = WeakKeyDictionary()

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        if self._client.status != "running":
            raise CancelledError
        if work not in self._sent:  # As a task's result it outlives any worker, which scattered data does not.
            self._sent[work] = self._client.submit(bytes, pickle.dumps(work), key=f"work-{uuid4().hex}")
        return self._executor.submit(
            _run_on_worker, __version__, current_locale(), self._sent[work], pickle.dumps(arguments)
        )


def _other_version(worker: str, theirs: str, ours: str) -> TokuiError:
    message = tr(
        "The worker {worker} has tokui {theirs}, and this is {ours}. Install the same version on every machine.",
        worker=worker,
        theirs=theirs,
        ours=ours,
    )
    return TokuiError(message)


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask, Tornado and asyncio each log whole tracebacks for what gets one line here."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="distributed|dask|tornado|asyncio")
            yield
    finally:
        logging.disable(before)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise TokuiError(tr("--cluster needs the extra named cluster: pip install distributed")) from None

    class Impatient(Client):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            """Dask's own timeout does not cover a server that accepts the call and then says nothing."""
            super().start(callback_timeout=PATIENCE, **options)

        def __del__(self) -> None:
            """Dask would wait here, long and aloud, to close a client that never connected."""

    try:
        return Impatient(address, timeout=PATIENCE, set_as_default=False)
    except Exception:  # What is no scheduler may say anything.
        message = tr(
            "No Dask scheduler answers at {address}. Give the address that `dask scheduler` printed.", address=address
        )
        raise TokuiError(message) from None


def _ask_workers(client: Any, question: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """Return each worker's answer. A worker that has just died is left out."""
    answers = client.run(question, *arguments, on_error="return", callback_timeout=PATIENCE)
    return {worker: answer for worker, answer in sorted(answers.items()) if not isinstance(answer, OSError)}


def _check_versions(client: Any, address: str) -> None:
    """The question is one of Python's own functions, since tokui may not be there."""
    for worker, version in _ask_workers(client, pkgutil.resolve_name, _VERSION).items():
        if isinstance(version, Exception):
            raise TokuiError(tr("The worker {worker} has no tokui. Install it on every machine.", worker=worker))
        if version != __version__:
            raise _other_version(worker, version, __version__)
    try:
        client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
    except ImportError:
        message = tr("The scheduler {address} has no tokui. Install it on every machine.", address=address)
        raise TokuiError(message) from None


def _sizes(paths: list[str]) -> list[int | None]:
    """A path that cannot be read gets None. A folder gets 0, since machines may differ on its size."""
    sizes: dict[str, int | None] = dict.fromkeys(paths)
    for path in paths:
        if os.access(path, os.R_OK):
            sizes[path] = os.path.getsize(path) if os.path.isfile(path) else 0
    return [sizes[path] for path in paths]


def _check_reading(client: Any, files: Sequence[Path]) -> None:
    paths = [str(path.absolute()) for path in files[:: len(files) // _CHECKED_FILES + 1]]
    expected = _sizes(paths)
    for worker, sizes in _ask_workers(client, _sizes, paths).items():
        for path, here, there in zip(paths, expected, sizes, strict=True):
            if here is not None and here != there:
                message = tr(
                    "The worker {worker} cannot see {path}. Put it on storage that every machine has at that path.",
                    worker=worker,
                    path=path,
                )
                raise TokuiError(message)


def _check_writing(client: Any, folder: Path) -> None:
    """A worker may have a folder of its own by that name, so it must find something new in it."""
    nearest = next(path for path in (folder, *folder.parents) if path.is_dir())
    with ExitStack() as stack:
        try:
            mark = stack.enter_context(work_folder(nearest))
        except OSError:  # The job says so, as it does on one machine.
            return
        answers = _ask_workers(client, os.access, str(mark), os.W_OK)
    for worker, can_write in answers.items():
        if not can_write:
            message = tr(
                "The worker {worker} cannot write in {folder}. Choose storage that every machine has at that path.",
                worker=worker,
                folder=folder,
            )
            raise TokuiError(message)


def _check(client: Any, address: str, reads: Sequence[Path], writes: Sequence[Path]) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        message = tr("The cluster has no worker. Start one with: dask worker {address}", address=address)
        raise TokuiError(message) from None
    try:
        _check_versions(client, address)
        _check_reading(client, reads)
        for folder in writes:
            _check_writing(client, folder.absolute())
    except TimeoutError:
        raise TokuiError(tr("A worker of {address} does not answer. See its log.", address=address)) from None


def _close(client: Any) -> None:
    """The scheduler then drops the client's tasks, as it does when a client dies."""
    with suppress(OSError):
        client.close(timeout=PATIENCE)


@contextmanager
def workers_at(
    address: str | None, number: int | None = None, *, reads: Sequence[Path] = (), writes: Sequence[Path] = ()
) -> Iterator[Workers]:
    """Without an address, use threads. Workers must see the files that the job `reads`, and where it `writes`."""
    if address is None:
        yield Workers(number)
        return
    with _without_logs(), ExitStack() as stack:
        client = _client(address)
        stack.callback(_close, client)
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            _check(client, address, reads, writes)
            yield Workers(number or sum(client.nthreads().values()), _Cluster(client))
        except KilledWorker:
            message = tr("Every worker that took one of the shards died. Their logs say why; it may be memory.")
            raise TokuiError(message) from None
        except (CancelledError, CommClosedError):
            raise TokuiError(tr("The scheduler at {address} has gone.", address=address)) from None
