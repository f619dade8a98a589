"""Mark a rendered chat as a model is trained on it: the control tokens, the context, and the answers to learn.

An answer includes the token that ends it, and the template needs no `generation` tags.

The chat is rendered again with a mark in each answer and in the message before it. An answer starts where the prompt
for it would stop, and ends where the template would stop if it were the last message.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.chat.message import ASSISTANT, SYSTEM, USER, Message, Messages, Turn
from tokui.tokenizer.chat_template.render import Renderer, TemplateFails
from tokui.tokenizer.control_tokens import ControlTokens, TextRun, random_word
from tokui.tokenizer.tokenizer import Tokenizer

_WORD = random_word()
_MARK = re.compile(_WORD + r"(\d+)x\w")
# Templates trim a message and look for tags at its ends, so the marks go inside those.
_LEAD, _TRAIL_BACKWARDS = re.compile(r"(?:\s|</?\w+>)*"), re.compile(r"(?:\s|>\w+/?<)*")
_OPEN_TAG = re.compile(r"<[^\s<>]*\Z")
_OPENING, _CLOSING, _REASONING, _CALL = "ocrf"


class _Mark(NamedTuple):
    text: str
    message: int
    place: int
    """This counts in the text without the marks."""


def _mark(number: int, kind: str) -> str:
    return f"{_WORD}{number}x{kind}"


def _shared(one: str, other: str) -> int:
    """Give the length of the start that the two have in common."""
    differing = (place for place, (own, theirs) in enumerate(zip(one, other, strict=False)) if own != theirs)
    return next(differing, min(len(one), len(other)))


def _lead(text: str) -> str:
    return _LEAD.match(text)[0]  # type: ignore[index]


def _with_marks(text: str, opening: str, closing: str) -> str:
    if not text.strip():
        return text
    start = len(_lead(text))
    end = len(text) - _TRAIL_BACKWARDS.match(text[start:][::-1]).end()  # type: ignore[union-attr]
    return text[:start] + opening + text[start:end] + closing + text[end:]


def _marked_call(call: dict[str, Any], mark: str) -> dict[str, Any]:
    return {**call, "function": {**call["function"], "name": call["function"]["name"] + mark}}


def _marked(message: Message, number: int, is_learned: bool) -> Message:
    opening = _mark(number, _OPENING) if is_learned else ""
    marked = {**message, "content": _with_marks(message["content"], opening, _mark(number, _CLOSING))}
    if is_learned and "reasoning_content" in message:
        reasoning = _with_marks(message["reasoning_content"], _mark(number, _REASONING), "")
        marked |= {"reasoning_content": reasoning, "thinking": reasoning}
    if "tool_calls" in message:
        marked["tool_calls"] = [_marked_call(call, _mark(number, _CALL)) for call in message["tool_calls"]]
    return marked


class _Search:
    def __init__(self, renderer: Renderer, chat: Messages, text: str, controls: re.Pattern[str]) -> None:
        self._renderer, self._text, self._controls = renderer, text, controls
        self._plain = chat.messages
        learned = [Turn(message["role"], (), message).is_learned for message in chat.messages]
        self._learned = [number for number, is_learned in enumerate(learned) if is_learned]
        wanted = {*self._learned, *(number - 1 for number in self._learned)}
        messages = [
            _marked(message, number, learned[number]) if number in wanted else message
            for number, message in enumerate(chat.messages)
        ]
        self._chat = chat._replace(messages=messages)

    def _marks(self) -> list[_Mark]:
        marked = self._renderer.render(self._chat)
        if not _MARK.sub("", marked).startswith(self._text):
            raise TokuiError(tr("The chat template rewrites the messages, so the answers cannot be found in them."))
        marks, removed = [], 0
        for found in _MARK.finditer(marked):
            marks.append(_Mark(found[0], int(found[1]), found.start() - removed))
            removed += len(found[0])
        return marks

    def _after(self, mark: _Mark, count: int, prompting: bool) -> str:
        """Give what the template writes after a mark, if the chat stops at `count` messages.

        Earlier rounds are spared.
        """
        messages = self._chat.messages
        first = next((number for number in range(mark.message, 0, -1) if messages[number]["role"] == USER), 0)
        system = messages[:1] if first and messages[0]["role"] == SYSTEM else []
        try:
            text = self._renderer.render(self._chat._replace(messages=system + messages[first:count]), prompting)
        except TemplateFails:
            return ""
        return _MARK.sub("", text.rpartition(mark.text)[2]) if mark.text in text else ""

    def _start(self, first: _Mark, before: _Mark | None) -> int:
        message = self._plain[first.message]
        has_only_words = first.text.endswith(_OPENING) and "tool_calls" not in message
        if before is None or (has_only_words and not self._renderer.can_prompt):
            lead = _lead(message["content"])[::-1]
            return first.place - _shared(lead, self._text[max(0, first.place - len(lead)) : first.place][::-1])
        prompt = self._after(before, first.message, prompting=True)
        shared = prompt[: _shared(prompt, self._text[before.place : first.place])]
        if shared != prompt:  # The prompt opens a reasoning that the answer does not have, or has more of.
            shared = _OPEN_TAG.sub("", shared)
        return before.place + len(shared)

    def _end(self, last: _Mark) -> int:
        text = self._text
        closing = self._after(last, last.message + 1, prompting=False)
        end = last.place + _shared(closing, text[last.place : last.place + len(closing)])
        following = self._controls.search(text, last.place)
        if last.text.endswith(_CALL):  # A call may have control tokens of its own.
            within = list(self._controls.finditer(text, last.place, end))
            following = next((found for found in within if found[0] == self._renderer.end_token), None)
            following = following or (within[-1] if within else self._controls.search(text, last.place))
        return following.end() if following and not text[end : following.start()].strip() else end

    def spans(self) -> list[range]:
        marks = self._marks() if self._learned else []
        places: dict[int, list[int]] = {}
        for place, mark in enumerate(marks):
            places.setdefault(mark.message, []).append(place)
        spans = []
        for number in self._learned:
            if own := places.get(number):
                before = marks[own[0] - 1] if own[0] and marks[own[0] - 1].message < number else None
                end = len(self._text) if number == len(self._plain) - 1 else self._end(marks[own[-1]])
                spans.append(range(self._start(marks[own[0]], before), end))
        return spans


def _answer_spans(renderer: Renderer, chat: Messages, text: str, controls: re.Pattern[str]) -> Sequence[range]:
    """`text` is the chat as it is rendered, perhaps without what follows its last end token."""
    return _Search(renderer, chat, text, controls).spans()


class Transcriber:
    def __init__(self, tokenizer: Tokenizer, controls: ControlTokens, *, trusts_messages: bool = False) -> None:
        """Where it `trusts_messages`, a special token's text in them is that token."""
        self.renderer = Renderer(tokenizer)
        self._controls, self._trusts_messages = controls, trusts_messages

    @cached_property
    def _trailer(self) -> str:
        """Some templates always open one more answer at the end, which would teach the model to leave it empty."""
        answer, end = random_word(), self.renderer.end_token
        messages = [{"role": USER, "content": "?"}, {"role": ASSISTANT, "content": answer}]
        try:
            closing = self.renderer.render(Messages(messages, [])).rpartition(answer)[2]
        except TemplateFails:
            return ""
        return end + closing.rpartition(end)[2] if end and end in closing else ""

    def _up_to_last_end(self, text: str) -> str:
        end = self.renderer.end_token
        if end and self._trailer and text.endswith(self._trailer):
            return text.removesuffix(self._trailer) + end
        return text.rstrip() if end and text.rstrip().endswith(end) else text

    def _runs(self, text: str, answers: Sequence[range]) -> list[TextRun]:
        controls = {found.start(): found.end() for found in self._controls.pattern.finditer(text)}
        edges = {edge for answer in answers for edge in (answer.start, answer.stop)}
        edges -= {place for start, end in controls.items() for place in range(start + 1, end)} if edges else set()
        runs, waiting = [], list(reversed(answers))
        for start, end in pairwise(sorted({0, len(text), *controls, *controls.values(), *edges})):
            while waiting and waiting[-1].stop <= start:
                waiting.pop()
            is_learned = bool(waiting) and waiting[-1].start < end
            runs.append(TextRun(self._controls.unescaped(text[start:end]), start in controls, is_learned))
        return runs

    def transcript(self, chat: Messages, *, finds_answers: bool = True, is_whole: bool = False) -> list[TextRun]:
        """It stops at the last end token, unless it `is_whole`. A chat that the template refuses raises TokuiError."""
        if not self._trusts_messages:
            chat = chat._replace(
                messages=self._controls.escaped(chat.messages), tools=self._controls.escaped(chat.tools)
            )
        whole = self.renderer.render(chat)
        text = self._up_to_last_end(whole)
        answers = _answer_spans(self.renderer, chat, text, self._controls.pattern) if finds_answers else []
        return self._runs(whole if is_whole else text, answers)
