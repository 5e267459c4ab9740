"""Which examples were encoded, so that only those are taken out of the discriminant."""

import hashlib
from array import array
from typing import Any

import numpy as np

from streamtext.base import lazy_list


class EncodedRecord:
    """Fingerprints of texts with their weights. At `max_bytes`, further ones go unrecorded."""

    def __init__(self, max_bytes: int) -> None:
        self.encoded = self.left_out = 0
        """How many examples the encoder read, and how many it did not."""
        self._fingerprints = array("Q")
        self._limit = max_bytes // self._fingerprints.itemsize

    @property
    def bytes_used(self) -> int:
        return len(self._fingerprints) * self._fingerprints.itemsize

    def add(self, text: str, weight: float) -> None:
        self.encoded += 1
        if len(self._fingerprints) < self._limit:
            self._fingerprints.append(_fingerprint(text, weight))

    def holds(self, text: str, weight: float) -> bool:
        """An example with no fingerprint was encoded if they all were."""
        unrecorded = self.encoded > len(self._fingerprints)
        return (unrecorded and not self.left_out) or self._find(text, weight) is not None

    def remove(self, text: str, weight: float) -> None:
        self.encoded -= 1
        if (place := self._find(text, weight)) is not None:
            del self._fingerprints[place]

    def _find(self, text: str, weight: float) -> int | None:
        entries = np.frombuffer(self._fingerprints, np.uint64)
        places = np.flatnonzero(entries == np.uint64(_fingerprint(text, weight)))
        return int(places[-1]) if len(places) else None

    def state(self, sample: bool) -> dict[str, Any]:
        kept = self._fingerprints[: None if sample else 0]
        return {
            "encoded": self.encoded,
            "left_out": self.left_out,
            "fingerprints": lazy_list.Packed(memoryview(kept), len(kept)),
        }

    def add_state(self, state: dict[str, Any]) -> None:
        self.encoded += int(state["encoded"])
        self.left_out += int(state["left_out"])
        self._fingerprints.frombytes(bytes(lazy_list.unpack("Q", state["fingerprints"])))
        del self._fingerprints[self._limit :]


def _fingerprint(text: str, weight: float) -> int:
    content = f"{float(weight)} {text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
