"""A dialog's text. Textual wraps only at spaces, and Chinese has none."""

from textual.content import Content
from textual.geometry import Size
from textual.widgets import Static

from tokui.core.display import visible_lines
from tokui.ui.widgets.lines import paragraph


class Prose(Static):
    def __init__(self, text: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(Content(visible_lines(text)), id=id, classes=classes)
        self._text, self._ink = text, ""

    def say(self, text: str, ink: str = "") -> None:
        self._text, self._ink = text, ink
        self.update(Content(visible_lines(text)))

    def _rows(self, width: int) -> list[str]:
        return [line[0].text for line in paragraph(self._text, max(1, width))]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content.styled("\n".join(self._rows(self.size.width)), self._ink)
