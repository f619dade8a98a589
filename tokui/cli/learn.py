"""`tokui learn`: open the explorer on a lesson, or on the list of them."""

from tokui.cli.parsing import command_parser
from tokui.core.messages import tr
from tokui.tasks.launch import Launch
from tokui.tasks.lessons.course import NAMES, find_lesson


def parse(arguments: list[str]) -> Launch:
    parser = command_parser("learn")
    about = tr("One of {names}; or a TOML file of your own. Without it, choose from a list.", names=", ".join(NAMES))
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help=about)
    name = parser.parse_args(arguments).lesson
    return Launch(learns=True, lesson=None if name is None else find_lesson(name))
