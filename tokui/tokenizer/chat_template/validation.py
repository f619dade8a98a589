"""Read the template that a recipe names, try it on a chat, and say what a tokenizer lacks for chats."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.corpus.chat.message import ASSISTANT, USER, Messages
from tokui.tokenizer.chat_template.render import Renderer
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer

_TURNS = [{"role": USER, "content": "question0001"}, {"role": ASSISTANT, "content": "answer0002"}]
MARKER = re.compile(r"<[|｜][^\s<>]+[|｜]>")


def _template_in_config(text: str, name: str) -> str:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(template := json.loads(text)["chat_template"], str):
            return template
    raise TokuiError(tr("{name} is no JSON object with one chat_template in it.", name=name))


def read_template(name: str) -> str:
    """Read it from a Jinja file, or from a tokenizer_config.json."""
    try:
        path = Path(name).expanduser()
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise TokuiError(tr("The chat template {name} is not in UTF-8. Save it as that.", name=name)) from None
    except (OSError, ValueError, RuntimeError) as error:
        raise TokuiError(tr("--chat-template takes a file. {error}", error=explain(error))) from None
    return _template_in_config(text, name) if path.suffix.lower() == ".json" else text


def try_template(tokenizer: Tokenizer, name: str) -> None:
    """Refuse a template that fails, or loses a message. `name` is its file."""
    renderer = Renderer(replace(tokenizer, name=name))
    for turns, prompting in ((_TURNS, False), (_TURNS[:1], True)):
        text = renderer.render(Messages(turns, []), prompting)
        if lost := [turn["role"] for turn in turns if turn["content"] not in text]:
            raise TokuiError(
                tr("The chat template of {name} leaves out the {role}'s message.", name=name, role=lost[0])
            )


def _notes_on_template(tokenizer: Tokenizer) -> list[str]:
    try:
        text = Renderer(tokenizer).render(Messages(_TURNS, []))
    except TokuiError as error:
        return [str(error)]
    notes, whole = [], {token.content for token in tokenizer.added}
    if split := [marker for marker in dict.fromkeys(MARKER.findall(text)) if marker not in whole]:
        note = tr(
            "The chat template writes {texts}, which will be split. --special keeps one whole.", texts=" ".join(split)
        )
        notes.append(note)
    if (end := tokenizer.roles.get("eos_token")) and end not in text.rpartition(_TURNS[-1]["content"])[2]:
        notes.append(tr("The chat template does not end a reply with the end token, {end}. See --eos.", end=end))
    return notes


def chat_notes(tokenizer: Tokenizer, recipe: Recipe) -> list[str]:
    notes = []
    if "eos_token" not in tokenizer.roles:
        notes.append(tr("This tokenizer has no end token. --eos names one."))
    if tokenizer.chat_template is None:
        notes.append(tr("This tokenizer has no chat template. --chat-template gives it one."))
    elif recipe.chat_template is not None or recipe.eos is not None:
        notes += _notes_on_template(tokenizer)
    return notes
