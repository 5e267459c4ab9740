"""Corrections that have come before their examples.

Kafka keeps no order between partitions, so replicas meet a correction and its example in either
order. They end with the same counts only if the correction waits.
"""

import time
from collections.abc import Callable
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.model import WAITING, Model
from streamtext.stream.batch import Correction, Rejected

MOST = 10_000
"""How many may wait. Past it, or past `_MOST_CHARACTERS` of text, the oldest are given up."""
REPORT_AFTER_S = 5.0
"""How long one waits in a source that is read to its end before it is reported."""

_MOST_CHARACTERS = 10_000_000
_EXAMPLES_PER_RETRY = 20  # so that trying them again takes a small share of the time


class WaitingCorrections:
    """A live view of those that are saved with a model, each a correction's fields and a time.

    The time is when it came, or None once it has been reported.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._changes = 1  # to the model since they were last tried
        self.characters = sum(len(str(entry[1])) for entry in self._entries)

    @property
    def _entries(self) -> list[list[Any]]:
        entries: list[list[Any]] = self._model.attachments.get(WAITING, [])
        return entries

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, correction: Correction) -> list[Rejected]:
        """Returns those that are given up to make room."""
        entries = self._model.attachments.setdefault(WAITING, [])
        entries.append([*correction._replace(record=None), time.time()])
        self.characters += len(str(correction.text))
        given_up = []
        while len(entries) > MOST or self.characters > _MOST_CHARACTERS:
            entry = entries.pop(0)
            self.characters -= len(str(entry[1]))
            given_up.append(_rejected(entry, "and too many corrections wait for theirs"))
        return given_up

    def remove(self, unwanted: Callable[[Correction], bool]) -> None:
        entries = self._entries
        entries[:] = [entry for entry in entries if not unwanted(_correction(entry))]

    def is_due(self, changes: int, caught_up: bool) -> bool:
        """Whether to try them again, after so many more examples and corrections."""
        self._changes += changes
        return self._changes >= (1 if caught_up else _EXAMPLES_PER_RETRY * len(self))

    def retry(self) -> int:
        """Apply those whose examples have come. Returns how many that was."""
        entries, before = self._entries, len(self._entries)
        while entries:
            # One may be the correction of another, so go on until none applies.
            left = [entry for entry in entries if not self._applies(entry)]
            if len(left) == len(entries):
                break
            entries[:] = left
        self._changes = 0
        self.characters = sum(len(str(entry[1])) for entry in entries)
        return before - len(entries)

    def _applies(self, entry: list[Any]) -> bool:
        try:
            _correction(entry).apply(self._model)
        except BadRecord:
            return False
        return True

    def overdue(self) -> list[Rejected]:
        """Those that have waited long and were not reported before. They go on waiting."""
        found = []
        for entry in self._entries:
            if entry[-1] is not None and entry[-1] + REPORT_AFTER_S <= time.time():
                entry[-1] = None
                found.append(_rejected(entry, "so far; the correction waits for it"))
        return found


def _correction(entry: list[Any]) -> Correction:
    action, text, *rest = entry[:-1]
    return Correction(action, tuple(text) if isinstance(text, list) else text, *rest)


def _rejected(entry: list[Any], outcome: str) -> Rejected:
    correction = _correction(entry)
    record = {name: getattr(correction, name) for name in Correction._fields[:5]}
    message = f"this text was not learned with this label and weight, {outcome}"
    if correction.id is not None:
        record = {"id": correction.id, "label": correction.label}
        message = f"the label has no text, and no example was learned with its id, {outcome}"
    return Rejected("not_learned", message, correction.origin, record)
