"""Make a published tokenizer ready to be extended or shrunk. It gives the same ids as before."""

from dataclasses import replace

from tokui.core.errors import TokuiError
from tokui.core.messages import sentences, tr
from tokui.tokenizer.adding import chat_fields, new_tokens
from tokui.tokenizer.definition import Model
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.scores import scores_refusal
from tokui.tokenizer.spelling import BYTE_TOKENS
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary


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
    """For Hugging Face's engine, which reads the possessive `{1,3}+` as a repeat, and `$` as the end of any line."""
    pattern = (tokenizer.pipeline.pattern or "").replace("{1,3}+", "{1,3}").replace(r"\s++$", r"\s++\z")
    return Pipeline.over_bytes(pattern, tokenizer.pipeline.normalizer)


def _with_merges(tokenizer: Tokenizer) -> Tokenizer:
    ranked = tokenizer.vocabulary.listed
    spelled = {token: ranked.spelled(token) for token in sorted(ranked.entries)}
    parts = [ranked.parts_of(token) for token, text in spelled.items() if len(text) > 1]
    merges = [(spelled[left], spelled[right]) for left, right in filter(None, parts)]
    added = {token.id: token for token in reversed(ranked.added)}  # o200k_harmony has two names for one id.
    listed = Listing(spelled, ranked.spelling, tuple(sorted(added.values())), merges)
    return replace(
        tokenizer,
        model=Model.BPE,
        model_settings={"ignore_merges": None in parts},  # tiktoken takes a whole piece that no merges reach.
        pipeline=pipeline_of_ranks(tokenizer),
        vocabulary=Vocabulary.of(listed),
        tiktoken_name=None,
    )


def _without_holes(listed: Listing) -> Listing:
    """`tokenizers` numbers added tokens again from the size of the model's table, so that table must list every id."""
    added = {token.id: token.content for token in listed.added}
    entries = {
        token: listed.entries.get(token) or added.get(token) or f"<|unused_{token}|>" for token in range(listed.size)
    }
    return replace(listed, entries=entries)


def as_base(tokenizer: Tokenizer) -> Tokenizer:
    """BPE with a list of merges and a token for every id, or a refusal."""
    _check_kind(tokenizer)
    if problem := scores_refusal(tokenizer):
        raise TokuiError(problem)
    base = _with_merges(tokenizer) if tokenizer.model is Model.RANKS else tokenizer
    if len(base.vocabulary.listed.entries) == base.vocab_size:
        return base
    whole = replace(base, vocabulary=Vocabulary.of(_without_holes(base.vocabulary.listed)))
    had_every_id = base is tokenizer and all(map(base.vocabulary.__contains__, range(base.vocab_size)))
    return whole.encoding_as(base) if had_every_id else whole


def appended(base: Tokenizer, recipe: Recipe, characters: str = "", template: str | None = None) -> Tokenizer:
    """Step 0 of an extension: the base, then the recipe's tokens, then characters that the base spells in bytes."""
    listed, new = base.vocabulary.listed, new_tokens(recipe, base)
    chat = chat_fields(recipe, base, new, template)
    start = replace(base, name=tr("this BPE"), base=base, files=(), warnings=(), **chat)
    if not (new or characters):
        return start.encoding_as(base)
    texts = [*(token.content for token in new), *characters]
    entries = {**listed.entries, **dict(enumerate(texts, listed.size))}
    return replace(start, vocabulary=Vocabulary.of(replace(listed, entries=entries, added=(*listed.added, *new))))


def old_ids_of(tokenizer: Tokenizer, token: int) -> list[int]:
    """The tokens of an extension's base that spell one of its tokens."""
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
