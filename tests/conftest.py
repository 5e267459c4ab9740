import pytest
import support


@pytest.fixture(scope="session")
def new_broker(tmp_path_factory):
    """Makes a `Broker` that is not yet started."""
    import brokers

    if program := brokers.missing_program():
        support.lacking(f"the Kafka broker needs {program}")
    return lambda **environment: brokers.Broker(tmp_path_factory.mktemp("kafka"), **environment)


@pytest.fixture(scope="session")
def broker(new_broker):
    """A real broker that all of a process's tests share."""
    with new_broker() as running:
        yield running


@pytest.fixture
async def rig(broker, tmp_path):
    """New topics on that broker, and ways to run a service on them."""
    import serving

    return await serving.Rig.on(broker, tmp_path)
