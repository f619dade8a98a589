import json
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest
import tokenizers
from library_trainers import library_trained
from support import SAMPLES, documents_in, model_of, sample_model

from tokui import TokuiError, TrainerModel
from tokui.formats.export import AWKWARD
from tokui.tokenizer.definition import spec_of


def spelled_merges(model):
    spelled = model.tokenizer.vocabulary.spelled
    return [(spelled(merge.left), spelled(merge.right), merge.count) for merge in model.merges]


def joined(split, left, right):
    tokens = []
    for token in split:
        if tokens and (tokens[-1], token) == (left, right):
            tokens[-1] += right[2:]
        else:
            tokens.append(token)
    return tokens


def plain_likelihood(words, floor, bans=()):
    alphabet = sorted(set("".join(words)))
    ids = [*(f"##{symbol}" for symbol in alphabet), *alphabet]
    splits, merges = [[word[0], *(f"##{symbol}" for symbol in word[1:])] for word in words], []
    while True:
        tokens = Counter(token for split in splits for token in split)
        pairs = Counter(pair for split in splits for pair in pairwise(split))
        ranked = [
            (-Fraction(count, tokens[left] * tokens[right]), ids.index(left), ids.index(right), left, right, count)
            for (left, right), count in pairs.items()
            if count >= floor and left + right[2:] not in bans
        ]
        if not ranked:
            return merges
        *_, left, right, count = min(ranked)
        merges.append((left, right, count))
        ids.append(left + right[2:])
        splits = [joined(split, left, right) for split in splits]


@pytest.mark.parametrize("seed", range(12))
def test_by_likelihood_it_equals_the_plain_trainer_whatever_is_taken_back(seed):
    random = Random(seed)
    kinds = ["".join(random.choices("aab学习", k=random.randint(1, 8))) for _ in range(30)]
    words, floor = random.choices(kinds, k=80), random.randint(1, 3)
    model = model_of(words, "classroom", algorithm="wordpiece", score="likelihood", min_frequency=floor)
    model.run()
    expected = plain_likelihood(words, floor)
    assert spelled_merges(model) == expected and len(expected) > 5

    model.go_to(place := random.randrange(len(expected)))
    best = model.top_pairs(10)[0]
    assert (best.left_text, best.right_text, best.count) == expected[place]
    model.ban(ban := best.left_text + best.right_text[2:])
    model.run()
    assert spelled_merges(model) == plain_likelihood(words, floor, [ban])
    model.unban(ban)
    model.set_limits(min_frequency=floor + 1)
    model.run()
    assert spelled_merges(model) == plain_likelihood(words, floor + 1)


@pytest.mark.parametrize(
    ("name", "preset"), [("english.txt", "default"), ("chinese.txt", "default"), ("chinese.txt", "gpt4")]
)
def test_by_count_it_gives_the_ids_of_the_librarys_trainer(name, preset):
    model = sample_model(name, preset, algorithm="wordpiece", vocab_size=900)
    model.run()
    ours = tokenizers.Tokenizer.from_str(json.dumps(spec_of(model.tokenizer)))
    assert library_trained(ours, documents_in(SAMPLES / name)).get_vocab() == ours.get_vocab()
    assert len(model.merges) > 100


@pytest.mark.parametrize("preset", ["default", "gpt4", "classroom"])
def test_at_every_step_the_ids_are_the_librarys(preset):
    text = (SAMPLES / "english.txt").read_text("utf-8")[:500] + " ## ### #### ##a ##ab #a" * 9
    model = model_of([text], preset, algorithm="wordpiece")
    texts = [*AWKWARD, text, "##the ###t"]
    while model.step():
        library = tokenizers.Tokenizer.from_str(json.dumps(spec_of(model.tokenizer)))
        assert library.get_vocab_size() == model.vocab_size
        assert [model.encode(text) for text in texts] == [library.encode(text).ids for text in texts]
    assert len(model.merges) > 40


@pytest.mark.parametrize("score", ["count", "likelihood"])
def test_picks_and_bans_survive_a_resume_and_an_earlier_ban(tmp_path, score):
    model = sample_model("english.txt", algorithm="wordpiece", score=score, vocab_size=300)
    model.go_to(5)
    pair = model.top_pairs(1, "ng")[0]
    model.merge(pair.left, pair.right)
    first = spelled_merges(model)[0]
    model.ban(first[0] + first[1][2:])
    model.go_to(20)
    assert first not in spelled_merges(model)
    assert [merge[:2] for merge, made in zip(spelled_merges(model), model.merges, strict=True) if made.picked] == [
        (pair.left_text, pair.right_text)
    ]
    model.export(tmp_path)
    again = TrainerModel()
    assert again.resume(tmp_path) is None
    assert again.run() == model.run() and again.saved_run() == model.saved_run()


def test_a_ban_tells_the_start_of_a_word_from_its_rest():
    model = model_of(["ab ab cab cab dab dab"], "classroom", algorithm="wordpiece")
    model.ban("##ab")
    model.run()
    vocab = spec_of(model.tokenizer)["model"]["vocab"]
    assert "ab" in vocab and "##ab" not in vocab
    with pytest.raises(TokuiError, match="only tokens that merges make"):
        model.ban("##a")
