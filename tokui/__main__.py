"""The entry point: a command, or the explorer."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

from tokui.cli.parsing import COMMANDS
from tokui.core.display import visible_lines
from tokui.core.errors import explain
from tokui.core.messages import tr


def _use_utf8() -> None:
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


def _interrupt_on_hangup() -> None:
    """A dropped connection or a `kill` then unwinds like Ctrl+C. Under `nohup` it stays ignored."""
    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _dispatch(arguments: list[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        import_module(f"tokui.cli.{arguments[0]}").main(arguments[1:])
        sys.stdout.flush()
        return 0
    from tokui.cli.explore import parse

    launch = parse(arguments)
    from tokui.ui.terminal import explore

    return explore(launch)


def main() -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tokui never calls BLAS, whose threads are slow to start.
    gc.set_threshold(50_000)  # At the usual 700, a tenth of the start goes on looking for cycles.
    atexit.register(gc.freeze)  # And so does a last look, just before the system frees all.
    _use_utf8()
    _interrupt_on_hangup()
    try:
        return _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        print("tokui: " + tr("interrupted."), file=sys.stderr)
        return 130
    except BrokenPipeError:  # As after `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("TOKUI_DEBUG"):
            raise
        print(f"tokui: {visible_lines(explain(error))}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
