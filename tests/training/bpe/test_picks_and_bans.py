"""Picks and bans, and the questions that the explorer asks about pairs."""

import json
from pathlib import Path
from random import Random

import pytest
from corpora import ALPHABETS, random_corpus
from plain_trainer import PlainTrainer
from support import merged_texts, model_of

from tokui import TokuiError
from tokui.tokenizer.recipe import PRESETS
from tokui.training.merges import Pick

WORDS = ["ab"] * 5 + ["cd"] * 4 + ["ef"] * 3 + ["gh"] * 2 + ["xy"]
every_preset = pytest.mark.parametrize("preset", PRESETS)


def pick(model, text):
    return model.merge(*model.encode(text))


def corpora_and_trainers(preset):
    for seed, alphabet in enumerate(ALPHABETS):
        random = Random(seed)
        documents = random_corpus(random, alphabet)
        model = model_of(documents, preset, merges=15)
        yield random, documents, model, PlainTrainer(documents, model.recipe)


@every_preset
def test_bans_and_unbans_at_any_step_equal_training_with_those_bans_from_the_start(preset):
    for random, documents, model, _ in corpora_and_trainers(preset):
        bans = []
        model.run()
        for _ in range(8):
            vocabulary = model.tokenizer.vocabulary
            model.go_to(random.randint(0, vocabulary.step))
            if bans and (random.random() < 0.4 or not vocabulary.step):
                model.unban(bans.pop(random.randrange(len(bans))))
            else:
                bans.append(vocabulary.data(random.randrange(vocabulary.base_size, vocabulary.size)))
                model.ban(bans[-1])
            model.run()
            assert [merge[:3] for merge in model.merges] == PlainTrainer(documents, model.recipe, bans).run()


def test_banning_a_made_token_trains_on_to_the_same_step_without_it():
    model = model_of(WORDS)
    model.go_to(3)
    model.ban("cd")
    assert (merged_texts(model), model.snapshot().bans) == (["ab", "ef", "gh"], (b"cd",))
    model.unban("cd")
    assert (merged_texts(model), model.snapshot().bans) == (["ab", "cd", "ef"], ())


def test_a_ban_covers_every_way_to_spell_the_token():
    model = model_of(["abc"] * 3 + ["bc"] * 2)
    model.ban("abc")
    model.run()
    assert merged_texts(model) == ["bc"]


def test_a_banned_pair_leaves_the_table_and_cannot_be_picked():
    model = model_of(WORDS)
    model.ban("ab")
    assert [pair.left_text for pair in model.top_pairs()] == list("cegx")
    assert model.top_pairs(containing="ab") == []
    with pytest.raises(TokuiError, match="banned"):
        pick(model, "ab")


def test_part_of_a_character_is_banned_by_its_bytes():
    model = model_of(["熊"] * 3, "minimind")
    model.ban("<0xE7><0x86>")
    model.run()
    assert merged_texts(model) == ["<0x86><0x8A>", "熊"]


def test_a_ban_is_normalised_as_the_corpus_is():
    model = model_of(["ﬁ"] * 3, normalize="nfkc")
    model.ban("ﬁ")
    assert model.step() is None


def test_steering_that_makes_no_sense_is_refused_and_changes_nothing():
    model = model_of(WORDS, merges=2)
    model.step()
    for refused, reason in [
        (lambda: model.ban("a"), "cannot be banned"),
        (lambda: model.ban(""), "cannot be banned"),
        (lambda: model.unban("cd"), "not banned"),
        (lambda: model.unpick(Pick(1, b"a", b"b")), "no such pick"),
        (lambda: pick(model, "ba"), "does not occur"),
        (lambda: model.merge(-1, 10**9), "does not occur"),
    ]:
        with pytest.raises(TokuiError, match=reason):
            refused()
        assert merged_texts(model) == ["ab"]
    model.step()
    with pytest.raises(TokuiError, match="--merges 2"):
        pick(model, "xy")


def test_a_pick_below_the_minimum_frequency_is_made_listed_and_replayed():
    model = model_of(WORDS)
    assert pick(model, "xy").rival == tuple(model.encode("ab"))
    model.undo()
    model.run()
    assert merged_texts(model) == ["xy", "ab", "cd", "ef", "gh"]
    assert model.snapshot().picks == (Pick(1, b"x", b"y"),)


def test_choosing_the_best_pair_is_no_pick():
    assert not pick(model_of(WORDS), "ab").picked


