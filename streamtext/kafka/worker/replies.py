"""Gives each reply its request's key and headers, and a partition."""

from collections.abc import Sequence
from typing import Any

from streamtext.errors import SourceError
from streamtext.kafka.client import TopicPartition
from streamtext.kafka.messages import origin_of
from streamtext.kafka.topics import Topic
from streamtext.kafka.writer import Message, OutgoingMessages
from streamtext.records import decoding


def pack(
    outgoing: OutgoingMessages,
    requests: Topic,
    part: TopicPartition,
    asked: Sequence[Any],
    replies: list[bytes],
) -> None:
    """Add the replies to records of one partition of `requests`."""
    if not asked:
        return
    count = len(outgoing.topic.partitions)
    partition = part.partition % count
    messages = [(r.key, reply, r.headers) for r, reply in zip(asked, replies, strict=True)]
    if count in (1, len(requests.partitions)):
        # A key's partition is then the same in both topics, and hashing it is slow.
        too_large = outgoing.add(partition, messages)
    else:
        too_large = []
        for index, message in enumerate(messages):
            place = partition if message[0] is None else outgoing.partition_for(message[0])
            too_large += [index] if outgoing.add(place, [message]) else []
    for index in too_large:
        origin = origin_of(part, asked[index])
        _add_refusal(outgoing, partition, origin, asked[index], replies[index])


def _add_refusal(
    outgoing: OutgoingMessages, partition: int, origin: str, record: Any, reply: bytes
) -> None:
    """An error in place of a reply that is too large, with as much of the request's as fits."""
    error = f"the reply is over the {outgoing.room:,} bytes that {outgoing.topic.name} takes"
    named = decoding.encode({"id": decoding.decode_exactly(reply)["id"], "error": error})
    plain = decoding.encode({"id": origin, "error": error})
    choices: list[Message] = [
        (record.key, named, record.headers),
        (origin.encode(), named, ()),
        (record.key, plain, record.headers),
        (origin.encode(), plain, ()),
    ]
    if all(outgoing.add(partition, [choice]) for choice in choices):
        raise SourceError(f"topic {outgoing.topic.name} takes too few bytes for any reply")
