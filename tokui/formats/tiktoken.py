"""tiktoken's files. They are parsed here, since tiktoken's own loader caches by path and gives stale ranks."""

import binascii
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.formats.config import SPLITS, ConfigFiles
from tokui.formats.format import Expected, LeftOut, Reader, Target, first_difference, quoted
from tokui.tokenizer.definition import Model, usual_roles
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken, ListedTokens, Vocabulary

if TYPE_CHECKING:
    from tiktoken import Encoding

RANKS, RANKS_SETTINGS, RANKS_LOADER = "tokenizer.tiktoken", "tokenizer.tiktoken.json", "load_tiktoken.py"

# Not translated: it is Python.
LOADER = f'''"""Load the tokenizer in this folder with tiktoken: `from load_tiktoken import encoding`."""

import base64
import json
from pathlib import Path

import tiktoken

folder = Path(__file__).parent
lines = (folder / "{RANKS}").read_text().splitlines()
ranks = {{base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}}
settings = json.loads((folder / "{RANKS_SETTINGS}").read_bytes())
encoding = tiktoken.Encoding("tokui", mergeable_ranks=ranks, **settings)
'''


def from_encoding(encoding: "Encoding", name: str, **origin: Any) -> Tokenizer:
    """`origin` is the tokenizer's `files`, or its `tiktoken_name`."""
    from tokui.tokenizer.encoders.tiktoken import RanksEncoder, parts_of

    pattern, ranks, specials = parts_of(encoding)
    pipeline = Pipeline.over_bytes(pattern)
    added = tuple(AddedToken(token, text) for text, token in specials.items())
    listed = ListedTokens(dict(zip(ranks.values(), ranks, strict=True)), pipeline.spelling(), added)
    roles = usual_roles(encoding.special_tokens_set)
    tokenizer = Tokenizer(
        name=name, model=Model.RANKS, pipeline=pipeline, vocabulary=Vocabulary.of(listed), roles=roles, **origin
    )
    return tokenizer.using(RanksEncoder(name, encoding, pipeline))


def check_ranks(ranks: dict[bytes, int]) -> None:
    if not 0 <= min(ranks.values(), default=0) <= max(ranks.values(), default=0) < 1 << 24:
        raise ValueError(tr("a rank is out of range"))
    if any(bytes([byte]) not in ranks for byte in range(256)) or len(set(ranks.values())) < len(ranks):
        raise ValueError(tr("it lacks some of the 256 bytes, or has a rank twice"))


def _parse_ranks(path: Path) -> dict[bytes, int]:
    lines = filter(None, map(str.split, path.read_text("utf-8-sig").splitlines()))
    ranks = {binascii.a2b_base64(token, strict_mode=True): int(rank) for token, rank in lines}
    check_ranks(ranks)
    return ranks


def _read_bare(path: Path, name: str, pipeline: Pipeline) -> Tokenizer:
    """Read ranks that come without their settings. Any special tokens and template are in the config files."""
    try:
        ranks = _parse_ranks(path)
    except ValueError as error:
        raise TokuiError(tr("{path} is not a file of ranks: {error}.", path=path, error=error)) from None
    entries: dict[int, str | bytes] = dict(zip(ranks.values(), ranks, strict=True))
    configs = ConfigFiles(path.parent)
    added = tuple(token for token in configs.added(()) if token.id not in entries)
    texts = [token.content for token in added]
    return Tokenizer(
        name=name,
        model=Model.RANKS,
        pipeline=pipeline,
        vocabulary=Vocabulary.of(ListedTokens(entries, pipeline.spelling(), added)),
        roles={role: text for role, text in configs.roles((), texts, None).items() if text in texts},
        chat_template=configs.chat_template(),
        files=(path, *configs.files),
    )


def tiktoken_pattern(tokenizer: Tokenizer) -> str:
    """tiktoken drops the text between matches, which tokenizer.json keeps."""
    pipeline = tokenizer.pipeline
    return (pipeline.pattern if tokenizer.model is Model.RANKS else pipeline.covering_pattern) or ""


