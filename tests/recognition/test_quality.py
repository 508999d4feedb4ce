import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import knuckleprint as kp
from knuckleprint import quality, synthetic

Y, X = np.mgrid[:110, :220]


def grain(random, across, along):
    field = cv2.GaussianBlur(random.normal(size=X.shape), (0, 0), across, sigmaY=along)
    return field / field.std()


def turned(random):
    angle = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
    return X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)


def weave(random, combine):
    period = random.uniform(5, 30)
    return 128 + 50 * combine(*(np.sin(each * 2 * np.pi / period + 0.1) for each in turned(random)))


def text(random):
    page, size = Image.new("L", (220, 110), 235), int(random.integers(10, 40))
    lines = ("".join(random.choice(list("the quick brown FOX 0123"), 50)) for _ in range(12))
    ImageDraw.Draw(page).text((2, 0), "\n".join(lines), 40, ImageFont.load_default(size))
    return np.asarray(page)


def lamp(random):
    """A plain wall under a lamp: its rings of light bend as creases do."""
    return 200 - random.uniform(20, 110) * (np.hypot(X - 110, (Y - 55) * random.uniform(1, 2)) / 130) ** 2


def shapes(random):
    page = np.full(X.shape, 180, np.uint8)
    for x, y, radius, tone in random.integers(1, (220, 110, 40, 250), (12, 4)).tolist():
        cv2.circle(page, (x, y), radius, tone, -1, cv2.LINE_AA)
    return page


THINGS = {
    "blank": lambda random: np.full(X.shape, random.uniform(0, 255)),
    "saturated": lambda random: synthetic.crop(int(random.integers(99))) * 3.0,
    "blurred": lambda random: cv2.GaussianBlur(synthetic.crop(int(random.integers(99))), (0, 0), 6),
    "noise": lambda random: 128 + 30 * grain(random, *[random.choice([0.1, 1, 2, 5])] * 2),
    "ramp": lambda random: 100 + random.uniform(0.1, 0.4) * turned(random)[0],
    "stripes": lambda random: weave(random, lambda one, _: one),
    "rings": lambda random: 128 + 60 * np.sin(np.hypot(X - 110, Y - 55) / random.uniform(1.2, 4)),
    "checks": lambda random: weave(random, lambda one, other: np.sign(one * other)),
    "cloth": lambda random: weave(random, lambda one, other: (one + other) / 3) + 6 * grain(random, 1, 1),
    "wood": lambda random: 128 + 20 * grain(random, 2, 20),
    "folded cloth": lambda random: weave(random, np.add) / 8 + 110 + 12 * grain(random, 6, 20),
    "fur": lambda random: 128 + 14 * grain(random, 0.8, 3) + 10 * grain(random, 8, 8),
    "stone": lambda random: 128 + sum(5 * grain(random, size, size) for size in (0.5, 1, 2, 4, 8)),
    "text": text,
    "lamp": lamp,
    "shapes": shapes,
}


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("noise", [0, 3])
def test_what_is_not_a_knuckle_is_refused(thing, noise):
    random = np.random.default_rng(1)
    for _ in range(10):
        picture = np.clip(THINGS[thing](random) + random.normal(0, noise, X.shape), 0, 255).astype(np.uint8)
        with pytest.raises(kp.UnusableImage):
            kp.extract(picture)


def test_drawn_knuckles_pass():
    assert [who for who in range(200) if not quality.assess(synthetic.crop(who)).usable] == []


@pytest.mark.parametrize(
    ("thing", "advice"),
    [("saturated", "less light"), ("blurred", "blurred"), ("blank", "no creases"), ("checks", "pattern")],
)
def test_a_refusal_says_why(thing, advice):
    verdict = quality.assess(np.clip(THINGS[thing](np.random.default_rng(2)), 1, 255).astype(np.uint8))
    assert advice in verdict.reason
    assert verdict.score < quality.PASS_MARK


def test_each_located_knuckle_has_a_score_and_a_reason():
    verdicts = [knuckle.quality for knuckle in kp.locate(synthetic.hand(3))]
    assert [each.reason for each in verdicts] == ["good"] * 4
    assert all(quality.PASS_MARK < each.score <= 1 for each in verdicts)


@pytest.mark.parametrize("size", [(220, 110), (212, 149)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_crop_lit_from_beside_the_finger_still_matches(size, side):
    light = np.clip(0.8 + side * (Y - 55) / 60, 0.05, 1.4)
    for who in range(5):
        lit = cv2.resize((synthetic.crop(who, 1) * light).clip(0, 255).astype(np.uint8), size)
        assert kp.compare(lit, synthetic.crop(who)).match
