"""Take from a pretrained tokenizer all of it for `--base`, and all but its vocabulary for `--like`."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.tokenizer.definition import Model
from tokui.tokenizer.pipeline import Pipeline, tokens_in, with_token_ids
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.scores import SCORES, scores_refusal
from tokui.tokenizer.special_tokens import chat_fields, is_like_ordinary, new_tokens
from tokui.tokenizer.spelling import BYTE_TOKENS
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken, ListedTokens, Vocabulary


def _check_kind(tokenizer: Tokenizer) -> None:
    settings, name = tokenizer.model_settings, tokenizer.name
    if tokenizer.model not in (Model.BPE, Model.RANKS):
        problem = tr("{name} is a {model} tokenizer, which has no merges.", name=name, model=tokenizer.model.value)
    elif settings.get("continuing_subword_prefix") or settings.get("end_of_word_suffix"):
        problem = tr("{name} marks the ends or the middles of words in its tokens.", name=name)
    elif not (tokenizer.pipeline.is_byte_level or _falls_back_to_bytes(tokenizer)):
        problem = tr("{name} has no tokens for bytes.", name=name)
    else:
        return
    raise TokuiError(sentences(problem, tr("A base must be byte-level BPE, BPE with byte fallback, or tiktoken's.")))


def _falls_back_to_bytes(tokenizer: Tokenizer) -> bool:
    listed = tokenizer.vocabulary.listed
    is_on = tokenizer.model_settings.get("byte_fallback") and listed.spelling.byte_fallback
    return bool(is_on) and any(token in listed.ids for token in BYTE_TOKENS)


def pipeline_of_ranks(tokenizer: Tokenizer) -> Pipeline:
    """Hugging Face's engine reads the possessive `{1,3}+` as a repeat, and `$` as the end of any line."""
    pattern = (tokenizer.pipeline.pattern or "").replace("{1,3}+", "{1,3}").replace(r"\s++$", r"\s++\z")
    return Pipeline.over_bytes(pattern, tokenizer.pipeline.normalizer)


def _with_merges(tokenizer: Tokenizer) -> Tokenizer:
    ranked = tokenizer.vocabulary.listed
    spelled = {token: ranked.spelled(token) for token in sorted(ranked.entries)}
    parts = [ranked.parts_of(token) for token, text in spelled.items() if len(text) > 1]
    merges = [(spelled[left], spelled[right]) for left, right in filter(None, parts)]
    added = {token.id: token for token in reversed(ranked.added)}  # o200k_harmony has two names for one id.
    listed = ListedTokens(spelled, ranked.spelling, tuple(sorted(added.values())), merges)
    return replace(
        tokenizer,
        model=Model.BPE,
        model_settings={"ignore_merges": None in parts},  # tiktoken takes a whole word that no merges reach.
        pipeline=pipeline_of_ranks(tokenizer),
        vocabulary=Vocabulary.of(listed),
        tiktoken_name=None,
    )


def _without_holes(listed: ListedTokens) -> ListedTokens:
    """`tokenizers` numbers added tokens again from the size of the model's table, so that table must list every id."""
    added = {token.id: token.content for token in listed.added}
    entries = {
        token: listed.entries.get(token) or added.get(token) or f"<|unused_{token}|>" for token in range(listed.size)
    }
    return replace(listed, entries=entries)


def with_every_id(tokenizer: Tokenizer) -> Tokenizer:
    """Only BPE's table gets the added tokens. Any other model would then find them in ordinary text."""
    base = _with_merges(tokenizer) if tokenizer.model is Model.RANKS else tokenizer
    if base.model is not Model.BPE or len(base.vocabulary.listed.entries) == base.vocab_size:
        return base
    whole = replace(base, vocabulary=Vocabulary.of(_without_holes(base.vocabulary.listed)))
    had_every_id = base is tokenizer and all(map(base.vocabulary.__contains__, range(base.vocab_size)))
    return whole.encoding_as(base) if had_every_id else whole


def as_base(tokenizer: Tokenizer) -> Tokenizer:
    """Make a tokenizer BPE with a list of merges and a token for every id, or refuse it."""
    _check_kind(tokenizer)
    if problem := scores_refusal(tokenizer):
        raise TokuiError(problem)
    return with_every_id(tokenizer)


def extension_start(base: Tokenizer, recipe: Recipe, characters: str = "", template: str | None = None) -> Tokenizer:
    """Make step 0 of an extension: the base, the recipe's tokens, then characters that the base spells in bytes."""
    listed, new = base.vocabulary.listed, new_tokens(recipe, base)
    chat = chat_fields(recipe, base, new, template)
    start = replace(
        base, name=tr("this BPE"), base=base, files=(), warnings=(), chosen_roles=tuple(recipe.roles), **chat
    )
    if not (new or characters):
        return start.encoding_as(base)
    texts = [*(token.content for token in new), *characters]
    entries = {**listed.entries, **dict(enumerate(texts if base.model is Model.BPE else (), listed.size))}
    return replace(start, vocabulary=Vocabulary.of(replace(listed, entries=entries, added=(*listed.added, *new))))


