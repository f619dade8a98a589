import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from threading import Barrier, current_thread

import pytest
from support import HANG

from tokui import TokuiError
from tokui import __main__ as entry
from tokui.core import parallel, system
from tokui.core.options import whole_number
from tokui.core.parallel import Workers, in_order
from tokui.core.system import cores


def calls_so_far(calls, shard):
    calls.append(shard)
    return os.getpid(), len(calls)


def test_results_keep_their_order_on_threads_and_in_processes(processes):
    for workers in (None, 3, processes):
        assert list(in_order(partial(pow, 2), range(40), workers)) == [2**power for power in range(40)]


def test_shifts_end_their_threads_and_keep_two_at_work_however_slow_the_items(monkeypatch):
    monkeypatch.setattr(parallel, "SHIFT", -1)
    partners = Barrier(2, timeout=10)

    def work(item):
        partners.wait()
        return item, current_thread()

    items, threads = zip(*in_order(work, range(200), 2, in_shifts=True), strict=True)
    assert items == tuple(range(200)) and len(set(threads)) > 20
    for thread in threads:
        thread.join(HANG)
        assert not thread.is_alive()


def test_little_work_is_done_in_place():
    def thread_of(_):
        return current_thread()

    assert set(in_order(thread_of, range(3), size=10)) == {current_thread()}
    assert current_thread() not in set(in_order(thread_of, range(3), size=10**6))


def test_only_a_few_shards_are_taken_ahead_and_a_given_executor_stays_open():
    shards = count()
    with ThreadPoolExecutor(1) as executor:
        results = in_order(str, shards, Workers(2, executor))
        assert next(results) == "0"
        results.close()
        assert next(shards) == 5
        assert executor.submit(str, 1).result() == "1"


def test_what_all_shards_need_is_unpickled_once_in_each_process(processes):
    calls_by_process = dict(in_order(partial(calls_so_far, []), range(20), processes))
    assert os.getpid() not in calls_by_process
    assert sum(calls_by_process.values()) == 20


def test_an_error_in_another_process_arrives_as_it_was_raised(processes):
    with pytest.raises(TokuiError, match="'x' is not a whole number"):
        list(in_order(whole_number, ["1", "x"], processes))


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/pod/job", {"pod/cpu.max": "250000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 12),
        ("4:cpu,cpuacct:/docker/abc", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 12),
    ],
)
def test_the_cores_are_those_that_affinity_and_a_container_allow(tmp_path, monkeypatch, own, files, expected):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(system, "CGROUPS", tmp_path)
    monkeypatch.setattr(system, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(12)), raising=False)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(system, "cpu_quota", system.cpu_quota.__wrapped__)  # It is read only once.
    monkeypatch.setattr(entry, "cpu_quota", system.cpu_quota)
    assert cores() == expected
    entry._limit_native_threads()
    assert os.environ.get("RAYON_NUM_THREADS", "12") == os.environ.get("OMP_NUM_THREADS", "12") == str(expected)
