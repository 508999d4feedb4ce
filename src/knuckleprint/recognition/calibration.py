"""The score scale: -10 log10 of the chance that a stranger scores as high."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from knuckleprint.errors import InvalidArgument


def threshold(rate: float, comparisons: int = 1) -> float:
    """The score that the best of so many comparisons with a stranger reaches with at most this chance."""
    if not (isinstance(rate, float | np.floating) and 0 < rate < 1):
        raise InvalidArgument(f"an error rate is a fraction between 0 and 1, such as 0.0001, not {rate!r}")
    return 10 * (math.log10(max(comparisons, 1)) - math.log10(rate))


@dataclass(frozen=True)
class Calibration:
    """A rising curve through measured points, carried on beyond the last at its final slope."""

    measured: tuple[float, ...]
    scores: tuple[float, ...]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        slope = (self.scores[-1] - self.scores[-2]) / (self.measured[-1] - self.measured[-2])
        beyond = np.maximum(values - self.measured[-1], 0)
        return (np.interp(values, self.measured, self.scores) + slope * beyond).astype(np.float32)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**{name: tuple(points) for name, points in json.loads(text).items()})


KNUCKLE_SCALE = Calibration((22.5, 25.3, 26.6, 29.6, 31.4, 33.1, 35, 36.9), (0, 3, 10, 20, 30, 40, 50, 60))
"""From the matcher's raw score for two knuckles. benchmarks/decisions.py shows how it is chosen."""
