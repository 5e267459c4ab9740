"""GET /metrics. Figures are read when they are scraped, so the workers pay nothing for them."""

import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from aiohttp import hdrs, web
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from streamtext.models.core.label_rule import text_of
from streamtext.version import VERSION, compiled
from streamtext.web.backend import Backend
from streamtext.web.latency import Latency

_MOST_LABELS = 100  # each is a series that Prometheus must keep


class Metrics(Collector):
    """A Prometheus collector for a backend."""

    def __init__(
        self, backend: Backend, latencies: Mapping[str, Latency], refused: Mapping[int, int]
    ) -> None:
        self._backend = backend
        self._latencies = latencies
        self._refused = refused
        # These two are saved with the model. A counter that a rollback lowered, but not to 0,
        # would read as a great rise.
        metrics = backend.engine.metrics
        self._learned_before, self._alarms_before = metrics.count, metrics.alarms
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    async def scrape(self, request: web.Request) -> web.Response:
        await self._backend.engine.ready()
        encode, kind = choose_encoder(request.headers.get(hdrs.ACCEPT, ""))
        return web.Response(body=encode(self._registry), headers={hdrs.CONTENT_TYPE: kind})

    def collect(self) -> Iterator[Metric]:
        yield from self._flow()
        yield from self._model()
        yield from self._service()

    def _flow(self) -> Iterator[Metric]:
        engine = self._backend.engine
        yield _counter("learned", "Examples learned.", engine.metrics.count - self._learned_before)
        yield _counter("answered", "Requests answered.", engine.answered)
        commonest = {text_of(label): n for label, n in engine.predicted.most_common(_MOST_LABELS)}
        yield _counter("predicted", "Answers, by label.", commonest, "label")
        # Always one series, so that the first bad record of any kind shows as a rise in the sum.
        reasons = {"invalid": 0, **engine.rejections.by_reason}
        yield _counter("rejected", "Bad records, by reason.", reasons, "reason")
        yield _counter("http_refused", "Refused requests, by status.", self._refused, "status")
        yield _gauge("lag_messages", "Messages waiting, by topic.", self._backend.lag(), "topic")
        latency = HistogramMetricFamily(
            "streamtext_latency_seconds", "Time from request to reply.", labels=["route"]
        )
        for route, times in {**self._latencies, "kafka": self._backend.reply_latency}.items():
            latency.add_metric([route], times.buckets(), times.total_s)
        yield latency

    def _model(self) -> Iterator[Metric]:
        model, metrics = self._backend.engine.model, self._backend.engine.metrics
        yield _gauge("model_examples", "Examples in the model.", model.examples)
        yield _gauge("model_labels", "Labels in the model.", len(model.labels))
        yield _gauge("model_features", "Features in the model.", model.feature_count)
        yield _gauge("model_bytes", "Memory that the features take.", model.bytes_used)
        yield _gauge("model_max_bytes", "The cap on that memory.", model.settings["max_bytes"])
        yield _gauge("recent_accuracy", "Accuracy on the latest examples.", metrics.recent_accuracy)
        yield _gauge("accuracy", "Accuracy on all examples.", metrics.accuracy)
        yield _counter("drift_alarms", "Drift alarms.", metrics.alarms - self._alarms_before)

    def _service(self) -> Iterator[Metric]:
        backend, checkpoints = self._backend, self._backend.engine.checkpoints
        yield _gauge("ready", "1 while caught up and able to answer.", backend.ready)
        yield _gauge("troubled", "1 while a part waits for Kafka.", backend.troubled(), "part")
        yield _gauge("healthy", "1 while the workers make progress.", backend.problem() is None)
        age = failing = None
        if checkpoints is not None:
            age, failing = _age(checkpoints.file.path), checkpoints.error is not None
        yield _gauge("snapshot_age_seconds", "Time since the snapshot was written.", age)
        yield _gauge("snapshot_failing", "1 if the last snapshot could not be written.", failing)
        yield _gauge("backup_timestamp_seconds", "When a backup last ended.", backend.backed_up_at)
        info = GaugeMetricFamily(
            "streamtext_info", "What is running.", labels=["version", "algorithm", "build"]
        )
        build = "compiled" if compiled() else "interpreted"
        info.add_metric([VERSION, backend.engine.model.algorithm, build], 1)
        yield info


def _age(path: os.PathLike[str]) -> float | None:
    try:
        return max(0.0, time.time() - os.path.getmtime(path))
    except OSError:
        return None


Values = float | Mapping[Any, float | None] | None


def _counter(name: str, about: str, values: Values, *label: str) -> Metric:
    return _filled(CounterMetricFamily(f"streamtext_{name}", about, labels=label), values)


def _gauge(name: str, about: str, values: Values, *label: str) -> Metric:
    return _filled(GaugeMetricFamily(f"streamtext_{name}", about, labels=label), values)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Values) -> Metric:
    """A figure that is not known has no sample, rather than a misleading zero."""
    if isinstance(values, Mapping):
        for key, value in values.items():
            if value is not None:
                family.add_metric([str(key)], value)
    elif values is not None:
        family.add_metric([], values)
    return family
