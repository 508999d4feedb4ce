"""Guesses at which pixels are the hand, the cheapest and likeliest first."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from knuckleprint.locator import colours
from knuckleprint.locator.views import Photo, Window, logarithm

_SQUARE = np.ones((3, 3), np.uint8)
_SEEDS = 3  # smooth patches from which a silhouette is grown
_BINS = 32  # for each of the three bytes of `_looks`
_BYTES = [0, 256] * 3
_SMALLEST = 0.003  # share of the photo
_DIFFERENT = 0.04  # share of a silhouette's area that must differ from each earlier one


def guesses(photo: Photo, whole: Window) -> Iterator[np.ndarray]:
    """Masks (uint8, 0 or 255) of a small window on the photo, each of one thing, and no two alike."""
    earlier: list[np.ndarray] = []
    for mask in _masks(photo, photo.read(whole)):
        piece = _largest_thing(mask)
        area = cv2.countNonZero(piece)
        surrounds = _rim(piece).mean() / 255 >= 0.5  # so it is the background
        fresh = all(cv2.countNonZero(piece ^ other) > _DIFFERENT * area for other in earlier)
        if area > _SMALLEST * piece.size and fresh and not surrounds:
            earlier.append(piece)
            yield piece


def _masks(photo: Photo, colour: np.ndarray) -> Iterator[np.ndarray]:
    if not photo.grey:
        yield _above_otsu(colours.redness(colour))
        yield from _grown(photo, colour)
        return
    luma = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    yield _unlike_the_rim(luma)
    yield _busy(colour)
    yield _above_otsu(~np.minimum(luma, int(np.median(luma))))
    yield from _grown(photo, colour)
    yield _above_otsu(luma)


def _busy(colour: np.ndarray) -> np.ndarray:
    """Even skin as grey as the paper under it is less flat than paper."""
    activity = cv2.convertScaleAbs(np.sqrt(_edges(logarithm(colour))), alpha=700)
    mask = cv2.morphologyEx(_above_otsu(cv2.medianBlur(activity, 7)), cv2.MORPH_CLOSE, _SQUARE, iterations=3)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.erode(cv2.drawContours(mask, outlines, -1, 255, cv2.FILLED), _SQUARE)


def _above_otsu(channel: np.ndarray) -> np.ndarray:
    return cv2.threshold(channel, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]


def _rim(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _unlike_the_rim(luma: np.ndarray) -> np.ndarray:
    difference = abs(luma - np.float32(np.median(_rim(luma))))
    return _above_otsu((np.sqrt(difference) * 16).astype(np.uint8))


def _grown(photo: Photo, colour: np.ndarray) -> Iterator[np.ndarray]:
    """What could be skin and is rare near the photo's rim: first all of it, then from each smooth patch."""
    light = logarithm(colour)
    edges = _edges(light)
    looks = _looks(light, edges, photo.grey)
    skin = photo.could_be_skin(light).view(np.uint8) * 255
    coarse, coarse_skin = np.ascontiguousarray(looks[::2, ::2]), skin[::2, ::2].copy()
    band = max(min(coarse_skin.shape) // 8, 1)
    rim = np.full_like(coarse_skin, 255)
    rim[band:-band, band:-band] = 0

    def grow(region: np.ndarray, seed: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Learn the region's looks and take in what shares them, thrice. Gives it coarse, and in full."""
        ground = rim & ~region
        for _ in range(3):
            odds = _odds(coarse, region, ground)
            alike = _alike(coarse, odds) & coarse_skin
            region = _around(seed, cv2.morphologyEx(alike, cv2.MORPH_OPEN, _SQUARE))
            near = cv2.dilate(region, _SQUARE, iterations=10)
            ground = cv2.bitwise_not(near)
        near = cv2.resize(near, looks.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        return region, _alike(looks, odds) & near

    novel = _alike(coarse, _odds(coarse, ~rim, rim, doubt=1.2)) & coarse_skin
    smooth = novel & cv2.inRange(edges[::2, ::2], 0, 0.2)
    smooth[[0, -1]] = smooth[:, [0, -1]] = 0
    depth = cv2.distanceTransform(cv2.medianBlur(smooth, 3), cv2.DIST_L2, 3)
    for attempt in range(_SEEDS):
        _, radius, _, seed = cv2.minMaxLoc(depth)
        if radius < 2:
            return
        disc = cv2.circle(np.zeros_like(rim), seed, int(radius), 255, cv2.FILLED)
        region, mask = grow(disc, seed)
        yield mask
        if not attempt:
            yield _within_edges(mask, edges, (2 * seed[0], 2 * seed[1]))
            yield grow(novel, seed)[1]
        depth[(disc | region) > 0] = 0


def _within_edges(mask: np.ndarray, edges: np.ndarray, seed: Sequence[int]) -> np.ndarray:
    """Without the clutter of the same colour that touches the hand, which is busier than skin."""
    calm = cv2.morphologyEx(mask & cv2.inRange(edges, 0, 0.25), cv2.MORPH_OPEN, _SQUARE, iterations=2)
    return cv2.dilate(_around(seed, calm), _SQUARE) & mask


def _around(seed: Sequence[int], mask: np.ndarray) -> np.ndarray:
    """The part of a mask that is connected to a point."""
    marked = cv2.circle(mask.copy(), seed, 2, 255, cv2.FILLED)
    cv2.floodFill(marked, None, seed, 128)
    return cv2.inRange(marked, 128, 128)


def _edges(light: np.ndarray) -> np.ndarray:
    return np.hypot(*(colours.difference(cv2.Sobel(light, -1, dx, 1 - dx, scale=0.25)) for dx in (0, 1)))


def _looks(light: np.ndarray, edges: np.ndarray, grey: bool) -> np.ndarray:
    """Three bytes a pixel, of which shade changes only the first. Texture stands in for missing colour."""
    red, green, blue = cv2.split(light)
    if grey:
        channels = [(green - 2.5) * 80, np.log(cv2.medianBlur(edges, 5) + 0.01) * 30 + 160, 0 * green]
    else:
        channels = [(green - 2.5) * 80, (red - green) * 240 + 40, (green - blue) * 240 + 90]
    return cv2.merge(channels).clip(0, 255).astype(np.uint8)


def _odds(looks: np.ndarray, region: np.ndarray, ground: np.ndarray, doubt: float = 1) -> np.ndarray:
    """For each bin of looks, from 0 to 255, how much more it belongs to the region than to the ground."""
    inside, outside = (
        cv2.calcHist([looks], [0, 1, 2], mask, [_BINS] * 3, _BYTES) / (cv2.countNonZero(mask) + 1)
        for mask in (region, ground)
    )
    # The wide spread lets a region grow into shades of its colour that it does not hold yet.
    inside = 0.6 * _spread(inside, 0.5, 0.4) + 0.4 * _spread(inside, 4, 2)
    outside = _spread(outside, 0.5, 0.4)
    return 255 * inside / (inside + doubt * outside + 3e-6)


def _spread(counts: np.ndarray, shade: float, tint: float) -> np.ndarray:
    """Blur a histogram of looks, by one sigma in brightness and another in colour."""
    offsets = np.subtract.outer(*[np.arange(_BINS, dtype=np.float32)] * 2)
    by_shade, by_tint = (np.exp(-0.5 * (offsets / sigma) ** 2) / (2.5 * sigma) for sigma in (shade, tint))
    return (by_shade @ (by_tint @ counts @ by_tint).reshape(_BINS, -1)).reshape(counts.shape)


def _alike(looks: np.ndarray, odds: np.ndarray) -> np.ndarray:
    votes = cv2.calcBackProject([looks], [0, 1, 2], cv2.Mat(odds, wrap_channels=False), _BYTES, 1)
    return cv2.inRange(cv2.blur(votes, (3, 3)), 110, 255)


def _largest_thing(mask: np.ndarray) -> np.ndarray:
    """Parts that nearly touch are one thing, since a ring can cut a finger off. Specks in it are filled."""
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SQUARE)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    specks = [each for each in outlines if 0 < cv2.contourArea(each, oriented=True) < 60 and len(each) < 40]
    cv2.drawContours(mask, specks, -1, 255, cv2.FILLED)
    joined = cv2.dilate(mask, _SQUARE, iterations=4)
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = sorted(outlines, key=cv2.contourArea)[-1:]
    return cv2.bitwise_and(cv2.drawContours(np.zeros_like(mask), largest, -1, 255, cv2.FILLED), mask)
