"""Put an opening and its answers together. Datasets repeat the opening inside each answer, or do not."""

from tokui.corpus.chats.value import ASSISTANT, SYSTEM, Chat, Part, Turn, shared_turns


def _spoken(turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != SYSTEM]


def _is_whole(answer: list[Turn]) -> bool:
    return bool(answer) and answer[0].role != ASSISTANT


def _without_answer(opening: list[Turn], answers: list[list[Turn]]) -> list[Turn]:
    """The opening may be the whole of the chosen chat."""
    for answer in answers:
        if 0 < len(answer) < len(opening) and shared_turns(opening[-len(answer) :], answer) == len(answer):
            return opening[: -len(answer)]
    return opening


def with_system(system: list[Turn], turns: list[Turn]) -> list[Turn]:
    return turns if shared_turns(system, turns) == len(system) else system + turns


def _new_parts(prompt: list[Turn], answers: list[list[Turn]]) -> list[Part]:
    known = {part.text.strip() for answer in answers for turn in answer for part in turn.parts}
    return [part for turn in prompt for part in turn.parts if part.text.strip() not in known]


def answered_prompt(prompt: list[Turn], answers: list[list[Turn]]) -> list[Chat]:
    """An answer that is a whole chat needs no prompt."""
    if all(map(_is_whole, answers)):
        return [Chat(answer, asides=_new_parts(prompt, answers)) for answer in answers]
    return [Chat(answer if _is_whole(answer) else prompt + answer) for answer in answers]


def answered_talk(talk: list[Turn], answers: list[list[Turn]]) -> list[Chat]:
    """An answer goes on from the talk, unless it starts as the talk does."""
    spoken = _spoken(talk)
    shared = [shared_turns(spoken, _spoken(answer)) if _is_whole(answer) else 0 for answer in answers]
    if not any(shared):
        opening = _without_answer(talk, answers)
        return [Chat(opening + answer) for answer in answers]
    system = [turn for turn in talk if turn.role == SYSTEM]
    chats = [Chat(with_system(system, answer)) for answer in answers]
    return chats if max(shared) == len(spoken) else [Chat(talk), *chats]
