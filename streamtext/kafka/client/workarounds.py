"""Every use of aiokafka's private names, for which its version is pinned.

Each states its reason, and has a test that fails once that reason has gone.
"""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.protocol.group import LeaveGroupRequest
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy


def stopping_steps(client: Any) -> Iterator[Callable[[], Awaitable[None]]]:
    """A stop that was cut short leaves these parts retrying for ever, and will not run twice."""
    yield getattr(client, "stop", None) or client.close
    for name in ("_sender", "_fetcher", "_client", "client"):
        if (part := getattr(client, name, None)) is not None:
            yield part.close


async def remove_member(admin: Any, group: str, member: str, coordinator: int) -> None:
    """The admin client has no call that takes a member out of a group."""
    await admin._send_request(LeaveGroupRequest(group, member), coordinator)


def change_fetching(consumer: Any) -> None:
    """Change two things in a started consumer.

    - Records come as its decoder makes them, without a topic or a partition. Copying each into a
      `ConsumerRecord` is a large part of a fetch's cost.
    - A header's name may be any bytes. A broker takes such a record, and aiokafka's decoder would
      raise at it for ever.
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
            records._records_iterator = _unpacked(records, self.response, part)
        super().__setitem__(part, result)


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
