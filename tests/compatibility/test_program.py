"""A program that was written for a release still runs, and gets the answers that the release gave.

An answer that CHANGELOG.md corrects is taken out of the earlier releases' records.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from stored_files import RELEASES
from support import HANG, ROOT

HERE = Path(__file__).parent


def changes(before, now, place=""):
    """Where an answer is no longer what it was. An object may gain keys, and a list of `files` may gain names."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            if key not in now:
                yield f"{place} > {key} is gone"
            elif key != "files" or not set(value) <= set(now[key]):
                yield from changes(value, now[key], f"{place} > {key}")
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for index, pair in enumerate(zip(before, now, strict=True)):
            yield from changes(*pair, f"{place}[{index}]")
    elif type(now) is not type(before) or now != (pytest.approx(before) if isinstance(before, float) else before):
        yield f"{place} was {before!r:.200}, and is {now!r:.200}"


def test_the_program_gets_the_answers_of_every_release_and_every_json_key_of_the_manual():
    done = subprocess.run([sys.executable, HERE / "program.py"], capture_output=True, timeout=5 * HANG)
    assert done.returncode == 0, done.stderr.decode()
    for release in RELEASES.iterdir():
        before = json.loads((release / "program.json").read_bytes())
        assert "\n".join(changes(before, json.loads(done.stdout), release.name)) == ""
    assert json_keys_of_the_manual() - set(re.findall(r"\w+", done.stdout.decode())) == set()


def test_only_additions_pass_for_the_same_answer():
    before = {"ids": [1, 2], "files": ["a"], "lossless": True, "rate": 0.1}
    assert not list(changes(before, {**before, "files": ["b", "a"], "more": 1}))
    for other in ({"ids": [1, 3]}, {"ids": [1, 2, 3]}, {"files": ["b"]}, {"lossless": 1}, {"rate": 0.11}):
        assert list(changes(before, before | other))
    assert len(list(changes(before, {}))) == len(before)


def code_words(text):
    return set(re.findall(r"\b[A-Za-z_]\w*", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_the_program_uses_every_name_on_the_library_page():
    page = (ROOT / "docs" / "library.md").read_text("utf-8")
    source = (HERE / "program_library.py").read_text("utf-8")
    assert code_words(page) - set(re.findall(r"\w+", source)) == set()


def json_keys_of_the_manual():
    commands, comparing = ((ROOT / "docs" / name).read_text("utf-8") for name in ("commands.md", "comparing.md"))
    table = commands.split("## JSON")[1].split("##")[0]
    measures = re.findall(r"^\| `(\w+)` \|", comparing, re.MULTILINE)
    return code_words(re.sub(r"`-[^`]*`|`<0x..>`", "", table)) | set(measures)
