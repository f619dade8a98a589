"""Take over the terminal, and save the run however the explorer ends."""

import asyncio
import gc
import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.shell import command_line
from tokui.core.text import visible
from tokui.corpus.selection import STANDARD_INPUT
from tokui.tasks.launch import Launch

if TYPE_CHECKING:
    from tokui.ui.app import Explorer

PATIENCE = 5.0  # A job gets this many seconds to notice that it is cancelled.


def _claim_keyboard(launch: Launch) -> Launch:
    """Textual reads keys from descriptor 0, so a piped corpus moves aside for the terminal."""
    no_terminal = TokuiError(
        tr("The explorer needs a terminal; over SSH use `ssh -t`. `tokui train` and `tokui encode` work without one.")
    )
    if sys.__stdin__ is None or not (sys.stdout.isatty() and sys.stderr.isatty()):
        raise no_terminal
    if os.isatty(0):
        if launch.selection.is_piped:
            raise TokuiError(tr("`-` reads a piped corpus, as in: cat corpus.txt | tokui -"))
        return launch
    try:
        keyboard = os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDWR)
    except OSError:
        raise no_terminal from None
    sys.stdin = open(os.dup(0), encoding="utf-8")  # noqa: SIM115
    os.dup2(keyboard, 0)
    os.close(keyboard)
    if launch.selection or launch.resume or launch.learns:
        return launch
    return replace(launch, selection=replace(launch.selection, sources=(STANDARD_INPUT,)))


def _save(app: "Explorer") -> None:
    app.controller.store.worker.stop(PATIENCE)
    try:
        path = app.controller.store.save()
        command = command_line(["tokui", "--resume", str(path)])
        message = path and tr("The run is saved. Return to it with: {command}", command=command)
    except (TokuiError, OSError) as error:
        message = tr("The run could not be saved. {reason}", reason=explain(error))
    with suppress(OSError):
        if message:
            print(visible(message), file=sys.__stderr__, flush=True)


async def _run(app: "Explorer") -> None:
    if sys.platform != "win32":

        def hang_up(*_: Any) -> None:
            # Textual would wait for ever to restore a terminal that has gone.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            _save(app)
            os._exit(128 + signal.SIGHUP)

        signal.signal(signal.SIGHUP, hang_up)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, app.call_later, app.exit, None, 128 + number)
    await app.run_async()


def explore(launch: Launch) -> int:
    launch = _claim_keyboard(launch)
    from tokui.ui.app import Explorer
    from tokui.ui.widgets.keys import teach_parser_alt

    teach_parser_alt()
    sys.setswitchinterval(0.001)  # Keys then wait less for the thread that trains.
    app = Explorer(launch)
    gc.freeze()
    gc.enable()
    try:
        asyncio.run(_run(app))
    finally:
        _save(app)
    # A thread that is stuck on a silent pipe holds a lock that Python would want.
    if launch.paged or not app.controller.store.worker.stop():
        os._exit(app.return_code or 0)
    return app.return_code or 0
