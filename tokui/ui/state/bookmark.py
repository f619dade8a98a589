"""A bookmark says how far a learner has come. The functions say whether the explorer shows what a page speaks of."""

from typing import Literal, NamedTuple

from tokui.core.text import token_label
from tokui.corpus.loader import Corpus
from tokui.tasks.lessons.lesson import Lesson, Page, Setup
from tokui.training.trainer import Snapshot

PagePart = Literal["ask", "do", "say"]
"""A page is shown in these parts, in this order."""


class Bookmark(NamedTuple):
    lesson: Lesson
    number: int
    """Pages are numbered from 0."""
    part: PagePart
    prediction: str | None = None
    corpus: Corpus | None = None
    """This corpus was loaded for the page. It is None while the page is being set up."""
    has_strayed: bool = False

    @classmethod
    def at(cls, lesson: Lesson, number: int) -> "Bookmark":
        page = lesson.pages[number]
        return cls(lesson, number, "ask" if page.ask else "do" if page.do else "say")

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.number]

    @property
    def setup(self) -> Setup:
        return self.page.end if self.part == "say" else self.page.start

    @property
    def hides_table(self) -> bool:
        return self.page.hides_table and (self.part == "ask" or not self.page.ask)

    @property
    def is_on_last_page(self) -> bool:
        return self.number == len(self.lesson.pages) - 1


def has_recipe_of(setup: Setup, run: Snapshot) -> bool:
    """The recipe's limits are ignored, since going to a step can raise them."""
    return not run.steered and run.recipe.without_the_ignored().same_but_for_limits(setup.recipe.without_the_ignored())


def is_at_step_of(setup: Setup, run: Snapshot) -> bool:
    """A step that training never reaches stands for its end."""
    return run.step == setup.step or (bool(run.stopped) and (setup.step is None or run.step < setup.step))


def is_on_the_way(page: Page, run: Snapshot) -> bool:
    """Say whether stepping on, or back, still leads from the page's start to its end."""
    if page.start.step is None or page.end.step is None or page.start.recipe != page.end.recipe:
        return True
    first, last = sorted((page.start.step, page.end.step))
    return first <= run.step <= last


def points_at_token_of(setup: Setup, run: Snapshot, subject: tuple[int, ...]) -> bool:
    return setup.token is None or [token_label(run.vocabulary.data(token)) for token in subject] == [setup.token]
