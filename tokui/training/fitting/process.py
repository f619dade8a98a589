"""Run the training process, and end it when asked."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor, Stage

COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]


def train_in_child(name: str, settings: list[Any], batches: Iterable[list[str]], monitor: Monitor) -> dict[str, Any]:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
        child = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=output, stderr=complaints)
        assert child.stdin is not None
        try:
            for message in chain([settings], batches, [None]):
                try:
                    child.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
                    child.stdin.flush()
                except OSError:  # The child has died. Windows does not call that a broken pipe.
                    break
            while child.poll() is None:
                monitor.report(Stage.TRAINING)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.1)
        finally:
            child.kill()
            child.wait()
            with suppress(OSError):
                child.stdin.close()
        output.seek(0)
        complaints.seek(0)
        if child.returncode:
            reason = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
            if reason:
                raise TokuiError(tr("Training {name} failed: {reason}", name=name, reason=reason))
            raise TokuiError(
                tr("Training {name} failed: its process was killed. If memory ran out, use --sample.", name=name)
            )
        return json.load(output)
