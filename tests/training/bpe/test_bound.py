"""The step that a run is said to end at, at the latest."""

from random import Random

import pytest
from corpora import ALPHABETS, random_corpus
from support import model_of, sample_model

from tokui.training.bpe.arrays import bound

RECIPES = (
    {},
    {"min_frequency": 1},
    {"min_frequency": 3, "level": "byte"},
    {"min_frequency": 5, "split": "whitespace", "tie_break": "shortest"},
    {"merges": 9, "max_token_length": 4},
    pytest.param({"algorithm": "wordpiece", "score": "likelihood"}, marks=pytest.mark.slow),
)


def ends_from_here(model):
    ends = [model.snapshot().end]
    while model.step():
        ends.append(model.snapshot().end)
    return ends


def assert_true_and_tightening(ends, last):
    assert ends[-1] == (last, True)
    assert all(end.step == last if end.is_known else end.step >= last for end in ends)
    assert [end.step for end in ends] == sorted((end.step for end in ends), reverse=True)


@pytest.mark.parametrize("changes", RECIPES, ids=str)
def test_the_bound_is_never_below_the_true_end_however_the_run_is_steered(changes, monkeypatch):
    monkeypatch.setattr(bound, "BLOCK", 4)
    for seed, alphabet in enumerate(ALPHABETS):
        random = Random(seed)
        model = model_of(random_corpus(random, alphabet), **changes)
        for action in (None, "pick", "ban", "pick", "back"):
            model.go_to(random.randint(0, model.snapshot().step))
            if action == "pick" and not model.stopped:
                model.merge(*model.top_pairs(1000)[-1][:2])
            elif action == "ban" and (vocabulary := model.tokenizer.vocabulary).step:
                model.ban(vocabulary.marked(random.choice(vocabulary.learned)))
                model.go_to(0)
            ends = ends_from_here(model)
            assert_true_and_tightening(ends, model.snapshot().step)


@pytest.mark.parametrize("floor", [1, 2, 3, 4])
def test_runs_of_one_symbol_stay_within_the_bound(floor):
    for length in (2, 3, 4, 5, 7, 8, 9, 16, 31, 33):
        model = model_of(["a" * length], min_frequency=floor)
        ends = ends_from_here(model)
        assert_true_and_tightening(ends, model.snapshot().step)


def test_the_sample_has_a_bound_near_its_end_which_going_back_does_not_forget():
    model = sample_model("chinese.txt")
    assert model.snapshot().target == 5135 and 646 <= model.snapshot().end.step < 2 * 646
    model.run()
    assert model.snapshot().end == (646, True)
    model.go_to(10)
    assert model.snapshot().end == (646, True)


def test_a_higher_floor_ends_the_run_among_the_merges_that_it_knows():
    model = model_of(["ab"] * 5 + ["cd"] * 4 + ["ef"] * 2)
    model.run()
    model.go_to(1)
    model.set_limits(min_frequency=3)
    assert model.snapshot().end == (2, True)


def test_the_steps_for_a_term_are_within_the_bound():
    model = model_of(["ab"] * 2 + ["cdef"], terms=("fedc",))
    ends = ends_from_here(model)
    assert_true_and_tightening(ends, model.snapshot().step)
