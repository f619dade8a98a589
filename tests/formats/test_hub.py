"""Fetching from a Hub on loopback."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from support import assert_clean_error, output_of, run_cli, sample_model

REVISION = "a" * 40


@pytest.fixture(params=["hub", "mirror"])
def hub(request, tmp_path):
    """It serves the files of `folder` as org/model, and notes what is asked for."""
    folder, asked = tmp_path / "model", []
    sample_model("english.txt", "minimind").export(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(name := self.path.rpartition("/")[2])
            if (failure := folder / f"{name}.status").exists():
                return self.send_error(int(failure.read_text()))
            data = (folder / name).read_bytes() if (folder / name).is_file() else None
            self.send_response(404 if data is None else 200)
            if data or request.param == "hub":
                self.send_header("X-Repo-Commit", REVISION)
            self.send_header("Content-Length", str(len(data or b"")))
            self.send_header(*(("ETag", hashlib.sha1(data).hexdigest()) if data else ("X-Error-Code", "EntryNotFound")))
            self.end_headers()
            if data and self.command == "GET":
                self.wfile.write(data)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        caches = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "cache"))
        yield (
            folder,
            asked,
            {**caches, "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"},
        )
        server.shutdown()


def test_a_template_that_the_cache_lacks_is_fetched_and_then_nothing_is(hub, tmp_path):
    folder, asked, env = hub
    (folder / "chat_template.jinja").write_text("fetched")
    snapshot = tmp_path / "cache/models--org--model/snapshots" / REVISION
    snapshot.mkdir(parents=True)
    (snapshot.parent.parent / "refs").mkdir()
    (snapshot.parent.parent / "refs/main").write_text(REVISION)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (snapshot / name).write_bytes((folder / name).read_bytes())

    def chat():
        return json.loads(output_of("encode", "-t", "org/model", "--chat", "-", "--json", stdin="user: a", env=env))

    assert chat()["text"] == "fetched"
    asked.clear()
    assert chat()["text"] == "fetched" and not asked


@pytest.mark.smoke
def test_a_model_without_a_tokenizer_json_opens(hub):
    folder, _, env = hub
    expected = output_of("encode", "-t", folder, "a b<|im_end|>")
    for name in ("tokenizer.json", "tokenizer.tiktoken"):
        (folder / name).unlink()
    assert output_of("encode", "-t", "org/model", "a b<|im_end|>", env=env) == expected


@pytest.mark.parametrize("status", [429, 403])
def test_x9_only_404_means_that_a_file_is_absent(hub, status):
    folder, _, env = hub
    (folder / "tokenizer_config.json.status").write_text(str(status))
    for _ in range(2):
        assert_clean_error(run_cli("encode", "-t", "org/model", "a", env=env), status, "tokenizer_config.json")
    offline = {**env, "HF_HUB_OFFLINE": "1"}
    assert_clean_error(run_cli("encode", "-t", "org/model", "a", env=offline), "Cannot fetch")
    (folder / "tokenizer_config.json.status").unlink()
    assert output_of("encode", "-t", "org/model", "a", env=env) == output_of(
        "encode", "-t", "org/model", "a", env=offline
    )
