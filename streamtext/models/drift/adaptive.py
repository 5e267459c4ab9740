"""A model that replaces itself when the stream drifts."""

import contextlib
import copy
import logging
from functools import partial
from typing import Any, Self

from streamtext.base import interrupts
from streamtext.base.plugins import Plugin, name_of
from streamtext.errors import BadRecord, ConfigError
from streamtext.models.core.classifier import OnError
from streamtext.models.core.numbering import Numbering
from streamtext.models.drift.monitor import DriftMonitor, SignTest
from streamtext.models.model import Model
from streamtext.models.results import Outcomes
from streamtext.text.documents import Document

log = logging.getLogger("streamtext")

DETECTOR = "adwin"

# Decisions fall only at the end of a round, so they do not depend on how examples are batched.
_ROUND = 256
_SHORTEST_TRIAL = 2 * _ROUND
_LONGEST_TRIAL = 80 * _ROUND


class Adaptive(Model):
    """Wraps `model`, which is from then on to be used only through this wrapper.

    An alarm from `detector` starts a challenger: an empty model with the same settings, which
    learns alongside. It takes over once it is measurably better, and is otherwise dropped.

    detector: a plugin's name, or a function that makes one of River's drift detectors.
    lazy: do not load the detector until there is an example to learn.
    """

    def __init__(self, model: Model, detector: Plugin = DETECTOR, *, lazy: bool = False) -> None:
        if not isinstance(model, Model) or isinstance(model, Adaptive):
            raise ConfigError(f"expected a plain model to adapt, not {type(model).__name__}")
        if model.vectors is not None:
            raise ConfigError("a model with an encoder cannot adapt; a drift alarm works with it")
        if not (isinstance(detector, str) or callable(detector)):
            raise ConfigError("the detector must be a plugin's name, or a function that makes one")
        super().__init__(model._pipeline, model.settings)
        self.algorithm, self.additive = model.algorithm, model.additive
        self.attachments, self.checksum = model.attachments, model.checksum
        self._upserts = model._upserts
        self.detector: Plugin = detector
        self.takeovers = 0
        self._wrapped = model
        self._sign_test = SignTest()
        self._monitor = DriftMonitor(detector)
        self._place = 0  # examples so far in this round
        self._trial = 0  # examples since the challenger started
        self._alarmed = False
        self._numbering: Numbering | None = None  # of outcomes that span a takeover
        if not lazy:
            self._monitor.prepare()

    @property
    def alarms(self) -> int:
        return self._monitor.count

    @property
    def challenging(self) -> bool:
        """Whether a challenger is on trial."""
        return self.challenger is not None

    def learn_one(
        self, x: Document, y: Any, weight: float | None = None, *, id: Any = None
    ) -> None:
        if id is not None:
            self._upserts.learn_one(self, x, y, weight, id, None)
            return
        with self._lock:
            self._learn_range([x], [y], None if weight is None else [weight], 0, 1, _raise, None)

    def test_then_learn(self, *arguments: Any, **options: Any) -> Outcomes:
        with self._lock:
            try:
                outcomes = super().test_then_learn(*arguments, **options)
                if self._numbering is not None:
                    outcomes.labels = self._numbering.names
                return outcomes
            finally:
                self._numbering = None

    def _learn_range(
        self,
        texts: list[Any],
        labels: list[Any],
        amounts: list[Any] | None,
        start: int,
        stop: int,
        on_error: OnError | None,
        outcomes: Outcomes | None,
    ) -> None:
        self._monitor.prepare()
        while start < stop:
            end = min(stop, start + _ROUND - self._place)
            part = Outcomes(outcomes is not None and outcomes.probabilities is not None)
            try:
                super()._learn_range(texts, labels, amounts, start, end, on_error, part)
            finally:  # a bad example raises once those before it are learned
                part.labels = self._pipeline.labels.names
                if self.challenger is not None:
                    skipped = set(part.skipped)
                    places = [i for i in range(start, end) if i not in skipped][: len(part)]
                    weights = None if amounts is None else [amounts[i] for i in places]
                    self._challenge(self.challenger, [texts[i] for i in places], weights, part)
                self._alarmed |= self._scoring and self._monitor.add(part) > 0
                self._place += len(part)
            if outcomes is not None:
                outcomes.skipped += part.skipped
                outcomes.extend(part if self._numbering is None else self._numbering.align(part))
            if self._place >= _ROUND:
                with interrupts.deferred():
                    self._end_round()
                if outcomes is not None and part.labels is not self._pipeline.labels.names:
                    self._numbering = self._numbering or Numbering(names=part.labels)
            start = end

    def _challenge(
        self, challenger: Model, texts: list[Any], weights: list[Any] | None, champion: Outcomes
    ) -> None:
        names = champion.labels  # so that a takeover keeps the labels' spelling
        if champion.multi:
            labels: list[Any] = [[names[n] for n in truth] for truth in champion.truths]
        else:
            labels = [names[truth] for truth in champion.truths]
        self._sign_test.add(champion, challenger.test_then_learn(texts, labels, weights))
        self._trial += len(texts)

    def _end_round(self) -> None:
        alarmed, self._alarmed, self._place = self._alarmed, False, 0
        if self.challenger is not None:
            won = self._sign_test.end_round()
            if self._trial < _SHORTEST_TRIAL:
                return
            if won:
                self._take_over(self.challenger)
                return
            if self._trial >= _LONGEST_TRIAL:
                self.challenger = None
        if alarmed:  # an earlier challenger has learned what is now out of date
            self.challenger, self._sign_test, self._trial = self._wrapped.clone(), SignTest(), 0

    def clone(self) -> Self:
        return type(self)(self._wrapped.clone(), self.detector, lazy=True)

    def _take_over(self, challenger: Model) -> None:
        old = self._wrapped
        for model in (old, challenger):
            model._pipeline.materialise()  # each is about to come under another lock
            model._pipeline.mark("replaced")
        old._upserts = challenger._upserts  # an empty one: the ids stay with the wrapper
        old.attachments, old.checksum, old.retired = copy.deepcopy(self.attachments), None, []
        # Unsaved, only the first and the latest are kept: the first has learned the most.
        self.retired[1:] = [old]
        self._wrapped, self._pipeline, self.challenger = challenger, challenger._pipeline, None
        self._monitor.restart()
        self.takeovers += 1
        log.warning(
            "drift: a model of the last %s examples replaces one of %s",
            f"{challenger.examples:,}",
            f"{old.examples:,}",
        )

    def _unlearn(self, x: Document, y: Any, weight: float) -> bool:
        recorded = super()._unlearn(x, y, weight)
        if self.challenger is not None:
            with contextlib.suppress(BadRecord):  # it came before the challenger
                self.challenger._unlearn(x, y, weight)
        return recorded

    def drop_label(self, label: Any) -> None:
        with interrupts.deferred(), self._lock:
            super().drop_label(label)
            if self.challenger is not None:
                with contextlib.suppress(BadRecord):
                    self.challenger.drop_label(label)

    def rename_label(self, old: Any, new: Any) -> None:
        with interrupts.deferred(), self._lock:
            super().rename_label(old, new)
            if self.challenger is not None:
                with contextlib.suppress(BadRecord):
                    self.challenger.rename_label(old, new)

    def state(self, *, sample: bool = True) -> dict[str, Any]:
        with self._lock:
            challenger = self.challenger
            adapt = {
                "detector": name_of(self.detector),
                "monitor": self._monitor.state(),
                "takeovers": self.takeovers,
                "place": self._place,
                "alarmed": self._alarmed,
                "trial": self._trial,
                "contest": self._sign_test.state(),
                "challenger": None if challenger is None else challenger.state(sample=sample),
            }
            return super().state(sample=sample) | {"adapt": adapt}

    def restore(self, state: dict[str, Any]) -> bool:
        with self._lock:
            whole = super().restore(state)
            if saved := state.get("adapt"):
                self._monitor = DriftMonitor(self.detector, saved["monitor"])
                self._sign_test = SignTest(saved["contest"])
                self._place, self._trial = int(saved["place"]) % _ROUND, int(saved["trial"])
                self.takeovers, self._alarmed = int(saved["takeovers"]), bool(saved["alarmed"])
                if saved["challenger"] is not None:
                    self.challenger = self._wrapped.clone()
                    self.challenger.restore(saved["challenger"])
            return whole

    def __reduce__(self) -> tuple[Any, ...]:
        wrap = partial(type(self), detector=self.detector, lazy=True)
        return wrap, (self._wrapped.clone(),), self.to_bytes()


def _raise(_: int, error: BadRecord) -> None:
    raise error
