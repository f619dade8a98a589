"""Run a command up to its swap. From there, fork it again and again, and SIGKILL each fork one step later.

`python killing.py FOLDER ARGUMENT...` works in FOLDER-whole, a copy of FOLDER, where the command must write in `out`.
What each kill left is in FOLDER-1, FOLDER-2 and so on. A step is any move or removal of a file.
"""

import itertools
import os
import shutil
import signal
import sys

from tokui.__main__ import main
from tokui.core import atomic

STEPS = ("os.rename", "os.remove", "os.rmdir")


def die_at(last):
    steps = itertools.count(1)

    def count_step(event, _):
        if event in STEPS and next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_step)


def forking_swap(*arguments, swap=atomic.swap):
    ready = shutil.copytree("out", f"{folder}-ready")
    for step in itertools.count(1):
        if os.fork() == 0:
            die_at(step)
            return swap(*arguments)
        if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
            os._exit(status)  # That fork ran to the end.
        os.renames("out", f"{folder}-{step}/out")
        shutil.copytree(ready, "out")


if __name__ == "__main__":
    folder, atomic.swap = sys.argv.pop(1), forking_swap
    os.chdir(shutil.copytree(folder, f"{folder}-whole"))
    os._exit(main())
