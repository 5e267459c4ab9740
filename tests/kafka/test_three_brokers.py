"""A cluster that loses a broker. `python tests/outages.py` times every kind of loss."""

import chaos
import outages
import pytest
from brokers import ThreeBrokers

pytestmark = pytest.mark.compiled_only


# One test, so that only one process starts the three.
@pytest.mark.timeout(480)
async def test_a_frozen_broker_is_got_round_and_a_short_campaign_loses_nothing(
    new_broker, tmp_path
):
    with ThreeBrokers(tmp_path / "kafka") as brokers:
        async with outages.steady_service(brokers, tmp_path) as service:
            # It ends only once every partition is answered again, with that broker still frozen.
            await service.outage(await brokers.coordinator(), kill=False)
        figures = await chaos.campaign(brokers, tmp_path, seed=2, faults=6, broker_faults=1)
    assert figures["kills"] and figures["freezes"] and figures["leaders killed"] == 1
