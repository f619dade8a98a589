"""Merging in batches gives what single steps give."""

from random import Random

import numpy as np
import pytest
from support import SAMPLES, write_jsonl

from tokui import Recipe, TokuiError, TrainerModel
from tokui.runs.run_file import write_run
from tokui.training.bpe.arrays import batches, ranking
from tokui.training.bpe.trainer import BpeTrainer

WORDS = (SAMPLES / "english.txt").read_text("utf-8").split() + list((SAMPLES / "chinese.txt").read_text("utf-8")[:300])


def random_recipe(random):
    options = {
        "level": ["char", "byte"],
        "tie_break": ["ids", "shortest"],
        "min_frequency": [1, 2, 3],
        "max_token_length": [None, None, 3, 6],
        "script": [None, None, None, "han"],
        "ban_regex": [(), (), ("^e", "n$"), ("^..$",), ("^[a-h].$",)],
        "terms": [(), (), ("zebra",)],
    }
    chosen = {name: random.choice(values) for name, values in options.items()}
    if chosen["terms"]:
        chosen |= {"max_token_length": None, "script": None}
    return Recipe(merges=random.randint(60, 250), **chosen)


def wander(corpus, seed, path):
    """What the run file and the table hold after each move."""
    random = Random(seed)
    model, states = TrainerModel(random_recipe(random)), []
    model.load(corpus)
    for move in ["go", *random.choices(("go", "ban", "pick", "undo", "limit"), (3, 3, 2, 1, 1), k=8), "run"]:
        pairs = model.top_pairs(12)
        try:
            if move == "go":
                model.go_to(random.randint(0, 60))
            elif move == "ban" and model.merges:
                model.ban(model.tokenizer.vocabulary.data(random.choice(model.tokenizer.vocabulary.learned)))
            elif move == "pick" and pairs:
                model.merge(*random.choice(pairs)[:2])
            elif move == "undo":
                model.undo()
            elif move == "limit":
                model.set_limits(min_frequency=random.randint(1, 4))
            elif move == "run":
                model.run()
        except TokuiError as error:
            states.append(str(error))
        write_run(path, model.saved_run())
        table = model._trainer._engine._table
        sites = table.sites[: table.bounds[table.size]]
        states.append(
            (path.read_bytes(), table.keys[: table.size].tolist(), table.counts[: table.size].tolist(), sites.tolist())
        )
    return states


@pytest.mark.parametrize("first_seed", range(0, 40, 20))
def test_batches_equal_single_steps_whatever_the_steering(first_seed, tmp_path, monkeypatch):
    sizes, merge_batch, advance = [], batches.merge_batch, BpeTrainer.advance

    def counted(engine, rows):
        sizes.append(len(rows))
        return merge_batch(engine, rows)

    monkeypatch.setattr("tokui.training.bpe.arrays.ranking.merge_batch", counted)
    for seed in range(first_seed, first_seed + 20):
        random = Random(seed)
        words = random.sample(WORDS, 120)
        documents = [
            "".join(word + random.choice(["", " "]) for word in random.choices(words, k=12)) for _ in range(25)
        ]
        corpus = write_jsonl(tmp_path / "c.jsonl", documents)
        monkeypatch.setattr(ranking, "BAND", random.choice([3, 2048]))
        monkeypatch.setattr("tokui.training.bpe.arrays.cells.STRETCH", random.choice([2, 6000]))
        batched = wander(corpus, seed, tmp_path / "run.json")
        with monkeypatch.context() as patch:
            patch.setattr(BpeTrainer, "advance", lambda trainer, most: advance(trainer, 1))
            assert wander(corpus, seed, tmp_path / "run.json") == batched, seed
    assert np.mean(np.array(sizes) > 1) > 0.03


def test_a_pair_that_a_banned_one_bears_takes_its_turn(tmp_path):
    documents = ["xab"] * 5 + ["ab"] * 4 + ["cd"] * 4 + ["ef"] * 3 + ["gh"] * 2
    model = TrainerModel(Recipe())
    model.load(write_jsonl(tmp_path / "c.jsonl", documents))
    model.ban("xa")
    model.run()
    assert [merge.count for merge in model.merges] == [9, 5, 4, 3, 2]
