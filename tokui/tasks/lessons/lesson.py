"""A lesson is pages. Each may ask for a prediction, wait for an action, and say what there is to see."""

from collections.abc import Iterator
from typing import NamedTuple

from tokui.core.i18n import tr
from tokui.tokenizer.recipe import Recipe


class Setup(NamedTuple):
    """A state of the explorer. It can be set up, and it can be waited for."""

    corpus: str
    """A path, or with `is_inline` the text itself."""
    is_inline: bool
    recipe: Recipe
    step: int | None
    """None is the end of training."""
    text: str | None
    """In the Tokenize pane. None is any."""
    tab: str
    token: str | None = None
    """The one under a cursor. Only the learner can put it there."""


class Page(NamedTuple):
    start: Setup
    end: Setup
    """Where the learner's action leads."""
    ask: str
    choices: tuple[str, ...]
    answer: str
    hides_table: bool
    """The table would give an answer away. A page that asks shows it once the learner has predicted."""
    do: str
    say: str


class Lesson(NamedTuple):
    name: str
    title: str
    pages: tuple[Page, ...]
    is_shipped: bool = False

    def shown(self, text: str) -> str:
        """Translate a text of a shipped lesson. A user's own lesson is shown as it was written."""
        message = message_of(text)
        return tr(message) if self.is_shipped else text

    def texts(self) -> Iterator[str]:
        yield self.title
        for page in self.pages:
            yield from filter(None, (page.ask, *page.choices, page.do, page.say))


def message_of(text: str) -> str:
    """A lesson's text as the catalogue has it. Its braces are not fields."""
    return text.replace("{", "{{").replace("}", "}}")
