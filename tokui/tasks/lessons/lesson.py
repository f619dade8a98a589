"""A lesson is pages. Each may ask for a prediction, wait for an action, and say what there is to see."""

from collections.abc import Iterator
from typing import NamedTuple

from tokui.core.i18n import tr
from tokui.tokenizer.recipe import Recipe


class Setup(NamedTuple):
    """A setup is a state of the explorer. A page starts from one, and may wait for another."""

    corpus: tuple[str, ...]
    """These are paths, or with `is_inline` the one text itself."""
    is_inline: bool
    recipe: Recipe
    step: int | None
    """None stands for the end of training."""
    text: str | None
    """This is the text in the Tokenize pane. With None, any will do."""
    tab: str
    token: str | None = None
    """This token is under a cursor. Only the learner can put it there."""


class Page(NamedTuple):
    start: Setup
    end: Setup
    """The learner's action leads here."""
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
    """Double the braces of a lesson's text, as the catalogue has them, since they are not fields."""
    return text.replace("{", "{{").replace("}", "}}")
