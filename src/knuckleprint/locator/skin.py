"""The inside of a strip: its creases, and whatever in it is not skin."""

import cv2
import numpy as np

from knuckleprint.locator import colours
from knuckleprint.locator.strips import WIDTH, Strip
from knuckleprint.locator.views import blur, smooth

_PLACES = np.linspace(-0.42, 0.42, 26)  # in widths from the axis, short of the outlines
_MIDDLE = slice(3, -3)
_SHADE = np.array([0.75, 1, 1.1], np.float32)  # how the colour of skin changes with its brightness
_HALO = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 7))  # a ring casts a shadow


class Skin:
    """Images are straightened, with one row for each place across the finger. Profiles run along it."""

    def __init__(self, strip: Strip) -> None:
        self.strip = strip
        light = strip.across(strip.light, _PLACES)
        self.light = light[_MIDDLE]
        """The middle two thirds of the width."""
        green = blur(cv2.extractChannel(light, 1), 0.5, 1.5)
        self.lines = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, np.ones((1, 5), np.uint8))
        """The depth of thin valleys that run across the finger."""
        self._strange = _strange(light, strip.span)
        self.creases = (np.minimum(self.lines, 0.15) * ~self._strange)[_MIDDLE].mean(0) * strip.seen
        self.foreign = self._strange[_MIDDLE].mean(0) > 0.5
        """Which columns are mostly not skin."""
        self.gathering = smooth(self.creases, WIDTH / 4)
        """`creases` over the length of a knuckle."""

    def clearance(self) -> np.ndarray:
        """How many widths inside the outline each sample of the strip is. Below 0 if it is not skin."""
        places = (np.arange(2 * WIDTH, dtype=np.float32)[:, None] - self.strip.axis) / self.strip.widths
        rows = np.interp(places, _PLACES, np.arange(len(_PLACES))).round().astype(int)
        return np.where(np.take_along_axis(self._strange, rows, 0), -0.1, 0.5 - abs(places))


def _strange(light: np.ndarray, span: slice) -> np.ndarray:
    """What is no shade of this finger's usual colour: rings, nails, a sleeve, a border."""
    samples = np.sort(light[:, span][:, ::4], axis=1)
    usual = samples[:, None, samples.shape[1] // 2]
    change = blur(light, 0.8) - usual
    brighter = change[..., 1]
    size = colours.difference(change - brighter[..., None] * _SHADE) + 0.7 * np.maximum(brighter - 0.25, 0)
    allowed = max(0.26, 4.5 * float(np.median(size[::2, span][:, ::4])))  # vivid skin varies more
    discoloured = size > allowed + 0.6 * np.maximum(-brighter, 0)  # and so does skin in shade
    black = brighter < -1.4
    warmth = usual[..., 0] - usual[..., 2]
    silver = change[..., 2] - change[..., 0] > np.maximum(0.7 * warmth, 0.2)  # even on pale skin
    found = discoloured | black | silver
    return cv2.dilate(cv2.medianBlur(found.view(np.uint8), 3), _HALO).view(bool)
