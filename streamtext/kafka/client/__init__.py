"""The adapter for aiokafka. Nothing outside this package imports it or handles its errors."""

from aiokafka import TopicPartition

from streamtext.kafka.client.admin import Admin, open_admin
from streamtext.kafka.client.connecting import (
    REQUEST_TIMEOUT_S,
    SHUTDOWN_TIMEOUT_S,
    SessionTimeoutRefused,
    Unavailable,
)
from streamtext.kafka.client.consumer import Consumer, open_consumer
from streamtext.kafka.client.producer import (
    Delivered,
    Producer,
    Refused,
    TooLarge,
    open_producer,
    partition_for,
)

__all__ = [
    "REQUEST_TIMEOUT_S",
    "SHUTDOWN_TIMEOUT_S",
    "Admin",
    "Consumer",
    "Delivered",
    "Producer",
    "Refused",
    "SessionTimeoutRefused",
    "TooLarge",
    "TopicPartition",
    "Unavailable",
    "open_admin",
    "open_consumer",
    "open_producer",
    "partition_for",
]
