"""Tell a path from a URL."""

import os
import re

from tokui.core.redaction import masked

CHAIN = "::"  # fsspec reads one URL out of another, as in zip://*.txt::books.zip.
_FILE = re.compile(r"(file|local)://(localhost(?=/))?", re.IGNORECASE)
_URL = re.compile(r"(\w+::)*[a-z][\w+.-]+://", re.IGNORECASE)


def is_web_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def shown(source: str) -> str:
    """Give a source's name for messages and reports, which has no credentials."""
    return masked(source) if is_url(source) else source


def without_file_scheme(source: str) -> str:
    """File managers write a space in such a URL as %20, and fsspec as it is."""
    if not (scheme := _FILE.match(source)):
        return source
    from urllib.request import url2pathname

    path = source[scheme.end() :]
    return path if os.path.exists(path) else url2pathname(path)


def fixed_part(pattern: str) -> str:
    return re.split(r"[*?[]", pattern)[0]


def local_part(source: str) -> tuple[str, str | None]:
    """Split a source into what comes before the local path that it ends in, and that path, which may be None."""
    outer, chain, last = source.rpartition(CHAIN) if is_url(source) else ("", "", source)
    path = without_file_scheme(last)
    return outer + chain, None if is_url(path) else path
