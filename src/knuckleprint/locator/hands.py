"""Which fingers make one hand, in what order, and which hand it is."""

import cmath
import math
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import median

from knuckleprint.locator import fingers, strips
from knuckleprint.locator.fingers import Finger
from knuckleprint.locator.ribbons import Ribbon, Shape
from knuckleprint.locator.skin import Skin
from knuckleprint.locator.strips import Strip
from knuckleprint.locator.views import Photo

# From each fingertip to its middle knuckle, in parts of the middle finger's.
_REACHES = {"index": 0.88, "middle": 1.0, "ring": 0.96, "little": 0.75}
_NAMES = {"right": tuple(_REACHES), "left": tuple(_REACHES)[::-1]}
_HOPELESS, _UNLIKELY = 0.01, 0.05  # likenesses that are not worth a second trace, and a place in a hand
_APART = 3  # the strangeness from which two fingers are not neighbours


@dataclass(frozen=True)
class Hand:
    """Up to four neighbouring fingers, from left to right when their tips point up."""

    fingers: tuple[Finger, ...] = ()

    @property
    def worth(self) -> float:
        """Up to 1 for each finger, and as much again for each pair that lies as neighbours do."""
        links = [
            min(left.likeness, right.likeness) * (1 - 0.6 * _strangeness(left, right))
            for left, right in pairwise(self.fingers)
        ]
        return sum(finger.likeness for finger in self.fingers) + sum(links)

    @property
    def certain(self) -> bool:
        """Whether this is a good finger on its own, or worth more than three fingers can be."""
        alone = len(self.fingers) == 1 and not self.fingers[0].on_palm
        return self.worth > (0.75 if alone else 5)

    @property
    def width(self) -> float:
        """Of a finger, on average."""
        return sum(finger.width for finger in self.fingers) / max(len(self.fingers), 1)

    @property
    def side(self) -> str | None:
        """Of the two outer fingers, the little one is the shorter and the thinner."""
        if len(self.fingers) < 4:
            return None
        first, second, third, last = self.fingers
        width = (second.width + third.width) / 2
        root = (second.center + third.center) / 2 - 2 * width * (second.direction + third.direction)
        lead = abs(first.tip - root) - abs(last.tip - root) + 3 * (first.width - last.width)
        return None if abs(lead) < 0.3 * width else "right" if lead > 0 else "left"

    @property
    def names(self) -> tuple[str | None, ...]:
        return _NAMES[self.side] if self.side else (None,) * len(self.fingers)


def assemble(photo: Photo, shape: Shape) -> Hand:
    """The best hand that a shape's ribbons make."""
    traced = (_finger(photo, shape, ribbon) for ribbon in shape.ribbons)
    found = [finger for finger in traced if finger.likeness > _UNLIKELY]
    groups = (_in_order(group) for size in range(1, 5) for group in combinations(found, size))
    rows = (row for row in groups if all(_strangeness(*pair) < _APART for pair in pairwise(row)))
    return _in_proportion(max(map(Hand, rows), key=lambda hand: hand.worth, default=Hand()))


def _finger(photo: Photo, shape: Shape, ribbon: Ribbon) -> Finger:
    on_palm = ribbon.width < 0.6 * shape.palm_width
    if abs(ribbon.end - shape.palm) < abs(ribbon.start - shape.palm):
        ribbon = Ribbon(ribbon.end, ribbon.start, ribbon.width)
    strip = strips.trace(photo, shape, ribbon)
    finger = Finger(Skin(strip), on_palm) if on_palm else _either_way(strip)
    better = _corrected(finger) if finger.likeness > _HOPELESS else None
    if not better:
        return finger
    again = Finger(Skin(strips.trace(photo, shape, better)), on_palm)
    return again if again.likeness > 0.8 * finger.likeness else finger


def _either_way(strip: Strip) -> Finger:
    """With no palm to point away from, the shape and the knuckle's place tell which end is the tip."""
    forward, backward = (Finger(Skin(each), on_palm=False) for each in (strip, strip.reversed()))
    odds = math.exp(fingers.pointing(strip))
    if forward.shows_tip and backward.shows_tip:  # a border or a sleeve cuts it off, so look for the nail
        odds *= forward.nail_edge() / backward.nail_edge()
    return forward if odds * forward.agreement >= backward.agreement else backward


def _corrected(finger: Finger) -> Ribbon | None:
    """A better guide, if the silhouette's ribbon stops short of the tip or disagrees with the outline."""
    strip, axis = finger.strip, finger.direction * finger.width
    if not finger.ends:
        start, end = (
            strip.window.to_photo(complex(at, strips.WIDTH)) for at in (strip.span.start, finger.end)
        )
        return Ribbon(start, end + axis, strips.WIDTH * abs(strip.window.step))
    if abs(axis / (strip.window.step * strips.WIDTH) - 1) < 0.14:
        return None
    ahead = max(abs(finger.tip - finger.center) / finger.width - 0.4, 1)
    return Ribbon(finger.center - 1.3 * axis, finger.center + ahead * axis, finger.width)


def _in_order(group: tuple[Finger, ...]) -> tuple[Finger, ...]:
    heading = sum(finger.direction for finger in group).conjugate()
    return tuple(sorted(group, key=lambda finger: (finger.center * heading).imag))


def _strangeness(left: Finger, right: Finger) -> float:
    """Under 1 for most neighbours, and over _APART for a thumb and an index finger."""
    width = (left.width + right.width) / 2
    spread = cmath.phase(right.direction / left.direction)
    # In widths: the real part runs along the fingers, and the imaginary part across them.
    offset = (right.center - left.center) / (left.direction * cmath.rect(width, spread / 2))
    gap = offset.imag - 1.25 - 1.6 * max(spread, 0)  # beyond what neighbours so spread usually have
    rear, front = (left, right) if offset.real > 0 else (right, left)
    thumbish = max(rear.width / front.width - 0.9, 0) * max(abs(offset.real) - 0.7, 0)
    return (
        8 * thumbish
        + (offset.real / 1.7) ** 2
        + (gap / (1.1 if gap > 0 else 0.45)) ** 2
        + (spread / (1.0 if spread > 0 else 0.35)) ** 2
        + ((left.width - right.width) / width / 0.5) ** 2
    )


def _in_proportion(hand: Hand) -> Hand:
    """Look again at any finger whose knuckle is out of line with the other three."""
    if not hand.side:
        return hand
    parts = [_REACHES[name] for name in _NAMES[hand.side]]
    sizes = [abs(finger.tip - finger.center) / part for finger, part in zip(hand.fingers, parts, strict=True)]
    size = median(sizes)
    return Hand(
        tuple(
            finger if abs(own / size - 1) < 0.15 else Finger(finger.skin, True, size * part)
            for finger, own, part in zip(hand.fingers, sizes, parts, strict=True)
        )
    )
