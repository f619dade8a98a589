from threading import Event

import pytest
from support import model_of

from tokui.analysis.vocab import Catalogue, Flag, Query, Sort
from tokui.core.errors import Cancelled
from tokui.core.progress import SILENT, Monitor


@pytest.fixture(scope="module")
def catalogue():
    model = model_of(["abc"] * 5 + ["xy"] * 3 + ["x"] * 4)
    model.run()
    run = model.snapshot()
    return Catalogue(run.tokenizer, run)


def texts(catalogue, **query):
    return [catalogue.data(token) for token in catalogue.select(Query(**query), SILENT).tokens]


def test_each_sort_has_its_order(catalogue):
    assert texts(catalogue)[:3] == [b"xy", b"abc", b"ab"]
    assert texts(catalogue, sort=Sort.ID)[-3:] == [b"ab", b"abc", b"xy"]
    assert texts(catalogue, sort=Sort.COMMONEST)[:3] == [b"abc", b"x", b"xy"]
    assert texts(catalogue, sort=Sort.RAREST)[-3:] == [b"xy", b"x", b"abc"]
    assert texts(catalogue, sort=Sort.LONGEST)[0] == b"<|endoftext|>"


def test_the_token_that_was_asked_for_comes_before_those_that_hold_it(catalogue):
    assert texts(catalogue, text="ab") == [b"ab", b"abc"]
    assert texts(catalogue, text=str(catalogue.run.token_of(3))) == [b"xy"]


def test_only_a_merged_token_is_unused(catalogue):
    assert texts(catalogue, flag=Flag.UNUSED) == [b"ab"]
    assert texts(Catalogue(catalogue.tokenizer), flag=Flag.UNUSED) == []


def test_every_code_has_its_own_words():
    assert len({flag.label for flag in Flag} | {flag.explanation for flag in Flag}) == 2 * len(Flag)
    assert len({sort.label for sort in Sort}) == len(Sort)


def test_a_selection_that_is_no_longer_wanted_stops(catalogue):
    cancel = Event()
    cancel.set()
    with pytest.raises(Cancelled):
        catalogue.select(Query(), Monitor(cancel=cancel))


def test_a_repeated_clause_is_flagged_and_an_ordinary_word_is_not():
    model = model_of(["点击领取", "tokenizer", "사랑"] * 3 + ["学习好", "爱学习"])
    model.run()
    run = model.snapshot()
    flagged = [data.decode() for data in texts(Catalogue(run.tokenizer, run), flag=Flag.ONE_PIECE)]
    assert "点击领取" in flagged and set("".join(flagged)) == set("点击领取")
