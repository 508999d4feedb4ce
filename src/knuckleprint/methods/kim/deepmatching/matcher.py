"""One pair of described images, from their descriptors to their matches."""

import numpy as np

from knuckleprint.methods.kim.deepmatching import maps, paths, pyramid
from knuckleprint.methods.kim.deepmatching.pyramid import SIDE


class Matcher:
    """Matches images of one size. It reuses its arrays from pair to pair, so each thread needs its own."""

    def __init__(
        self, shape: tuple[int, int], radius: tuple[int, int], constant: float, power: float
    ) -> None:
        self._pyramid = pyramid.plan(shape, radius)
        self._rectifier = pyramid.rectifier(power)
        self._constant = np.float32(255 * constant)
        (down, right), pitch = self._pyramid.radius, self._pyramid.pitch
        planes = (shape[0] + 2 * down + SIDE, maps.PLANES, SIDE, pitch + 2 * right // SIDE + 1)
        self._source, self._target = np.zeros((2, *planes), np.float32)
        cells = [(2 * down, 2 * right)]
        cells += [(len(level.gains_down), len(level.gains_right)) for level in self._pyramid.levels]
        slots = (self._pyramid.patches[0] + 1) * pitch
        self._maps = [np.zeros((*each, slots), np.float32) for each in cells]
        self._scratch = [np.zeros_like(each) for each in self._maps[1:]]

    def match(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The source's atomic patches that found a place in the target, float32 [3, row, column].

        Each has its displacement down and right, and its score as a mean over the levels; or else NaN.
        """
        (rows, columns), pitch, (down, right), levels = self._pyramid
        for described, planes in ((source, self._source), (target, self._target)):
            maps.unpack(described, self._constant, down, right // SIDE, planes)
        self._source[:, maps.SCALE, 0, right // SIDE + columns :] = 0  # spare slots hold no patch
        maps.correlate(self._source, self._target, rows, pitch, self._maps[0])
        for level, below, above in zip(levels, self._maps, self._maps[1:], strict=False):
            maps.ascend(below, level, self._rectifier, above)
        found = paths.start(self._maps[-1], self._rectifier)
        for level, below, scratch in [*zip(levels, self._maps, self._scratch, strict=False)][::-1]:
            found = paths.descend(found, level.children, below, self._rectifier, scratch)
        kept = paths.reciprocal(found, pitch, self._maps[0].shape)
        matches = np.full((3, rows * pitch), np.nan, np.float32)
        matches[:, kept["slot"]] = kept["down"] - down, kept["right"] - right, kept["score"] / len(self._maps)
        return matches.reshape(3, rows, pitch)[..., :columns]
