"""`tokui encode` shows the tokens and ids of a text or a conversation. It starts without NumPy or Textual."""

import os
import sys
from argparse import Namespace
from array import array
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from tokui.cli.output import label_of, opened, print_json, warn
from tokui.cli.parser import add_tokenizers_flag, command_parser, text_argument
from tokui.cli.streams import read_standard_input, standard_input_blocks
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, headed, tr, tr_n
from tokui.core.text import token_text
from tokui.corpus.chat.message import Chat
from tokui.formats.auto_tokenizer import class_notice
from tokui.tokenizer.chunks import encode_in_chunks
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token

if TYPE_CHECKING:
    from tokui.tokenizer.chat_template.preview import ChatPreview


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("encode")
    parser.add_argument("text", nargs="?", type=text_argument, metavar="TEXT", help=tr("By default, standard input."))
    add_tokenizers_flag(parser)
    parser.add_argument("--ordinary", action="store_true", help=tr("Encode special-token text as ordinary text."))
    parser.add_argument("--chat", metavar="FILE", help=tr("Render a conversation with the tokenizer's chat template."))
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--json", action="store_true", help=tr("Print ids, tokens and offsets as JSON."))
    shape.add_argument("--pretty", action="store_true", help=tr("Draw the tokens even into a pipe."))
    shape.add_argument("--count", action="store_true", help=tr("Print only the number of tokens."))
    args = parser.parse_args(arguments)
    if args.chat is not None and args.text is not None:
        parser.error(tr("give TEXT or --chat, not both"))
    return args


def _blocks(args: Namespace) -> Iterable[str]:
    """Return the text in blocks. Standard input stays in memory only if it is needed twice."""
    if args.text is not None:
        return [args.text]
    return standard_input_blocks() if len(args.tokenizer) == 1 else list(standard_input_blocks())


def _with_class_notices(tokenizers: list[Tokenizer], blocks: Iterable[str]) -> Iterable[str]:
    rest = iter(blocks)
    first = next(rest, "")
    for notice in filter(None, (class_notice(tokenizer, [first]) for tokenizer in tokenizers)):
        warn(notice)
    return blocks if isinstance(blocks, list) else chain([first], rest)


def _conversation(name: str) -> Chat:
    from tokui.corpus.chat.parse import parse_chat, read_chat

    return parse_chat(read_standard_input()) if name == "-" else read_chat(name)


def _preview(tokenizer: Tokenizer, conversation: Chat) -> "ChatPreview":
    from tokui.tokenizer.chat_template.omissions import omission_notice
    from tokui.tokenizer.chat_template.preview import preview_chat

    chat = preview_chat(tokenizer, conversation)
    for notice in filter(None, (omission_notice(tokenizer.name, chat.losses), class_notice(tokenizer, [chat.text]))):
        warn(notice)
    return chat


def _as_json(tokenizer: Tokenizer, tokens: list[Token]) -> dict[str, Any]:
    return {
        "tokenizer": tokenizer.name,
        "ids": [token.id for token in tokens],
        "tokens": [token_text(tokenizer.token_bytes(token.id) or b"") for token in tokens],
        "offsets": [(token.start, token.end) for token in tokens],
    }


def _draw(tokenizer: Tokenizer, text: str, chat: "ChatPreview | None") -> None:
    from tokui.cli.tables import draw_tokens

    tokens = chat.tokens if chat else tokenizer.tokenize(text)
    characters = tr_n("{count:,} character", "{count:,} characters", len(text))
    count = tr_n("{count:,} token", "{count:,} tokens", len(tokens))
    caption = headed(label_of(tokenizer.name), clauses(characters, count))
    if chat and chat.round_trips:
        caption = tr("{caption}; * is the assistant's part; decoding gives it back", caption=caption)
    elif chat:
        caption = tr("{caption}; * is the assistant's part; decoding changes it", caption=caption)
    draw_tokens(tokens, tokenizer.vocabulary, text, caption, chat.is_assistant if chat else ())


def _print_ids(encoded: Iterable[Any]) -> None:
    """The ids wait in arrays, since a fault late in the text must not leave half a result in the pipe."""
    parts = [array("I", ids) for ids in encoded if len(ids)]
    for number, ids in enumerate(parts):
        print(" " if number else "", " ".join(map(str, ids)), sep="", end="")
    print()


def _encode(
    tokenizer: Tokenizer, blocks: Iterable[str], chat: "ChatPreview | None", args: Namespace
) -> dict[str, Any] | None:
    """Print the result, or return it for JSON."""
    if args.json:
        details = {"text": chat.text, "assistant": chat.is_assistant, "round_trips": chat.round_trips} if chat else {}
        return _as_json(tokenizer, chat.tokens if chat else tokenizer.tokenize("".join(blocks))) | details
    encoded = [[token.id for token in chat.tokens]] if chat else encode_in_chunks(tokenizer, blocks)
    if args.count:
        print(sum(map(len, encoded)))
    elif args.pretty or sys.stdout.isatty():
        _draw(tokenizer, "".join(blocks), chat)
    else:
        _print_ids(encoded)
    return None


def _refuse_file_name(args: Namespace) -> None:
    """The count of a file's name would pass for that of the file."""
    if args.count and args.text and os.path.isfile(args.text):
        from tokui.core.shell import command_line

        flags = [word for name in args.tokenizer for word in ("-t", name)]
        command = command_line(["tokui", "count", *flags, args.text])
        raise TokuiError(tr("{name} is a file. To count its text: {command}", name=args.text, command=command))


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    _refuse_file_name(args)
    tokenizers = [opened(name) for name in args.tokenizer]
    if args.ordinary:
        tokenizers = [tokenizer.ordinary() for tokenizer in tokenizers]
    if args.chat is None:
        blocks = _with_class_notices(tokenizers, _blocks(args))
        results = [_encode(tokenizer, blocks, None, args) for tokenizer in tokenizers]
    else:
        conversation = _conversation(args.chat)
        chats = ((tokenizer, _preview(tokenizer, conversation)) for tokenizer in tokenizers)
        results = [_encode(tokenizer, [chat.text], chat, args) for tokenizer, chat in chats]
    if args.json:
        print_json(results if len(results) > 1 else results[0])
