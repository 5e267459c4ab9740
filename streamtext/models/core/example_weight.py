"""What an example may weigh, and the rounding that keeps sums of weights exact."""

import math
from numbers import Real
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.settings import MAX_WEIGHT, MIN_WEIGHT

# Counts are multiples of this, so sums are exact in any order and subtraction undoes addition.
QUANTUM = 1.0 / (1 << 20)
_MIN_WEIGHT, _MAX_WEIGHT = MIN_WEIGHT, MAX_WEIGHT  # as C doubles


def quantised(amount: float) -> float:
    return math.floor(amount / QUANTUM + 0.5) * QUANTUM


def checked(weight: Any) -> float:
    number: Any = weight if isinstance(weight, (float, int, Real)) else 0
    if _MIN_WEIGHT <= number <= _MAX_WEIGHT:
        return quantised(float(number))
    raise BadRecord("the weight must be a number from 0.000001 to 1,000,000,000", "weight")
