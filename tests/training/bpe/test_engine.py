"""The engine equals the plain trainer."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from corpora import ALPHABETS, RECIPES, random_corpus
from plain_trainer import PlainTrainer
from support import model_of

from tokui import Recipe
from tokui.tokenizer.recipe import PRESETS
from tokui.training.bpe.arrays import cells, pair_index, pairs, ranking
from tokui.training.pretokenize import word_counts

EVERY_PAIR = 10**6


def assert_same_state(model, plain):
    assert [merge[:3] for merge in model.merges] == plain.merges
    assert [pair[:3] for pair in model.top_pairs(EVERY_PAIR)] == plain.ranked()
    vocabulary = model.tokenizer.vocabulary
    assert [vocabulary.data(token) for token in range(vocabulary.size)] == plain.tokens


def wander(documents, recipe, random, moves=40):
    """Step, pick and undo at random in both trainers. Give the model."""
    model, plain = model_of(documents, **vars(recipe)), PlainTrainer(documents, recipe)
    undone = []
    assert_same_state(model, plain)
    for move in random.choices(("step", "pick", "undo"), (5, 2, 3), k=moves):
        if move == "undo" and plain.merges:
            undone.append(plain.undo())
            assert model.undo()[:3] == undone[-1]
        elif move == "pick" and not plain.is_full() and (candidates := plain.ranked()):
            picked = plain.merge(*random.choice(candidates)[:2])
            undone = undone[:-1] if undone[-1:] == [picked] else []
            assert model.merge(*picked[:2])[:3] == picked
        else:
            expected, made = plain.merge(*undone.pop()[:2]) if undone else plain.step(), model.step()
            assert (made and made[:3]) == expected
        # Asking for every pair fills the ranking's heap, which would hide faults in refilling it.
        if random.random() < 0.4:
            assert_same_state(model, plain)
    assert_same_state(model, plain)
    return model


@pytest.mark.parametrize("recipe", RECIPES)
def test_any_mix_of_steps_picks_and_undos_equals_the_plain_trainer(recipe):
    for seed, alphabet in enumerate(ALPHABETS):
        random = Random(f"{seed} {recipe}")
        wander(random_corpus(random, alphabet), recipe, random)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_whole_run_equals_the_plain_trainer(recipe):
    for seed, alphabet in enumerate(ALPHABETS):
        documents = random_corpus(Random(seed), alphabet)
        model = model_of(documents, **vars(recipe))
        model.run()
        assert [merge[:3] for merge in model.merges] == PlainTrainer(documents, recipe).run()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("size", [1, 2, 7])
def test_the_sizes_of_blocks_chunks_and_bands_change_nothing(monkeypatch, preset, size):
    monkeypatch.setattr(cells, "BLOCK", size)
    monkeypatch.setattr(cells, "STRETCH", size)
    monkeypatch.setattr(pair_index, "BLOCK", 4 * size)
    monkeypatch.setattr(ranking, "BAND", size)
    monkeypatch.setattr(word_counts, "MAX_WIDTH", size)
    monkeypatch.setattr(word_counts, "CHUNK_BYTES", 8 * size)
    for seed, alphabet in enumerate(ALPHABETS):
        random = Random(f"{seed} {size}")
        wander(random_corpus(random, alphabet), Recipe.preset(preset), random)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("narrow_merges", [-1, 0, 3])
def test_cells_widen_when_the_ids_outgrow_them(monkeypatch, preset, narrow_merges):
    for seed, alphabet in enumerate(ALPHABETS[1:4]):
        random, recipe = Random(seed), Recipe.preset(preset)
        documents = random_corpus(random, alphabet)
        for module in (pairs, cells):
            monkeypatch.setattr(
                module, "MAX_NARROW_SYMBOL", len(PlainTrainer(documents, recipe).tokens) + narrow_merges
            )
        assert wander(documents, recipe, random)._trainer._engine._array.cells.dtype == np.int32


def test_counts_from_hundreds_of_chunks_add_up(monkeypatch):
    monkeypatch.setattr(word_counts, "CHUNK_BYTES", 8 * word_counts.MAX_WIDTH)
    monkeypatch.setattr(word_counts, "MAX_TABLES", 16)
    random = Random(0)
    documents = random.choices(random_corpus(random, ALPHABETS[2]), k=1500)
    wander(documents, Recipe(), random, moves=10)


@pytest.mark.parametrize("preset", ["default", "minimind"])
def test_pieces_of_every_length_are_counted(preset):
    documents = [("ab" * 110)[:length] for length in [*range(1, 20), *range(180, 204), 8, 16, 191, 192, 200]]
    wander(documents, Recipe.preset(preset), Random(0), moves=15)


def test_the_pair_table_grows_past_its_first_size():
    random = Random(0)
    documents = ["".join(chr(0x4E00 + random.randrange(80)) for _ in range(2500))]
    wander(documents, Recipe(), random, moves=10)


def test_a_run_of_one_letter_counts_overlaps_and_merges_from_the_left():
    model = model_of(["aaa"])
    merge = model.step()
    assert (merge.count, merge.saved) == (2, 1)
    assert [token.data for token in model.tokenize("aaa")] == [b"aa", b"a"]


@pytest.mark.parametrize("documents", [["a"], ["<|im_end|>"], [" "], ["a", "b"]])
@pytest.mark.parametrize("preset", PRESETS)
def test_corpora_with_next_to_nothing_to_merge(documents, preset):
    wander(documents, Recipe.preset(preset), Random(0), moves=5)


@pytest.mark.parametrize("recipe", RECIPES)
def test_token_counts_are_those_of_the_encoded_corpus(recipe):
    for seed, alphabet in enumerate(ALPHABETS):
        random = Random(seed)
        documents = random_corpus(random, alphabet)
        if recipe.special_text == "keep":  # The encoder always cuts specials out, so their text would count otherwise.
            documents = [text for text in documents if not any(map(text.__contains__, recipe.specials))] or ["bb"]
        model = model_of(documents, **vars(recipe))
        for step in (0, 4, 2):
            model.go_to(step)
            counts, snapshot = Counter(token for text in documents for token in model.encode(text)), model.snapshot()
            assert snapshot.token_counts == [counts[token] for token in range(model.vocab_size)]
            assert snapshot.tokens == counts.total()
