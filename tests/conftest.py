import os
from pathlib import Path

import pytest

# The Hugging Face cache follows XDG_CACHE_HOME, which the tests move. Pin it where it is.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")))
pytest.register_assert_rewrite("support")


def _move_user_folders(patch, home):
    patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    patch.setenv("XDG_STATE_HOME", str(home / "state"))
    patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home))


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
