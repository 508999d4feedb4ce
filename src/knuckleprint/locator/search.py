"""Trying one silhouette after another until a hand or a finger is beyond doubt."""

from collections.abc import Iterator
from itertools import islice

from knuckleprint.locator import hands, ribbons, silhouettes
from knuckleprint.locator.hands import Hand
from knuckleprint.locator.ribbons import Shape
from knuckleprint.locator.views import Photo

_SIDE = 400  # pixels along the copy in which silhouettes are sought
_ATTEMPTS = 12  # shapes that are tried, which bounds the time for a photo without a hand
_HAND_AND_ARM, _PART_OF_HAND = 150, 50  # the largest silhouettes, in square finger widths


def best_hand(photo: Photo) -> Hand:
    """It has no fingers if nothing looks like one."""
    best = Hand()
    for shape in islice(_shapes(photo), _ATTEMPTS):
        hand = hands.assemble(photo, shape)
        if not _is_plausible(hand, shape, photo):
            continue
        best = max(best, hand, key=_standing)
        if hand.certain and not (shape.parted and len(hand.fingers) == 1):
            break
    return best


def _shapes(photo: Photo) -> Iterator[Shape]:
    whole = photo.whole(_SIDE)
    for silhouette in silhouettes.guesses(photo, whole):
        # What looks like a seam between two fingers may be the shading on one, so both readings are tried.
        yield from ribbons.shapes(photo, silhouette, whole)


def _is_plausible(hand: Hand, shape: Shape, photo: Photo) -> bool:
    """Many things look a little like a finger or two, so those must be large and much of their silhouette."""
    count = len(hand.fingers)
    if count > 2:
        return hand.worth > 0.6 * count and shape.area < _HAND_AND_ARM * hand.width**2
    sliver = shape.parted and count == 1  # it may be a strip that the seams cut from something else
    large = hand.width > (0.12 if sliver else 0.033) * max(photo.shape)
    creased = any(
        finger.likeness * finger.creased > (0.75 if photo.grey and finger.on_palm else 0.45)
        for finger in hand.fingers
    )
    return large and creased and hand.worth > 0.9 * count - 0.4 and shape.area < _PART_OF_HAND * hand.width**2


def _standing(hand: Hand) -> float:
    """Whoever took the photo meant the large thing in it, so size counts too."""
    return hand.worth * hand.width