def old_ids_of(tokenizer: Tokenizer, token: int) -> list[int]:
    """Give the tokens of an extension's base that spell one of its tokens."""
    base, vocabulary = tokenizer.base, tokenizer.vocabulary
    assert base is not None
    found, pending = [], [token]
    while pending:
        token = pending.pop()
        if token in base.vocabulary:
            found.append(token)
        elif parts := vocabulary.parts(token):
            pending += reversed(parts)
        else:
            spelled = base.vocabulary.listed.spelling.write(vocabulary.data(token))
            found += base.bare_model.encode(spelled, add_special_tokens=False).ids
    return found


def _check_can_be_copied(tokenizer: Tokenizer) -> None:
    settings, name = tokenizer.model_settings, tokenizer.name
    if tokenizer.model not in (Model.BPE, Model.RANKS):
        raise TokuiError(
            tr("{name} is a {model} tokenizer, and --like takes only BPE.", name=name, model=tokenizer.model.value)
        )
    glues_word_ends = settings.get("end_of_word_suffix") and not tokenizer.pipeline.ends_words
    if glues_word_ends or settings.get("continuing_subword_prefix"):
        raise TokuiError(
            tr("{name} glues a mark to the ends or the middles of words, which tokui cannot train.", name=name)
        )


def _added_tokens(tokenizer: Tokenizer, pipeline: Pipeline) -> list[AddedToken]:
    """Give the added tokens in their order, and then any other token that the tokenizer names."""
    added = {token.content: token for token in sorted(tokenizer.added)}
    named = (tokenizer.model_settings.get("unk_token"), *tokenizer.roles.values(), *tokens_in(pipeline.post_processor))
    return [*added.values(), *(AddedToken(0, text) for text in dict.fromkeys(named) if text and text not in added)]


def without_vocab(tokenizer: Tokenizer) -> Tokenizer:
    """Make BPE whose only tokens are the added ones, numbered from 0, or refuse the tokenizer."""
    _check_can_be_copied(tokenizer)
    pipeline = pipeline_of_ranks(tokenizer) if tokenizer.model is Model.RANKS else tokenizer.pipeline
    found = _added_tokens(tokenizer, pipeline)
    left_out = [token.content for token in found if is_like_ordinary(token.content, pipeline)]
    kept = (token for token in found if token.content not in left_out)
    added = tuple(token._replace(id=place) for place, token in enumerate(kept))
    ids = {token.content: token.id for token in added}
    warning = tr(
        "Added tokens of {name} that are spelled like ordinary ones are left out: {texts:.80}",
        name=tokenizer.name,
        texts=" ".join(left_out),
    )
    return Tokenizer(
        name=tokenizer.name,
        model=Model.BPE,
        model_settings={
            **{key: value for key, value in tokenizer.model_settings.items() if key != SCORES},
            "byte_fallback": bool(tokenizer.model_settings.get("byte_fallback")) and pipeline.spelling().byte_fallback,
            "ignore_merges": False,  # Every new token has its merge.
        },
        pipeline=replace(pipeline, post_processor=with_token_ids(pipeline.post_processor, ids, {})),
        vocabulary=Vocabulary.of(ListedTokens(dict(enumerate(ids)), pipeline.spelling(), added)),
        roles={role: text for role, text in tokenizer.roles.items() if text in ids},
        chat_template=tokenizer.chat_template,
        config={key: value for key, value in tokenizer.config.items() if value is not None and key != "auto_map"},
        files=tokenizer.files,
        warnings=(*tokenizer.warnings, warning) if left_out else tokenizer.warnings,
    )


class RecipeFiles(NamedTuple):
    """It holds what a recipe names by a path. A run keeps it, and so needs those files only once."""

    like: Tokenizer | None = None
    """It has been stripped of its vocabulary."""
    chat_template: str | None = None

    @classmethod
    def by(cls, start: Tokenizer, recipe: Recipe) -> "RecipeFiles":
        """Give what went into the start of a run.

        tokui's own template counts too, since a later release's may differ.
        """
        is_inherited = recipe.chat_template is None and (start.base or start.like)
        return cls(start.like, None if is_inherited else start.chat_template)


NO_FILES = RecipeFiles()


def unreachable(tokenizer: Tokenizer) -> frozenset[int]:
    """Find the tokens that no text is ever encoded to.

    A token that BPE makes anywhere, it also makes of that token's own text. tiktoken, WordPiece and Unigram look whole
    tokens up, and training makes only what it has seen.
    """
    return _unreachable(tokenizer.base or tokenizer.start or tokenizer)


@lru_cache(maxsize=2)
def _unreachable(tokenizer: Tokenizer) -> frozenset[int]:
    settings, listed = tokenizer.model_settings, tokenizer.vocabulary.listed
    marks_words = settings.get("continuing_subword_prefix") or settings.get("end_of_word_suffix")
    if tokenizer.model is not Model.BPE or marks_words or not listed.merges:
        return frozenset()
    tokens = [token for token in listed.of_kind("text") if token != tokenizer.unknown_id]
    encodings = tokenizer.bare_model.encode_batch_fast(list(map(listed.spelled, tokens)))
    return frozenset(token for token, found in zip(tokens, encodings, strict=True) if found.ids != [token])
