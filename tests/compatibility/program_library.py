"""The part of program.py that uses each name, argument and field of docs/library.md, and checks what it says."""

from contextlib import contextmanager
from pathlib import Path
from threading import Event

import tokui
from tokui import Cancelled, ReadOptions, Recipe, TokuiError, TrainerModel

CHINESE, ENGLISH, CLASSROOM = "samples/chinese.txt", "samples/english.txt", "samples/classroom.txt"
TEXT = "深度学习 isn't magic, 龘 1765!\n"
EVERY_OPTION = {
    "vocab_size": 700,
    "merges": 30,
    "min_frequency": 3,
    "level": "char",
    "split": "gpt2",
    "normalize": "nfkc",
    "specials": ["<unk>", "<s>"],
    "special_text": "keep",
    "unknown": "unk",
    "alphabet_size": 200,
    "tie_break": "shortest",
    "max_token_length": 3,
}
EVERY_FILTER = {
    "exact": True,
    "near": True,
    "quality": True,
    "repeats": True,
    "similarity": 0.7,
    "language": "en",
    "blocklist": "blocked.txt",
}


@contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"{kind} was not raised")


def merges_of(model):
    return [[merge.left, merge.right, merge.count, merge.picked] for merge in model.merges]


def loaded(sources=CHINESE, options=None, **changes):
    model = TrainerModel(recipe=Recipe(**changes))
    model.load(sources=sources, options=options)
    return model


def recipes():
    assert {"Cancelled", "ReadOptions", "Recipe", "TokuiError", "TrainerModel"} <= set(tokui.__all__)
    assert Recipe() == Recipe.preset(name="default") == TrainerModel().recipe
    recipe = Recipe(**EVERY_OPTION)
    assert recipe == Recipe().but(**EVERY_OPTION) == Recipe.preset("minimind", **EVERY_OPTION)
    assert (recipe.but(merges=5).merges, recipe.merges) == (5, 30)
    for value, name in ((recipe, "vocab_size"), (ReadOptions(), "seed")):
        with raises(AttributeError):
            setattr(value, name, 1000)
        with raises(TypeError):
            type(value)(1000)
    model = loaded(**EVERY_OPTION)
    assert model.run() == "merges"
    shipped = Recipe(added_tokens=["<think>"], ban_regex=["^a"], terms=["zebra"], digits=1, reserve=2, eos="</s>")
    assert shipped.terms == ("zebra",) and ReadOptions(mix=[1, 2], upsample=True).upsample
    assert ReadOptions(temperature=2).temperature == 2
    presets = {name: Recipe.preset(name) for name in ("default", "minimind", "gpt4", "classroom")}
    values = {name: {option: getattr(preset, option) for option in EVERY_OPTION} for name, preset in presets.items()}
    return {"presets": values, "merges": merges_of(model)}


def reading():
    ways = {
        "a path": (Path("words.txt"), None),
        "field": ("records.txt", ReadOptions(field="title,meta.body", format="json", encoding="utf-16")),
        "sample as text": ([CHINESE, ENGLISH], ReadOptions(sample="6kB", seed=3, mix=[3, 1.5])),
        "sample in bytes": ("samples/python.txt", ReadOptions(sample=3000, document="paragraph")),
        "filters": ("untidy.jsonl", ReadOptions(filters=EVERY_FILTER)),
    }
    answers = {}
    for name, (sources, options) in ways.items():
        model = loaded(sources, options, merges=6)
        model.run()
        answers[name] = merges_of(model)
    return answers


def stepping():
    model = loaded(vocab_size=900)
    assert (model.merges, model.stopped, model.undo()) == ([], None, None)
    assert len(model.top_pairs()) == 20
    (best,), start = model.top_pairs(limit=1), model.vocab_size
    merge = model.step()
    assert (merge.left, merge.right, merge.count, merge.picked) == (best.left, best.right, best.count, False)
    assert (model.merges, model.vocab_size) == ([merge], start + 1)
    assert model.undo() == merge
    assert model.step() == merge

    pairs = model.top_pairs(5, containing="学")
    assert all("学" in pair.left_text + pair.right_text for pair in pairs)
    model.merge(left=pairs[-1].left, right=pairs[-1].right)
    assert model.merges[-1].picked

    model.go_to(step=12)
    before = merges_of(model)
    model.ban(text=best.left_text + best.right_text)
    with_ban = merges_of(model)
    assert len(with_ban) == 12
    assert len(model.encode(best.left_text + best.right_text)) == 2
    model.unban(text=best.left_text + best.right_text)
    assert merges_of(model) == before
    table = [[pair.left, pair.right, pair.left_text, pair.right_text, pair.count] for pair in pairs]
    return {"pairs": table, "merges": before, "with a ban": with_ban}


def stopping():
    model = loaded(CLASSROOM)
    start = model.vocab_size
    model.set_limits(vocab_size=start + 1)
    assert (model.run(), model.stopped, model.step()) == ("vocab_size", "vocab_size", None)
    model.go_to(2)
    assert model.recipe.vocab_size == model.vocab_size == start + 2
    model.set_limits(vocab_size=1000, merges=3)
    assert len(model.merges) == 2
    assert model.run() == "merges"
    model.set_limits(merges=None)
    assert model.run() == "min_frequency"
    model.set_limits(min_frequency=1)
    assert model.run() == "no_pairs"
    first = merges_of(model)
    model.go_to(500)
    assert merges_of(model) == first

    model.set_recipe(recipe=Recipe.preset("classroom"))
    assert (model.recipe, model.merges) == (Recipe.preset("classroom"), [])
    model.run()
    return [first, merges_of(model)]


