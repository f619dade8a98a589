"""Results go to standard output. Progress and warnings go to standard error."""

import json
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokui.core.i18n import tr
from tokui.core.progress import OnProgress, Progress
from tokui.core.text import distinct_name, visible
from tokui.tokenizer.tokenizer import Tokenizer


def say(*lines: str) -> None:
    print("\n".join(map(visible, lines)))


def warn(message: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        print(f"tokui: {visible(message)}", file=sys.stderr)


def opened(name: str) -> Tokenizer:
    """Open the tokenizer that an argument names, and warn of anything that was guessed."""
    from tokui.formats.load import open_tokenizer

    tokenizer = open_tokenizer(name)
    for warning in tokenizer.warnings:
        warn(warning)
    return tokenizer


def label_of(name: str, among: Collection[str] = ()) -> str:
    """Shorten the path of a tokenizer in a deep folder, for a caption or a table. A Hub id stays whole."""
    return distinct_name(name, among, least=2) if len(Path(name).parts) > 2 else name


def print_json(value: Any) -> None:
    # JSON leaves C1 controls and bidi overrides raw, and a terminal would obey them.
    text = json.dumps(value, ensure_ascii=False)
    if sys.stdout.isatty():
        text = "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in text)
    print(text)


@contextmanager
def progress_bar() -> Iterator[OnProgress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn(tr("left")),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        stage, task = "", bar.add_task(tr("Starting"), total=None)

        def show(progress: Progress) -> None:
            nonlocal stage, task
            if progress.stage != stage:
                bar.remove_task(task)
                stage, task = progress.stage, bar.add_task(progress.stage.label, total=progress.total)
            bar.update(task, completed=progress.done, total=progress.total)

        yield show
