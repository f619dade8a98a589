"""Make the tokenizer that a recipe starts from, before anything is learned."""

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
    digits_step,
    replace_step,
    sequence,
    split_pattern,
    split_step,
)
from tokui.tokenizer.pretrained import NO_FILES, RecipeFiles
from tokui.tokenizer.recipe import CHATML, Recipe
from tokui.tokenizer.special_tokens import chat_fields, new_tokens
from tokui.tokenizer.spelling import BYTE_ORDER, BYTE_TOKENS, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import ListedTokens, Vocabulary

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


def _normalizer(recipe: Recipe) -> Json | None:
    steps: list[Json] = []
    if recipe.normalize != "none":
        steps.append({"type": recipe.normalize.upper()})
    if recipe.ends_words:
        steps.append(MARK_WORD_ENDS)
    return sequence("normalizers", steps)


def _pre_tokenizer(recipe: Recipe) -> Json | None:
    pattern = None if recipe.ends_words else recipe.split_regex or split_pattern(recipe.split, recipe.digits)
    steps = [WHITESPACE_SPLIT if pattern is None else split_step(pattern)]
    if recipe.split_regex and recipe.digits:
        steps.append(digits_step(recipe.digits))
    if recipe.level == "byte" and steps == [split_step(PATTERNS["gpt2"])]:
        return byte_level(use_regex=True)
    if recipe.level == "byte":
        steps.append(byte_level(use_regex=False))
    return sequence("pretokenizers", steps)


def _decoder(recipe: Recipe) -> Json | None:
    if recipe.level == "byte":
        steps = [byte_level(use_regex=True)]
        if recipe.ends_words:
            steps = [replace_step(WORD_END, in_stand_ins(b" ")), *steps, replace_step(r" \z", "")]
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
    vocabulary = Vocabulary.of(ListedTokens({}, pipeline.spelling()))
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
    recipe: Recipe, alphabet: str = "", pipeline: Pipeline | None = None, recipe_files: RecipeFiles = NO_FILES
) -> Tokenizer:
    """Make BPE as it is before its first merge, with the recipe's own pipeline or another."""
    empty = recipe_files.like or _empty(recipe, pipeline or pipeline_of(recipe))
    new = new_tokens(recipe, empty)
    added = (*empty.added, *new)
    tokens = [*(token.content for token in added), *_first_symbols(empty, alphabet)]
    speaks_chatml = set(CHATML[1:]) <= recipe.named_tokens.keys()
    start = replace(
        empty,
        name=tr("this BPE"),
        vocabulary=Vocabulary.of(ListedTokens(dict(enumerate(tokens)), empty.pipeline.spelling(), added)),
        roles={**usual_roles(recipe.specials), **empty.roles},
        chat_template=empty.chat_template or (CHAT_TEMPLATE if speaks_chatml else None),
        like=recipe_files.like,
        files=(),
        warnings=(),
    )
    if recipe_files.like is None:
        start = _with_berts_roles(start)
    return replace(start, **chat_fields(recipe, start, new, recipe_files.chat_template))


def character_tokenizer(name: str, characters: str) -> Tokenizer:
    """Give each character an id, as nanoGPT's character recipe does."""
    return Tokenizer(
        name=name, model=Model.CHARACTERS, vocabulary=Vocabulary.of(ListedTokens(dict(enumerate(characters))))
    )


def check_template(start: Tokenizer, recipe: Recipe) -> None:
    """Refuse a chat template of the user's that cannot render a chat."""
    if recipe.chat_template is not None:
        from tokui.tokenizer.chat_template.validation import try_template

        try_template(start, recipe.chat_template)
