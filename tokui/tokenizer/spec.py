"""A definition to and from the contents of tokenizer.json, which is also how `tokenizers` is told of one."""

from typing import Any

from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.pipeline import Json, Pipeline
from tokui.tokenizer.tokens import AddedToken
from tokui.tokenizer.vocabulary import Vocabulary


def model_spec_of(definition: Definition) -> Json:
    vocabulary = definition.vocabulary
    listed = vocabulary.listed
    spelled = {token: vocabulary.spelled(token) for token in (*sorted(listed.entries), *vocabulary.learned)}
    spec = {"type": definition.model.value, **definition.model_settings}
    if definition.model is Model.UNIGRAM:
        return {**spec, "vocab": [[text, listed.scores[token]] for token, text in spelled.items()]}
    spec["vocab"] = {text: token for token, text in spelled.items()}
    if definition.model is Model.BPE:
        spec["merges"] = listed.spelled_merges() + [[spelled[left], spelled[right]] for left, right in vocabulary.pairs]
    return spec


def frame_of(definition: Definition) -> Json:
    """All but the model."""
    pipeline = definition.pipeline
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [token._asdict() for token in definition.added],
        "normalizer": pipeline.normalizer,
        "pre_tokenizer": pipeline.pre_tokenizer,
        "post_processor": pipeline.post_processor,
        "decoder": pipeline.decoder,
    }


def spec_of(definition: Definition) -> Json:
    return {**frame_of(definition), "model": model_spec_of(definition)}


def fields_from(spec: Json) -> dict[str, Any]:
    """The fields of a definition that tokenizer.json holds."""
    settings = dict(spec["model"])
    model, vocab, merges = Model(settings.pop("type")), settings.pop("vocab"), settings.pop("merges", ())
    if model is Model.UNIGRAM:
        entries, scores = {token: text for token, (text, _) in enumerate(vocab)}, [score for _, score in vocab]
    else:
        entries, scores = dict(zip(vocab.values(), vocab, strict=True)), []
    pipeline = Pipeline(*map(spec.get, ("normalizer", "pre_tokenizer", "post_processor", "decoder")))
    spelling = pipeline.spelling(settings.get("continuing_subword_prefix") or "")
    added = tuple(AddedToken(**token) for token in spec["added_tokens"])
    vocabulary = Vocabulary.of(Listing(entries, spelling, added, merges, scores))
    return {"model": model, "model_settings": settings, "pipeline": pipeline, "vocabulary": vocabulary}
