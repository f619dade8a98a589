"""Keep credentials out of every message, and this machine's folders out of files that may be published."""

import os
import re
from pathlib import PurePath, PureWindowsPath
from typing import Any

MASK = "***"
ELIDED = "..."
"""This stands for the folders above a file."""
COPY = "#tokui-copy-"
"""After a masked URL, this names the downloaded copy, which can be read again without the password."""

# A `Path` turns the two slashes into one. A careless password may hold a slash or a space.
_LOGIN = re.compile(r"(\w\w://?)(?:[^/\s:@\[]*:(?!\d*(?:\W|$))[^@\n]*@(?:[^/\s]*@)?|[^/\s]*@)")
_LOGIN_WITHOUT_SCHEME = re.compile(r"""(?<![^\s'"=])[\w.%-]+:[^\s/]+@(?=[\w\[])""")
_ENDS = r"\s，。：；（）、"
_QUERY = re.compile(
    rf"""(https?:/[^{_ENDS}?#]*[?#]|(?<=[\w/])\?(?=[\w.%~-]+=))([^{_ENDS}]*?)(?=[.,:;'")]*(?:[{_ENDS}]|$)|::)""",
    re.IGNORECASE,
)
_COPY_NAME = re.compile(COPY + r"\w+")
_HARMLESS_KEYS = frozenset(
    ("config", "dl", "download", "export", "format", "page", "part", "raw", "ref", "revision", "split", "version")
)
_PATH_IN_TEXT = re.compile(r"""(?<![^\s"'=])(?:~|[A-Za-z]:)?(?:[/\\]+[\w.-]{2,}){2,}""")
_PATH_KEY = re.compile(r"_(file|path|dir|folder)s?$")


def _masked_parameter(parameter: str) -> str:
    key, equals, value = parameter.partition("=")
    if not parameter or key.lower() in _HARMLESS_KEYS or (value or key).startswith(MASK):
        return parameter
    return key + equals + MASK if value.strip("=") else MASK


def masked(text: str) -> str:
    """Mask each URL's user and password, and whatever in its query may be a token."""
    text = _LOGIN.sub(rf"\1{MASK}@", _COPY_NAME.sub("", text))
    return _QUERY.sub(lambda query: query[1] + "&".join(map(_masked_parameter, query[2].split("&"))), text)


def masked_message(text: str) -> str:
    """Mask a message, which may also quote the address of a scheduler or a proxy without a scheme."""
    safe = _LOGIN_WITHOUT_SCHEME.sub(f"{MASK}@", masked(text))
    return text if safe == text else safe  # A translation remembers its fields, so it is kept only if none is secret.


def is_masked(url: str) -> bool:
    return any(mark in url for mark in (f"/{MASK}@", f"={MASK}", f"?{MASK}", f"&{MASK}", f"#{MASK}"))


def _is_absolute(path: str) -> bool:
    """Judge by the rules of any system, since a file may come from another."""
    return bool(PureWindowsPath(path).root)


def home_names() -> set[str]:
    home = os.path.expanduser("~")
    return {PurePath(home).name, PurePath(os.path.realpath(home)).name}


def is_private_path(path: str) -> bool:
    """Tell whether a path says more than where a file lies in a project."""
    parts = PurePath(path).parts
    return _is_absolute(path) or ".." in parts or path.startswith("~") or not home_names().isdisjoint(parts)


def elided(path: str) -> str:
    """Keep only the last name of a path, unless that is the home folder's."""
    name = PureWindowsPath(path).name
    return f"{ELIDED}/{'home' if name in home_names() or name.startswith('~') else name}"


def is_elided(path: str) -> bool:
    return path.startswith(f"{ELIDED}/")


def public_path(path: str) -> str:
    return elided(path) if is_private_path(path) else path


def without_private_text(text: str) -> str:
    """Mask a setting that is quoted in a report, and elide each absolute path in it."""
    return _PATH_IN_TEXT.sub(lambda path: elided(path[0]), masked_message(text))


def _tells_of_a_machine(key: str, value: Any) -> bool:
    is_path = bool(_PATH_KEY.search(key)) and isinstance(value, str) and _is_absolute(value)
    return is_path or key in ("name_or_path", "_name_or_path")


def without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """`transformers` notes where it loaded a config from, and where each config inside that came from."""
    return {
        key: without_paths(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not _tells_of_a_machine(key, value)
    }
