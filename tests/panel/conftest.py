import pytest
from support.panel import Stage


@pytest.fixture
def stage(table):
    return Stage(table)
