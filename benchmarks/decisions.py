"""Whether scores keep their promise on every set, and on a set that the scale was not chosen on."""

from itertools import combinations

import numpy as np
import real_sets
from real_sets import Samples

import knuckleprint as kp
from knuckleprint.recognition import Calibration
from knuckleprint.recognition.calibration import KNUCKLE_SCALE
from knuckleprint.recognition.comparison import joined
from knuckleprint.recognition.template import MATCHER

LEVELS = np.array([20, 30, 40])
RATES = 10 ** (-LEVELS / 10)
COLUMNS = f"{'reach 20':>10}{'30':>10}{'40':>10}{'FNMR at 40':>12}"
MARGIN = 2.5  # raw points above the most lenient camera known, for those that are not


def pairs(probes: Samples, references: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs are mated, and which are not. An image is never paired with itself."""
    mated = probes.source[:, None] == references.source
    return (mated & ~np.eye(len(mated), dtype=bool) if probes is references else mated), ~mated


def raw_scores(probes: Samples, references: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Between knuckles: (where both images are crops of one finger, where they show different ones)."""
    (one, one_starts), (other, other_starts) = (
        joined([each.codes for each in side.templates]) for side in (probes, references)
    )
    raw = MATCHER.score(one, other)
    mated, non_mated = (
        mask.repeat(np.diff(one_starts), 0).repeat(np.diff(other_starts), 1)
        for mask in pairs(probes, references)
    )
    return raw[mated], raw[non_mated]


def fit(strangers: list[np.ndarray]) -> np.ndarray:
    """The raw scores for LEVELS: the highest that any of these sets needs, and the margin."""
    return np.max([np.quantile(each, 1 - RATES) for each in strangers], 0) + MARGIN


def shares(scores: np.ndarray, bars: np.ndarray) -> str:
    return "".join(f"{(scores >= bar).mean():10.1e}" for bar in bars)


def main() -> None:
    tuning, held_out = real_sets.polyu_halves(polyu := real_sets.polyu())
    others = {
        "polyu-3d": real_sets.polyu_3d(),
        "hands-11k": real_sets.hands_11k(),
        "hands-boxed": real_sets.hands_boxed(),
        "phone-fingers": real_sets.phone_fingers(),
    }
    trials = {"polyu-fkp, tuning people": tuning.by_visit(), "polyu-fkp, other people": held_out.by_visit()}
    trials |= {name: (samples, samples) for name, samples in others.items()}
    refused = dict.fromkeys(trials, polyu.refused) | {name: each.refused for name, each in others.items()}

    print(f"{'As shipped':42}{'non-mated':>11}{COLUMNS}  refused")
    for name, (probes, references) in trials.items():
        scores, (mated, non_mated) = (
            kp.scores(probes.templates, references.templates),
            pairs(probes, references),
        )
        certain = name not in (
            "hands-boxed",
            "phone-fingers",
        )  # there a person's photos vary in hand or finger
        fnmr = f"{100 * (scores[mated] < 40).mean():.2f} %" if certain else "unknown"
        print(f"{name:42}{non_mated.sum():11,}{shares(scores[non_mated], LEVELS)}{fnmr:>12}  {refused[name]}")
    for (name, one), (other_name, other) in combinations(({"polyu-fkp": held_out[::6]} | others).items(), 2):
        scores = kp.scores(one.templates, other.templates)
        print(f"{name + ' against ' + other_name:42}{scores.size:11,}{shares(scores, LEVELS)}")

    raw = {name: raw_scores(*trial) for name, trial in trials.items()}
    fitted_on = {name: each[1] for name, each in raw.items() if "other people" not in name}
    print(f"\n{'Single knuckles, with the set left out':42}{'raw at 40':>11}{COLUMNS}")
    for name, (mated, non_mated) in raw.items():
        bars = fit([each for other, each in fitted_on.items() if other.split(",")[0] != name.split(",")[0]])
        fnmr = f"{100 * (mated < bars[-1]).mean():.2f} %" if name.startswith("polyu") else ""
        print(f"{name:42}{bars[-1]:11.1f}{shares(non_mated, bars)}{fnmr:>12}")
    shipped = Calibration(KNUCKLE_SCALE.scores, KNUCKLE_SCALE.measured)(LEVELS)
    print(f"\nRaw for {LEVELS}: all sets need {fit(list(fitted_on.values())).round(1)}, shipped {shipped}")


if __name__ == "__main__":
    main()
