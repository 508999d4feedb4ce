"""Reading a strip as a finger: where its tip and its middle knuckle are, and how much it looks like one."""

import cv2
import numpy as np

from knuckleprint.locator import colours
from knuckleprint.locator.skin import Skin
from knuckleprint.locator.strips import WIDTH, Strip
from knuckleprint.locator.views import blur, smooth

_REACH = 3.0  # widths from the tip to the middle knuckle
_SHARE = 0.65  # of the way from the tip to the web
_OUTLINE_THEN_INSIDE = np.array([-0.5, 0.5, -0.3, -0.15, 0, 0.15, 0.3])


class Finger:
    """`center`, `direction`, `width` and `tip` are in the photo; `knuckle`, `end` and `rows` in the strip."""

    def __init__(self, skin: Skin, on_palm: bool, reach: float | None = None) -> None:
        """The strip must run towards the tip. `reach` is how far from it other fingers put the knuckle."""
        strip = skin.strip
        self.skin, self.strip, self.on_palm = skin, strip, on_palm
        beyond = (np.arange(len(strip.seen)) >= strip.span.stop - WIDTH // 2) & (strip.filled < 0.4)
        self.ends = bool(beyond.any())
        """Whether the finger, or else the photo, ends within the strip."""
        self.end = int(beyond.argmax()) if self.ends else strip.span.stop + WIDTH // 3
        self.shows_tip = bool(strip.seen[self.end])
        prior = self._prior(reach)
        self.knuckle = _knuckle(skin.gathering * strip.seen, prior)
        self.agreement = float(skin.gathering[self.knuckle] * prior[self.knuckle])
        """Between where the creases are and where they should be."""

        row, slope, self.rows = self._fit()
        heading = strip.window.step * complex(1, slope)
        self.center = strip.window.to_photo(complex(self.knuckle, row))
        self.direction = heading / abs(heading)
        self.width = self.rows * abs(strip.window.step)
        self.tip = strip.window.to_photo(complex(self.end, strip.axis[min(self.end, strip.span.stop)]))

        self.creased = self._creased()
        self.likeness = self._shapely() * (0.5 + 0.5 * self.creased if on_palm else self.creased)
        """From 0 to 1. On a palm, the shape alone goes a long way."""

    def columns(self, start: float, stop: float, origin: int | None = None) -> slice:
        """At least one column, between two distances in widths from the knuckle or from another `origin`."""
        origin = self.knuckle if origin is None else origin
        first = min(max(int(origin + start * self.rows), 0), len(self.strip.seen) - 1)
        return slice(first, max(int(origin + stop * self.rows), first + 1))

    def nail_edge(self) -> float:
        """The sharpest step in colour along the fingertip."""
        tip = blur(self.skin.light[:, self.columns(-1.3, -0.25, self.end)], 1, 1.5)
        return float(colours.difference(cv2.Sobel(tip, -1, 1, 0, ksize=1))[5:15].max(1).mean()) + 1e-3

    def _prior(self, reach: float | None) -> np.ndarray:
        """For each column, how likely the middle knuckle is there, by the proportions of fingers."""
        strip = self.strip
        widths = np.sort(strip.widths[strip.span])
        width = widths[int(0.7 * len(widths))]
        if reach:
            expected, doubt = reach / abs(strip.window.step), 0.13
        elif self.on_palm:
            length = min(self.end - strip.span.start, 5.5 * width)
            expected, doubt = (_REACH * width) ** 0.6 * (_SHARE * length) ** 0.4, 0.2
        else:
            expected, doubt = _REACH * width, 0.27
        distance = np.maximum(self.end - np.arange(len(strip.seen)), 1)
        prior = np.exp(-0.5 * (np.log(distance / expected) / doubt) ** 2)
        if not self.on_palm:  # it may be a thumb, or have its tip outside the photo
            nearest = (1.15 if self.shows_tip else 0.3) * width
            prior[(nearest < distance) & (distance < expected)] += 0.25
        return smooth(prior, 3)

    def _fit(self) -> tuple[float, float, float]:
        """The axis's row and slope, and the width. Averages over two widths come out alike in every photo."""
        strip = self.strip
        offsets = np.arange(len(strip.seen)) - self.knuckle
        trust = np.full(len(offsets), 0.03)
        trust[strip.span] += (strip.seen & ~self.skin.foreign)[strip.span]
        weights = trust * np.exp(-0.5 * (offsets / (0.8 * WIDTH)) ** 2)
        weights /= weights.sum()
        middle = weights @ offsets
        slope = float((weights * (offsets - middle)) @ strip.axis / (weights @ (offsets - middle) ** 2))
        row, rows = weights @ strip.axis - slope * middle, weights @ strip.widths / np.hypot(1, slope)
        return float(row), slope, float(rows)

    def _creased(self) -> float:
        """From 0 to 1: whether the knuckle has creases, and more of them than the skin beside it."""
        around, gathering = self.columns(-1, 1.5), self.skin.gathering
        creases = gathering[self.knuckle]
        beside = gathering[around][self.strip.seen[around]].min(initial=creases)
        return _ramp(creases, 0.002, 0.009) * _ramp(creases / (beside + 0.002), 0.7, 2)

    def _shapely(self) -> float:
        """From 0 to 1: whether it has everything else that a finger has."""
        shaft = self.columns(-0.5, min(max((self.end - self.knuckle) / self.rows - 0.5, 0), 2))
        ending = 0.5 if not self.ends else 1 if self.shows_tip else 0.85
        return self._form(shaft) * self._relief(shaft) * self._surface(shaft) * ending

    def _form(self, shaft: slice) -> float:
        strip = self.strip
        widths = strip.widths[shaft]
        long = _ramp((strip.span.stop - strip.span.start) / self.rows, 0.8, 2.2)
        tapering = _ramp(widths[-1] / self.rows, 1.2, 0.97)
        straight = _ramp(abs(np.diff(strip.edges[:, shaft])).sum() / len(widths), 0.45, 0.22)
        return long * tapering * straight

    def _relief(self, shaft: slice) -> float:
        strip = self.strip
        contrast = strip.across(strip.contrast, _OUTLINE_THEN_INSIDE)[:, shaft]
        sides, shading = np.sort(contrast[:2])[:, contrast.shape[1] // 3], contrast[2:].mean()
        outline = sides.min()
        if strip.photo.grey:  # without tint, contrasts are fainter, and one side may melt into its shadow
            outline, shading = 1.5 * (np.sqrt(sides.prod()) if self.on_palm else outline), 1.5 * shading
        outlined = _ramp(outline / (min(shading, 0.07) + 0.01), 0.5, 2.2)
        rounded = _ramp(shading, 0.007, 0.02)
        return outlined * rounded

    def _surface(self, shaft: slice) -> float:
        light = self.skin.light[:, shaft]
        green, tint = light[..., 1], light[len(light) // 2]
        bare = _ramp(self.skin.foreign[shaft].mean(), 0.9, 0.4)
        unstriped = _ramp(abs(np.diff(blur(green, 1.5, 0.7), 2, axis=0)).mean(), 0.05, 0.028)
        even = _ramp(green.mean(0).std(), 0.45, 0.25)
        coloured = _ramp(self.strip.photo.could_be_skin(tint).mean(), 0.2, 0.8)
        return bare * unstriped * even * coloured


def pointing(strip: Strip) -> float:
    """Above 0 if the tip is at the strip's far end: a finger narrows towards its tip, and ends there."""
    base, _, tip = np.array_split(strip.widths[strip.span], 3)
    ended = strip.seen & (strip.filled < 0.3)
    ending = ended[strip.span.stop :].mean() - ended[: strip.span.start].mean()
    return float(7 * np.log(np.median(base) / np.median(tip)) + ending)


def _knuckle(gathering: np.ndarray, prior: np.ndarray) -> int:
    """The prior picks among the places where creases gather, but hardly pulls the centre off its pick."""
    evidence = gathering**1.3 + 1e-5
    column = int((evidence * prior).argmax())
    start = max(column - WIDTH // 4, 0)
    return start + int((evidence * prior**0.3)[start : column + WIDTH // 4].argmax())


def _ramp(value: float, worthless: float, perfect: float) -> float:
    """0 at `worthless` and beyond, 1 at `perfect` and beyond."""
    return min(max(float(value - worthless) / (perfect - worthless), 0), 1)
