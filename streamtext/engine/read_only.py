"""An engine that only answers, from a snapshot that another process keeps writing."""

import asyncio
import logging
import os
import time
from collections.abc import Sequence
from typing import Any, Self

from streamtext.engine.engine import Engine
from streamtext.errors import ConfigError, StreamtextError
from streamtext.models.algorithms import NaiveBayes
from streamtext.models.model import Model
from streamtext.models.results import Prediction
from streamtext.models.settings import require_answer_options, require_number
from streamtext.snapshot import load
from streamtext.text.documents import Document

log = logging.getLogger("streamtext")


class ReadOnlyEngine:
    """Follows `snapshot` inside `async with`. It takes no lock, so any number may run at once.

    Until the snapshot exists, every answer is unsure. `loading` goes to `load`, for a custom
    tokenizer or stemmer.
    """

    def __init__(
        self,
        snapshot: str | os.PathLike[str],
        *,
        check_every_s: float = 1.0,
        min_confidence: float = 0.0,
        **loading: Any,
    ) -> None:
        require_number("check_every_s", check_every_s, 0.001, 1e9)
        require_answer_options(None, min_confidence)
        self.path = os.path.abspath(snapshot)
        self.loaded_at: float | None = None
        """When the model in use was loaded, as `time.time` gives it."""
        self.error: Exception | None = None
        """Why the latest snapshot was not loaded. The one before it goes on answering."""
        self._every_s, self._min_confidence, self._loading = check_every_s, min_confidence, loading
        self._engine = self._engine_for(NaiveBayes())
        self._version: object = None
        self._refreshing = asyncio.Lock()
        self._follower: asyncio.Task[None] | None = None

    @property
    def model(self) -> Model:
        """The model in use. Each new snapshot gives another object."""
        return self._engine.model

    async def __aenter__(self) -> Self:
        if not await self.refresh() and self.loaded_at is None:
            log.warning("%s does not exist yet; answers are unsure until it does", self.path)
        self._follower = asyncio.create_task(self._follow())
        return self

    async def __aexit__(self, *_: object) -> None:
        follower, self._follower = self._follower, None
        if follower is not None:
            follower.cancel()
            await asyncio.wait([follower])

    async def predict(self, text: str, **options: Any) -> Prediction:
        """As `Engine.predict`."""
        return await self._open_engine().predict(text, **options)

    async def predict_many(
        self, texts: Sequence[Document], **options: Any
    ) -> list[Prediction | None]:
        """As `Engine.predict_many`. One model gives all the answers of a call."""
        return await self._open_engine().predict_many(texts, **options)

    async def refresh(self) -> bool:
        """Load the snapshot now if it has changed, and say whether it had."""
        async with self._refreshing:
            engine = await asyncio.to_thread(self._load_if_changed)
            if engine is None:
                return False
            replaced, self._engine = [self._engine], engine
            self.loaded_at, self.error = time.time(), None
            await asyncio.to_thread(replaced.clear)
            return True

    def _load_if_changed(self) -> Engine | None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if version == self._version:
            return None
        try:
            model = load(self.path, **self._loading)
        except StreamtextError as error:
            if self.loaded_at is not None and not isinstance(error.__cause__, OSError):
                self._version = version  # reading the same bytes again would not help
            raise
        self._version = version
        model.answer("")  # the first answer fits the model, which would hold the loop
        return self._engine_for(model)

    def _engine_for(self, model: Model) -> Engine:
        return Engine(model, min_confidence=self._min_confidence, metrics=False)

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(self._every_s)
            try:
                await self.refresh()
            except Exception as error:  # whatever it is, the next snapshot may be fine
                if str(error) != str(self.error):
                    log.error("%s; answers come from the model before it", error)
                self.error = error.with_traceback(None)

    def _open_engine(self) -> Engine:
        if self._follower is None:
            raise ConfigError("a read-only engine works only inside its `async with`")
        return self._engine
