"""A recipe says how text becomes symbols, which algorithm trains on them, and when it stops. Presets have names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.options import (
    Choice,
    OptionType,
    Switch,
    TextList,
    Whole,
    check_options,
    differences,
    option,
    options_of,
)
from tokui.corpus.options import Proportions
from tokui.tokenizer.definition import UNKNOWN
from tokui.tokenizer.scripts import ScriptNames
from tokui.tokenizer.term_options import SplitPattern, TermTexts, TokenPatterns, is_text

CHATML = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
NANOCHAT = (
    "<|bos|>",
    *(f"<|{part}_{edge}|>" for part in ("user", "assistant", "python", "output") for edge in ("start", "end")),
)
MINIMIND3_SPECIALS = (
    *CHATML,
    *(f"<|{part}_{edge}|>" for part in ("object_ref", "box", "quad", "vision") for edge in ("start", "end")),
    *("<|vision_pad|>", "<|image_pad|>", "<|video_pad|>", "<|audio_start|>", "<|audio_end|>", "<|audio_pad|>"),
    *("<tts_pad>", "<tts_text_bos>", "<tts_text_eod>", "<tts_text_bos_single>"),
)
MINIMIND3_ADDED = (
    *("<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<think>", "</think>"),
    *(f"<|buffer{number}|>" for number in range(1, 10)),
)
_AS_BPE_TRAINER: dict[str, Any] = {"special_text": "keep", "min_frequency": 1}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "minimind": {"level": "byte", "split": "gpt2", **_AS_BPE_TRAINER},
    "gpt4": {"level": "byte", "split": "gpt4"},
    "minimind3": {
        "level": "byte",
        "split": "gpt2",
        **_AS_BPE_TRAINER,
        "specials": MINIMIND3_SPECIALS,
        "added_tokens": MINIMIND3_ADDED,
    },
    "nanochat": {
        "vocab_size": 32768,
        "level": "byte",
        "split": "gpt4",
        "digits": 2,
        "specials": NANOCHAT,
        "eos": "<|assistant_end|>",
    },
    "classroom": {"split": "whitespace", "specials": (UNKNOWN,), "unknown": "unk", "tie_break": "shortest"},
}
PRESET_HELP = {
    "default": translatable("Characters, with bytes for rare ones. Readable and lossless, but not for llama.cpp."),
    "minimind": translatable("Bytes and GPT-2's split: Hugging Face's BpeTrainer, merge for merge."),
    "gpt4": translatable("Bytes and GPT-4's split, with digits in threes."),
    "minimind3": translatable("As minimind, with MiniMind 3's 36 tokens for reasoning, tools and media."),
    "nanochat": translatable("Bytes, GPT-4's split with digits in twos, and nanochat's nine special tokens."),
    "classroom": translatable("The textbook: words end in </w>, and unknown characters are <unk>."),
}

MAX_VOCAB_SIZE = 1_000_000
MAX_RESERVE = 100_000
USUAL_ADD = 4000
MAX_DIGITS = 100_000  # The regex engine takes no longer repeat.

# These tags sort the options.
LIMIT = "limit"  # It only moves the end of a run.
PIPELINE = "pipeline"  # A base decides it.
EXTENDING = "extending"  # `train` does not have it.
PATH = "path"  # Its value is a path, or may be one.
COMMON = "common"  # A newcomer needs it.

FAIR_OPTIONS = ("fair", "parallel", "fair_after", "fair_window", "fair_ratios")
_TOKEN_OPTIONS = ("specials", "added_tokens", "bos", "eos", "pad")


class Algorithm(NamedTuple):
    """The rest of tokui asks an algorithm for these traits, and never for its name."""

    title: str
    trainer: str
    """This names its module in `tokui.training`, and its class."""
    own_options: tuple[str, ...]
    """Any other algorithm refuses these."""
    ignored_options: tuple[str, ...] = ()
    merges: bool = True
    """Each step joins a pair. Otherwise the vocabulary shrinks towards its size."""
    keeps_merges: bool = False
    """Its tokenizer encodes by replaying the merges, so other text can be measured at each step."""

    def takes(self, option: str) -> bool:
        is_anothers = any(option in other.own_options for other in ALGORITHMS.values() if other is not self)
        return not is_anothers and option not in self.ignored_options


ALGORITHMS = {
    "bpe": Algorithm(
        translatable("BPE"), "bpe.trainer:BpeTrainer", ("base", "like", "terms", *FAIR_OPTIONS), keeps_merges=True
    ),
    "wordpiece": Algorithm(translatable("WordPiece"), "wordpiece:WordPieceTrainer", ("score",), ("tie_break",)),
    "unigram": Algorithm(
        translatable("Unigram"),
        "unigram.trainer:UnigramTrainer",
        ("pins",),
        ("tie_break", "merges", "min_frequency"),
        merges=False,
    ),
}


@dataclass(frozen=True, init=False)
class Recipe:
    """A recipe holds the options of a training run."""

    vocab_size: int = option(
        6400, Whole(), translatable("Stop when the vocabulary has this many tokens."), LIMIT, COMMON
    )
    algorithm: str = option(
        "bpe",
        Choice(*ALGORITHMS),
        translatable("BPE and WordPiece join pairs. Unigram prunes a large vocabulary."),
        PIPELINE,
        COMMON,
    )
    base: str | None = option(
        None,
        OptionType("TOKENIZER"),
        translatable("The published tokenizer to go on from: a folder, a file, a tiktoken name or a Hub id."),
        EXTENDING,
        PATH,
    )
    add: int | None = option(
        None, Whole(least=0), translatable("Stop when the base has gained this many tokens."), LIMIT, EXTENDING
    )
    level: str = option(
        "char",
        Choice("char", "byte"),
        translatable("Start from the corpus's characters, or from the 256 bytes."),
        PIPELINE,
        COMMON,
    )
    split: str = option(
        "words",
        Choice("words", "gpt2", "gpt4", "whitespace", "jieba"),
        translatable("Cut text into words first; no token crosses a cut."),
        PIPELINE,
        COMMON,
    )
    merges: int | None = option(None, Whole(least=0), translatable("Stop after this many merges."), LIMIT)
    min_frequency: int = option(
        2, Whole(least=1), translatable("Stop when the best pair occurs fewer times than this."), LIMIT
    )
    tie_break: str = option(
        "ids",
        Choice("ids", "shortest"),
        translatable("Among equal counts, take the lowest ids or the shortest result."),
    )
    score: str = option(
        "count",
        Choice("count", "likelihood"),
        translatable("WordPiece joins the commonest pair, or the best by count(ab) / (count(a) x count(b))."),
        PIPELINE,
    )
    normalize: str = option(
        "none",
        Choice("none", "nfc", "nfd", "nfkc", "nfkd"),
        translatable("Unicode normalisation before all else. It is lossy."),
        PIPELINE,
    )
    max_token_length: int | None = option(
        None, Whole(least=1), translatable("Make no token of more characters (or bytes) than this.")
    )
    script: str | None = option(
        None,
        ScriptNames("NAMES"),
        translatable("Make only tokens that hold one of these Unicode scripts, such as han."),
    )
    alphabet_size: int | None = option(
        None, Whole(least=0), translatable("Characters that get an id; by default up to half of the free ids.")
    )
    unknown: str = option(
        "bytes",
        Choice("bytes", "unk"),
        translatable("A character outside the alphabet becomes its bytes, or <unk>."),
        PIPELINE,
    )
    specials: tuple[str, ...] = option(
        CHATML,
        TextList(none="--no-specials"),
        translatable("Tokens that are never split or learned. They take the first free ids."),
        COMMON,
        flag="--special",
    )
    special_text: str = option(
        "cut",
        Choice("cut", "keep"),
        translatable("Cut special tokens out of the corpus, or keep them as plain text."),
    )
    digits: int | None = option(
        None, Whole(least=1), translatable("Put at most this many digits in a word; 1 splits them singly."), PIPELINE
    )
    split_regex: str | None = option(
        None,
        SplitPattern("PATTERN"),
        translatable("Cut at this pattern's matches, in place of --split. The text between them makes words too."),
        PIPELINE,
    )
    added_tokens: tuple[str, ...] = option(
        (),
        TextList(),
        translatable("Tokens that are never split but are not special, such as <think>."),
        flag="--added-token",
    )
    reserve: int = option(0, Whole(least=0), translatable("Keep this many ids for later use, after the added tokens."))
    bos: str | None = option(None, OptionType(), translatable("The token that begins a text."))
    eos: str | None = option(None, OptionType(), translatable("The token that ends a text."))
    pad: str | None = option(None, OptionType(), translatable("The token that pads a batch."))
    chat_template: str | None = option(
        None, OptionType("FILE"), translatable("A file that holds a Jinja chat template."), PATH
    )
    like: str | None = option(
        None,
        OptionType("TOKENIZER"),
        translatable("Learn a new vocabulary with this tokenizer's pipeline, added tokens, roles and template."),
        PIPELINE,
        PATH,
    )
    ban_regex: tuple[str, ...] = option(
        (), TokenPatterns("PATTERN"), translatable("Make no token in whose text this pattern matches.")
    )
    terms: tuple[str, ...] = option(
        (), TermTexts(), translatable("Make this text one token, with merges that come last."), flag="--term"
    )
    pins: tuple[str, ...] = option(
        (), TextList(), translatable("Have Unigram keep this piece, whatever its loss."), PIPELINE, flag="--pin"
    )
    fair: bool = option(
        False, Switch(), translatable("Give each merge to the language that is worst off. Each CORPUS is a language.")
    )
    parallel: str | None = option(
        None,
        OptionType("DIR"),
        translatable("A folder with the same text in each language, named like the corpora."),
        PATH,
    )
    fair_after: int | None = option(
        None, Whole(least=0), translatable("So many merges go by the total count first. By default half of them do.")
    )
    fair_window: int = option(
        100, Whole(least=0), translatable("No language takes over twice its share of so many turns. 0 sets no limit.")
    )
    fair_ratios: tuple[float, ...] | None = option(
        None, Proportions("RATIOS"), translatable("Without --parallel, how far to compress each corpus, such as 1,2.5.")
    )

    def __init__(self, **chosen: Any) -> None:
        values = {name: declared.default for name, declared in options_of(Recipe).items()}
        if unknown := chosen.keys() - values.keys():
            raise TypeError(f"Recipe() got an unexpected keyword argument {min(unknown)!r}")
        if chosen.get("like") is not None:  # It stands in for `train_new_from_iterator`, which has these defaults.
            values |= _AS_BPE_TRAINER
        self.__dict__.update(values | chosen)
        self._check()

    @property
    def traits(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    @classmethod
    def preset(cls, name: str = "default", **changes: Any) -> "Recipe":
        if name not in PRESETS:
            raise TokuiError(
                tr("There is no preset {name!r}. Choose from {names}.", name=name, names=", ".join(PRESETS))
            )
        usual = dict(PRESETS[name])
        if changes.get("split_regex") is not None or changes.get("split") == "whitespace":
            usual.pop("digits", None)  # It belongs to the preset's own split.
        if "specials" in changes:
            usual.pop("eos", None)
        return cls(**{**usual, **changes})

    def but(self, **changes: Any) -> "Recipe":
        return replace(self, **changes)

    def edited(self, **changes: Any) -> "Recipe":
        """Change options as `but` does, and have the others make way, as a person expects."""
        kept = dict(vars(self))
        if changes.get("base", self.base) != self.base:
            for name in (*options_of(Recipe, PIPELINE), "vocab_size", "alphabet_size", *_TOKEN_OPTIONS):
                del kept[name]
            kept["add"] = self.add if changes["base"] else None
        elif changes.get("like", self.like) != self.like and self.base is None:
            for name in (*options_of(Recipe, PIPELINE), *_AS_BPE_TRAINER, "alphabet_size", *_TOKEN_OPTIONS):
                del kept[name]
        if changes.get("algorithm", self.algorithm) != self.algorithm:
            kept |= {name: getattr(Recipe, name) for name in ("terms", "score", "pins", "merges", *FAIR_OPTIONS)}
        if changes.get("fair") is False:
            kept |= {name: getattr(Recipe, name) for name in FAIR_OPTIONS if name != "parallel"}
        if "split" in changes:
            kept.pop("split_regex", None)
        if changes.get("split_regex") is not None or changes.get("split") == "whitespace":
            kept.pop("digits", None)
        if "vocab_size" in changes:
            kept["add"] = None
        recipe = Recipe(**{**kept, **changes})
        recipe.check_add()
        return recipe

    def for_algorithm(self, algorithm: str) -> "Recipe":
        """Give the recipe for another algorithm, to its full size and without what that one does not take."""
        return self.edited(algorithm=algorithm).but(merges=None)

    def without_the_ignored(self) -> "Recipe":
        """Give the same run in flags that its algorithm takes."""
        if self.traits.keeps_merges:
            return self
        preset = Recipe.preset(self.nearest_preset)
        usual = {name: getattr(preset, name) for name in self.traits.ignored_options}
        return self.but(split=self.split.replace("jieba", "words"), **usual)

    def for_base_of(self, size: int) -> "Recipe":
        """Bring `add` and `vocab_size` into agreement. Where both are given, `add` decides."""
        if self.add is not None:
            add = self.add
        elif self.vocab_size == Recipe.vocab_size and self.vocab_size <= size:
            add = USUAL_ADD
        else:
            add = self.vocab_size - size
        if add < 0:
            raise TokuiError(
                tr("The base has {size:,} tokens already. Give --add, or use `tokui shrink` for fewer.", size=size)
            )
        if size + add > MAX_VOCAB_SIZE:
            raise TokuiError(
                tr("{size:,} tokens are over the limit of {limit:,}.", size=size + add, limit=MAX_VOCAB_SIZE)
            )
        return self.but(add=add, vocab_size=size + add)

    def _check(self) -> None:
        check_options(self)
        self._settle_tokens()
        self._check_algorithm()
        if self.base is not None:
            refuse_pipeline_options(differences(self, Recipe))
        elif self.like is not None:
            refuse_with_like(differences(self, Recipe))
        self._check_digits()
        self._check_fairness()
        if self.reserve > MAX_VOCAB_SIZE:
            raise TokuiError(
                tr("{size:,} tokens are over the limit of {limit:,}.", size=self.reserve, limit=MAX_VOCAB_SIZE)
            )
        if self.base is None:
            self._check_size()

    def check_reserve(self) -> None:
        """Making a recipe does not check this, since a saved run with more must still open."""
        if self.reserve > MAX_RESERVE:
            message = tr("--reserve {size:,} is over the limit of {limit:,}.", size=self.reserve, limit=MAX_RESERVE)
            raise TokuiError(message)

    def check_add(self) -> None:
        """Making a recipe does not check this, since a model may bring the base."""
        if self.add is not None and self.base is None:
            raise TokuiError(tr("--add counts the tokens that a base gains. Name one with --base."))

    def _check_algorithm(self) -> None:
        owners = {name: owner for owner, traits in ALGORITHMS.items() for name in traits.own_options}
        for name, algorithm in owners.items():
            if self.algorithm != algorithm and getattr(self, name) != getattr(Recipe, name):
                message = tr(
                    "{flag} needs --algorithm {needed}, and this is {algorithm}.",
                    flag=flag(name),
                    needed=algorithm,
                    algorithm=self.algorithm,
                )
                raise TokuiError(message)

    def _check_fairness(self) -> None:
        for name in ("fair_after", "fair_window", "fair_ratios"):
            if not self.fair and getattr(self, name) != getattr(Recipe, name):
                raise TokuiError(tr("{flag} needs --fair.", flag=flag(name)))
        if self.parallel and self.fair_ratios:
            raise TokuiError(tr("--parallel and --fair-ratios both say who is worst off. Give one of them."))

    def _check_digits(self) -> None:
        if self.digits is not None and self.ends_words:
            raise TokuiError(tr("--digits needs a split that has a pattern, and --split whitespace has none."))
        if self.digits is not None and self.digits > MAX_DIGITS:
            raise TokuiError(tr("--digits can be at most {limit:,}.", limit=MAX_DIGITS))

    def check_room_for(self, least: int) -> None:
        """`least` is the number of tokens before the first merge."""
        if self.vocab_size < max(1, least):
            raise TokuiError(
                tr(
                    "--vocab-size {size} is too small: "
                    "this recipe needs at least {least} tokens before its first merge.",
                    size=self.vocab_size,
                    least=max(1, least),
                )
            )

    def _check_size(self) -> None:
        alphabet = (self.alphabet_size or 0) if self.level == "char" else 0
        self.check_room_for(self.reserved_ids + alphabet if self.like is None and self.traits.keeps_merges else 1)
        if self.vocab_size > MAX_VOCAB_SIZE:
            raise TokuiError(
                tr("--vocab-size {size} is over the limit of {limit:,}.", size=self.vocab_size, limit=MAX_VOCAB_SIZE)
            )

    def _settle_tokens(self) -> None:
        if self.specials is CHATML and (self.base, self.like) != (None, None):  # Nobody chose them, and it has its own.
            object.__setattr__(self, "specials", ())
        needed = (UNKNOWN,) if self.uses_unk and UNKNOWN not in self.specials else ()
        if (settled := tuple(dict.fromkeys((*needed, *self.specials)))) != self.specials:
            object.__setattr__(self, "specials", settled)
        for text, name in self.named_tokens.items():
            if not is_text(text):
                raise TokuiError(
                    tr("{flag} {text!r} is not text. Give a name such as '<|pad|>'.", flag=flag(name), text=text)
                )
            if name == "specials" and text in self.added_tokens:
                raise TokuiError(tr("{text!r} is a special token, so it cannot be an --added-token too.", text=text))

    @property
    def named_tokens(self) -> dict[str, str]:
        """They are in order of id, each with the option that first names it. All but `added_tokens` are special."""
        named = dict.fromkeys(self.specials, "specials")
        for role, text in self.roles.items():
            named.setdefault(text, role.removesuffix("_token"))
        for text in self.added_tokens:
            named.setdefault(text, "added_tokens")
        return named

    @property
    def roles(self) -> dict[str, str]:
        """These are the roles that were chosen, by their names in tokenizer_config.json."""
        chosen = {"bos_token": self.bos, "eos_token": self.eos, "pad_token": self.pad}
        return {role: text for role, text in chosen.items() if text is not None}

    @property
    def uses_unk(self) -> bool:
        return self.level == "char" and self.unknown == "unk"

    @property
    def ends_words(self) -> bool:
        return self.split == "whitespace" and self.split_regex is None

    @property
    def reserved_ids(self) -> int:
        """So many tokens exist whatever the corpus is."""
        return len(self.named_tokens) + self.reserve + (0 if self.uses_unk else 256) + (1 if self.ends_words else 0)

    @property
    def nearest_preset(self) -> str:
        """It is the nearest of those that flags can turn into this recipe."""
        changes = {name: differences(self, Recipe.preset(name)) for name in PRESETS}
        reachable = (name for name in PRESETS if name == "default" or self._is_reached(name, changes[name]))
        return min(reachable, key=lambda name: len(changes[name]))

    def _is_reached(self, preset: str, changes: dict[str, Any]) -> bool:
        """No flag takes an option back to nothing, but for --no-specials."""
        if self.like is not None or any(value in (None, ()) for name, value in changes.items() if name != "specials"):
            return False
        return Recipe.preset(preset, **changes) == self

    def same_but_for_limits(self, other: "Recipe") -> bool:
        """Tell whether both make the same merges from the same alphabet, and differ only in where they stop."""
        return differences(self, other).keys() <= set(LIMITS)


LIMITS = tuple(options_of(Recipe, LIMIT))


def flag(name: str) -> str:
    return options_of(Recipe)[name].flag


def refuse_pipeline_options(names: Iterable[str]) -> None:
    """Refuse the options, of those chosen along with a base, that would change its pipeline."""
    for name in names:
        if name in options_of(Recipe, PIPELINE):
            raise TokuiError(
                tr(
                    "{flag} would change the base's pipeline, which its model depends on. Leave it out.",
                    flag=flag(name),
                )
            )


def refuse_with_like(names: Iterable[str], has_preset: bool = False) -> None:
    """Refuse the options, of those chosen along with `like`, that would change its pipeline."""
    flags = [flag(name) for name in names if name != "like" and name in options_of(Recipe, PIPELINE)]
    if has_preset or flags:
        raise TokuiError(
            tr("--like brings its own pipeline. Leave {flag} out.", flag=flags[0] if flags else "--preset")
        )
