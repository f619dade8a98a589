"""Render a short chat, and hold what the template writes to what the tokenizer and generation expect."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tokui.analysis.check.finding import Code, Finding, Severity, Subject
from tokui.core.errors import TokuiError
from tokui.core.i18n import headed, listed, tr
from tokui.corpus.chat.message import ASSISTANT, SYSTEM, USER, Messages
from tokui.formats.gguf.reader import is_from_gguf
from tokui.tokenizer.chat_template.render import Renderer, TemplateFails
from tokui.tokenizer.chat_template.validation import MARKER
from tokui.tokenizer.pipeline import opening_of

# Not translated: the template renders them.
QUESTION, ANSWER, NEXT_QUESTION = "Question1", "Answer2", "Question3"
_TURNS = ((USER, QUESTION), (ASSISTANT, ANSWER), (USER, NEXT_QUESTION))
SHOWN = 60


def _forms() -> Iterator[list[dict[str, Any]]]:
    """Some templates insist on a system message, and some on content in parts."""
    for turns in (_TURNS, ((SYSTEM, "?"), *_TURNS)):
        yield [{"role": role, "content": text} for role, text in turns]
        yield [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns]


class TrialChat:
    """This is one question and its answer, as the template writes them. Making one may raise TokuiError."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._tokenizer = subject, subject.tokenizer
        renderer, problems = Renderer(self._tokenizer), []
        for messages in _forms():
            try:
                self.text = renderer.render(Messages(messages[:-1], []))
            except TemplateFails as problem:
                problems.append(problem)
                continue
            if QUESTION in self.text and ANSWER in self.text:
                self._renderer, self._messages = renderer, messages
                self.closing = self.text.rpartition(ANSWER)[2]
                return
            problems.append(TemplateFails(tr("It leaves a message out, and writes {text!r:.80}.", text=self.text)))
        raise problems[0]

    @cached_property
    def ids(self) -> list[int]:
        return self._tokenizer.encode(self.text)

    @cached_property
    def _before_next_question(self) -> str:
        try:
            text = self._renderer.render(Messages(self._messages, []))
        except TokuiError:
            return ""
        return text.rpartition(ANSWER)[2].partition(NEXT_QUESTION)[0]

    @cached_property
    def stop_written(self) -> str | None:
        """Generation stops at this token after the answer. In GLM that is the one that opens the next turn."""
        tokenizer, stops = self._tokenizer, self._subject.stops
        known = [token for token in stops.ids if token in tokenizer.vocabulary] if stops else []
        texts = list(map(tokenizer.vocabulary.spelled, known)) if stops else [tokenizer.end_token or ""]
        for after in (self.closing, self._before_next_question):
            if written := [text for text in texts if text and tokenizer.id_of(text) is not None and text in after]:
                return min(written, key=after.index)
        ordinary = (token for token in tokenizer.encode(self.closing) if token in known)  # It may be a newline.
        return next(map(tokenizer.vocabulary.spelled, ordinary), None)

    @cached_property
    def end_written(self) -> str | None:
        """The template ends the answer with this token or marker, whether or not generation stops at it."""
        end, closing = self._tokenizer.end_token, self.closing.lstrip()
        if self.stop_written or (end and end in closing):
            return self.stop_written or end
        marker = MARKER.match(closing)
        texts = [*(token.content for token in self._tokenizer.added if token.special), marker[0] if marker else ""]
        first = max(filter(closing.startswith, texts), key=len)
        opens_a_turn = self.text.lstrip().startswith(first)
        return None if opens_a_turn else first


def trial_chat(subject: Subject) -> tuple[TrialChat | None, list[Finding]]:
    if subject.tokenizer.chat_template is None:
        return None, []
    try:
        return TrialChat(subject), []
    except TokuiError as error:
        message = tr("The chat template cannot write a question and its answer.")
        cure = tr("Mend the template, and put it in with `tokui extend --chat-template FILE`.")
        return None, [Finding(Code.TEMPLATE_FAILS, Severity.ERROR, message, str(error), cure)]


