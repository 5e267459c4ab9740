"""The service: an engine wired to its sources, its sinks, HTTP and backups."""

from streamtext.service.service import Service

__all__ = ["Service"]
