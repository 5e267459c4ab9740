"""Random sequences of every change to a model, checked against plain dictionaries.

STREAMTEXT_PROPERTY_SECONDS=600 makes it a long run with new seeds.
"""

import os
import signal
import time
import warnings
from collections import Counter, defaultdict
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from streamtext import BadRecord, InexactWarning, load
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe
from streamtext.version import compiled

SECONDS = float(os.environ.get("STREAMTEXT_PROPERTY_SECONDS", 0))
KINDS = [*ALGORITHMS, "adaptive"]
WORDS = ["a", "b", "c", "good", "bad", "café", "extraordinarily", "好"]
texts = st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
labels = st.integers(0, 3) | st.integers(0, 120)
examples = st.tuples(texts, labels, st.sampled_from([1.0, 1.0, 0.5, 3.0]))
PROBES = ["good café", "a b extraordinarily 好", "r1 r2 r500"]


class Changes(RuleBasedStateMachine):
    def __init__(self, kind):
        super().__init__()
        self.kind = kind
        self.learned = Counter()  # of (text, label, weight)
        self.rare = 0

    @initialize(ngrams=st.integers(1, 2), label_count=st.sampled_from([0, 8, 16, 60]))
    def start(self, ngrams, label_count):
        adapt = self.kind == "adaptive"
        options = {"max_bytes": 1_000_000, "adapt": adapt}
        algorithm = "naive-bayes" if adapt else self.kind
        self.ngrams = ngrams
        self.recipe = Recipe(algorithm, "words", {"ngrams": ngrams}, options)
        self.model = self.recipe.build()
        self.learn([("a", label, 1.0) for label in range(label_count)])

    @rule(batch=st.lists(examples, max_size=6))
    def learn(self, batch):
        self.model.learn_many(*([row[n] for row in batch] for n in range(3)))
        self.learned.update(batch)

    def rare_words(self, label, count):
        self.rare += count
        return " ".join(f"r{n}" for n in range(self.rare - count, self.rare)), label, 1.0

    @rule(label=labels, share=st.sampled_from([0.9, 0.97, 1.1]))
    def fill(self, label, share):
        """To near the cap, or past it, which prunes."""
        self.learn([self.rare_words(label, 20)])
        each = self.model.bytes_used / max(1, self.model.feature_count)
        count = int((share * 875_000 - self.model.bytes_used) / each / self.ngrams)
        self.learn([self.rare_words(label, max(0, count))])

    @rule(label=labels, after_s=st.floats(1e-5, 0.004))
    def interrupt(self, label, after_s):
        batch = [self.rare_words(label, 30) for _ in range(20)]
        before, armed = self.model.examples, [True]

        def stop(*_):
            if armed and armed.pop():
                raise KeyboardInterrupt

        handler = signal.signal(signal.SIGALRM, stop)
        timer = (0, 0)
        try:
            with suppress(KeyboardInterrupt):
                timer = signal.setitimer(signal.ITIMER_REAL, after_s)
                for text, _, _ in batch:
                    self.model.learn_one(text, label)
                armed.clear()
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
        self.learned.update(batch[: self.model.examples - before])

    @precondition(lambda self: self.learned)
    @rule(index=st.integers(0, 1000), new=st.none() | labels)
    def correct(self, index, new):
        text, label, weight = example = list(self.learned)[index % len(self.learned)]
        self.learned -= Counter([example])
        if new is None:
            self.model.unlearn(text, label, weight)
        else:
            self.model.relabel(text, label, new, weight)
            self.learned[text, new, weight] += 1

    @rule(example=examples)
    def unlearn_another(self, example):
        if example not in self.learned:
            with pytest.raises(BadRecord):
                self.model.unlearn(*example)

    @precondition(lambda self: self.learned)
    @rule(index=st.integers(0, 1000), new=st.none() | labels)
    def drop_or_rename_label(self, index, new):
        old = list(self.learned)[index % len(self.learned)][1]
        if new is None:
            self.model.drop_label(old)
        else:
            self.model.rename_label(old, new)
        self.learned = Counter(
            (text, new if label == old else label, weight)
            for text, label, weight in self.learned.elements()
            if label != old or new is not None
        )

    @precondition(lambda self: self.model.additive)
    @rule(batch=st.lists(examples, max_size=6))
    def merge(self, batch):
        other = self.recipe.build()
        other.learn_many(*([row[n] for row in batch] for n in range(3)))
        self.model.merge(other)
        self.learned.update(batch)

    @rule()
    def go_on_from_a_save(self):
        self.model = load(self.model.to_bytes())

    @invariant()
    def a_save_loads_as_the_same_model(self):
        model, loaded = self.model, load(self.model.to_bytes())
        assert (loaded.labels, loaded.inexact) == (model.labels, model.inexact)
        assert loaded.feature_count == model.feature_count
        for text in PROBES:
            assert loaded.predict_proba_one(text) == pytest.approx(model.predict_proba_one(text))
        if model.additive:
            assert loaded.counts() == model.counts()

    @invariant()
    def counts_are_those_of_a_dictionary(self):
        totals, counts = Counter(), defaultdict(Counter)
        for (text, label, weight), times in self.learned.items():
            totals[label] += times
            words = text.split()
            features = words + [" ".join(words[n : n + 2]) for n in range(len(words) - 1)]
            features = features if self.ngrams > 1 else words
            for feature in set(features) if self.kind == "bernoulli" else features:
                counts[feature][label] += weight * times
        assert self.model.labels == totals
        if (self.model.additive or self.kind == "blend") and not self.model.inexact:
            assert self.model.counts() == counts


@pytest.mark.timeout(240 + SECONDS)
@pytest.mark.parametrize("kind", KINDS)
def test_any_sequence_of_changes(kind):
    chosen = settings(
        max_examples=12 if compiled() else 2,
        stateful_step_count=25 if compiled() else 6,
        derandomize=not SECONDS,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    until = time.monotonic() + SECONDS / len(KINDS)
    with warnings.catch_warnings(action="ignore", category=InexactWarning):
        while True:
            run_state_machine_as_test(lambda: Changes(kind), settings=chosen)
            if time.monotonic() > until:
                break
