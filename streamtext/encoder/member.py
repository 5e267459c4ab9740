"""The encoder's side of a blend: it follows the words' learning, and revises their answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from streamtext.encoder.arrays import Array
from streamtext.encoder.budget import Budget
from streamtext.encoder.encoded_record import EncodedRecord
from streamtext.encoder.encoder import Encoder
from streamtext.encoder.head import Head, Verdict
from streamtext.encoder.recent import LeastSure
from streamtext.encoder.texts import readable
from streamtext.encoder.vectors import Vectors
from streamtext.models.core.label_rule import Label
from streamtext.models.results import Outcomes, Prediction
from streamtext.models.settings import Settings

EXPLAINED_AS = "(encoder)"
"""The encoder's item in an explanation."""


class EncoderMember:
    """The caller holds the model's lock, except to use `vectors`."""

    def __init__(
        self, encoder: Encoder, describe: Mapping[Label, str], share: float, settings: Settings
    ) -> None:
        self.describe = describe
        dimensions = len(encoder.probe)
        self.budget = Budget.of(settings, dimensions)
        self.vectors = Vectors(encoder, self.budget.each_list)
        described = dict(zip(describe, encoder(list(describe.values())), strict=True))
        self.head = Head(dimensions, described, settings)
        self.record = EncodedRecord(self.budget.each_list)
        self.requests = LeastSure(share)
        self._tests = LeastSure(share)  # so that a stream's figures are those of its answers

    @property
    def bytes_used(self) -> int:
        return self.head.bytes_used + self.record.bytes_used + self.vectors.bytes_used

    @property
    def encodes_all(self) -> bool:
        """Whether every request needs the encoder. Words with one label have no doubts to rank."""
        return self.requests.share == 1 or len(self.head.rows) < 2

    def learn(
        self,
        examples: Sequence[tuple[str | None, Array | None, float]],
        words: Outcomes,
        outcomes: Outcomes | None,
    ) -> None:
        """Learn the texts, vectors and weights that the `words` have just tested on and learned."""
        head = self.head
        assert words.probabilities is not None
        for (text, vector, weight), truth, chances in zip(
            examples, words.truths, words.probabilities, strict=True
        ):
            verdict = None
            if outcomes is not None and head.names:
                asked = self.encodes_all or self._tests.pick([(text or "", chances)])
                verdict = head.judge(chances, vector if asked else None)
            if truth >= len(head.rows):
                head.follow(words.labels[: truth + 1])
            if outcomes is not None:
                _add_outcome(outcomes, verdict, head.rows[truth])
            head.learn(chances, vector, head.rows[truth], weight)
            if text is not None and vector is not None:
                self.record.add(text, weight)
            elif text is not None:
                self.record.left_out += 1

    def retest(self, words: Outcomes, vectors: Sequence[Array | None], outcomes: Outcomes) -> None:
        """Fill `outcomes` from those of the `words`, whose labels may include unlearned ones."""
        head = self.head
        outcomes.labels, outcomes.skipped, rows = list(head.names), words.skipped, list(head.rows)
        for label in words.labels[len(rows) :]:
            if (row := head.row(label)) is None:
                row = len(outcomes.labels)
                outcomes.labels.append(label)
            rows.append(row)
        assert words.probabilities is not None
        for truth, chances, vector in zip(words.truths, words.probabilities, vectors, strict=True):
            _add_outcome(outcomes, head.judge(chances, vector) if head.names else None, rows[truth])

    def revise(self, answer: Prediction, vector: Array | None, min_confidence: float) -> Verdict:
        """Turn the words' answer into the blend's. There must be a label."""
        verdict = self.head.judge(list(answer.probabilities.values()), vector)
        best = int(verdict.probabilities.argmax())
        answer.probabilities = dict(
            zip(self.head.names, verdict.probabilities.tolist(), strict=True)
        )
        answer.label, answer.probability = self.head.names[best], verdict.probabilities.item(best)
        no_choice = len(self.head.names) < 2 or (vector is None and len(self.head.rows) < 2)
        answer.unsure = answer.probability < min_confidence or verdict.far or no_choice
        return verdict

    def explanation(
        self, verdict: Verdict, of_words: Callable[[int, int], list[tuple[str, float]]]
    ) -> list[tuple[str, float]]:
        """`of_words(label, rival)` gives the words' own contributions, by their label numbers."""
        if len(self.head.names) < 2:
            return []
        best, second = np.argsort(-verdict.probabilities, kind="stable")[:2].tolist()
        rows, items = self.head.rows, []
        if best in rows and second in rows:
            found = of_words(rows.index(best), rows.index(second))
            items = [(feature, verdict.words_weight * amount) for feature, amount in found]
        if verdict.from_encoder is not None:
            lead = verdict.from_encoder[best] - verdict.from_encoder[second]
            items.append((EXPLAINED_AS, float(lead)))
        return sorted(items, key=lambda item: -abs(item[1]))

    def learned_vector(self, document: object, weight: float) -> Array | None:
        """The vector with which an example was learned, if it was encoded."""
        text = readable(document)
        if text is None or not self.record.holds(text, weight):
            return None
        return self.vectors.for_correction(text)

    def unlearn(self, document: object, vector: Array | None, label: Any, weight: float) -> None:
        row, text = self.head.row(label), readable(document)
        assert row is not None
        self.head.unlearn(vector, row, weight)
        if text is not None and vector is not None:
            self.record.remove(text, weight)

    def state(self, sample: bool) -> dict[str, Any]:
        identity = self.vectors.encoder.identity()
        return {"identity": identity} | self.head.state() | self.record.state(sample)

    def add_state(self, state: dict[str, Any], labels: Sequence[Label]) -> None:
        self.head.add_state(state, labels)
        self.record.add_state(state)


def _add_outcome(outcomes: Outcomes, verdict: Verdict | None, truth: int) -> None:
    chances = [] if verdict is None else verdict.probabilities.tolist()
    confidence = max(chances, default=0.0)
    outcomes.truths.append(truth)
    outcomes.choices.append(chances.index(confidence) if chances else -1)
    outcomes.confidences.append(confidence)
    outcomes.likelihoods.append(chances[truth] if truth < len(chances) else 0.0)
    if outcomes.probabilities is not None:
        outcomes.probabilities.append(chances)