def missing_end(subject: Subject, chat: TrialChat) -> Iterator[Finding]:
    if chat.end_written:
        return
    end = subject.role_id("eos_token")
    yield Finding(
        Code.TEMPLATE_LACKS_END,
        Severity.ERROR,
        tr("The chat template writes no end token after an answer, so a model trained on it never learns to stop."),
        tr("A chat ends with {text!r}.", text=chat.text[-SHOWN:]),
        tr(
            "Write {code} after each answer in the template, and put it in with `tokui extend --chat-template FILE`.",
            code="{{ eos_token }}",
        ),
        () if end is None else (end,),
    )


def _unheeded_end(subject: Subject, chat: TrialChat) -> Iterator[Finding]:
    if chat.stop_written or not (end := chat.end_written):
        return
    recipe = subject.recipe
    if not subject.stops and recipe and (recipe.base or recipe.like) and not (recipe.eos or recipe.chat_template):
        return  # The template and the end token are a published model's, whose config may well stop at both.
    token, stops, own = subject.tokenizer.id_of(end), subject.stops, subject.role_id("eos_token")
    file, ids = stops or ("tokenizer_config.json", () if own is None else (own,))
    # A base model often carries the template of its chat model, and has not learned that one's end.
    is_borrowed = token != own and subject.scores is not None and token in subject.scores.untrained
    is_certain = stops and not is_from_gguf(subject.tokenizer)  # llama.cpp has more ways to find an end.
    yield Finding(
        Code.END_NOT_STOPPED,
        Severity.ERROR if is_certain and not is_borrowed else Severity.WARNING,
        tr("The chat template ends an answer with {end}, and generation does not stop there.", end=end),
        tr(
            "The template writes {end}, and {file} stops at: {stops}.",
            end=end if token is None else subject.named(token),
            file=file,
            stops=subject.first_named(ids) or tr("none"),
        ),
        tr("Make it the end token in every file."),
        tuple(one for one in (token, *ids) if one is not None),
        subject.mending([("--eos", end)]),
    )


def _double_bos(subject: Subject, chat: TrialChat) -> Iterator[Finding]:
    opening = opening_of(subject.tokenizer.pipeline.post_processor)
    if opening and chat.ids[: len(opening)] == opening:
        yield Finding(
            Code.DOUBLE_BOS,
            Severity.WARNING,
            tr(
                "The chat template and the post-processor both write {bos}, so a rendered chat that is then encoded "
                "starts with two.",
                bos=subject.first_named(opening),
            ),
            tr("Its ids start with {ids}.", ids=[*opening, *chat.ids[: len(opening) + 2]]),
            tr(
                "Encode a rendered chat with add_special_tokens=False, as apply_chat_template does. "
                "To rule it out, take the token out of post_processor in tokenizer.json."
            ),
            tuple(opening),
        )


def _split_markers(subject: Subject, chat: TrialChat) -> Iterator[Finding]:
    tokenizer = subject.tokenizer
    roles = [text for role, text in tokenizer.roles.items() if role in ("bos_token", "eos_token")]
    markers = dict.fromkeys([*MARKER.findall(chat.text), *roles])
    if not chat.stop_written:
        markers.pop(chat.end_written, None)  # The finding on the end has it.
    whole = [tokenizer.vocabulary.spelled(token) for token in chat.ids]
    if not (split := [text for text in markers if whole.count(text) < chat.text.count(text)]):
        return
    is_new = all(tokenizer.id_of(text) is None for text in split)
    yield Finding(
        Code.MARKER_SPLIT,
        Severity.WARNING,
        tr("The chat template writes markers that are cut up like ordinary text: {markers}.", markers=listed(split)),
        headed(split[0], str(tokenizer.encode(ANSWER + split[0])[len(tokenizer.encode(ANSWER)) :])),
        tr("If the model was not trained on them that way, make each a special token.")
        if is_new
        else tr("List each in added_tokens, with normalized and single_word set to false."),
        command=subject.mending(("--special", text) for text in split) if is_new else (),
    )


def chat_findings(subject: Subject, chat: TrialChat) -> Iterator[Finding]:
    for find in (missing_end, _unheeded_end, _double_bos, _split_markers):
        yield from find(subject, chat)
