"""The skin over one joint, as a map of how deep it is creased. This is what makes an identity."""

import cv2
import numpy as np

from knuckleprint.synthetic.noise import field, grid

SHAPE = (160, 288)  # the whole width of a finger, which lies along x with its tip to the right
_STEPS = np.linspace(-1, 1, 9)  # the corners of a crease, from one end to the other
_FRACTION_BITS = 3  # OpenCV draws in fixed point


def relief(random: np.random.Generator) -> np.ndarray:
    """float32 of SHAPE: about 0 on smooth skin, and about 1 at the bottom of a deep crease."""
    deep, fine = np.zeros((2, *SHAPE), np.uint8)
    arcs = _arcs(random)
    folds = _strokes(random, random.normal(0, (17, 24), (random.integers(5, 10), 2)), length=24)
    forks = random.choice(np.concatenate([arcs, folds]).reshape(-1, 2), 30)
    branches = _strokes(random, forks, length=13)
    branches += (forks - branches[:, 0])[:, None]
    _carve(deep, np.concatenate([arcs, folds]), random)
    _carve(fine, branches, random)
    _carve(fine, _strokes(random, random.uniform(-0.5, 0.5, (45, 2)) * SHAPE[::-1], length=11), random)

    unbroken = np.clip(0.8 + 0.4 * field(random, SHAPE, 20), 0.05, 1.3)
    depth = cv2.GaussianBlur(deep.astype(np.float32), (9, 9), 1.6) * unbroken
    depth += cv2.GaussianBlur(fine.astype(np.float32), (5, 5), 1.0) * 0.4
    return depth / 95 + 0.1 * field(random, SHAPE, 4.5) + 0.05 * field(random, SHAPE, 2.2)


def pose(
    depth: np.ndarray, random: np.random.Generator, shape: tuple[int, int], shift: float = 7
) -> np.ndarray:
    """The middle of `depth` as it lies this time: shifted, turned, and stretched by the joint's bend."""
    x, y = grid(shape)
    turn, bend, zoom, right, down = (random.uniform(-1, 1, 5) * (0.035, 0.04, 0.015, shift, shift)).tolist()
    along = x * (1 + zoom) + 60 * bend * np.tanh(x / 60) + (right + depth.shape[1] / 2)
    across = y * (1 + zoom) + (down + depth.shape[0] / 2)
    columns = along - turn * y + 0.6 * field(random, shape, 60)
    return cv2.remap(depth, columns, across + turn * x, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def shade(depth: np.ndarray, slant: float) -> np.ndarray:
    """The share of light that the skin returns. `slant` is how far from one end the light comes."""
    return 1 - 0.3 * depth + cv2.Sobel(depth, -1, 1, 0, ksize=1) * np.float32(slant)


def _arcs(random: np.random.Generator) -> np.ndarray:
    """Creases across the finger that bow around the joint, "(" on its left and ")" on its right."""
    gaps = random.uniform(7, 22, (2, 8))
    offset = ((gaps.cumsum(1) + random.uniform(0, 14, (2, 1))) * [[-1], [1]]).reshape(-1, 1)
    count = (len(offset), 1)
    y = random.normal(0, 22, count) + random.uniform(28, 85, count) * _STEPS
    bow = np.tanh(offset / 35) * random.uniform(0.0035, 0.007) * random.uniform(0.6, 1.4, count)
    lean = random.normal(0, 0.07) + random.normal(0, 0.1, count)
    wander = random.normal(0, 1.2, y.shape).cumsum(1)
    return np.stack([offset - bow * (y - random.normal(0, 9)) ** 2 + lean * y + wander, y], -1)


def _strokes(random: np.random.Generator, middles: np.ndarray, length: float) -> np.ndarray:
    """Wavering lines in every direction, each reaching about `length` either side of its middle."""
    count = len(middles)
    heading = random.uniform(0, np.pi, (count, 1)) + random.normal(0, 0.2, (count, len(_STEPS))).cumsum(1)
    stride = random.uniform(0.5, 1.5, (count, 1, 1)) * length * (_STEPS[1] - _STEPS[0])
    path = (np.stack([np.cos(heading), np.sin(heading)], -1) * stride).cumsum(1)
    return path - path.mean(1, keepdims=True) + middles[:, None]


def _carve(canvas: np.ndarray, lines: np.ndarray, random: np.random.Generator) -> None:
    """Draw lines [line, corner, xy], given from the canvas's middle, at three depths."""
    corners = ((lines + np.array(SHAPE[::-1]) / 2) * 2**_FRACTION_BITS).astype(np.int32)
    grade = random.integers(0, 3, len(lines))
    for index, depth in enumerate((110, 180, 255)):
        cv2.polylines(canvas, list(corners[grade == index]), False, depth, 1, cv2.LINE_AA, _FRACTION_BITS)
