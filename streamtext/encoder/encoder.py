"""Texts to vectors of length 1, by a pretrained model or by the caller's function."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from streamtext.base.plugins import Plugin, name_of
from streamtext.encoder.arrays import Array
from streamtext.errors import ConfigError, needs_extra
from streamtext.models.settings import require_number

_MOST_THREADS = 4  # unless more are asked for
_TEXTS_PER_CALL = 64  # of a function
_TEXTS_PER_THREAD = 8  # of a pretrained model, before another caller gets a turn
_E5 = re.compile(r"(^|[-_/\\])e5([-_/\\]|$)", re.IGNORECASE)
_E5_SMALL_V2 = "sha256:45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"
_PROBE = "This sentence shows whether two encoders are the same."
_SAME = 0.02  # the squared distance between two of its vectors whose cosine is 0.99


class Encoder:
    """Call it with texts for a row each. It is safe from any thread.

    source: a model's name on the Hugging Face hub, its folder, or a function from texts to vectors.
    threads: how many texts are encoded at once, or how many calls to a function are made at once.
    download: whether the hub may be asked for a model that is not on this machine.
    """

    def __init__(
        self, source: Plugin | os.PathLike[str], threads: int | None = None, download: bool = True
    ) -> None:
        if threads is not None:
            require_number("encoder_threads", threads, 1, 1024, whole=True)
        self.source = os.fspath(source) if isinstance(source, os.PathLike) else source
        self.prefix = ""
        self._digest: str | None = None
        self._pool: tuple[int, ThreadPoolExecutor] | None = None
        if callable(self.source):
            self.threads, self._function = threads or 1, self.source
            self._per_call, self.at_once = _TEXTS_PER_CALL, _TEXTS_PER_CALL * self.threads
        elif isinstance(self.source, str):
            self.threads = threads or min(os.cpu_count() or 1, _MOST_THREADS)
            self._function = self._pretrained(self.source, download)
            self._per_call, self.at_once = 1, _TEXTS_PER_THREAD * self.threads
        else:
            raise ConfigError("the encoder must be a model's name, a folder or a function")

    def _pretrained(self, name: str, download: bool) -> Callable[[list[str]], Any]:
        if name.startswith("<"):
            raise ConfigError(
                f"this model was trained with the custom encoder {name}; "
                "pass it again, as in load(path, encoder=...)"
            )
        with needs_extra("encoder"):
            from streamtext.encoder import pretrained
        model = pretrained.load(name, download)
        if os.path.isdir(name):
            self.source = os.path.abspath(name)
        self._digest = model.digest
        if _E5.search(os.path.basename(os.path.abspath(name))) or model.digest == _E5_SMALL_V2:
            self.prefix = "query: "  # E5 was trained with it, and its files do not say so
        return lambda texts: [model.vector(self.prefix + pretrained.prepared(t)) for t in texts]

    @property
    def name(self) -> str:
        return str(name_of(self.source))

    def __call__(self, texts: Sequence[str]) -> Array:
        # A forked process has the pool, but not its threads.
        if self._pool is None or self._pool[0] != os.getpid():
            self._pool = os.getpid(), ThreadPoolExecutor(self.threads, "encoder")
        parts: list[Array] = []
        for start in range(0, len(texts), self.at_once):
            some = list(texts[start : start + self.at_once])
            calls = [some[at : at + self._per_call] for at in range(0, len(some), self._per_call)]
            parts += self._pool[1].map(self._vectors, calls)
        return np.concatenate(parts) if parts else np.zeros((0, 0), np.float32)

    def _vectors(self, texts: list[str]) -> Array:
        given = self._function(texts)
        try:
            vectors = np.asarray(given, np.float64)
        except (TypeError, ValueError) as error:
            raise ConfigError(
                f"the encoder {self.name} gave no array of numbers: {error}"
            ) from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise ConfigError(
                f"the encoder {self.name} gave the shape {vectors.shape} for {len(texts)} texts; "
                "expected a vector for each"
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise ConfigError(f"the encoder {self.name} gave a number that is not finite")
        return np.asarray(vectors / np.where(lengths > 0, lengths, 1.0), np.float32)

    @cached_property
    def probe(self) -> Array:
        """The vector of a fixed sentence. It stands for a function's weights."""
        vector: Array = self([_PROBE])[0]
        return vector

    def identity(self) -> dict[str, Any]:
        """What a snapshot keeps, so that other weights can be told from these."""
        if self._digest is None:
            return {"probe": self.probe.tolist()}
        return {"digest": self._digest, "prefix": self.prefix}

    def difference(self, identity: Mapping[str, Any]) -> str | None:
        """In words, why this is not the encoder with that `identity`."""
        if self._digest is None:
            saved = np.array(identity.get("probe", ()), np.float32)
            if saved.shape == self.probe.shape and np.square(saved - self.probe).sum() < _SAME:
                return None
            return "gives other vectors"
        if identity.get("digest") != self._digest:
            return "has other weights"
        if identity["prefix"] != self.prefix:
            return 'is read as E5 only if its name has "e5" in it, and the two must agree'
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source, self.threads, False)
