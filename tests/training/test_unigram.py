import json
import math
from collections import Counter
from random import Random
from threading import Event

import pytest
import tokenizers
from plain_unigram import best_split, expectation, losses_in, plain_phases, uses_in
from support import SAMPLES, assert_clean_error, model_of, outside_data, sample_model, write_jsonl

from tokui import Cancelled, Recipe, TokuiError, TrainerModel
from tokui.formats.export import AWKWARD
from tokui.tokenizer.definition import spec_of
from tokui.training.unigram import lattice
from tokui.training.unigram import seed as seeding
from tokui.training.unigram.phases import PruneReason

ENGLISH = (SAMPLES / "english.txt").read_text("utf-8")


def random_words(random):
    syllables = ["".join(random.choices("abc学习", k=random.randint(1, 3))) for _ in range(14)]
    words = ["".join(random.choices(syllables, k=random.randint(1, 4))) for _ in range(60)]
    return random.choices(words, [1 / rank for rank in range(1, 61)], k=300)


def scores_of(model):
    return dict(spec_of(model.tokenizer)["model"]["vocab"][1:])


def unigram(name="english.txt", preset="default", **changes):
    return sample_model(name, preset, algorithm="unigram", **{"vocab_size": 450, **changes})


@pytest.mark.parametrize("seed", range(8))
def test_every_phase_equals_the_plain_one(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(lattice, "BLOCK", random.choice([40, 10_000]))
    monkeypatch.setattr(seeding, "GROUP", random.choice([9, 10_000]))
    listed, size, longest = random_words(random), random.randint(10, 25), random.choice([3, 16])
    words, alphabet = Counter(listed), sorted(set("".join(listed)))
    model = model_of(
        listed, "classroom", algorithm="unigram", vocab_size=1 + size, max_token_length=longest, alphabet_size=5
    )
    longer = sorted(piece for piece in scores_of(model) if len(piece) > 1)
    ban, pin = random.sample(longer, 2)
    model.ban(ban)
    model.pin(pin)
    for kind, scores in plain_phases(words, alphabet, size, longest, [ban], [pin]):
        now = model.snapshot()
        assert (now.phase.kind, scores_of(model)) == (kind, scores)
        assert now.phase.likelihood == pytest.approx(expectation(words, scores)[1])
        assert now.tokens == uses_in(words, scores).total() == sum(now.token_counts)
        assert now.step <= now.target
        model.step()
    assert model.stopped == ("vocab_size" if len(scores) == size else "no_pairs") and pin in scores


def test_the_standings_have_each_loss_and_fallback_and_foretell_the_prune():
    listed = random_words(Random(1))
    model = model_of(listed, "classroom", algorithm="unigram", vocab_size=14, alphabet_size=5)
    model.go_to(2)
    now, scores = model.snapshot(), scores_of(model)
    standings, spelled = now.ranked_pieces(), now.vocabulary.spelled
    rows = {spelled(row.token): row for row in map(standings.__getitem__, range(len(standings)))}
    losses = losses_in(Counter(listed), scores)
    assert {text: row.loss for text, row in rows.items() if math.isfinite(row.loss)} == pytest.approx(losses)
    assert all(list(map(spelled, rows[text].fallback)) == best_split(text, scores, text) for text in losses)
    assert [row.stays for row in rows.values()] == [False] * standings.going + [True] * (len(rows) - standings.going)
    assert model.step().kind == standings.kind == "prune"
    assert set(scores_of(model)) == set(list(rows)[standings.going :]) and standings.going
    for text in list(rows)[: standings.going]:
        fate = model.snapshot().fate_of(text.encode())
        assert (fate.step, fate.reason) == (3, PruneReason.CHEAP if text in losses else PruneReason.UNUSED)
        assert fate.figure <= fate.line == standings.line


@pytest.mark.parametrize("preset", ["default", "gpt4", "classroom"])
def test_at_every_step_the_ids_are_the_librarys(preset):
    model = unigram(preset=preset)
    texts = [*AWKWARD, ENGLISH[:600], "a<|im_end|>eee <0x41> 学习"]
    while True:
        library = tokenizers.Tokenizer.from_str(json.dumps(spec_of(model.tokenizer)))
        assert [model.encode(text) for text in texts] == [library.encode(text).ids for text in texts]
        if not model.step():
            break
    assert model.snapshot().step > 5


def test_going_back_and_steering_late_give_what_steering_from_the_start_gives():
    late = unigram()
    late.run()
    first = spec_of(late.tokenizer)
    gone = next(fate for fate in late.snapshot().gone(500) if fate.reason is PruneReason.CHEAP).data
    late.ban(" the")
    late.pin(gone)
    early = unigram(pins=[gone.decode()])
    early.ban(" the")
    early.run()
    assert spec_of(late.tokenizer) == spec_of(early.tokenizer) != first
    assert gone.decode() in scores_of(late) and " the" not in scores_of(late)
    assert late.snapshot().fate_of(b" the").reason is PruneReason.BANNED
    late.unban(" the")
    late.unpin(gone)
    late.go_to(1)
    assert late.undo().kind == "em" and late.undo() is None
    assert late.run() == "vocab_size" and spec_of(late.tokenizer) == first


def test_another_size_gives_what_a_fresh_run_gives():
    model = unigram(alphabet_size=50)
    model.run()
    for size in (380, 500):
        model.set_limits(vocab_size=size)
        model.run()
        fresh = unigram(alphabet_size=50, vocab_size=size)
        fresh.run()
        assert spec_of(model.tokenizer) == spec_of(fresh.tokenizer)


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    model = unigram()
    model.go_to(4)
    model.ban("ing")
    before = model.saved_run()
    for call, argument, words in [
        (model.ban, "e", "single symbol"),
        (model.pin, "zzqq", "not in the seed"),
        (model.pin, "ing", "pinned and banned"),
        (model.unpin, "the", "not pinned"),
        (model.top_pairs, 5, "no pairs"),
    ]:
        with pytest.raises(TokuiError, match=words):
            call(argument)
    cancel = Event()
    cancel.set()
    for call in (lambda: model.step(cancel=cancel), lambda: model.ban("the", cancel=cancel)):
        with pytest.raises(Cancelled):
            call()
    assert model.saved_run() == before and model.merges == []


def test_an_export_midway_resumes_with_its_corpus_and_is_browsed_without(tmp_path):
    path = tmp_path / "c.txt"
    path.write_text(ENGLISH, "utf-8")
    model = TrainerModel(Recipe(algorithm="unigram", vocab_size=450))
    model.load(path)
    model.ban("ing")
    model.go_to(4)
    assert "has not finished" in " ".join(model.export(tmp_path / "out").notes)
    midway, again, browsed = spec_of(model.tokenizer), TrainerModel(), TrainerModel()
    assert again.resume(tmp_path / "out") is None and spec_of(again.tokenizer) == midway
    assert again.run() == model.run() and spec_of(again.tokenizer) == spec_of(model.tokenizer)
    path.unlink()
    assert "gone" in browsed.resume(tmp_path / "out")
    assert spec_of(browsed.tokenizer) == midway and browsed.stopped == "no_corpus"
    browsed.export(tmp_path / "copy")
    assert (tmp_path / "copy/tokenizer.json").read_bytes() == (tmp_path / "out/tokenizer.json").read_bytes()


@pytest.mark.parametrize("damage", [("pieces", []), ("phases", []), ("step", 99), ("alphabet", "a"), ("pieces", [[1]])])
def test_a_damaged_run_is_a_clean_error(cli, tmp_path, damage):
    unigram().export(tmp_path / "out")
    path = tmp_path / "out/tokui.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | dict([damage])))
    assert_clean_error(cli("train", "--resume", path, "-o", "again"), "damaged")


def test_a_word_of_any_length_trains():
    model = model_of(["ab" * 3000, "x"], algorithm="unigram", vocab_size=270)
    model.run()
    assert len(model.encode("ab" * 3000)) < 1000


@pytest.mark.slow
@pytest.mark.parametrize("name", ["zh.jsonl.xz", "en.txt.xz"])
def test_held_out_text_takes_at_most_a_hundredth_more_tokens_than_with_the_librarys_trainer(cli, name, tmp_path):
    from library_trainers import library_trained
    from peers import documents

    texts, room = [], 2_000_000
    for text in documents(str(outside_data(f"corpora/{name}"))):
        texts.append(text)
        if (room := room - len(text.encode())) < 0:
            break
    trained, held_out = texts[: len(texts) * 9 // 10], texts[len(texts) * 9 // 10 :]
    path = write_jsonl(tmp_path / "c.jsonl", trained)
    assert cli("train", path, "--algorithm", "unigram", "--vocab-size", 4000, "-o", "out").returncode == 0
    ours = tokenizers.Tokenizer.from_file("out/tokenizer.json")
    theirs = library_trained(ours, trained)
    assert ours.get_vocab_size() == theirs.get_vocab_size()
    our_count, their_count = (sum(map(len, each.encode_batch(held_out))) for each in (ours, theirs))
    assert our_count <= 1.01 * their_count
