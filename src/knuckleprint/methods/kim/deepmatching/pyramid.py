"""The geometry of the pyramid of patches, which depends on the images' size alone.

Lengths are in the descriptors' pixels. Patches sit in a grid of slots, 4 apart, numbered row by row. A map
is [down, right, slot]: it says how well each patch fits at each displacement. Cell i of level l stands for
the displacement i * 2**l - radius. With the slots last, every step treats all patches at once as vectors.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

SIDE = 4
"""An atomic patch's side."""
WIDTH = 16
"""Slots in a vector."""

Rectifier = tuple[np.float32, ...]

_DEGREE = 5  # of the polynomial that stands for the power, which has no vector instruction
_PARTIAL = 0.9
"""A parent with children off the map is divided by this power of the share that is left."""


class Level(NamedTuple):
    """How one level's patches are built from the level below."""

    children: np.ndarray
    """[4]: from a parent's slot to each child's."""
    weights: np.ndarray
    """[slot]: the atomic patches that each child covers."""
    gains_down: np.ndarray
    gains_right: np.ndarray
    """[cell, slot]: their product turns the children's weighted sum into the parent's value."""


class Pyramid(NamedTuple):
    patches: tuple[int, int]
    """Atomic patches down and across."""
    pitch: int
    """Slots in a row. Spare ones keep a parent from reaching into the next row."""
    radius: tuple[int, int]
    levels: tuple[Level, ...]


@lru_cache(16)
def plan(shape: tuple[int, int], radius: tuple[int, int]) -> Pyramid:
    """The pyramid for descriptors of `shape`, searched `radius` down and right of each patch."""
    patches = shape[0] // SIDE, shape[1] // SIDE
    down, right = (_round_up(min(pair), SIDE) for pair in zip(radius, shape, strict=True))
    steps = [(-1, 0)]  # for each level, the slots from a parent to its two children along either axis
    # Patches double while they fit the longer side, and while every child still gets a parent.
    while SIDE << len(steps) + 1 <= max(shape) and (step := 1 << len(steps) - 1) <= (min(patches) + 1) // 2:
        steps.append((-step, step))
    pitch = _round_up(patches[1] + 1 - steps[-1][0], WIDTH)
    vertical, horizontal = _axis(shape[0], patches[0] + 1, down, steps), _axis(shape[1], pitch, right, steps)
    levels = tuple(
        Level(
            np.add.outer(np.multiply(step, pitch), step).ravel(),
            np.outer(cover_down, cover_right).ravel(),
            np.repeat(gains_down, pitch, axis=1),
            np.tile(gains_right, patches[0] + 1),
        )
        for step, (cover_down, gains_down), (cover_right, gains_right) in zip(
            steps, vertical, horizontal, strict=True
        )
    )
    return Pyramid(patches, pitch, (down, right), levels)


@lru_cache(16)
def rectifier(power: float) -> Rectifier:
    """The coefficients, highest first, of the polynomial p with x * p(sqrt(x)) closest to x ** power."""
    roots = np.linspace(0, 1, 200)
    fitted = np.polyfit(roots, roots ** (2 * power - 2), _DEGREE, w=roots**2)
    return tuple(fitted.astype(np.float32))


def _round_up(number: int, step: int) -> int:
    return number + -number % step


def _axis(
    size: int, slots: int, radius: int, steps: list[tuple[int, int]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each level's weights and gains along one axis; in two dimensions they are products of these.

    `cover` counts the atomic patches under each slot's patch, `on_map` [move, slot] says whether that patch
    stays in the image, and `family` [child, parent] who belongs to whom.
    """
    slot, atoms = np.arange(slots), size // SIDE
    moves = np.arange(-radius, radius)[:, None]
    cover = (slot < atoms).astype(float)
    centres = SIDE * slot + SIDE // 2 + moves
    on_map = (centres >= 0) & (centres < size)
    levels = []
    for step in steps:
        family = sum(np.eye(slots, k=-each) for each in step) * (slot <= atoms)
        around = np.pad(on_map, ((1, 1), (0, 0)))
        reached = ((around[:-2] | around[1:-1] | around[2:])[::2] * cover) @ family
        moves = moves[::2]
        on_map = (reached > 0) & (SIDE * slot + moves >= 0) & (SIDE * slot + moves <= size)
        total = cover @ family
        gains = on_map / np.where(on_map, total ** (1 - _PARTIAL) * reached**_PARTIAL, 1)
        levels.append((cover.astype(np.float32), gains.astype(np.float32)))
        cover = total
    return levels
