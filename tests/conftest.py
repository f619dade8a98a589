import functools
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

# The Hugging Face cache follows XDG_CACHE_HOME, which the tests move. Pin it where it is.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")))
pytest.register_assert_rewrite("support")


def _move_user_folders(patch, home):
    patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    patch.setenv("XDG_STATE_HOME", str(home / "state"))
    patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home))
    for name in ("TOKUI_LOCALE", "LANGUAGE", "LC_ALL"):
        patch.delenv(name, raising=False)
    patch.setenv("LC_MESSAGES", "C")


@pytest.fixture(scope="session", autouse=True)
def _user_folders_of_wider_fixtures(tmp_path_factory):
    """Module fixtures are set up before `user_folders`, and must not write in the real home either."""
    with pytest.MonkeyPatch.context() as patch:
        _move_user_folders(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Each test, and each process that it starts, has an empty cache folder and state folder."""
    home = tmp_path_factory.mktemp("home")
    _move_user_folders(monkeypatch, home)
    return home


@pytest.fixture(autouse=True)
def _english_again():
    yield
    from tokui.core.locales import ENGLISH, use_locale

    use_locale(ENGLISH)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Like `support.run_cli`, but in this process, which is far quicker. It works in `tmp_path`."""
    from tokui import __main__ as entry

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(entry, "_interrupt_on_hangup", lambda: None)  # The signal handlers are pytest's.
    monkeypatch.setattr(entry, "_go_on_to_the_end", lambda: None)
    monkeypatch.setattr(entry, "drop_native_messages", lambda: None)

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        monkeypatch.setattr(sys, "argv", ["tokui", *map(str, arguments)])
        try:
            code = entry.main()
        except SystemExit as stop:
            code = stop.code
        return subprocess.CompletedProcess(arguments, code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def _tiktoken_cache():
    """It is set for the whole session, so that no test depends on which ran before it."""
    from support import DATA

    with pytest.MonkeyPatch.context() as patch:
        if (DATA / "tiktoken-cache").is_dir():
            patch.setenv("TIKTOKEN_CACHE_DIR", str(DATA / "tiktoken-cache"))
        yield


@pytest.fixture(scope="session")
def published():
    """Opens a published tokenizer. It needs a download or a cache, so outside CI the test skips without one."""
    from tokui import TokuiError
    from tokui.formats.load import open_tokenizer

    @functools.cache
    def opened(name):
        try:
            return open_tokenizer(name)
        except TokuiError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return opened


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The folder of a small export, with a chat template."""
    from support import sample_model

    folder = tmp_path_factory.mktemp("tokenizer")
    model = sample_model("english.txt", "minimind", merges=60)
    model.run()
    model.export(folder)
    return str(folder)


@pytest.fixture(scope="session")
def processes():
    """Workers that share nothing with the test, so all that they get and give has been pickled."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from tokui.core.parallel import Workers

    class Counting(ProcessPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    with Counting(2, get_context("spawn")) as executor:
        yield Workers(2, executor)


@pytest.fixture(scope="session")
def _cluster(tmp_path_factory):
    from clusters import running_cluster

    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(_cluster):
    """A Dask scheduler at `cluster.address`, with two `workers`. One that an earlier test killed is replaced."""
    _cluster.staff(2)
    return _cluster
