"""Each fails once aiokafka no longer needs its workaround, which can then be deleted."""

import asyncio
import socket

import pytest
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.client import AIOKafkaClient
from aiokafka.protocol.metadata import MetadataRequest, MetadataResponse_v0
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


async def test_asking_about_a_topic_still_creates_it(broker):
    async with (
        AIOKafkaConsumer(name := broker.name(), bootstrap_servers=broker.address),
        broker.admin() as admin,
    ):
        assert name in await admin.list_topics()


async def test_a_silent_broker_still_holds_up_the_others_even_once_it_is_dropped(broker):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        nodes = [(1, "127.0.0.1", broker.ports[0]), (2, *silent.getsockname())]
        client = AIOKafkaClient()
        client.cluster.update_metadata(MetadataResponse_v0(nodes, []))
        waits = [asyncio.create_task(client.send(node, MetadataRequest([]))) for node in (2, 1)]
        await asyncio.sleep(0.05)
        client.cluster.update_metadata(MetadataResponse_v0(nodes[:1], []))
        done, _ = await asyncio.wait(waits, timeout=0.3)
        for task in waits:
            task.cancel()
        await asyncio.wait(waits)
        await client.close()
    assert not done


async def test_a_cancelled_commit_still_goes_on(broker):
    part = TopicPartition(await broker.create(), 0)
    async with AIOKafkaConsumer(
        bootstrap_servers=broker.address, group_id=broker.name(), enable_auto_commit=False
    ) as consumer:
        consumer.assign([part])
        answered = asyncio.get_running_loop().create_future()
        started = asyncio.Event()
        consumer._coordinator._do_commit_offsets = lambda *_: started.set() or answered
        committing = asyncio.create_task(consumer.commit({part: 0}))
        await started.wait()
        committing.cancel()
        await asyncio.wait([committing])
        assert not answered.done()


def test_the_admin_client_still_cannot_remove_a_member():
    assert not [name for name in dir(AIOKafkaAdminClient) if "member" in name or "leave" in name]
