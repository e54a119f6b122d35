import pytest

import postgres
from hosts import Hosts


@pytest.fixture(scope="session")
def server():
    with postgres.started() as folder:
        yield folder


@pytest.fixture(scope="session")
def pmml_engine():
    """It talks to a Java process of its own, on the loopback address."""
    from pypmml import Model

    yield Model
    Model.close()


@pytest.fixture
def hosts(request, tmp_path):
    return Hosts(request, tmp_path)
