"""From a patch's correlations to its evidence: how far each stands out from the rest.

Correlations are cut to 16 grades, so that any function of them is one look-up.
"""

from typing import Any

import numpy as np

from knuckleprint import simd
from knuckleprint.jit import tight

UNIT = 4
"""Evidence of one squared standard deviation, as an integer."""
GRADES = np.r_[0, np.arange(1, 16) * 8 + 3.5]
"""The correlation that each grade stands for."""

_LEAST_SPREAD = 8.1  # a patch with hardly any skin must not be blown up
_MOST = 5  # standard deviations that count
_WILD = 80  # a correlation beyond this is more likely a match than chance
_POWERS = (255 * np.minimum(GRADES / _WILD, 1) ** 4).round().astype(np.uint8)
_STEPS = 128

SPREADS = np.hypot(np.arange(_STEPS) / (_STEPS - 1) * _WILD / 3**0.25, _LEAST_SPREAD)
"""The standard deviations that `spread` chooses from. A normal variable's fourth moment is 3."""


@tight
def graded(correlations: Any) -> Any:
    """Only positive correlations count: thin dark creases skew them that way, and off the skin they are 0."""
    return simd.unsigned(simd.maximum(correlations, 0), np.uint8) >> 3


@tight
def spread(grades: Any) -> int:
    """What chance gives a patch, judged by the fourth moment, as only the tail can pass for a match."""
    powers = simd.total(simd.look_up(simd.load(_POWERS, (0,), 16), grades))
    share = np.float32(powers) / np.float32(255 * (simd.total(simd.minimum(grades, 1)) + 1))
    return int(np.sqrt(np.sqrt(share)) * np.float32(_STEPS - 1))


def tables(chance: float) -> np.ndarray:
    """[spread, grade]: the evidence. `chance` is in standard deviations, and up to it there is none."""
    excess = np.clip(GRADES / SPREADS[:, None] - chance, 0, _MOST)
    return np.round(UNIT * excess**2).astype(np.uint8)
