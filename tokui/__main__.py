"""The entry point: a command, or the explorer."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from tokui.cli.parsing import COMMANDS, without_locale
from tokui.cli.streams import drop_unwritable_output, has_lost_its_reader, set_up_streams
from tokui.core.announcing import listen
from tokui.core.display import visible, visible_lines
from tokui.core.errors import TokuiError, explain
from tokui.core.locales import chosen_locale, use_locale
from tokui.core.messages import tr

WRITING_FILES = ("train", "extend", "shrink", "convert", "prepare", "clean")
"""The other commands' only result is their output."""


def _complain(message: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        print(f"tokui: {visible_lines(message)}", file=sys.stderr)


def _interrupt_on_hangup() -> None:
    """A dropped connection, a `kill` or Ctrl+Break then unwinds like Ctrl+C. Under `nohup` it stays ignored."""
    for name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _dispatch(arguments: list[str], has_output: bool) -> int:
    is_lesson = arguments[:1] == ["learn"]
    if arguments and arguments[0] in COMMANDS and not is_lesson:
        if not has_output and arguments[0] not in WRITING_FILES:
            raise TokuiError(tr("Standard output is closed, so the result has nowhere to go."))
        import_module(f"tokui.cli.{arguments[0]}").main(arguments[1:])
        sys.stdout.flush()
        return 0
    if is_lesson:
        launch = import_module("tokui.cli.learn").parse(arguments[1:])
    else:
        launch = import_module("tokui.cli.explore").parse(arguments)
    from tokui.ui.terminal import explore

    return explore(launch)


def main() -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tokui never calls BLAS, whose threads are slow to start.
    gc.set_threshold(50_000)  # At the usual 700, a tenth of the start goes on looking for cycles.
    atexit.register(gc.freeze)  # And so does a last look, just before the system frees all.
    has_output = sys.stdout is not None
    set_up_streams()
    listen(lambda news: _complain(visible(news)))
    _interrupt_on_hangup()
    try:
        locale, arguments = without_locale(sys.argv[1:])
        use_locale(chosen_locale(locale))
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
