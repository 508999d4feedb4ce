"""Telling the palm from the back of a hand.

A palm's finger has no nail, and at each joint one sharp fold from edge to edge. On the back, many creases
spread along the finger and fade before its sides.
"""

from collections.abc import Sequence

import numpy as np

from knuckleprint.locator.fingers import Finger

# For each of the signs: its value halfway between palms and backs, and how much it counts for a palm.
_HALFWAY, _WEIGHTS = np.transpose(
    [
        (-0.44, 6),  # the joint's sharpness; the first five are logarithms
        (-0.44, 2),  # its lines at the finger's sides, over those in the middle
        (-4.35, -1.5),  # their depth
        (-3.75, 1.4),  # the depth of the fold at the finger's base
        (-2.15, -1.1),  # the nail's edge
        (0.12, -10),  # how much its brightness differs
        (-0.06, 11),  # how much yellower it is
    ]
)


def is_palm(fingers: Sequence[Finger]) -> bool:
    evidence = (np.median([_signs(finger) for finger in fingers], axis=0) - _HALFWAY) @ _WEIGHTS
    needed = 0.5 + 0.4 * (4 - len(fingers)) + 1.4 * fingers[0].strip.photo.grey  # more, where less is seen
    return bool(evidence > needed)


def _signs(finger: Finger) -> list[float]:
    skin = finger.skin
    joint = np.sort(skin.creases[finger.columns(-0.6, 0.6)]) + 1e-4
    sharpness = joint[-max(len(joint) // 5, 1) :].sum() / joint.sum()
    by_row = skin.lines[:, finger.columns(-0.5, 0.5)].sum(1) + 0.005
    at_the_sides = (by_row[:5].mean() + by_row[-5:].mean()) / (2 * by_row[8:-8].mean())
    fold_at_the_base = skin.creases[finger.columns(-1.6, -0.7)].max()
    folds = np.log([sharpness, at_the_sides, joint.mean() + 0.002, fold_at_the_base + 0.003])
    return [*folds, *(_nail(finger) if finger.shows_tip else _HALFWAY[4:])]


def _nail(finger: Finger) -> list[float]:
    """How sharp an edge the fingertip has, and how it differs from the skin in brightness and yellowness."""
    skin = finger.skin.light
    nail, behind = finger.columns(-0.7, -0.3, finger.end), finger.columns(-1.4, -1, finger.end)
    _, green, blue = skin[:, nail].mean((0, 1)) - skin[:, behind].mean((0, 1))
    yellower = _HALFWAY[-1] if finger.strip.photo.grey else np.clip(green - blue, -0.2, 0.1)
    contrast = min(abs(green + 0.07), 0.3)  # a bare tip is a little darker
    return [np.log(finger.nail_edge()), contrast, yellower]
