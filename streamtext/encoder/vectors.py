"""Gets documents their vectors: made ahead of time, remembered, or made now."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from streamtext.base import locks
from streamtext.encoder.arrays import Array
from streamtext.encoder.encoder import Encoder
from streamtext.encoder.texts import readable

Staged = Mapping[str, Array | None]
"""Vectors by text. None stands for an example that is left to the words alone."""

_ENTRY_BYTES = 300  # besides the numbers

# By task or thread, so that what one batch leaves out does not affect another.
_staged: ContextVar[tuple[object, Staged]] = ContextVar("staged", default=(None, {}))


class Vectors:
    """Remembers the latest, since a text is often answered for, explained and then learned."""

    def __init__(self, encoder: Encoder, max_bytes: int) -> None:
        self.encoder = encoder
        self._entry_bytes = encoder.probe.nbytes + _ENTRY_BYTES
        self._limit = max_bytes // self._entry_bytes
        self._latest: OrderedDict[bytes, Array] = OrderedDict()
        self._lock = locks.new_lock(compiled=True)

    @property
    def bytes_used(self) -> int:
        return len(self._latest) * self._entry_bytes

    def encode(self, texts: Iterable[str]) -> dict[str, Array]:
        keys = {
            text: hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts
        }
        with self._lock:
            found = {text: self._latest[key] for text, key in keys.items() if key in self._latest}
        missing = [text for text in keys if text not in found]
        # Copies, since one row would keep its whole batch in memory.
        found.update(zip(missing, (row.copy() for row in self.encoder(missing)), strict=True))
        with self._lock:
            for text, key in keys.items():
                self._latest[key] = found[text]
                self._latest.move_to_end(key)
                if len(self._latest) > self._limit:
                    self._latest.popitem(last=False)
        return found

    def for_examples(self, documents: Iterable[object]) -> Staged:
        """What is staged for them, and a vector for each of the other texts."""
        owner, staged = _staged.get()
        staged = staged if owner is self else {}
        texts = [text for text in map(readable, documents) if text is not None]
        made = self.encode([text for text in texts if text not in staged])
        return {text: made[text] if text in made else staged[text] for text in texts}

    def for_correction(self, text: str) -> Array:
        vector = self.for_examples([text])[text]
        return self.encode([text])[text] if vector is None else vector

    @contextmanager
    def staged(self, vectors: Staged) -> Iterator[None]:
        """Within the block, and the tasks and threads that it starts, these need no encoding."""
        token = _staged.set((self, vectors))
        try:
            yield
        finally:
            _staged.reset(token)
