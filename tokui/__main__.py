"""This is the entry point. It runs a command, or opens the explorer."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from tokui.cli.parser import COMMANDS, without_locale
from tokui.cli.streams import drop_native_messages, drop_unwritable_output, has_lost_its_reader, set_up_streams
from tokui.core.errors import TokuiError, explain, without_panics
from tokui.core.i18n import tr
from tokui.core.locales import chosen_locale, use_locale
from tokui.core.progress import listen
from tokui.core.system import cores, cpu_quota, limit_freed_memory
from tokui.core.text import visible, visible_lines

WRITING_FILES = ("train", "extend", "shrink", "convert", "prepare", "clean")
"""These write files. The other commands' only result is their output."""
_OTHER_INTERRUPTS = ("SIGHUP", "SIGTERM", "SIGBREAK")


def _complain(message: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        print(f"tokui: {visible_lines(message)}", file=sys.stderr)


def _interrupt_on_hangup() -> None:
    """A dropped connection, a `kill` or Ctrl+Break then unwinds like Ctrl+C. Under `nohup` it stays ignored."""
    for name in _OTHER_INTERRUPTS:
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _go_on_to_the_end() -> None:
    """Once files move, stopping would only make the message and the exit status untrue."""
    for name in ("SIGINT", *_OTHER_INTERRUPTS):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)


def _write_files(command: str, arguments: list[str]) -> int:
    from tokui.core.atomic import before_result_moves

    try:
        with before_result_moves(_go_on_to_the_end):
            _run(command, arguments)
    except KeyboardInterrupt:
        _complain(tr("interrupted. The output was not written, and what was there is unchanged."))
        return 130
    return 0


def _run(command: str, arguments: list[str]) -> None:
    import_module(f"tokui.cli.{command}").main(arguments)
    sys.stdout.flush()


def _limit_native_threads() -> None:
    # NumPy's BLAS is never called, and its threads are slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if cpu_quota():
        # These size the thread pools of the Rust libraries and of Arrow.
        for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ.setdefault(variable, str(cores()))


def _tune_memory(command: str) -> None:
    if command in ("count", "encode", "train"):  # They make an object or two for each token, and no cycles.
        gc.set_threshold(1_000_000)
    if command in ("count", "eval", "prepare"):
        limit_freed_memory(cores())


def _dispatch(arguments: list[str], has_output: bool) -> int:
    is_lesson, is_pager = arguments[:1] == ["learn"], arguments[:1] == ["view"]
    if arguments and arguments[0] in COMMANDS and not (is_lesson or is_pager):
        _tune_memory(arguments[0])
        if arguments[0] in WRITING_FILES:
            return _write_files(arguments[0], arguments[1:])
        if not has_output:
            raise TokuiError(tr("Standard output is closed, so the result has nowhere to go."))
        _run(arguments[0], arguments[1:])
        return 0
    gc.disable()  # Collecting among the modules being imported would take a fifth of the start.
    try:
        return _explore(arguments, is_lesson, is_pager)  # It collects again once the app is built.
    finally:
        gc.enable()


def _explore(arguments: list[str], is_lesson: bool, is_pager: bool) -> int:
    if is_lesson:
        launch = import_module("tokui.cli.explore").parse_learn(arguments[1:])
    elif is_pager:
        launch = import_module("tokui.cli.view").parse(arguments[1:])
    else:
        launch = import_module("tokui.cli.explore").parse(arguments)
    from tokui.ui.terminal import explore

    return explore(launch)


def main() -> int:
    _limit_native_threads()
    gc.set_threshold(50_000)  # At the usual 700, a tenth of the start goes on looking for cycles.
    atexit.register(gc.freeze)  # And so does a last look, just before the system frees all.
    has_output = sys.stdout is not None
    set_up_streams()
    if not os.environ.get("TOKUI_DEBUG"):
        drop_native_messages()
    listen(lambda news: _complain(visible(news)))
    _interrupt_on_hangup()
    try:
        locale, arguments = without_locale(sys.argv[1:])
        use_locale(chosen_locale(locale))
        with without_panics():
            return _dispatch(arguments, has_output)
    except KeyboardInterrupt:
        _complain(tr("interrupted."))
        return 130
    except Exception as error:
        if has_lost_its_reader(error):
            return 141
        if os.environ.get("TOKUI_DEBUG"):
            raise
        _complain(explain(error))
        return 1
    finally:
        drop_unwritable_output()


if __name__ == "__main__":
    sys.exit(main())
