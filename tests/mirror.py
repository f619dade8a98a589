"""A mirror of the Hub on loopback. A repository is a folder with no folders in it."""

import hashlib
import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

from loopback import serving

REVISION = "0" * 40
ADDRESS = re.compile(r"(?:/api)?(?:/datasets|/models)?/([^/]+/[^/]+)(?:/([\w-]+)/[^/]+/?(.*))?")


def _entries(folder):
    return [{"type": "file", "oid": "0", "path": path.name, "size": path.stat().st_size} for path in folder.iterdir()]


def _file(request, data):
    headers = {"X-Repo-Commit": REVISION, "ETag": hashlib.sha1(data).hexdigest()}
    if wanted := request.headers["Range"]:
        first, last = map(int, wanted.removeprefix("bytes=").split("-"))
        data = data[first : last + 1]
    return 206 if wanted else 200, {**headers, "Content-Length": len(data)}, b"" if request.command == "HEAD" else data


def mirror_of(folders):
    def answer(request):
        name, call, inside = ADDRESS.fullmatch(unquote(urlsplit(request.path).path)).groups()
        folder = folders[name]
        if call == "resolve" and (folder / inside).is_file():
            return _file(request, (folder / inside).read_bytes())
        if call == "resolve" or (call == "tree" and inside):
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        found = _entries(folder) if call in ("tree", "paths-info") else {"id": name, "sha": REVISION}
        if call == "paths-info":
            body = request.rfile.read(int(request.headers["Content-Length"])).decode()
            paths = json.loads(body)["paths"] if body.startswith("{") else parse_qs(body)["paths"]
            found = [entry for entry in found if entry["path"] in paths]
        return 200, {}, json.dumps(found).encode()

    return serving(answer)
