"""Gradient ordinal codes (Nigam, Tiwari and Gupta, Neurocomputing 2016).

Each is an 8-bit image: vcode from the derivative along the finger, hcode from the one across it. The
enhancement's sizes and the order of the bits are ours, and SGORP is our approximation of the authors' rule.
"""

import cv2
import numpy as np

NAMES = ("vcode-gorp", "hcode-gorp", "vcode-sgorp", "hcode-sgorp")

_BLOCK = 8  # pixels along the squares whose means are the shading
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))  # clockwise from top left
_STAR = ((0, 4), (1, 5), (2, 6), (3, 7), (1, 3), (3, 5), (5, 7), (7, 1))  # opposites, then a diamond


def codes(crop: np.ndarray, threshold: float) -> np.ndarray:
    """The four code images of one crop, uint8 [4, row, column] in the order of NAMES."""
    enhanced = enhance(crop)
    gradients = [cv2.Scharr(enhanced, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))]
    return np.stack([*map(gorp, gradients), *(sgorp(each, threshold) for each in gradients)])


def enhance(crop: np.ndarray) -> np.ndarray:
    """Remove the shading, equalise the contrast, and calm the noise with a Wiener filter. Gives float32."""
    rows, columns = crop.shape
    grey = crop.astype(np.float32)
    blocks = (max(columns // _BLOCK, 1), max(rows // _BLOCK, 1))
    means = cv2.resize(grey, blocks, interpolation=cv2.INTER_AREA)
    flat = grey - cv2.resize(means, (columns, rows), interpolation=cv2.INTER_CUBIC)
    equalised = cv2.createCLAHE(4, (8, 4)).apply(np.clip(flat + 128.5, 0, 255).astype(np.uint8))
    return _wiener(equalised.astype(np.float32))


def gorp(gradient: np.ndarray) -> np.ndarray:
    """Bit k says that the gradient is positive at neighbour k."""
    return pack(around(gradient > 0))


def sgorp(gradient: np.ndarray, threshold: float) -> np.ndarray:
    """Bit k says that the gradient falls by `threshold` of its largest size across a pair of neighbours."""
    neighbours = around(gradient)
    step = threshold * np.abs(gradient).max()
    return pack([neighbours[first] - neighbours[second] > step for first, second in _STAR])


def around(images: np.ndarray) -> list[np.ndarray]:
    """The eight neighbours of every pixel of images [..., row, column]."""
    rows, columns = images.shape[-2:]
    padded = np.pad(images, [(0, 0)] * (images.ndim - 2) + [(1, 1)] * 2, mode="edge")
    return [padded[..., row : row + rows, column : column + columns] for row, column in _NEIGHBOURS]


def pack(bits: list[np.ndarray]) -> np.ndarray:
    """Bytes from eight boolean arrays, the lowest bit first."""
    return np.bitwise_or.reduce([bit.view(np.uint8) * np.uint8(1 << place) for place, bit in enumerate(bits)])


def _wiener(grey: np.ndarray) -> np.ndarray:
    mean = cv2.blur(grey, (3, 3))
    variance = np.maximum(cv2.blur(grey * grey, (3, 3)) - mean * mean, 1e-6)
    return mean + np.maximum(1 - variance.mean() / variance, 0) * (grey - mean)