def encoding():
    model = loaded([CHINESE, ENGLISH], vocab_size=800)
    model.run()
    ids, tokens = model.encode(text=TEXT), model.tokenize(text=TEXT)
    assert ids == [token.id for token in tokens]
    assert model.decode(ids=ids) == TEXT == b"".join(token.data for token in tokens).decode()
    return [[token.id, token.data.hex(), token.start, token.end] for token in tokens]


def exporting():
    corpus = Path("mine.txt")
    corpus.write_bytes(Path("words.txt").read_bytes())
    model = loaded(corpus, level="byte", merges=5)
    model.run()
    done = model.export(folder="exported")
    assert sorted(done.files) == sorted(path.name for path in Path("exported").iterdir())
    assert done.checks
    assert all(isinstance(line, str) for line in (*done.checks, *done.notes))
    with raises(TokuiError):
        model.export("exported")
    with raises((OSError, TokuiError)):
        model.export("too long a name" * 100)
    model.export(Path("exported"), force=True)

    later = TrainerModel()
    assert later.resume(path="exported") is None
    assert (later.recipe, later.merges) == (model.recipe, model.merges)
    moved = corpus.rename("moved.txt")
    assert TrainerModel().resume("exported", sources=[moved]) is None
    assert isinstance(TrainerModel().resume("exported", CLASSROOM), str)
    alone = TrainerModel()
    assert isinstance(alone.resume(Path("exported", "tokui.json")), str)
    alone.set_limits(merges=6)
    assert (alone.run(), alone.stopped, alone.merges) == ("no_corpus", "no_corpus", model.merges)
    return {"files": done.files}


def watching():
    model = TrainerModel(Recipe(merges=20))
    slow_calls = {
        "load": [CHINESE],
        "set_recipe": [Recipe(merges=30)],
        "run": [],
        "go_to": [25],
        "ban": ["我们"],
        "unban": ["我们"],
        "export": ["watched"],
        "resume": ["watched"],
    }
    is_set = Event()
    is_set.set()
    for name, arguments in slow_calls.items():
        method, reports = getattr(model, name), []
        with raises(Cancelled):
            method(*arguments, cancel=is_set)
        method(*arguments, progress=reports.append, cancel=Event())
        assert reports, name
        for report in reports:
            stage, done, total = report
            assert (stage, done, total) == (report.stage, report.done, report.total)
            assert isinstance(report, tuple) and isinstance(stage, str)
            assert done >= 0 and (total is None or total >= 0)


def cancelling():
    model, cancel = loaded(), Event()

    def stop_at_five(report):
        if report.done >= 5:
            cancel.set()

    with raises(Cancelled):
        model.run(progress=stop_at_five, cancel=cancel)
    kept = merges_of(model)
    assert len(kept) >= 5
    with raises(Cancelled):
        model.load(ENGLISH, cancel=cancel)
    with raises(TokuiError):
        model.load("missing.txt")
    assert merges_of(model) == kept
    assert model.step() is not None


def refusing():
    model = loaded(CLASSROOM)
    for impossible in (
        lambda: Recipe(vocab_size=3),
        lambda: Recipe(level="word"),
        lambda: Recipe.preset("missing"),
        lambda: ReadOptions(sample="much"),
        lambda: ReadOptions(filters={"similarity": 7}),
        lambda: TrainerModel().step(),
        lambda: TrainerModel().stopped,
        lambda: model.resume("missing"),
        lambda: model.set_limits(vocab_size=3),
        lambda: model.go_to(-1),
        lambda: model.merge(0, 0),
        lambda: model.ban("学"),
        lambda: model.unban("学习"),
        lambda: model.decode([10**6]),
    ):
        with raises(TokuiError):
            impossible()


def extending():
    first = TrainerModel(Recipe.preset("gpt4", vocab_size=300))
    first.load(ENGLISH)
    first.run()
    first.export("base")
    model = TrainerModel(Recipe(add=20, script="han"), base="base")
    model.load(CHINESE)
    model.set_limits(add=10)
    model.run()
    with raises(TokuiError):
        model.export("with-model", with_model=True)
    return {"merges": merges_of(model), "vocab_size": model.vocab_size}


def pruning():
    model = TrainerModel(Recipe(algorithm="unigram", score="count", pins=["ing"], vocab_size=400))
    model.load(ENGLISH)
    phase = model.step()
    model.pin(text="ed")
    model.unpin(text="ing")
    model.run()
    return {"phase": [phase.kind, phase.size, phase.likelihood], "ids": model.encode("the weaving ended")}


def notebook():
    model = TrainerModel(Recipe(merges=5, fair=True, fair_after=0))
    model.load_texts(texts={"en": [TEXT] * 2, "zh": ({"text": "深度学习"} for _ in range(3))}, options=ReadOptions())
    model.run()
    model.export("notebook")
    opened = tokui.open_tokenizer(name="notebook")
    assert opened.decode(opened.encode(TEXT)) == TEXT and opened.tokenize(TEXT) == model.tokenize(TEXT)
    rows = tokui.evaluate(sources=[ENGLISH, CHINESE], tokenizers=[opened], options=None, relative_to="english")
    checked = tokui.check(tokenizer=opened, sources=[ENGLISH], options=None)
    assert checked["findings"] == checked["under_trained"] == []
    return {"name": opened.name, "vocab_size": opened.vocab_size, "costs": [row["relative_cost"] for row in rows]}


def library_answers():
    for check in (watching, cancelling, refusing):
        check()
    uses = (recipes, reading, stepping, stopping, encoding, exporting, extending, pruning, notebook)
    return {f"library: {use.__name__}": use() for use in uses}
