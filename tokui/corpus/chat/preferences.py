"""In a record that compares answers, find which are good and which are not."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tokui.corpus.chat.slots import CHOSEN, KNOWN_NAMES, ONE_REJECTED, REVISED, SIDE, Slot, plain_name, slot_of
from tokui.corpus.field_paths import as_list, leaves, unpacked

LABELS = ("label", "kto_tag")
"""Where one of these is false, the record's only answer is a bad one."""
_WINNER = re.compile(
    r"winner(?:_model)?|better(?:_response)?(?:_id)?|(?:human_|overall_)?preference|preferred|choice|chosen|verdict"
    r"|vote|best(?:_index|_idx)?|labels?"
)
_MERIT = re.compile(
    r"(?:\w+_)?(?:score|rating|reward|upvote|vote)s?|selected|chosen|(?:is_)?(?:correct|accepted|best)|correctness\w*"
    r"|labels?"
)
_RANK = re.compile(r"rank(?:s|ing)?")
_SIDE_MERIT = re.compile(r"(?:winner|score|rating|reward)(?:_model|_response)?_?(?P<side>[a-d0-9])")
_LISTS = ("completions", "responses", "answers", "outputs", "generations", "candidates", "summaries")
_WORDS = ("response", "answer", "text", "content", "completion", "output")
_TIES = ("tie", "draw", "equal", "same", "both", "both_good")


class Preference(NamedTuple):
    good: list[Any]
    """The answers are as the record has them. Two are good after a tie, and none if both are bad."""
    bad: list[Any]


@lru_cache(KNOWN_NAMES)
def is_verdict(key: object) -> bool:
    """Tell whether a field of that name may say which answer is right."""
    name = plain_name(key)
    is_about_one = _SIDE_MERIT.fullmatch(name) or name in (*LABELS, "winner_tie")
    return bool(is_about_one or _WINNER.fullmatch(name) or _MERIT.fullmatch(name) or _RANK.fullmatch(name))


@lru_cache(KNOWN_NAMES)
def _may_compare(keys: tuple[Any, ...]) -> bool:
    names = [plain_name(key) for key in keys]
    are_answers = (SIDE.fullmatch(name) or REVISED.fullmatch(name) or name in _LISTS for name in names)
    return any(are_answers) or Slot.REJECTED in map(slot_of, names)


def _number(value: Any) -> float | None:
    """A table has its numbers and booleans as text."""
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if number == number else None


def _named(fields: dict[str, Any]) -> Preference | None:
    """Find answers whose names say which is good, as `chosen` and `rejected` do."""
    names = [name for name in fields if slot_of(name) is Slot.REJECTED and ONE_REJECTED.fullmatch(name)]
    bad = [fields[name] for name in names if leaves(fields[name])]
    good = [value for name, value in fields.items() if CHOSEN.fullmatch(name) and leaves(value)]
    if not bad or not (good or any(CHOSEN.fullmatch(name) for name in fields)):
        others = [value for name, value in fields.items() if slot_of(name) is Slot.ANSWER and leaves(value)]
        return Preference(others[:1], bad) if bad and others else None
    return Preference([fields["chosen"]] if leaves(fields.get("chosen")) else good[:1], bad)


def _revised(fields: dict[str, Any]) -> Preference | None:
    """An answer that was written again after a critique replaces the first."""
    answers = {name: value for name, value in fields.items() if slot_of(name) is Slot.ANSWER and leaves(value)}
    good = [value for name, value in answers.items() if REVISED.fullmatch(name)][:1]
    return Preference(good, [value for value in answers.values() if value not in good][:1]) if good else None


def _in_order_of_merit(record: dict[Any, Any]) -> Preference | None:
    """LLaMA-Factory's first form of a pair is an Alpaca record with two outputs, the better one first."""
    outputs = record.get("output")
    is_pair = type(outputs) is list and len(outputs) == 2 and all(isinstance(text, str) for text in outputs)
    return Preference(record["output"][:1], record["output"][1:]) if is_pair and "instruction" in record else None


