"""Give WordPiece and Unigram the recipe's text, size and specials, and the same kind of alphabet as BPE."""

import re
from collections.abc import Iterator

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor, Stage
from tokui.corpus.loading import Corpus
from tokui.corpus.spool import END
from tokui.tokenizer.borrowed import Borrowed
from tokui.tokenizer.building import pipeline_of, start_of
from tokui.tokenizer.chat.trial import try_template
from tokui.tokenizer.definition import UNKNOWN
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.pipeline import WHITESPACE_SPLIT, Json, isolating, replacing
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spec import fields_from, frame_of
from tokui.tokenizer.spelling import BYTE_TOKENS, in_stand_ins
from tokui.training.fitting.process import train_in_child
from tokui.training.pieces.alphabet import ranked_characters

LONGEST_WORD = 100  # WordPiece takes cubic time in a word's length, and Chinese clauses are its words.


def _added_texts(recipe: Recipe) -> list[str]:
    return [token.content for token in start_of(recipe).added]


def _batches(corpus: Corpus, recipe: Recipe, alphabet: str, monitor: Monitor) -> Iterator[list[str]]:
    cuts = sorted(map(re.escape, _added_texts(recipe)), key=len, reverse=True) if recipe.special_text == "cut" else []
    cuts += [f"[^{re.escape(alphabet)}]+"] if recipe.level == "char" else []
    cut, done = re.compile("|".join(cuts) or "(?!)"), 0
    normalize = pipeline_of(recipe).normalizing()
    for chunk in corpus.spool.chunks(1 << 18):
        monitor.report(Stage.COUNTING, done := done + len(chunk), corpus.spool.size)
        yield [text for document in chunk.split(END) for text in cut.split(normalize(document.decode())) if text]


def _alphabet(corpus: Corpus, recipe: Recipe, share: int, reserved: int, monitor: Monitor) -> str:
    """The commonest characters, in 1/`share` of the free ids at most."""
    if recipe.level == "byte":
        return in_stand_ins(bytes(range(256)))
    size = max(1, (recipe.vocab_size - reserved) // share) if recipe.alphabet_size is None else recipe.alphabet_size
    tally = corpus.spool.tally_characters(monitor, pipeline_of(recipe).normalizing())
    return "".join(sorted(ranked_characters(start_of(recipe), tally)[:size]))


def _require_room(recipe: Recipe, algorithm: str, least: int) -> None:
    if recipe.vocab_size < least:
        raise TokuiError(
            tr(
                "--vocab-size {size} is too small: {algorithm} needs at least {least} here.",
                size=recipe.vocab_size,
                algorithm=algorithm,
                least=least,
            )
        )


def _frame(recipe: Recipe, model: Json, splits: list[str], decoders: list[Json]) -> Json:
    """Without `</w>`, which only BPE has."""
    plain = recipe.but(split="words") if recipe.ends_words else recipe
    frame = frame_of(start_of(plain))
    first = WHITESPACE_SPLIT if recipe.ends_words and recipe.level == "char" else frame["pre_tokenizer"]
    last = frame["decoder"] if recipe.level == "byte" else {"type": "Fuse"}
    return {
        **frame,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [first, *map(isolating, splits)]},
        "decoder": {"type": "Sequence", "decoders": [*decoders, last]},
        "model": model,
    }


