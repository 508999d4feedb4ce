"""Seeded randomness: the streams, and the smooth fields made from them."""

import zlib

import cv2
import numpy as np

from knuckleprint.errors import InvalidArgument

_NOISE = 1.5  # a sensor's standard deviation, in grey levels
_BYTE_SPREAD = 74  # that of uniform bytes, which are quicker to draw than normal numbers


def stream(purpose: str, *numbers: int) -> np.random.Generator:
    """Random numbers that depend on these arguments alone, and are unrelated to any other purpose's."""
    for number in numbers:
        if not isinstance(number, int | np.integer) or number < 0:
            raise InvalidArgument(f"an identity or sample must be a whole number from 0, not {number!r}")
    return np.random.default_rng([zlib.crc32(purpose.encode()), *numbers])


def field(random: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Smooth float32 noise of about unit spread, with features `grain` pixels across."""
    coarse = random.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def grid(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's x and y from the middle of an image, as a row and a column that broadcast."""
    y, x = (np.arange(size, dtype=np.float32) - size / 2 for size in shape[:2])
    return x[None, :], y[:, None]


def expose(light: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """What a sensor makes of `light`: noisy 8-bit pixels, none of them the value that marks a mask."""
    speckle = random.integers(-127, 128, light.shape, np.int8) * np.float32(_NOISE / _BYTE_SPREAD)
    return np.clip(light + speckle, 1, 255).astype(np.uint8)
