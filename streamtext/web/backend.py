"""What the server needs of the service behind it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from streamtext.engine import Engine, Rejected
from streamtext.records import Layout
from streamtext.records.messages import Keyed
from streamtext.remembered.posts import RememberedPosts
from streamtext.stream.batch import Batch, position_of
from streamtext.web.latency import Latency


class Backend(Protocol):
    """A service, or an engine alone."""

    @property
    def engine(self) -> Engine: ...

    @property
    def layout(self) -> Layout:
        """Of examples."""

    @property
    def request_layout(self) -> Layout: ...

    @property
    def remembered(self) -> RememberedPosts | None:
        """The texts that were answered, if they are kept."""

    @property
    def ready(self) -> bool:
        """Whether the model has caught up with the training topic, and requests can be answered."""

    @property
    def reply_latency(self) -> Latency:
        """How long batches of Kafka requests waited for their replies."""

    @property
    def backed_up_at(self) -> float | None:
        """When a snapshot was last uploaded: 0 for not yet, and None without backups."""

    def problem(self) -> str | None:
        """Why the process should be restarted, if it should."""

    def troubled(self) -> Mapping[str, bool]:
        """For each part that works with Kafka, whether it is waiting for that."""

    def lag(self) -> Mapping[str, int | None]:
        """How many messages wait in `training` and perhaps `requests`; None if it is unknown."""

    async def submit(self, messages: Sequence[Keyed], batch: Batch) -> Mapping[int, Rejected]:
        """Add `submitted` messages, parsed as `batch`, to the training topic, durably.

        Gives those that the model is known to have refused, by index. Raises a `StreamtextError`
        if they may not be durable.
        """


class Direct:
    """A backend that teaches an engine at once, and keeps no copy of the messages."""

    ready = True
    backed_up_at = None
    remembered = None

    def __init__(self, engine: Engine, layout: Layout | None = None) -> None:
        self.engine = engine
        self.layout = self.request_layout = layout or Layout()
        self.reply_latency = Latency()
        self.notice: str | None = None
        """What the live page should say, such as that a demo has ended."""

    def problem(self) -> str | None:
        return None

    def troubled(self) -> Mapping[str, bool]:
        return {"learning": False}

    def lag(self) -> Mapping[str, int]:
        return {"training": 0}

    async def submit(self, messages: Sequence[Keyed], batch: Batch) -> Mapping[int, Rejected]:
        result = await self.engine.apply(batch)
        return {position_of(each.origin): each for each in result.rejected}
