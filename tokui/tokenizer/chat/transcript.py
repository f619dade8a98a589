"""A chat as a model is trained on it: the template's control tokens, the context, and the answers."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from tokui.corpus.chats.messages import Messages
from tokui.corpus.chats.value import ASSISTANT, USER
from tokui.tokenizer.chat.answers import answer_spans
from tokui.tokenizer.chat.rendering import Renderer, TemplateFails
from tokui.tokenizer.control_tokens import ControlTokens, Run, random_word
from tokui.tokenizer.value import Tokenizer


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

    def _runs(self, text: str, answers: Sequence[range]) -> list[Run]:
        controls = {found.start(): found.end() for found in self._controls.pattern.finditer(text)}
        edges = {edge for answer in answers for edge in (answer.start, answer.stop)}
        edges -= {place for start, end in controls.items() for place in range(start + 1, end)} if edges else set()
        runs, waiting = [], list(reversed(answers))
        for start, end in pairwise(sorted({0, len(text), *controls, *controls.values(), *edges})):
            while waiting and waiting[-1].stop <= start:
                waiting.pop()
            is_learned = bool(waiting) and waiting[-1].start < end
            runs.append(Run(self._controls.unescaped(text[start:end]), start in controls, is_learned))
        return runs

    def transcript(self, chat: Messages, *, finds_answers: bool = True, is_whole: bool = False) -> list[Run]:
        """It stops at the last end token, unless it `is_whole`. Raises TokuiError if the template refuses the chat."""
        if not self._trusts_messages:
            chat = chat._replace(
                messages=self._controls.escaped(chat.messages), tools=self._controls.escaped(chat.tools)
            )
        whole = self.renderer.render(chat)
        text = self._up_to_last_end(whole)
        answers = answer_spans(self.renderer, chat, text, self._controls.pattern) if finds_answers else []
        return self._runs(whole if is_whole else text, answers)
