"""The tokenizers that WordPiece and Unigram start from: the recipe's pipeline and added tokens, and an alphabet."""

from dataclasses import replace

from tokui.core.messages import tr
from tokui.tokenizer.borrowed import NOTHING, Borrowed
from tokui.tokenizer.building import pipeline_of, start_of
from tokui.tokenizer.definition import UNKNOWN, Model
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.pipeline import WHITESPACE_SPLIT, Json, Pipeline, isolating, replacing
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import BYTE_TOKENS, CONTINUES, in_stand_ins
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

LONGEST_WORD = 100  # WordPiece takes cubic time in a word's length, and Chinese clauses are its words.
NEVER_CHOSEN = -1000.0  # This score keeps text that spells `<0x41>` from being taken for that byte.


def _unknown_of(recipe: Recipe) -> str:
    usual = "[UNK]" if recipe.algorithm == "wordpiece" else UNKNOWN
    return next((name for name in (UNKNOWN, "[UNK]") if name in recipe.specials), usual)


def _plain(recipe: Recipe) -> Recipe:
    """With an unknown token, which both need. Without `</w>`, which only BPE has, or jieba's dictionary."""
    unknown = _unknown_of(recipe)
    return recipe.but(
        specials=(*recipe.specials, unknown),
        added_tokens=tuple(text for text in recipe.added_tokens if text != unknown),
        split="words" if recipe.ends_words or recipe.split == "jieba" else recipe.split,
    )


def _drops_spaces(recipe: Recipe) -> bool:
    return recipe.ends_words and recipe.level == "char"


def word_pipeline(recipe: Recipe) -> Pipeline:
    """It cuts the words that these two train on."""
    pipeline = pipeline_of(_plain(recipe))
    return replace(pipeline, pre_tokenizer=WHITESPACE_SPLIT) if _drops_spaces(recipe) else pipeline


def frame_for(recipe: Recipe, borrowed: Borrowed = NOTHING) -> Tokenizer:
    """It has the added tokens, the roles and the template, which need no corpus."""
    return start_of(_plain(recipe), borrowed=borrowed)


def _fallback(recipe: Recipe) -> tuple[str, ...]:
    return BYTE_TOKENS if recipe.algorithm == "unigram" and recipe.level == "char" and not recipe.uses_unk else ()


def fixed_tokens(recipe: Recipe) -> list[str]:
    """Those that exist whatever the corpus is. They take the first ids."""
    return [*(token.content for token in frame_for(recipe).added), *_fallback(recipe)]


def symbols_of(recipe: Recipe, alphabet: str) -> str:
    """As the files spell them. At byte level they are in the order of the bytes."""
    return in_stand_ins(bytes(range(256))) if recipe.level == "byte" else alphabet


def _pipeline(recipe: Recipe, frame: Tokenizer, splits: list[str], decoders: list[Json]) -> Pipeline:
    plain = word_pipeline(recipe)
    last = plain.decoder if recipe.level == "byte" else {"type": "Fuse"}
    return replace(
        plain,
        post_processor=frame.pipeline.post_processor,
        pre_tokenizer={"type": "Sequence", "pretokenizers": [plain.pre_tokenizer, *map(isolating, splits)]},
        decoder={"type": "Sequence", "decoders": [*decoders, last]},
    )


def _wordpiece(recipe: Recipe, alphabet: str, frame: Tokenizer) -> Tokenizer:
    splits = [rf"[\s\S]{{1,{LONGEST_WORD}}}"]
    if recipe.level == "char":  # One unknown character would otherwise make its whole word unknown.
        splits.insert(0, "[^" + "".join(f"\\x{{{ord(character):x}}}" for character in alphabet) + "]")
    joining = replacing(rf"\A{CONTINUES}(?=[\s\S])", "")
    if _drops_spaces(recipe):
        joining = {"type": "WordPiece", "prefix": CONTINUES, "cleanup": False}
    pipeline, symbols = _pipeline(recipe, frame, splits, [joining]), symbols_of(recipe, alphabet)
    tokens = [*fixed_tokens(recipe), *(CONTINUES + symbol for symbol in symbols), *sorted(symbols)]
    settings = {
        "unk_token": _unknown_of(recipe),
        "continuing_subword_prefix": CONTINUES,
        "max_input_chars_per_word": LONGEST_WORD,
    }
    listed = Listing(dict(enumerate(tokens)), pipeline.spelling(CONTINUES), frame.added)
    return replace(
        frame,
        name=tr("this WordPiece"),
        model=Model.WORDPIECE,
        model_settings=settings,
        pipeline=pipeline,
        vocabulary=Vocabulary.of(listed),
    )


def _unigram(recipe: Recipe, alphabet: str, frame: Tokenizer) -> Tokenizer:
    """It only finds the symbols of a text, so they all score the same."""
    fixed, symbols, has_bytes = fixed_tokens(recipe), symbols_of(recipe, alphabet), bool(_fallback(recipe))
    pipeline = _pipeline(recipe, frame, [], [{"type": "ByteFallback"}] if has_bytes else [])
    scores = [NEVER_CHOSEN] * len(fixed) + [0.0] * len(symbols)
    listed = Listing(dict(enumerate([*fixed, *symbols])), pipeline.spelling(), frame.added, scores=scores)
    return replace(
        frame,
        name=tr("this Unigram"),
        model=Model.UNIGRAM,
        model_settings={"unk_id": fixed.index(_unknown_of(recipe)), "byte_fallback": has_bytes},
        pipeline=pipeline,
        vocabulary=Vocabulary.of(listed),
    )


def start_for(recipe: Recipe, alphabet: str, borrowed: Borrowed = NOTHING) -> Tokenizer:
    """For any algorithm."""
    if recipe.algorithm == "bpe":
        return start_of(recipe, alphabet, borrowed=borrowed)
    return (_wordpiece if recipe.algorithm == "wordpiece" else _unigram)(recipe, alphabet, frame_for(recipe, borrowed))
