import gc
import os
import socket
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
from clusters import running_cluster

from tokui import TokuiError
from tokui.core.atomic import AlreadyThere, check_destination
from tokui.core.errors import explain
from tokui.core.locales import use_locale
from tokui.core.parallel import Workers, in_order
from tokui.executor import dask as module
from tokui.executor.dask import workers_at


def test_no_address_means_threads():
    with workers_at(None, 3) as workers:
        assert workers == Workers(3)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(TokuiError, match="extra named cluster: pip install distributed"),
        workers_at("tcp://127.0.0.1:0"),
    ):
        pass


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer(monkeypatch, capfd, listens):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TokuiError, match=f"No Dask scheduler answers at {address}"), workers_at(address):
            pass
    gc.collect()
    assert capfd.readouterr() == ("", "")


def test_a_cluster_with_no_worker(monkeypatch, tmp_path):
    monkeypatch.setattr(module, "PATIENCE", 1)
    with running_cluster(tmp_path) as empty:
        empty.staff(0)
        with pytest.raises(TokuiError, match=f"dask worker {empty.address}"), workers_at(empty.address):
            pass


def test_results_come_in_order_and_an_error_as_itself(cluster, tmp_path):
    (tmp_path / "a.txt").touch()
    with workers_at(cluster.address, reads=[Path(__file__)], writes=[tmp_path / "new"]) as workers:
        assert workers.number == 2
        assert list(in_order(partial(pow, 2), range(20), workers)) == [2**power for power in range(20)]
        with pytest.raises(AlreadyThere, match=r"already holds a\.txt\. Use"):
            list(in_order(partial(check_destination, tmp_path, force=False), [["a.txt"]], workers))
    assert os.listdir(tmp_path) == ["a.txt"]


def test_the_rust_libraries_get_only_as_many_threads_as_their_worker_has(cluster):
    with workers_at(cluster.address) as workers:
        assert set(in_order(os.getenv, ["RAYON_NUM_THREADS"] * 6, workers)) == {"1"}


def test_each_shard_has_a_new_thread_so_no_cache_of_a_thread_outlives_it(cluster):
    with workers_at(cluster.address) as workers:
        threads = [workers.executor.submit(threading.get_native_id).result() for _ in range(6)]
    assert len(set(threads)) == 6


@pytest.mark.skipif(sys.platform != "linux", reason="It needs a path that leads elsewhere in each process.")
def test_workers_speak_the_language_of_each_job(cluster):
    for locale, words in (("zh", "内存不足"), ("en", "Out of memory")):
        use_locale(locale)
        with workers_at(cluster.address) as workers:
            assert all(words in said for said in in_order(explain, [MemoryError()] * 6, workers))


def test_a_worker_that_has_other_files_at_those_paths(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = Path("/proc/self/cwd")
    (here / "a.txt").write_text("text")
    with pytest.raises(TokuiError, match=r"cannot see .*a\.txt"), workers_at(cluster.address, reads=[here / "a.txt"]):
        pass
    with pytest.raises(TokuiError, match="cannot write in"), workers_at(cluster.address, writes=[here]):
        pass


@pytest.mark.parametrize(
    ("change", "problem"),
    [("tokui.__version__ = '0.0.1'", "has tokui 0.0.1, and this is"), ("sys.modules['tokui'] = None", "has no tokui")],
)
def test_a_worker_with_another_tokui_or_none(cluster, change, problem):
    with cluster.client() as client:
        worker = min(client.nthreads())
        run = partial(client.run, exec, workers=[worker])
        run(f"import sys, tokui; sys.kept = tokui, tokui.__version__; {change}", {})
        try:
            with pytest.raises(TokuiError, match=f"{worker} {problem}"), workers_at(cluster.address):
                pass
        finally:
            run("import sys; sys.modules['tokui'], sys.kept[0].__version__ = sys.kept", {})
