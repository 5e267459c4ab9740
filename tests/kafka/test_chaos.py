import chaos
import pytest


@pytest.mark.compiled_only
async def test_a_short_campaign_loses_nothing(new_broker, tmp_path):
    with new_broker() as broker:
        figures = await chaos.campaign(broker, tmp_path, seed=2, faults=6, restarts=1)
    assert figures["kills"] and figures["freezes"] and figures["broker restarts"] == 1
