"""The sentence about the last step."""

import re
from random import Random

import pytest
from corpora import ALPHABETS, random_corpus
from rich.cells import cell_len
from support import model_of, sample_model


def after_a_step(model):
    model.step()
    return next(model.snapshot().step_wordings())


@pytest.mark.parametrize(
    "changes",
    [
        {"tie_break": "shortest"},
        {"tie_break": "shortest", "level": "byte"},
        {"tie_break": "shortest", "split": "whitespace"},
        {"tie_break": "shortest", "algorithm": "wordpiece"},
        {},
    ],
    ids=str,
)
def test_the_rule_that_a_tie_is_given_to_picks_the_winner_from_all_that_tied(changes):
    ties = 0
    for seed, alphabet in enumerate(ALPHABETS):
        model = model_of(random_corpus(Random(seed), alphabet), merges=20, **changes)
        while not model.stopped:
            pairs, length = model.top_pairs(1000), model.tokenizer.vocabulary.length
            tied = [(length(a) + length(b), (a, b)) for a, b, count, *_ in pairs if count == pairs[0].count]
            sentence, (winner, *rivals) = after_a_step(model), tied
            ties += bool(rivals)
            if not rivals:
                assert "no tie" in sentence
            elif found := re.search(r"shorter wins, (\d+) symbols to (\d+)", sentence):
                assert winner[0] == int(found[1]) < int(found[2]) == min(rivals)[0]
            elif found := re.search(r"both (\d+) symbols, so lower ids win", sentence):
                assert [size for size, _ in tied] == [int(found[1])] * 2 and winner == min(tied)
            elif "shorter wins, then lower ids" in sentence:
                assert winner == min(tied) and winner[0] == rivals[0][0]
            else:
                assert ": lower ids win" in sentence and winner[1] == min(ids for _, ids in tied)
    assert ties > 20


def test_a_tie_says_what_a_symbol_is_where_a_reader_would_count_otherwise():
    assert after_a_step(model_of(["ab"] * 2, "classroom")).endswith(
        "both 2 symbols, so lower ids win. </w> is one symbol. 2 tokens fewer."
    )
    assert "A symbol is a byte." in after_a_step(model_of(["学"] * 2, level="byte", tie_break="shortest"))


def test_a_wordpiece_step_gives_the_counts_from_before_its_merge():
    model = model_of(["ab"] * 2 + ["a"] * 3 + ["cb"], algorithm="wordpiece", score="likelihood")
    assert after_a_step(model).startswith("a + ##b won with 2/(5x3) = 0.1333, no tie.")
    model = model_of(["xaa"] * 2 + ["x"] * 9, algorithm="wordpiece", score="likelihood")
    assert after_a_step(model).startswith("##a + ##a won with 2/(4x4) = 0.1250")


def test_each_phase_of_unigram_is_told_with_its_figures_in_one_line():
    model = sample_model("english.txt", algorithm="unigram", vocab_size=700)
    told = {}
    while True:
        run = model.snapshot()
        sentence = told[run.phase.kind] = next(text for text in run.step_wordings() if cell_len(text) < 80)
        if run.phase.kind == "em":
            assert f"to {run.bits_per_character(run.step):.2f} bits" in sentence
        else:
            assert f"{run.vocabulary.size:,} tokens" in sentence
        if run.phase.kind == "prune":
            assert f"the {run.size_at(run.step - 1) - run.vocabulary.size:,} pieces" in sentence
        if not model.step():
            break
    assert [sentence.split()[0] for sentence in told.values()] == ["Seed:", "EM", "Prune:", "Finish:"]
