"""Puts together what `--remember` needs: the store and, with Kafka, the two readers beside it."""

from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Any, Self

from streamtext.engine import Engine
from streamtext.engine.tasks import together
from streamtext.errors import ConfigError
from streamtext.kafka import Cluster, Topics
from streamtext.kafka.settings import check_topic
from streamtext.records import Layout
from streamtext.remembered import Remember
from streamtext.remembered.database import SUFFIX
from streamtext.remembered.posts import RememberedPosts

if TYPE_CHECKING:
    from streamtext.kafka.health import Health
    from streamtext.kafka.late_labels.forwarding import Forwarder


class LateLabels:
    """Enter it inside the engine. `layouts` are the examples', the requests' and the labels'."""

    def __init__(
        self,
        settings: Remember,
        engine: Engine,
        layouts: tuple[Layout, Layout, Layout],
        cluster: Cluster | None,
        names: Topics,
        flush_dead_letters: Callable[[], Awaitable[None]],
    ) -> None:
        assert engine.checkpoints is not None
        self.posts = RememberedPosts(engine.checkpoints.file.sibling(SUFFIX), settings)
        self.health_checks: list[Health] = []
        self.owned: Callable[[], Collection[Any] | None] = lambda: None
        """The request partitions that this replica answers; None until it begins to."""
        self.add_answered: Callable[..., Awaitable[None]] | None = None
        """What the Kafka worker gives its requests to."""
        self._training_lag: Callable[[], int | None] = int
        self._forwarder: Forwarder | None = None
        if any(layout.format == "text" or layout.decoder for layout in layouts[::2]):
            raise ConfigError(
                "--remember writes examples as JSON, so drop --format text or the decoder"
            )
        if cluster is None:
            if settings.label_topic is not None:
                raise ConfigError("a label topic needs Kafka's address (--brokers)")
            return
        from streamtext.kafka.late_labels import backfill, forwarding

        topic = settings.label_topic or f"{names.train}.labels"
        check_topic(topic)
        if topic in (names.train, names.requests, names.replies, names.dead_letters):
            raise ConfigError(f"{topic} is the label topic, so it cannot have a second use")
        self._backfill = backfill.Backfill(
            self.posts, layouts[1], cluster, names, lambda: self.owned()
        )
        around = forwarding.Surroundings(
            engine, layouts[2], cluster, names, self._complete_until, flush_dead_letters
        )
        self._forwarder = forwarding.Forwarder(self.posts, topic, around)
        self.add_answered = self._backfill.add_answered
        self.posts.pass_on = self._forwarder.pass_on
        self.health_checks = [self._backfill.health, self._forwarder.health]

    async def __aenter__(self) -> Self:
        await self.posts.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.posts.__aexit__()
        finally:
            if self._forwarder is not None:
                await self._forwarder.labels.close()

    async def run(self, training_lag: Callable[[], int | None]) -> None:
        """Once the model has caught up, or labels that it has would be forwarded again."""
        self._training_lag = training_lag
        if self._forwarder is None:
            await self.posts.run()
        else:
            await together(self.posts.run(), self._backfill.run(), self._forwarder.run())

    def _complete_until(self) -> float:
        return 0.0 if self._training_lag() != 0 else self._backfill.complete_until
