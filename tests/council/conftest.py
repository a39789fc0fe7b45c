import pytest
from support.designs import council


@pytest.fixture(autouse=True)
def usual_script(server):
    server.script = council()


@pytest.fixture
def rounds(project):
    return project / "rounds"


@pytest.fixture
def models(server):
    return ["-m", server.model("a"), "-m", server.model("b")]
