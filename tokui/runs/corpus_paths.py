"""Note in the state folder where a run's files are on this machine. An export has only public names, and a key."""

import hashlib
import json
import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tokui.core.atomic import write_privately
from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.paths import state_folder
from tokui.core.progress import announce
from tokui.core.redaction import ELIDED, is_elided, masked, public_path
from tokui.corpus.sources.download import without_password
from tokui.corpus.urls import is_web_url, local_part

KEY = "whereabouts"
"""This is the key's name in tokui.json and tokui.toml."""


def _folder() -> Path:
    return state_folder() / KEY


def _salt() -> bytes:
    """Without a salt, a key would confirm a guess at a path."""
    if not (path := _folder() / "salt").exists():
        write_privately(path, os.urandom(16))
    return path.read_bytes()


def public_name(name: str) -> str:
    """Give the name under which a path, a URL or a tokenizer may be published."""
    outer, path = local_part(name)
    return masked(name) if path is None else masked(outer) + public_path(path)


def _without_credentials(name: str) -> str:
    """A download is found again by its copy. Any other URL is only masked, so a resume asks for it."""
    if is_web_url(name):
        return without_password(name)
    outer, path = local_part(name)
    return masked(name) if path is None else masked(outer) + path


def _numbered(public: str, number: int) -> str:
    if number == 1:
        return public
    return f"{ELIDED}/{number}{public.removeprefix(ELIDED)}" if is_elided(public) else f"{public}#{number}"


class PrivatePaths:
    """It knows what each public name in one file stands for."""

    def __init__(self, names: dict[str, str] | None = None) -> None:
        self._names = names or {}

    @classmethod
    def under(cls, key: Any) -> "PrivatePaths":
        """Read the names that were saved under a key. Another machine finds none."""
        with suppress(OSError, ValueError, AttributeError):
            if isinstance(key, str) and re.fullmatch(r"[0-9a-f]{16}", key):
                names = json.loads((_folder() / f"{key}.json").read_bytes())
                return cls({public: name for public, name in names.items() if isinstance(name, str)})
        return cls()

    def hide(self, name: str, public: str | None = None) -> str:
        """Note a private name, and give the name to write in its place."""
        public = public or public_name(name)
        if public == name:
            return name
        name = _without_credentials(name)
        candidates = (_numbered(public, number) for number in count(1))
        return next(free for free in candidates if self._names.setdefault(free, name) == name)

    def find(self, public: str) -> str:
        """A name that is not known stays as it is."""
        return self._names.get(public, public)

    def save(self) -> str | None:
        """Give the key, if there is anything to keep. An export can be moved anywhere, so these few bytes stay for
        good.
        """
        if not self._names:
            return None
        data = json.dumps(self._names).encode()
        try:
            key = hashlib.sha256(_salt() + data).hexdigest()[:16]
            write_privately(_folder() / f"{key}.json", data)
        except (TokuiError, OSError) as error:
            problem = tr(
                "Where the corpus lies could not be noted, so a later run may need it named again. {error}",
                error=explain(error),
            )
            announce(problem)
            return None
        return key
