"""What became of a document."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokui.corpus.cleaning.candidates import Form
from tokui.corpus.cleaning.reasons import UNREADABLE, Reason
from tokui.corpus.documents import Document


@dataclass(slots=True)
class Verdict:
    number: int
    """Its place in the corpus, from 1."""
    source: int
    document: Document
    dropped_by: str | None = None
    reason: Reason | None = None
    """Set if it was dropped, or if anything was cut from it."""
    cut: Sequence[str] = ()
    form: Form = Form.TEXT

    @property
    def is_unread(self) -> bool:
        """The report counts it as skipped, and no filter has seen it."""
        return self.dropped_by == UNREADABLE

    @property
    def filter(self) -> str:
        """The one that took `lost`."""
        return self.dropped_by or "repeats"

    @property
    def lost(self) -> str:
        return self.document.text if self.dropped_by else "".join(self.cut)
