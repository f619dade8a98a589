import json
import shutil

import pytest
from planted import write_sound_model


@pytest.fixture(scope="session")
def _sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "model"
    write_sound_model(folder)
    return folder


@pytest.fixture
def model(_sound, tmp_path):
    """This copy of a sound model's folder is `model` to the commands."""
    return shutil.copytree(_sound, tmp_path / "model")


@pytest.fixture
def checked(cli):
    def run(*arguments):
        done = cli("check", *arguments, "--json")
        result = json.loads(done.stdout)
        assert done.returncode == any(finding["severity"] == "error" for finding in result["findings"])
        return result

    return run
