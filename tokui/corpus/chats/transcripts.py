"""A chat that is one string with `Human:` and `Assistant:` before its turns, as in HH-RLHF."""

import re

from tokui.corpus.chats.value import ASSISTANT, USER, Kind, Part, Turn

_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")


def transcript_turns(path: str, text: object) -> list[Turn]:
    """There are none unless it opens with the human's, and the assistant has one."""
    if not isinstance(text, str) or not _SPEAKER.match(text):
        return []
    _, *pieces = _SPEAKER.split(text)
    speakers, words = pieces[::2], pieces[1::2]
    if speakers[0] != "Human" or "Assistant" not in speakers:
        return []
    return [
        Turn(USER if speaker == "Human" else ASSISTANT, [Part(Kind.TEXT, path, said.strip())])
        for speaker, said in zip(speakers, words, strict=True)
        if said.strip()
    ]
