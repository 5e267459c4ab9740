"""aiokafka's consumer with two changes. They use its private names, so its version is pinned.

- Records come as its decoder makes them, without a topic or a partition. Copying each into a
  `ConsumerRecord` is a large part of a fetch's cost.
- A header's name may be any bytes. A broker takes such a record, and aiokafka's decoder would
  raise at it for ever.
"""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def start(self) -> None:
        await super().start()
        self._fetcher._records = fetched = _Fetched()
        send = self._client.send

        async def send_and_keep(*arguments: Any, **options: Any) -> Any:
            fetched.response = await send(*arguments, **options)
            return fetched.response

        self._client.send = send_and_keep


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
    def __iter__(self) -> Any:
        super().__iter__()  # decompresses
        self._buffer: bytearray = _Lenient(self._buffer)
        return self


class _Lenient(bytearray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _Lenient(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)
