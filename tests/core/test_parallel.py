import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import pytest

from tokui import TokuiError
from tokui.core.options import whole_number
from tokui.core.parallel import Workers, in_order


def calls_so_far(calls, share):
    calls.append(share)
    return os.getpid(), len(calls)


def test_results_keep_their_order_on_threads_and_in_processes(processes):
    for workers in (None, 3, processes):
        assert list(in_order(partial(pow, 2), range(40), workers)) == [2**power for power in range(40)]


def test_only_a_few_shares_are_taken_ahead_and_a_given_executor_stays_open():
    shares = count()
    with ThreadPoolExecutor(1) as executor:
        results = in_order(str, shares, Workers(2, executor))
        assert next(results) == "0"
        results.close()
        assert next(shares) == 5
        assert executor.submit(str, 1).result() == "1"


def test_what_all_shares_need_is_unpickled_once_in_each_process(processes):
    calls_by_process = dict(in_order(partial(calls_so_far, []), range(20), processes))
    assert os.getpid() not in calls_by_process
    assert sum(calls_by_process.values()) == 20


def test_an_error_in_another_process_arrives_as_it_was_raised(processes):
    with pytest.raises(TokuiError, match="'x' is not a whole number"):
        list(in_order(whole_number, ["1", "x"], processes))
