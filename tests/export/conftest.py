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
    from pypmml import Model, PMMLContext

    with pytest.MonkeyPatch.context() as patch:  # so short a run does not repay an optimiser
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        PMMLContext.getOrCreate()
    yield Model
    Model.close()


@pytest.fixture
def hosts(request, tmp_path):
    return Hosts(request, tmp_path)
