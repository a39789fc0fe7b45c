import os

import pytest
from support.programs import StandIn


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch, server):
    """Only the test's own programs are on PATH, no key is set, and Ollama is the scripted server."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in [name for name in os.environ if name.endswith("_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("OLLAMA_BASE_URL", server.root)
    return lambda name, body="": StandIn(folder, name, body)


@pytest.fixture
def config(workspace):
    workspace.user_folder.mkdir(parents=True)
    return workspace.user_folder / "config.yaml"