def tiktoken_refusal(tokenizer: Tokenizer) -> str | None:
    pipeline = tokenizer.pipeline
    if tokenizer.model not in (Model.BPE, Model.RANKS):
        return tr("tiktoken works only with BPE.")
    if not pipeline.is_byte_level:
        return tr("tiktoken works on bytes, and this tokenizer on characters.")
    if pipeline.normalizing_steps:
        return tr("tiktoken cannot normalise text.")
    if pipeline.ends_words:
        return tr("tiktoken cannot end words in </w>.")
    if pipeline.pattern is None:
        return tr("tiktoken can split only by one pattern.")
    return None


class TiktokenRanks(Reader, Target):
    name = consumer = "tiktoken"
    remedy = translatable("Train with --preset gpt4 or --preset minimind.")
    main_files = ((RANKS,),)
    takes_split = True
    purposes: ClassVar = {
        RANKS: translatable("ranks, for tiktoken"),
        RANKS_SETTINGS: translatable("their pattern and specials"),
        RANKS_LOADER: translatable("makes an Encoding of those two"),
    }
    files = tuple(purposes)

    def reads(self, path: Path) -> bool:
        return path.suffix.lower() == ".tiktoken"

    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        from tiktoken import Encoding

        if split:
            return _read_bare(path, name, SPLITS[split])
        beside = path.with_name(path.name + ".json")
        if not beside.is_file():
            message = tr(
                "{path} holds only ranks. Name its split after a colon, as in {path}:qwen2 (or {others}), "
                "or put {beside} beside it, with pat_str and special_tokens.",
                path=path,
                others=", ".join(sorted(SPLITS.keys() - {"qwen2"})),
                beside=beside.name,
            )
            raise TokuiError(message)
        try:
            ranks, settings = _parse_ranks(path), json.loads(beside.read_bytes())
            encoding = Encoding(
                name, pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
            )
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
            message = tr("{path} or {beside} is damaged: {error}.", path=path, beside=beside.name, error=error)
            raise TokuiError(message) from None
        return from_encoding(encoding, name, files=(path, beside))

    def suits(self, tokenizer: Tokenizer) -> bool:
        return tokenizer.model in (Model.BPE, Model.RANKS) and tokenizer.pipeline.is_byte_level

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        return tiktoken_refusal(tokenizer)

    def obstacle(self, tokenizer: Tokenizer) -> str | None:
        if tokenizer.model in (Model.BPE, Model.RANKS) and (reason := tiktoken_refusal(tokenizer)):
            return tr("No tokenizer.tiktoken: {reason}", reason=reason)
        return None

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        vocabulary = tokenizer.vocabulary
        tokens = (*sorted(vocabulary.listed.of_kind("text")), *vocabulary.learned)
        lines = (b"%s %d\n" % (binascii.b2a_base64(vocabulary.data(token), newline=False), token) for token in tokens)
        (folder / RANKS).write_bytes(b"".join(lines))
        specials = {token.content: token.id for token in tokenizer.added}
        settings = {"pat_str": tiktoken_pattern(tokenizer), "special_tokens": specials}
        (folder / RANKS_SETTINGS).write_text(json.dumps(settings, indent=2) + "\n", newline="\n")
        (folder / RANKS_LOADER).write_text(LOADER, newline="\n")

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        """tiktoken has no list of merges, so its ids can differ."""
        try:
            text = first_difference(self.read(folder / RANKS, RANKS), expected)
        except TokuiError:
            raise LeftOut(tr("No tokenizer.tiktoken: tiktoken cannot use the split's pattern.")) from None
        if text is not None:
            raise LeftOut(tr("No tokenizer.tiktoken: tiktoken would give other ids for {text!r:.60}.", text=text))
        return [tr("tokenizer.tiktoken gives the same ids")]

    def loading_code(self, folder: str) -> dict[str, str]:
        loader = quoted(f"{folder.rstrip('/')}/{RANKS_LOADER}")
        code = f'import runpy\nencoding = runpy.run_path({loader})["encoding"]'  # Not translated: it is Python.
        return {tr("Or with tiktoken"): code}
