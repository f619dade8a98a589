"""Why a document goes."""

from typing import NamedTuple

from tokui.core.messages import tr, translatable


class Reason(NamedTuple):
    """Programs read its English in --rejected files, so a wording that is released never changes."""

    wording: str
    detail: int | str = ""

    @property
    def recorded(self) -> str:
        return self.wording.format(detail=self.detail)

    @property
    def shown(self) -> str:
        return tr(self.wording, detail=self.detail)


NAMED = "{detail}"  # A language, a term or a function, which is its own reason.
COPY = translatable("a copy of document {detail}")
NEAR_COPY = translatable("nearly document {detail}")
ALL_REPEATED = Reason(translatable("nothing but repeated passages"))
CUT_OUT = Reason(translatable("cut out"))
TOO_SHORT = Reason(translatable("too short"))
MOJIBAKE = Reason(translatable("mojibake"))
SYMBOLS = Reason(translatable("mostly symbols"))
REPETITIVE = Reason(translatable("one phrase over and over"))
RANDOM = Reason(translatable("random characters"))
NO_TEXT = Reason(translatable("no text in it"))
UNPARSED = Reason(translatable("cannot be parsed"))

UNREADABLE = "unreadable"  # In place of a filter, for a record that was skipped.
