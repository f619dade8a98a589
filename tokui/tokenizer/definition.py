"""A definition is all that makes a tokenizer what it is, as plain data. It goes to and from tokenizer.json."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from tokui.tokenizer.pipeline import Json, Pipeline, opening_of
from tokui.tokenizer.vocab import AddedToken, ListedTokens, Vocabulary

UNKNOWN = "<unk>"
# For each role, the usual names in order of preference. Naming a token that the vocabulary lacks would add an id.
_ROLES = {
    "bos_token": ("<|im_start|>", "<s>", "<bos>", "<|bos|>", "[BOS]", "[CLS]"),
    "eos_token": ("<|im_end|>", "</s>", "<eos>", "<|eos|>", "[EOS]", "[SEP]", "<|endoftext|>"),
    "pad_token": ("<pad>", "<|pad|>", "[PAD]", "<|endoftext|>"),
    "unk_token": (UNKNOWN, "[UNK]", "<|endoftext|>"),
}

NAMED_TEMPLATES = "additional_chat_templates"  # This one is a folder.
TEMPLATE_FILES = ("chat_template.jinja", "chat_template.json", NAMED_TEMPLATES)
COMPANIONS = (
    *TEMPLATE_FILES,
    *("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json", "normalizer.json"),
)
"""These files go along with a base's tokenizer."""


def usual_roles(specials: Collection[str]) -> dict[str, str]:
    """The end token never pads, since a collator that masks by id would then hide every end."""
    roles = {role: name for role, names in _ROLES.items() for name in reversed(names) if name in specials}
    return {role: name for role, name in roles.items() if role != "pad_token" or name != roles.get("eos_token")}


class Model(StrEnum):
    """The model turns a word into tokens. The first four are named as in tokenizer.json."""

    BPE = "BPE"
    WORDPIECE = "WordPiece"
    UNIGRAM = "Unigram"
    WORD_LEVEL = "WordLevel"
    RANKS = "Ranks"
    """This is tiktoken's BPE, which has no list of merges: it joins the neighbours that spell the lowest id."""
    CHARACTERS = "Characters"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Definition:
    name: str
    model: Model
    vocabulary: Vocabulary
    pipeline: Pipeline = field(default_factory=Pipeline)
    model_settings: Json = field(default_factory=dict)
    """This is what tokenizer.json says of the model, but for its type, tokens and merges."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """This is the text of `eos_token` and its kin."""
    chat_template: str | None = None
    config: Json = field(default_factory=dict)
    """This is the rest of tokenizer_config.json."""
    files: tuple[Path, ...] = ()
    """It was read from these files."""
    tiktoken_name: str | None = None
    """Only tiktoken's own encodings have this, in place of files."""
    class_name: str | None = None
    """This is the class of `transformers` that loads it."""
    model_config: Json = field(default_factory=dict)
    """This is the config.json that lay beside it."""
    companions: Mapping[str, str] = field(default_factory=dict)
    """This is the text of the other files that go along with it, by their paths in its folder."""
    batching: Json = field(default_factory=dict)
    """This is the `truncation` and `padding` of tokenizer.json. tokui applies neither, but an export carries them."""
    stated_ids: tuple[tuple[str, int], ...] = ()
    """tokenizer.json gave its added tokens these ids. Loading may have given them others."""
    warnings: tuple[str, ...] = ()
    """Its reader had to guess these things."""

    @property
    def vocab_size(self) -> int:
        return self.vocabulary.size

    @property
    def added(self) -> tuple[AddedToken, ...]:
        return self.vocabulary.listed.added

    @cached_property
    def unknown_id(self) -> int | None:
        if not (unknown := self.model_settings.get("unk_token")):
            return self.model_settings.get("unk_id")
        return self.id_of(unknown)

    @property
    def named_templates(self) -> dict[str, str]:
        """These are the templates beside the default one, such as `tool_use`."""
        listed = self.config.get("chat_template")
        entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
        return {entry["name"]: entry["template"] for entry in entries if entry.get("name", "default") != "default"}

    @cached_property
    def end_token(self) -> str | None:
        """This is the token that ends a document."""
        roles = {**usual_roles([token.content for token in self.added]), **self.roles}
        return roles.get("eos_token") or roles.get("sep_token")

    @cached_property
    def opening_ids(self) -> list[int]:
        """Its owner puts these before a document. Where no token ends one, as in nanochat, the BOS parts them."""
        if ids := opening_of(self.pipeline.post_processor):
            return ids
        is_added = self.config.get("add_bos_token") is True or self.end_token is None
        start = self.id_of(self.roles["bos_token"]) if is_added and "bos_token" in self.roles else None
        return [] if start is None else [start]

    def id_of(self, text: str) -> int | None:
        """Give the id of the added token or the entry that is spelled so."""
        added = {token.content: token.id for token in self.added}
        return added[text] if text in added else self.vocabulary.listed.ids.get(text)

    def lies_in(self, folder: Path) -> bool:
        return bool(self.files) and folder.is_dir() and folder.samefile(self.files[0].parent)

    def token_bytes(self, token: int) -> bytes | None:
        return self.vocabulary.data(token) if token in self.vocabulary else None

    def is_byte_token(self, token: int) -> bool:
        return self.vocabulary.kind(token) == "byte"


def model_spec_of(definition: Definition) -> Json:
    vocabulary = definition.vocabulary
    listed = vocabulary.listed
    spelled = vocabulary.spellings()
    spec = {"type": definition.model.value, **definition.model_settings}
    if definition.model is Model.UNIGRAM:
        return {**spec, "vocab": [[text, listed.scores[token]] for token, text in spelled.items()]}
    spec["vocab"] = {text: token for token, text in spelled.items()}
    if definition.model is Model.BPE:
        spec["merges"] = listed.spelled_merges() + [[spelled[left], spelled[right]] for left, right in vocabulary.pairs]
    return spec


def frame_of(definition: Definition) -> Json:
    """Give all of tokenizer.json but the model."""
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
    """Give the fields of a definition that tokenizer.json holds."""
    settings = dict(spec["model"])
    model, vocab, merges = Model(settings.pop("type")), settings.pop("vocab"), settings.pop("merges", ())
    if model is Model.UNIGRAM:
        entries, scores = {token: text for token, (text, _) in enumerate(vocab)}, [score for _, score in vocab]
    else:
        entries, scores = dict(zip(vocab.values(), vocab, strict=True)), []
    pipeline = Pipeline(*map(spec.get, ("normalizer", "pre_tokenizer", "post_processor", "decoder")))
    spelling = pipeline.spelling(settings.get("continuing_subword_prefix") or "")
    added = tuple(AddedToken(**token) for token in spec["added_tokens"])
    vocabulary = Vocabulary.of(ListedTokens(entries, spelling, added, merges, scores))
    return {"model": model, "model_settings": settings, "pipeline": pipeline, "vocabulary": vocabulary}
