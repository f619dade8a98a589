"""Run a program in a pseudo-terminal, type into it, and read what it draws. POSIX only."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import pyte


class Terminal:
    def __init__(self, command: Sequence[str], size: tuple[int, int] = (80, 24)) -> None:
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.received = 0
        self.asked_at = self.answered_at = time.perf_counter()
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            command,
            preexec_fn=lambda: os.login_tty(slave),
            pass_fds=[slave],
            env={**environment, "TERM": "xterm-256color"},
        )
        os.close(slave)

    @property
    def text(self) -> str:
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data for x in range(self._screen.columns)) for row in rows)

    def send(self, keys: str) -> None:
        self.asked_at = time.perf_counter()
        os.write(self._master, keys.encode())

    def read(self, wait: float) -> int:
        """Take one burst of output. It is timed before the emulator, which is slow, gets it."""
        data = b""
        with suppress(OSError):
            while select.select([self._master], [], [], 0.002 if data else wait)[0]:
                if not (part := os.read(self._master, 1 << 16)):
                    break
                data, self.answered_at = data + part, time.perf_counter()
        self._stream.feed(data)
        self.received += len(data)
        return len(data)

    def until(self, shown: str | Callable[[str], bool], patience: float = 120) -> float:
        """The seconds from the last key, or from the start, until the screen shows something."""
        deadline = time.perf_counter() + patience
        while not (shown in self.text if isinstance(shown, str) else shown(self.text)):
            ended = self.process.poll() is not None
            if (not self.read(0.05) and ended) or time.perf_counter() > deadline:
                raise TimeoutError(f"The screen never showed {shown!r}:\n{self.text}")
        return self.answered_at - self.asked_at

    def rest(self, quiet: float = 0.3) -> None:
        while self.read(quiet):
            pass

    def hang_up(self) -> None:
        with suppress(OSError):
            os.close(self._master)
        self._master = -1

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.hang_up()