def test_a_pick_starts_a_new_future():
    model = model_of(WORDS)
    model.run()
    model.go_to(1)
    pick(model, "gh")
    assert len(model.snapshot().history) == 2


def test_taking_back_one_pick_keeps_the_others():
    model = model_of(WORDS)
    pick(model, "gh"), model.step(), pick(model, "xy")
    model.unpick(model.snapshot().picks[0])
    assert merged_texts(model) == ["ab", "cd", "xy"]
    assert model.snapshot().picks == (Pick(3, b"x", b"y"),)


def test_a_pick_survives_an_earlier_ban_but_not_its_own():
    model = model_of(WORDS)
    model.step(), pick(model, "xy")
    model.ban("ab")
    assert merged_texts(model) == ["cd", "xy"]
    model.ban("xy")
    assert (merged_texts(model), model.snapshot().picks) == (["cd", "ef"], ())


def test_a_pick_waits_while_one_of_its_parts_is_banned():
    model = model_of([*WORDS, "abz"])
    model.step(), pick(model, "abz")
    model.ban("ab")
    assert model.snapshot().waiting == (Pick(2, b"ab", b"z"),)
    model.unban("ab")
    assert (merged_texts(model), model.snapshot().waiting) == (["ab", "abz"], ())


def test_train_makes_no_banned_token(cli):
    vocabularies = []
    for folder, bans in {"free": (), "banned": ("--ban", "学习", "--ban", "深度")}.items():
        assert cli("train", "samples/classroom.txt", *bans, "-o", folder).returncode == 0
        vocabularies.append(json.loads(Path(folder, "tokenizer.json").read_bytes())["model"]["vocab"])
    assert [vocabulary.keys() & {"学习", "深度"} for vocabulary in vocabularies] == [{"学习", "深度"}, set()]


@every_preset
def test_a_merge_names_the_pair_that_it_tied_with(preset):
    for _, _, model, plain in corpora_and_trainers(preset):
        while merge := model.step():
            tied = [pair[:2] for pair in plain.ranked()[1:] if pair[2] == merge.count]
            assert (merge.rival, merge.more_rivals) == (tied[0] if tied else None, len(tied) > 1)
            plain.step()


@every_preset
def test_each_pair_shows_what_the_last_merge_did_to_its_count(preset):
    for _, _, model, plain in corpora_and_trainers(preset):
        counts = [plain.counts()] * 2
        while model.step():
            plain.step()
            counts.append(plain.counts())
        for step in reversed(range(len(model.merges) + 1)):
            model.go_to(step)
            for pair in model.top_pairs(1000):
                assert pair.change == counts[step + 1][pair[:2]] - counts[step][pair[:2]]


@every_preset
def test_the_filter_finds_the_best_pairs_that_hold_a_text(preset):
    for random, documents, model, plain in corpora_and_trainers(preset):
        model.run(), plain.run()
        for _ in range(10):
            text = random.choice(documents)[: random.randint(1, 3)]
            holding = [p for p in plain.ranked() if text.encode() in plain.tokens[p[0]] + plain.tokens[p[1]]]
            for limit in (1, 3, 1000):
                assert [pair[:3] for pair in model.top_pairs(limit, containing=text)] == holding[:limit]


def test_the_filter_looks_past_any_number_of_banned_pairs():
    model = model_of(["ab", "ac", "ad", "ae", "af"])
    for text in ("ab", "ac", "ad", "ae"):
        model.ban(text)
    assert [pair.right_text for pair in model.top_pairs(1, containing="a")] == ["f"]


@every_preset
def test_contexts_are_the_neighbours_in_the_corpus_most_frequent_first(preset):
    for _, _, model, plain in corpora_and_trainers(preset):
        model.run(), plain.run()
        model.undo(), plain.undo()
        tokens = {token for word, _ in plain.words for token in word} - {None} | {model.vocab_size - 1}
        for asked in [*((token,) for token in tokens), *plain.counts()]:
            found = model.contexts(asked, 1000)
            assert {context[:2]: context.count for context in found} == plain.contexts(asked)
            assert found == sorted(found, key=lambda context: -context.count)
            assert model.contexts(asked, 2) == found[:2]


@pytest.mark.parametrize("tokens", [(), (-1,), (0,), (10**6,), (259, 259)])
def test_what_does_not_occur_has_no_contexts(tokens):
    assert model_of(WORDS).contexts(tokens) == []
