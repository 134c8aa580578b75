from contextlib import ExitStack

import pytest


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "claims.db"
