"""What an encoder changes about a model's calls. Texts are encoded before its lock is taken."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from streamtext.base import interrupts
from streamtext.base.scalars import plain
from streamtext.encoder.texts import readable
from streamtext.errors import BadRecord, ConfigError, needs_extra
from streamtext.models.core import arguments, example_weight, explanations
from streamtext.models.core.classifier import OnError
from streamtext.models.core.label_rule import Label, checked, key_of, text_of
from streamtext.models.model import Model
from streamtext.models.results import Outcomes, Prediction
from streamtext.models.settings import Options, Settings, require_answer_options, require_number
from streamtext.text.documents import Document

if TYPE_CHECKING:
    from streamtext.encoder.arrays import Array
    from streamtext.encoder.encoder import Encoder

ENCODER_SETTINGS = ("encoder", "describe", "encode_share")


def encoder_of(source: Any, threads: int | None = None, download: bool = True) -> "Encoder":
    with needs_extra("encoder"):
        from streamtext.encoder.encoder import Encoder
    return source if isinstance(source, Encoder) else Encoder(source, threads, download)


class EncodedModel(Model):
    """A model of words, which runs with learned priors, and an `EncoderMember` after it."""

    mergeable = True

    def _add_encoder(
        self, encoder: "Encoder", describe: Any, share: float, options: Options
    ) -> tuple[Options, dict[str, Any]]:
        """Before the words are built. Returns the options for them, and the model's settings."""
        from streamtext.encoder.member import EncoderMember

        settings = Settings(**options)
        require_number("encode_share", share := plain(share), 0, 1)
        if settings.half_life is not None:
            raise ConfigError("a model with an encoder cannot forget by half_life")
        describe = _descriptions(describe or {}, settings.exact_labels)
        self._member = EncoderMember(encoder, describe, share, settings)
        self.vectors = self._member.vectors
        chosen = settings.state() | {
            "encoder": encoder.name,
            "describe": {text_of(label): text for label, text in describe.items()} or None,
            "encode_share": share,
        }
        budget = self._member.budget
        for_words = Options(
            max_bytes=budget.words, max_labels=budget.labels, exact_labels=settings.exact_labels
        )
        return for_words, chosen

    @property
    def arguments(self) -> Mapping[str, Any]:
        given = {"encoder": self._member.vectors.encoder, "describe": self._member.describe}
        return {**self.settings, **given}

    def clone(self) -> Self:
        clone = super().clone()
        clone.vectors = clone._member.vectors = self._member.vectors  # folds share their texts
        return clone

    @property
    def bytes_used(self) -> int:
        return super().bytes_used + self._member.bytes_used

    def _encoded(self, documents: Iterable[Document]) -> AbstractContextManager[None]:
        vectors = self._member.vectors
        return vectors.staged(vectors.for_examples(documents))

    def learn_one(
        self, x: Document, y: Any, weight: float | None = None, *, id: Any = None
    ) -> None:
        weights = None if weight is None else [weight]
        with self._encoded([x]), self._lock:
            if id is None:
                self._learn_range([x], [y], weights, 0, 1, _raise, None)
            else:
                super().learn_one(x, y, weight, id=id)

    def learn_many(self, texts: Any, labels: Any, *more: Any, **options: Any) -> None:
        texts, labels, _ = arguments.as_examples(texts, labels, None)
        with self._encoded(texts):
            super().learn_many(texts, labels, *more, **options)

    def learn_by_id(self, ids: Any, texts: Any, labels: Any, *more: Any, **options: Any) -> Any:
        texts, labels, _ = arguments.as_examples(texts, labels, None)
        with self._encoded(texts):
            return super().learn_by_id(ids, texts, labels, *more, **options)

    def test_then_learn(self, texts: Any, labels: Any, *more: Any, **options: Any) -> Outcomes:
        texts, labels, _ = arguments.as_examples(texts, labels, None)
        with self._encoded(texts), self._lock:
            outcomes = super().test_then_learn(texts, labels, *more, **options)
            outcomes.labels = list(self._member.head.names)
        return outcomes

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
        vectors, words = self._member.vectors.for_examples(texts[start:stop]), Outcomes(True)
        with interrupts.deferred():
            try:
                super()._learn_range(texts, labels, amounts, start, stop, on_error, words)
            finally:  # a bad example raises once those before it are learned
                words.labels, skipped = list(self._pipeline.labels.names), set(words.skipped)
                examples = []
                for i in [i for i in range(start, stop) if i not in skipped][: len(words)]:
                    text = readable(texts[i])
                    weight = 1.0 if amounts is None else example_weight.checked(amounts[i])
                    examples.append((text, vectors[text] if text else None, weight))
                self._member.learn(examples, words, outcomes)
        if outcomes is not None:
            outcomes.skipped += words.skipped

    def test_many(
        self,
        texts: Iterable[Document],
        labels: Iterable[Any],
        *,
        on_error: OnError | None = None,
        probabilities: bool = False,
    ) -> Outcomes:
        texts, labels, _ = arguments.as_examples(texts, labels, None)
        vectors, outcomes = self._request_vectors(texts), Outcomes(probabilities)
        with self._lock:
            words = super().test_many(texts, labels, on_error=on_error, probabilities=True)
            skipped = set(words.skipped)
            tested = [vector for at, vector in enumerate(vectors) if at not in skipped]
            self._member.retest(words, tested, outcomes)
        return outcomes

    def answer(
        self,
        x: Document,
        *,
        explain: bool = False,
        min_confidence: float = 0.0,
        top: int | None = None,
    ) -> Prediction:
        require_answer_options(top, min_confidence)
        (vector,) = self._request_vectors([x])
        with self._lock:
            answer = self._revised(x, vector, min_confidence, explain)
        if top is not None:
            answer.keep_top(top)
        return answer

    def answer_many(
        self,
        texts: Iterable[Document],
        *,
        min_confidence: float = 0.0,
        on_error: OnError | None = None,
    ) -> list[Prediction | None]:
        documents = arguments.as_list(texts, "texts")[:]
        answers: list[Prediction | None] = []
        for x, vector in zip(documents, self._request_vectors(documents), strict=True):
            try:
                with self._lock:
                    answers.append(self._revised(x, vector, min_confidence, False))
            except BadRecord as error:
                if on_error is None:
                    raise BadRecord(f"item {len(answers)}: {error}", error.reason) from None
                on_error(len(answers), error)
                answers.append(None)
        return answers

    def predict_one(self, x: Document) -> Any:
        return self.answer(x).label

    def predict_proba_one(self, x: Document) -> dict[Label, float]:
        return self.answer(x).probabilities

    def predict_many(self, texts: Iterable[Document]) -> list[Any]:
        return [answer.label for answer in self.answer_many(texts) if answer]

    def predict_proba_many(self, texts: Iterable[Document]) -> list[dict[Label, float]]:
        return [answer.probabilities for answer in self.answer_many(texts) if answer]

    def _request_vectors(self, documents: list[Any]) -> list["Array | None"]:
        """None for each that the words answer alone."""
        member, texts = self._member, list(map(readable, documents))
        chosen = [text for text in texts if text and member.head.names]
        if not member.encodes_all:
            answers = super().answer_many(documents, on_error=lambda *_: None)
            both = zip(texts, answers, strict=True)
            requests = [(text, each.probabilities.values()) for text, each in both if text and each]
            with self._lock:
                chosen = member.requests.pick(requests)
        vectors = member.vectors.encode(chosen)
        return [vectors.get(text or "") for text in texts]

    def _revised(
        self, x: Document, vector: "Array | None", min_confidence: float, explain: bool
    ) -> Prediction:
        answer = self._answer(x, min_confidence)
        answer.explanation = [] if explain else None
        if self._member.head.names:
            verdict = self._member.revise(answer, vector, min_confidence)
            if explain:
                of_words = partial(explanations.contributions, self._pipeline)
                answer.explanation = self._member.explanation(verdict, of_words)
        return answer

    def unlearn(self, x: Document, y: Any, weight: float = 1.0) -> None:
        with self._encoded([x]):
            super().unlearn(x, y, weight)

    def relabel(self, x: Document, old: Any, new: Any, weight: float = 1.0) -> None:
        with self._encoded([x]):
            super().relabel(x, old, new, weight)

    def _unlearn(self, x: Document, y: Any, weight: float) -> bool:
        amount = example_weight.checked(weight)
        vector = self._member.learned_vector(x, amount)
        with interrupts.deferred():
            recorded = super()._unlearn(x, y, weight)
            self._member.unlearn(x, vector, y, amount)
            if len(self._member.head.rows) != len(self._pipeline.labels.names):
                self._follow_labels()
        return recorded

    def drop_label(self, label: Any) -> None:
        with interrupts.deferred(), self._lock:
            super().drop_label(label)
            self._follow_labels()

    def rename_label(self, old: Any, new: Any) -> None:
        with interrupts.deferred(), self._lock:
            super().rename_label(old, new)
            self._member.head.rename(old, new)
            self._follow_labels()

    def _follow_labels(self) -> None:
        self._member.head.follow(self._pipeline.labels.names)

    def differences(self, state: Mapping[str, Any]) -> list[str]:
        """An encoder is known by its weights, whatever its name or folder is now."""
        saved = {k: v for k, v in state["settings"].items() if k not in ENCODER_SETTINGS}
        found = super().differences({**state, "settings": saved})
        encoder = self._member.vectors.encoder
        if "encoder" not in state:
            found.append(f"encoder (none there, {encoder.name} here)")
        elif cause := encoder.difference(state["encoder"]["identity"]):
            found.append(f"encoder ({state['settings']['encoder']} there; {encoder.name} {cause})")
        return found

    def state(self, *, sample: bool = True) -> dict[str, Any]:
        with self._lock:
            return {**super().state(sample=sample), "encoder": self._member.state(sample)}

    def _add_state(self, state: dict[str, Any]) -> bool:
        saved = state["settings"]
        if saved["max_bytes"] <= self.settings["max_bytes"]:  # then its words fit ours
            state = state | {"settings": saved | {"max_bytes": self._member.budget.words}}
        whole = super()._add_state({k: v for k, v in state.items() if k != "ledger"})
        self._member.add_state(state["encoder"], self._pipeline.labels.names)
        if "ledger" in state:  # last, since it takes back the examples of an id that both have
            self._upserts.add_state(self, state["ledger"])
        return whole


def _descriptions(describe: Any, exact: bool) -> dict[Label, str]:
    if not isinstance(describe, Mapping) or not all(map(readable, describe.values())):
        raise ConfigError("describe must give each of its labels a sentence")
    try:
        keys = {key_of(label, exact) for label in describe}
    except BadRecord as error:
        raise ConfigError(f"describe: {error}") from None
    if len(keys) < len(describe) or len(keys) == 1:
        raise ConfigError("describe must have two labels or more, each once")
    return {checked(label): text for label, text in describe.items()}


def _raise(_: int, error: BadRecord) -> None:
    raise error