def _winners(name: str, value: Any, sides: list[str]) -> list[str] | None:
    """Give the winning sides that one field names, or None if it cannot be understood."""
    said, number = plain_name(str(value)), _number(value)
    if "bad" in said or said == "neither":
        return []
    if said in _TIES:
        return sides
    if number is None:
        return [side for side in sides if re.fullmatch(rf"(?:[a-z_]*_|[a-z_]*(?=\d))?{side}", said)] or None
    if name == "overall_preference":  # HelpSteer's is below 0 for the first answer.
        return sides if number == 0 else [sides[number > 0]]
    if name == "labels" and sides == ["a", "b"]:  # SHP's is 1 for the first answer.
        return [sides[number == 0]]
    if name == "label" and sides != ["0", "1"]:  # It may count from 0, or from 1.
        return None
    return [side for side in sides if side == f"{number:g}"] or (sides if number == 0 and "1" in sides else None)


def _by_merit(fields: dict[str, Any], sides: list[str]) -> list[str] | None:
    merits = {found["side"]: _number(value) for name, value in fields.items() if (found := _SIDE_MERIT.fullmatch(name))}
    numbers = [number for side in sides if (number := merits.get(side)) is not None]
    if len(numbers) < len(sides):
        return None
    return [side for side, number in zip(sides, numbers, strict=True) if number == max(numbers)]


def _compared(fields: dict[str, Any]) -> Preference | None:
    """Find answers side by side, as in an arena. If the verdict cannot be understood, neither is taken for good."""
    answers: dict[str, Any] = {}
    for name, value in fields.items():
        if (found := SIDE.fullmatch(name)) and leaves(value):
            answers.setdefault(found["side"], value)
    if len(sides := sorted(answers)) < 2:
        return None
    verdicts = {name: value for name, value in fields.items() if _WINNER.fullmatch(name) and value not in (None, "")}
    is_asked = any(slot_of(name) in (Slot.QUESTION, Slot.HISTORY, Slot.PASSAGE) for name in fields)
    are_texts = any(name.startswith("text") and SIDE.fullmatch(name) for name in fields)
    if are_texts and not is_asked:  # Two texts with a label are a pair to classify.
        return None
    if "answer_c" in fields:  # They are the choices of a question.
        return None
    opinions = [*(_winners(name, value, sides) for name, value in verdicts.items()), _by_merit(fields, sides)]
    winners = next((opinion for opinion in opinions if opinion is not None), [] if verdicts else sides)
    return Preference([answers[side] for side in winners], [answers[side] for side in sides if side not in winners])


def _merits(fields: dict[str, Any], answers: list[Any]) -> Iterator[list[float | None]]:
    """Yield each way in which the record rates its answers: within each, in a list beside them, or by an index."""
    members = [{plain_name(key): value for key, value in item.items()} for item in answers if isinstance(item, dict)]
    within = {name: [member.get(name) for member in members] for name in (members[0] if members else ())}
    beside = {name: as_list(unpacked(value)) for name, value in fields.items()}
    for name, values in sorted([*within.items(), *beside.items()], key=lambda column: column[0] != "overall_score"):
        if len(values) == len(answers) and (_MERIT.fullmatch(name) or _RANK.fullmatch(name)):
            sign = -1 if _RANK.fullmatch(name) else 1
            yield [None if (number := _number(value)) is None else sign * number for value in values]
        elif len(values) == 1 and _WINNER.fullmatch(name) and _number(values[0]) in range(len(answers)):
            yield [float(place == _number(values[0])) for place in range(len(answers))]


def _words(answer: Any) -> Any:
    """Give an answer's own words, without its critique and its ratings."""
    if not isinstance(answer, dict):
        return answer
    fields = {plain_name(key): value for key, value in answer.items()}
    return next((fields[name] for name in _WORDS if fields.get(name)), None)


def _ranked(fields: dict[str, Any]) -> Preference | None:
    """Find a list of answers with their scores, of which the best is good."""
    for name in filter(fields.__contains__, _LISTS):
        answers = as_list(unpacked(fields[name]))
        texts = [_words(answer) for answer in answers]
        for merits in _merits(fields, answers) if len(answers) > 1 else ():
            rated = {place: merit for place, merit in enumerate(merits) if merit is not None and texts[place]}
            if rated:
                best = max(rated, key=rated.__getitem__)
                return Preference([texts[best]], [text for place, text in enumerate(texts) if text and place != best])
    return None


def preference_in(record: dict[Any, Any]) -> Preference | None:
    """Give None if the record compares no answers."""
    if not _may_compare(tuple(record)):
        return _in_order_of_merit(record)
    fields = {plain_name(key): value for key, value in record.items()}
    return _compared(fields) or _named(fields) or _revised(fields) or _ranked(fields)