def _wordpiece(corpus: Corpus, recipe: Recipe, unknown: str, monitor: Monitor) -> Json:
    added = _added_texts(recipe)
    alphabet = _alphabet(corpus, recipe, 3, len(added), monitor)  # Each character comes as x and as ##x.
    _require_room(recipe, "wordpiece", len(added) + 2 * len(alphabet))
    model = {"type": "WordPiece", "unk_token": unknown, "continuing_subword_prefix": "##", "vocab": {}}
    # One unknown character would otherwise make its whole word unknown.
    rare = "[^" + "".join(f"\\x{{{ord(character):x}}}" for character in alphabet) + "]"
    joining = replacing(r"\A##(?=[\s\S])", "")
    if recipe.ends_words and recipe.level == "char":
        joining = {"type": "WordPiece", "prefix": "##", "cleanup": False}
    shortening = rf"[\s\S]{{1,{LONGEST_WORD}}}"
    splits = [rare, shortening] if recipe.level == "char" else [shortening]
    spec = _frame(recipe, {**model, "max_input_chars_per_word": LONGEST_WORD}, splits, [joining])
    options = {
        "vocab_size": recipe.vocab_size,
        "min_frequency": recipe.min_frequency,
        # Naming the ## pieces in order makes the result the same on every run.
        "special_tokens": [*added, *(f"##{character}" for character in alphabet)],
        "initial_alphabet": list(alphabet),
    }
    batches = _batches(corpus, recipe, alphabet, monitor)
    return {**spec, "model": train_in_child("wordpiece", [spec, "WordPieceTrainer", options], batches, monitor)}


def _unigram(corpus: Corpus, recipe: Recipe, unknown: str, monitor: Monitor) -> Json:
    fallback = BYTE_TOKENS if recipe.level == "char" and not recipe.uses_unk else ()
    fixed = [*_added_texts(recipe), *fallback]
    alphabet = _alphabet(corpus, recipe, 2, len(fixed), monitor)
    _require_room(recipe, "unigram", len(fixed) + len(alphabet) + 1)
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[unknown, 0.0]]}
    spec = _frame(recipe, model, [], [{"type": "ByteFallback"}] if fallback else [])
    room = recipe.vocab_size - len(fixed)
    options = {
        "vocab_size": room,
        "initial_alphabet": list(alphabet),
        "max_piece_length": recipe.max_token_length or 16,
    }
    batches = _batches(corpus, recipe, alphabet, monitor)
    trained = train_in_child("unigram", [{**spec, "added_tokens": []}, "UnigramTrainer", options], batches, monitor)
    pieces = [piece for piece in trained["vocab"] if piece[0] not in fixed]
    kept = sorted(pieces, key=lambda piece: (len(piece[0]) > 1, -piece[1], piece[0]))[:room]
    # The lowest score keeps text that spells `<0x41>` from being taken for that byte.
    vocab = [[name, -1000.0] for name in fixed] + sorted(kept, key=lambda piece: (-piece[1], piece[0]))
    return {**spec, "model": {**model, "unk_id": fixed.index(unknown), "vocab": vocab, "byte_fallback": bool(fallback)}}


def check_fit(recipe: Recipe, template: str | None) -> None:
    """Refuse what can be refused without a corpus."""
    if recipe.base is not None:
        raise TokuiError(tr("WordPiece and Unigram start from nothing, so they need a run without a base."))
    if recipe.like is not None:
        raise TokuiError(tr("--like makes a BPE tokenizer, so WordPiece and Unigram do not take it."))
    start = start_of(recipe, borrowed=Borrowed(chat_template=template))
    if recipe.chat_template is not None:
        try_template(start, recipe.chat_template)


def fit(corpus: Corpus, recipe: Recipe, algorithm: str, monitor: Monitor, template: str | None = None) -> Fitted:
    """Both need an unknown token, which is added after the recipe's specials where they have none."""
    usual = "[UNK]" if algorithm == "wordpiece" else UNKNOWN
    unknown = next((name for name in (UNKNOWN, "[UNK]") if name in recipe.specials), usual)
    recipe = recipe.but(
        specials=(*recipe.specials, unknown),
        added_tokens=tuple(text for text in recipe.added_tokens if text != unknown),
        split=recipe.split.replace("jieba", "words"),
    )
    spec = (_wordpiece if algorithm == "wordpiece" else _unigram)(corpus, recipe, unknown, monitor)
    start = start_of(recipe, borrowed=Borrowed(chat_template=template))
    chat: Json = {"roles": start.roles, "chat_template": start.chat_template, "config": start.config}
    return Fitted(
        name=algorithm,
        recipe=recipe,
        selection=corpus.origin.selection,
        samples=corpus.spool.excerpts(24, 2000),
        **fields_from(spec),
        **chat,
    )
