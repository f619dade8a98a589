"""Add the installed tokui to releases/: the files that it writes from the samples, and the answers that it gives.

    path/to/the/release/bin/python tests/compatibility/write_release.py

Run it once for each release, on POSIX, with the `test` extra. Never write a folder again: users hold files like these.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from program_commands import unused_flags
from stored_files import EXPORTS, PREPARED, RELEASES, TEXTS, course_of, runs_in, tokenizers_in

from tokui import ReadOptions, Recipe, TrainerModel, __version__

HERE = Path(__file__).resolve().parent
TOKUI = [sys.executable, "-m", "tokui"]
NEUTRAL_FOLDER = "/"  # A run records where its sources were named, and the samples are found from anywhere.


def output_of(*arguments):
    return subprocess.run([*TOKUI, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout.decode()


def pick(model, rank):
    pair = model.top_pairs(rank)[-1]
    model.merge(pair.left, pair.right)


def write_steered_run(folder):
    model = TrainerModel(Recipe.preset("gpt4", vocab_size=330, normalize="nfc", max_token_length=9))
    filters = {"exact": True, "near": True, "quality": True, "repeats": True}
    sources = ["samples/chinese.txt", "samples/english.txt", "samples/english.txt"]
    model.load(sources, ReadOptions(document="line", filters=filters))
    model.go_to(4)
    pick(model, 12)
    model.go_to(45)
    pick(model, 30)
    model.go_to(30)
    model.ban("he")  # The second pick now waits.
    model.ban("<0xE4><0xB8>")
    model.go_to(22)
    model.export(folder)
    run = json.loads((folder / "tokui.json").read_bytes())
    assert run["waiting_picks"] and run["step"] < len(run["merges"])
    assert any(merge.get("picked") for merge in run["merges"][: run["step"]])


def write_extension(folder):
    """In the release's folder, where the base has a name that tells nothing of this machine."""
    flags = ["--base", "exports/default", "--add", 60, "--script", "hangul", "--special", "<|new|>"]
    output_of("extend", "samples/korean.txt", *flags, "-o", folder)
    run = folder / "tokui.json"
    run.write_bytes(run.read_bytes().replace(json.dumps(os.getcwd()).encode(), json.dumps(NEUTRAL_FOLDER).encode()))


def write_autosave(folder):
    """Steer in the explorer, and quit with no export."""
    sys.path.append(str(HERE.parent.parent / "benchmarks"))
    from pseudoterminal import Terminal

    with Terminal([*TOKUI, "samples/english.txt"]) as terminal:
        terminal.until("step 0/")
        for key in ("n", "n", "x", "n", "\x1b[B", "\r", "n", "n", "\x1b[D"):
            terminal.rest(1)
            terminal.send(key)
        terminal.rest(1)
        terminal.send("q")
        terminal.until("tokui --resume")
    shutil.copytree(Path(os.environ["XDG_STATE_HOME"], "tokui", "runs"), folder)


def write_answers(path, answers):
    """A line for each, so that the file is small and can still be read."""
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in answers.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def write_files(release):
    with chdir(NEUTRAL_FOLDER):
        for name, arguments in EXPORTS.items():
            output_of("train", *shlex.split(arguments), "-o", release / "exports" / name)
        write_steered_run(release / "exports" / "steered")
        write_autosave(release / "autosave")
    with chdir(release):
        write_extension(release / "exports" / "extended")
        for name, arguments in PREPARED.items():
            output_of("prepare", *shlex.split(arguments), "-o", f"prepared/{name}")


def record_answers(release):
    with chdir(release):
        write_answers(release / "runs.json", {name: course_of(release / name) for name in runs_in(release)})
        encoded = {
            name: [json.loads(output_of("encode", "-t", name, "--json", text))["ids"] for text in TEXTS]
            for name in tokenizers_in(release)
        }
        write_answers(release / "ids.json", encoded)
    program = subprocess.run([sys.executable, HERE / "program.py"], check=True, stdout=subprocess.PIPE)
    write_answers(release / "program.json", json.loads(program.stdout))


def main():
    release = RELEASES / __version__
    if release.exists():
        sys.exit(f"{release} is there already.")
    if unused := unused_flags():
        sys.exit(f"First add these to program_commands.py: {', '.join(unused)}")
    with tempfile.TemporaryDirectory() as aside:
        os.environ["XDG_STATE_HOME"] = str(Path(aside, "state"))
        written = Path(aside, "release")
        write_files(written)
        record_answers(written)
        shutil.copytree(written, release)


if __name__ == "__main__":
    main()
