"""Make the tokenizers that come from no file: the start of a recipe, and one id for each character."""

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.tokenizer.chat.template import CHAT_TEMPLATE
from tokui.tokenizer.definition import UNKNOWN, Model, usual_roles
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.pipeline import (
    MARK_WORD_ENDS,
    PATTERNS,
    WHITESPACE_SPLIT,
    WORD_END,
    Json,
    Pipeline,
    byte_level,
    isolating,
    replacing,
    sequence,
    split_pattern,
)
from tokui.tokenizer.recipe import CHATML, Recipe
from tokui.tokenizer.spelling import BYTE_ORDER, BYTE_TOKENS, READ_AS_BYTE, in_stand_ins, is_in_stand_ins
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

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
    if recipe.level == "byte" and pattern == PATTERNS["gpt2"]:
        return byte_level(use_regex=True)
    steps = [WHITESPACE_SPLIT if pattern is None else isolating(pattern)]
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
            steps += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    return sequence("decoders", steps or [{"type": "Fuse"}])


def pipeline_of(recipe: Recipe) -> Pipeline:
    return Pipeline(normalizer=_normalizer(recipe), pre_tokenizer=_pre_tokenizer(recipe), decoder=_decoder(recipe))


def check_specials(recipe: Recipe) -> None:
    """Refuse a special token that the exported files could not tell from another token."""
    for special in recipe.specials:
        if recipe.level == "byte":
            clashes = is_in_stand_ins(special) and (len(special) == 1 or not special.isascii())
        else:
            clashes = READ_AS_BYTE.fullmatch(special.encode()) is not None
        if clashes or (recipe.ends_words and WORD_END in special):
            raise TokuiError(
                tr("--special {text!r} is spelled like an ordinary token. Use a name such as '<|name|>'.", text=special)
            )


def _first_tokens(recipe: Recipe, alphabet: str) -> list[str]:
    tokens = list(recipe.specials)
    if recipe.level == "byte":
        tokens += in_stand_ins(bytes(BYTE_ORDER))
    elif recipe.uses_unk:
        tokens += alphabet
    else:
        tokens += [*BYTE_TOKENS, *alphabet]
    if recipe.ends_words:
        tokens.append(WORD_END)
    return tokens


def start_of(recipe: Recipe, alphabet: str = "", pipeline: Pipeline | None = None) -> Tokenizer:
    """BPE before its first merge, with the recipe's own pipeline or another."""
    pipeline = pipeline or pipeline_of(recipe)
    specials = tuple(AddedToken(token, text) for token, text in enumerate(recipe.specials))
    listed = Listing(dict(enumerate(_first_tokens(recipe, alphabet))), pipeline.spelling(), specials)
    settings = {
        "dropout": None,
        "unk_token": UNKNOWN if recipe.uses_unk else None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": WORD_END[1:] if recipe.ends_words else None,
        "fuse_unk": False,
        "byte_fallback": recipe.level == "char" and not recipe.uses_unk,
        "ignore_merges": False,
    }
    return Tokenizer(
        name=tr("this BPE"),
        model=Model.BPE,
        model_settings=settings,
        pipeline=pipeline,
        vocabulary=Vocabulary.of(listed),
        roles=usual_roles(recipe.specials) | recipe.roles,
        chat_template=CHAT_TEMPLATE if set(CHATML[1:]) <= set(recipe.specials) else None,
        config=_CONFIG,
    )


def character_tokenizer(name: str, characters: str) -> Tokenizer:
    """As in nanoGPT's character recipe."""
    return Tokenizer(name=name, model=Model.CHARACTERS, vocabulary=Vocabulary.of(Listing(dict(enumerate(characters)))))
