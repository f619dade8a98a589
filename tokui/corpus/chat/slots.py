"""A field's slot is the place that its name gives it in a question and its answer."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from tokui.corpus.chat.content import REASONINGS

KNOWN_NAMES = 4096  # So many are remembered, since every record of a corpus asks about the same few.


class Slot(IntEnum):
    OTHER = auto()
    SYSTEM = auto()
    HISTORY = auto()
    PASSAGE = auto()
    QUESTION = auto()
    CHOICES = auto()
    THOUGHT = auto()
    SOLUTION = auto()
    ANSWER = auto()
    REJECTED = auto()


ANSWERING = (Slot.SOLUTION, Slot.ANSWER)
# Of several answers, the one whose name is first here counts.
NAMES = {
    Slot.SYSTEM: ("system", "system_prompt", "system_message", "system_instruction"),
    Slot.HISTORY: ("history",),
    Slot.PASSAGE: ("context", "contexts", "passage", "article", "document", "story"),
    Slot.QUESTION: (
        *("instruction", "problem", "prompt", "query", "question", "question_text", "stem", "ctx", "q", "ask"),
        *("input", "inputs", "input_text", "指令", "问题", "提问", "题目", "问", "输入"),
    ),
    Slot.CHOICES: ("choices", "options", "endings", "选项"),
    Slot.THOUGHT: (*REASONINGS, "cot", "complex_cot"),
    Slot.SOLUTION: ("solution", "rationale", "explanation", "解析"),
    Slot.ANSWER: (
        *("chosen", "output", "response", "completion", "reply", "answer", "answers", "answer_key", "target"),
        *("targets", "ground_truth", "a", "回答", "答案", "回复", "答", "输出"),
    ),
}
_SLOTS = {name: slot for slot, names in NAMES.items() for name in names}
_SAID = r"(?:answer|response|resp|output|completion|reply|solution|summary|conversation|message|text)s?"
_BAD = r"rejected|reject|non_preferred|not_preferred|dispreferred|unpreferred"
_REJECTED = re.compile(
    rf"(?:.*_)?(?:{_BAD})(?:_.*)?|(?:incorrect|wrong|bad|worse|neg|negative|losing|hallucinated)_{_SAID}"
    r"|distractors?_?\d*|response_k|错误答案"
)
CHOSEN = re.compile(
    rf"chosen|accepted|preferred|response_j|{_SAID}_(?:chosen|accepted|preferred)|正确答案"
    rf"|(?:chosen|accepted|preferred|best|better|correct|right|good|pos|positive|winning)_{_SAID}"
)
ONE_REJECTED = re.compile(rf"(?:{_SAID}_)?(?:{_BAD})(?:_{_SAID})?_?\d*|(?!.*(?:{_BAD})).*")
"""Among the names of what is rejected, this matches an answer's, and not its score's, model's or critique's."""
REVISED = re.compile(r"(?:revised|revision|corrected|improved)_(?:answer|response|output)")
SIDE = re.compile(rf"(?:model_)?(?:{_SAID}|human_ref)(?:_|(?=\d))(?P<side>[a-d0-9])")
"""This matches the name of one of several answers that are compared."""
_ANSWER = re.compile(
    r"\w+_(?:answer|response|output|completion|reply|solution)s?|(?:answer|response|output|target)_text"
)
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|[ -]+")


@lru_cache(KNOWN_NAMES)
def plain_name(key: object) -> str:
    """`answerKey` and `Answer Key` are `answer_key`."""
    return _WORD_START.sub("_", str(key).strip()).lower()


@lru_cache(KNOWN_NAMES)
def slot_of(key: object) -> Slot:
    name = plain_name(key)
    if name in _SLOTS:
        return _SLOTS[name]
    if _REJECTED.fullmatch(name):
        return Slot.REJECTED
    is_answer = CHOSEN.fullmatch(name) or SIDE.fullmatch(name) or _ANSWER.fullmatch(name)
    return Slot.ANSWER if is_answer else Slot.OTHER


@lru_cache(KNOWN_NAMES)
def slot_at(path: str) -> Slot:
    """The innermost name that says anything decides, but all within a rejected answer is rejected."""
    slots = [slot for key in path.split(".") if (slot := slot_of(key)) is not Slot.OTHER]
    if Slot.REJECTED in slots:
        return Slot.REJECTED
    return slots[-1] if slots else Slot.OTHER
