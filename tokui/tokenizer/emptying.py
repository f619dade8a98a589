"""What `--like` takes from a tokenizer: all but its vocabulary."""

from dataclasses import replace

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.tokenizer.adding import is_like_ordinary
from tokui.tokenizer.bases import pipeline_of_ranks
from tokui.tokenizer.definition import Model
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.processors import naming, tokens_in
from tokui.tokenizer.scores import SCORES
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary


def _check_kind(tokenizer: Tokenizer) -> None:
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
    """In their order, and then any other token that the tokenizer names."""
    added = {token.content: token for token in sorted(tokenizer.added)}
    named = (tokenizer.model_settings.get("unk_token"), *tokenizer.roles.values(), *tokens_in(pipeline.post_processor))
    return [*added.values(), *(AddedToken(0, text) for text in dict.fromkeys(named) if text and text not in added)]


def emptied(tokenizer: Tokenizer) -> Tokenizer:
    """BPE whose only tokens are the added ones, numbered from 0. Or a refusal."""
    _check_kind(tokenizer)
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
        pipeline=replace(pipeline, post_processor=naming(pipeline.post_processor, ids, {})),
        vocabulary=Vocabulary.of(Listing(dict(enumerate(ids)), pipeline.spelling(), added)),
        roles={role: text for role, text in tokenizer.roles.items() if text in ids},
        chat_template=tokenizer.chat_template,
        config={key: value for key, value in tokenizer.config.items() if value is not None and key != "auto_map"},
        files=tokenizer.files,
        warnings=(*tokenizer.warnings, warning) if left_out else tokenizer.warnings,
    )
