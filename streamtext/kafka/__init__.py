"""Kafka as a source of examples and requests, and as a sink for replies.

Only the settings are imported here, since aiokafka takes a while to load.
"""

from streamtext.kafka.settings import Cluster, Topics

__all__ = ["Cluster", "Topics"]
