"""A user's program: it uses all of docs/library.md, and every command, flag and JSON key.

    python tests/compatibility/program.py

It knows only what is public, so it runs on any release. It prints the answers that it got, as JSON.
"""

import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from program_commands import command_answers, write_inputs
from program_library import library_answers


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_STATE_HOME"] = os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(Path(folder, "state"))
        write_inputs()
        answers = library_answers() | command_answers()
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
