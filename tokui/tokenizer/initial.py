"""The tokenizer that a recipe starts from, before anything is learned."""

from dataclasses import replace

from tokui.core.i18n import tr
from tokui.tokenizer.chat_template.chatml import CHAT_TEMPLATE
from tokui.tokenizer.definition import UNKNOWN, Model, usual_roles
from tokui.tokenizer.pipeline import (
    MARK_WORD_ENDS,
    PATTERNS,
    WHITESPACE_SPLIT,
    WORD_END,
    Json,
    Pipeline,
    byte_level,
    cutting_digits,
    isolating,
    replacing,
    sequence,
    split_pattern,
)
from tokui.tokenizer.pretrained import NOTHING, Borrowed
from tokui.tokenizer.recipe import CHATML, Recipe
from tokui.tokenizer.special_tokens import chat_fields, new_tokens
from tokui.tokenizer.spelling import BYTE_ORDER, BYTE_TOKENS, CONTINUES, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Listing, Vocabulary

_CONFIG = {
    "add_bos_token": False,
    "add_eos_token": False,
    "add_prefix_space": False,
    "clean_up_tokenization_spaces": False,
    "spaces_between_special_tokens": False,
    "legacy": True,
    "model_max_length": 32768,
    "model_input_names": ["input_ids", "attention_mask"],
    "additional_special_tokens": [],
    "sp_model_kwargs": {},
}

LONGEST_WORD = 100  # WordPiece takes cubic time in a word's length, and Chinese clauses are its words.
NEVER_CHOSEN = -1000.0  # This score keeps text that spells `<0x41>` from being taken for that byte.


def _normalizer(recipe: Recipe) -> Json | None:
    steps: list[Json] = []
    if recipe.normalize != "none":
        steps.append({"type": recipe.normalize.upper()})
    if recipe.ends_words:
        steps.append(MARK_WORD_ENDS)
    return sequence("normalizers", steps)


def _pre_tokenizer(recipe: Recipe) -> Json | None:
    pattern = None if recipe.ends_words else recipe.split_regex or split_pattern(recipe.split, recipe.digits)
    steps = [WHITESPACE_SPLIT if pattern is None else isolating(pattern)]
    if recipe.split_regex and recipe.digits:
        steps.append(cutting_digits(recipe.digits))
    if recipe.level == "byte" and steps == [isolating(PATTERNS["gpt2"])]:
        return byte_level(use_regex=True)
    if recipe.level == "byte":
        steps.append(byte_level(use_regex=False))
    return sequence("pretokenizers", steps)


def _decoder(recipe: Recipe) -> Json | None:
    if recipe.level == "byte":
        steps = [byte_level(use_regex=True)]
        if recipe.ends_words:
            steps = [replacing(WORD_END, in_stand_ins(b" ")), *steps, replacing(r" \z", "")]
    else:
        steps = [{"type": "BPEDecoder", "suffix": WORD_END}] if recipe.ends_words else []
        if not recipe.uses_unk:
            # llama.cpp's converter takes byte fallback in a sequence of decoders for Llama's, and then cuts wrongly.
            steps += [{"type": "ByteFallback"}, {"type": "Fuse"}] if steps else [{"type": "ByteFallback"}]
    return sequence("decoders", steps or [{"type": "Fuse"}])


def pipeline_of(recipe: Recipe) -> Pipeline:
    return Pipeline(normalizer=_normalizer(recipe), pre_tokenizer=_pre_tokenizer(recipe), decoder=_decoder(recipe))


def _empty(recipe: Recipe, pipeline: Pipeline) -> Tokenizer:
    settings = {
        "dropout": None,
        "unk_token": UNKNOWN if recipe.uses_unk else None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": WORD_END[1:] if recipe.ends_words else None,
        "fuse_unk": False,
        "byte_fallback": recipe.level == "char" and not recipe.uses_unk,
        "ignore_merges": False,
    }
    vocabulary = Vocabulary.of(Listing({}, pipeline.spelling()))
    return Tokenizer(
        name="", model=Model.BPE, model_settings=settings, pipeline=pipeline, vocabulary=vocabulary, config=_CONFIG
    )


def check_specials(recipe: Recipe) -> None:
    """Refuse a token that the exported files could not tell from another. A base or `like` must be opened first."""
    if recipe.base is None and recipe.like is None:
        new_tokens(recipe, _empty(recipe, pipeline_of(recipe)))


def _first_symbols(empty: Tokenizer, alphabet: str) -> list[str]:
    if empty.pipeline.is_byte_level:
        symbols = list(in_stand_ins(bytes(BYTE_ORDER)))
    else:
        symbols = [*BYTE_TOKENS, *alphabet] if empty.model_settings["byte_fallback"] else list(alphabet)
    return [*symbols, WORD_END] if empty.pipeline.ends_words else symbols


def _with_berts_roles(start: Tokenizer) -> Tokenizer:
    """Whoever names BERT's special tokens expects its frame round a text, and its segment ids."""
    ids = {token.content: token.id for token in start.added if token.special}
    mask = next((text for text in ("[MASK]", "<mask>") if text in ids), None)
    roles = {**start.roles, "mask_token": mask} if mask else start.roles
    if not {"[CLS]", "[SEP]"} <= ids.keys():
        return replace(start, roles=roles)
    processor = {"type": "BertProcessing", "sep": ["[SEP]", ids["[SEP]"]], "cls": ["[CLS]", ids["[CLS]"]]}
    return replace(
        start,
        roles={**roles, "cls_token": "[CLS]", "sep_token": "[SEP]"},
        pipeline=replace(start.pipeline, post_processor=processor),
        config={**start.config, "model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
    )


def start_of(
    recipe: Recipe, alphabet: str = "", pipeline: Pipeline | None = None, borrowed: Borrowed = NOTHING
) -> Tokenizer:
    """BPE before its first merge, with the recipe's own pipeline or another."""
    empty = borrowed.like or _empty(recipe, pipeline or pipeline_of(recipe))
    new = new_tokens(recipe, empty)
    added = (*empty.added, *new)
    tokens = [*(token.content for token in added), *_first_symbols(empty, alphabet)]
    speaks_chatml = set(CHATML[1:]) <= recipe.named_tokens.keys()
    start = replace(
        empty,
        name=tr("this BPE"),
        vocabulary=Vocabulary.of(Listing(dict(enumerate(tokens)), empty.pipeline.spelling(), added)),
        roles={**usual_roles(recipe.specials), **empty.roles},
        chat_template=empty.chat_template or (CHAT_TEMPLATE if speaks_chatml else None),
        like=borrowed.like,
        files=(),
        warnings=(),
    )
    if borrowed.like is None:
        start = _with_berts_roles(start)
    return replace(start, **chat_fields(recipe, start, new, borrowed.chat_template))


def character_tokenizer(name: str, characters: str) -> Tokenizer:
    """As in nanoGPT's character recipe."""
    return Tokenizer(name=name, model=Model.CHARACTERS, vocabulary=Vocabulary.of(Listing(dict(enumerate(characters)))))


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
