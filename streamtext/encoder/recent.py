"""Thresholds that follow a stream."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

_WINDOW = 1000
_REQUESTS = 200  # the words grow surer as they learn, so older requests would lower the share


class Recent:
    """The latest numbers of a stream."""

    def __init__(self) -> None:
        self.numbers = np.zeros(0)

    def extend(self, numbers: Sequence[float]) -> None:
        """All of `numbers` stay, even if they are more than the window."""
        self.numbers = np.append(self.numbers, numbers)[-max(_WINDOW, len(numbers)) :]

    def quantile(self, share: float, latest: int = 0) -> float:
        """Of so many of the `latest`, or of all."""
        numbers = self.numbers[-latest:]
        place = min(int(share * len(numbers)), len(numbers) - 1)
        return float(np.partition(numbers, place)[place])


class LeastSure:
    """Picks the `share` of requests that the words are least sure of, among the latest."""

    def __init__(self, share: float) -> None:
        self.share = share
        self._margins = Recent()

    def pick(self, requests: Sequence[tuple[str, Iterable[float]]]) -> list[str]:
        """Of texts with their probabilities."""
        margins = [_margin(*request) for request in requests]
        if not (margins and self.share):
            return []
        self._margins.extend(margins)
        limit = self._margins.quantile(self.share, max(_REQUESTS, len(margins)))
        return [text for (text, _), each in zip(requests, margins, strict=True) if each <= limit]


def _margin(text: str, probabilities: Iterable[float]) -> float:
    """How far the likeliest label leads. A trace of the text breaks ties, as of unknown words."""
    first, second, *_ = *sorted(probabilities, reverse=True), 0.0, 0.0
    return first - second + zlib.crc32(text.encode(errors="surrogatepass")) * 1e-16
