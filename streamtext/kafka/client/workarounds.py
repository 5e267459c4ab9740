"""Every use of aiokafka's private names, for which its version is pinned.

Each states its reason, and has a test that fails once that reason has gone.
"""

import asyncio
import random
from collections import OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.client import AIOKafkaClient, ConnectionGroup
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.protocol.group import LeaveGroupRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy

from streamtext.kafka.client.racing import first_answer

_NEXT_BROKER_S = 0.75  # a request may first wait half a second behind a fetch


def change_connecting(owner: Any) -> None:
    """Have a consumer, producer or admin client that has yet to start use a `_Client`."""
    client = getattr(owner, "_client", None) or owner.client
    client.__class__ = _Client
    client.prepare()


class _Client(AIOKafkaClient):  # type: ignore[misc]
    """Gets round a broker that is silent, and creates no topic. aiokafka's own:

    - asks one broker at a time for metadata, and waits its whole timeout for a silent one;
    - makes one connection at a time, so that a silent broker holds up those to the others;
    - goes on waiting for a broker that the cluster has dropped;
    - lets the brokers create each topic that it asks about.
    """

    def prepare(self) -> None:
        self._locks: dict[tuple[int, int], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._connecting: dict[asyncio.Timeout, int] = {}
        self._answered: int | None = None

    async def bootstrap(self) -> None:
        await super().bootstrap()
        if not self.cluster.brokers():  # as after a refused token
            raise errors.KafkaConnectionError("the broker names no brokers")
        if len(self.cluster.brokers()) > 1:
            await self._metadata_update(self.cluster, ())  # to find one that answers

    def get_random_node(self) -> Any:
        listed = self.cluster.broker_metadata(self._answered) is not None
        return self._answered if listed else super().get_random_node()

    async def _metadata_update(self, cluster_metadata: Any, topics: Any) -> bool:
        names = None if topics is None else list(topics)
        request = MetadataRequest(names, allow_auto_topic_creation=False)
        nodes = [broker.nodeId for broker in self.cluster.brokers()]
        random.shuffle(nodes)  # one that is cut off from the rest may answer with old news
        answer = await first_answer(partial(self._ask, request), nodes, _NEXT_BROKER_S)
        if answer is None:
            cluster_metadata.failed_update(None)
            return False
        self._answered, metadata = answer
        cluster_metadata.update_metadata(metadata)
        self._leave_dropped_brokers()
        return True

    async def _ask(self, request: Any, node: int) -> tuple[int, Any] | None:
        try:
            metadata = await self.send(node, request)
        except errors.KafkaError:
            return None
        return (node, metadata) if metadata.brokers else None

    def _leave_dropped_brokers(self) -> None:
        """What waits for one then fails, and is tried again at its successor."""
        listed = {broker.nodeId for broker in self.cluster.brokers()}
        for (node, _), connection in list(self._conns.items()):
            if node not in listed:
                connection.close()
        for deadline, node in self._connecting.items():
            if node not in listed and not deadline.expired():
                deadline.reschedule(0)

    async def _get_conn(self, node_id: int, *, group: int = ConnectionGroup.DEFAULT) -> Any:
        try:
            async with asyncio.timeout(None) as deadline:
                self._connecting[deadline] = node_id
                # The call takes this lock before it awaits anything else.
                self._get_conn_lock_value = self._locks[node_id, group]
                return await super()._get_conn(node_id, group=group)
        except TimeoutError:
            return None
        finally:
            del self._connecting[deadline]


def stopping_steps(client: Any) -> Iterator[Callable[[], Awaitable[None]]]:
    """A stop that was cut short leaves these parts retrying for ever, and will not run twice."""
    yield getattr(client, "stop", None) or client.close
    for name in ("_sender", "_fetcher", "_client", "client"):
        if (part := getattr(client, name, None)) is not None:
            yield part.close


async def remove_member(admin: Any, group: str, member: str, coordinator: int) -> None:
    """The admin client has no call that takes a member out of a group."""
    await admin._send_request(LeaveGroupRequest(group, member), coordinator)


def quieten_commits(consumer: Any) -> None:
    """A cancelled commit goes on in a task, and asyncio logs a traceback if that then fails."""
    if (commit := getattr(consumer._coordinator, "_do_commit_offsets", None)) is None:
        return

    def start_commit(*arguments: Any) -> asyncio.Task[None]:
        task = asyncio.create_task(commit(*arguments))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    consumer._coordinator._do_commit_offsets = start_commit


def change_fetching(consumer: Any) -> None:
    """Change three things in a started consumer.

    - Records come as its decoder makes them, without a topic or a partition. Copying each into a
      `ConsumerRecord` is a large part of a fetch's cost.
    - A header's name may be any bytes. A broker takes such a record, and aiokafka's decoder would
      raise at it for ever.
    - Compaction may leave a transaction's marker as an empty batch, which Kafka's Java client
      passes over. aiokafka would raise at that for ever too.
    """
    consumer._fetcher._records = fetched = _Fetched()
    send = consumer._client.send

    async def send_and_keep(*arguments: Any, **options: Any) -> Any:
        fetched.response = await send(*arguments, **options)
        return fetched.response

    consumer._client.send = send_and_keep


class _Fetched(OrderedDict[TopicPartition, Any]):
    """The fetcher puts each partition of a response here before it awaits anything else."""

    response: Any = None

    def __setitem__(self, part: TopicPartition, result: Any) -> None:
        if isinstance(result, FetchResult):
            records = result._partition_records
            records._consumer_record = lambda _, record: record
            records._contains_abort_marker = partial(_aborts, type(records)._contains_abort_marker)
            records._records_iterator = _unpacked(records, self.response, part)
        super().__setitem__(part, result)


def _aborts(contains_abort_marker: Callable[[None, Any], bool], batch: Any) -> bool:
    try:
        return contains_abort_marker(None, batch)
    except errors.KafkaError:
        return False


def _unpacked(records: Any, response: Any, part: TopicPartition) -> Iterator[Any]:
    try:
        yield from records._unpack_records()
    except UnicodeDecodeError:
        partitions = dict(response.topics)[part.topic]
        data = next(fields[-1] for fields in partitions if fields[0] == part.partition)
        records._records = _Batches(data, records.next_fetch_offset)
        yield from records._unpack_records()  # it skips the records that it has given


class _Batches(_MemoryRecordsPy):  # type: ignore[misc]
    """Those of `data` that end after `offset`, for aiokafka's slower decoder."""

    def __init__(self, data: bytes, offset: int) -> None:
        super().__init__(data)
        while _Batch(self._next_slice).next_offset <= offset:
            self._cache_next()

    def next_batch(self) -> Any:
        batch = _Batch(self._next_slice)
        self._cache_next()
        return batch


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    """A batch whose headers' names are decoded leniently."""

    def __iter__(self) -> Any:
        super().__iter__()  # decompresses
        self._buffer: bytearray = _Lenient(self._buffer)
        return self


class _Lenient(bytearray):
    """Bytes that decode with U+FFFD for what is not UTF-8."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _Lenient(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)
