"""Each fails once aiokafka no longer needs its workaround, which can then be deleted."""

import asyncio

import pytest
from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy
from aiokafka.record.memory_records import MemoryRecords

pytestmark = pytest.mark.compiled_only


async def test_each_record_is_still_copied(broker):
    topic = await broker.create()
    await broker.send(topic, [b"value"])
    (record,) = await broker.read(topic, 1)
    assert type(record) is ConsumerRecord
    assert type(record) is not type(next(iter(batch_with_header(b"name"))))


def batch_with_header(name):
    class Raw(str):
        def encode(self, *_):
            return name

    builder = _DefaultRecordBatchBuilderPy(2, 0, 0, -1, -1, -1, 1000)
    builder.append(0, 1, None, b"value", [(Raw(), b"")])
    return MemoryRecords(bytes(builder.build())).next_batch()


def test_a_header_name_that_is_not_utf8_still_stops_the_decoder():
    with pytest.raises(UnicodeDecodeError):
        list(batch_with_header(b"\xff"))


async def test_a_stop_that_is_cut_short_still_cannot_be_repeated(broker):
    consumer = AIOKafkaConsumer(bootstrap_servers=broker.address)
    await consumer.start()
    close = consumer._coordinator.close
    consumer._coordinator.close = asyncio.Event().wait
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(consumer.stop(), 0.05)
    consumer._coordinator.close = close
    await consumer.stop()
    assert not consumer._fetcher._fetch_task.done()
    for part in (consumer._coordinator, consumer._fetcher, consumer._client):
        await part.close()


def test_the_admin_client_still_cannot_remove_a_member():
    assert not [name for name in dir(AIOKafkaAdminClient) if "member" in name or "leave" in name]
