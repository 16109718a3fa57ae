"""The inputs of curves. They are as fine as 16 bits allow, since a steep stretch magnifies their rounding."""

import math
from array import array
from collections.abc import Callable
from dataclasses import replace

from pydgann.core.encoding import LEVEL, LINEAR_LIMIT, Encoding, Feature, InputType
from pydgann.core.network import HIDDEN_LIMIT, ONE
from pydgann.train.features import Features, Profile

_SPAN = 22_500  # of the readings about their median. That leaves half as much again on each side
_FINER_LOGARITHM = 3  # doublings, which put nearly all readings where the level is logarithmic
_OCTAVE = LINEAR_LIMIT // 2


def _plain(profile: Profile) -> Feature:
    median = profile.quantile(0.5)
    width = 2 * max(profile.values[-1] - median, median - profile.values[0])
    feature = profile.scaled(width, _SPAN)
    if profile.input_type == InputType.FLOAT or not feature.scale:
        return feature
    # Whole readings give up room rather than a bit of their own, and take more where no bit is lost.
    return profile.scaled(width, math.ldexp(_SPAN, 1 if feature.scale < 0 else -1))


def _logarithmic(profile: Profile) -> Feature:
    feature = profile.logarithmic()
    if not profile.is_long_tailed:
        return feature
    largest = 2 * max(-profile.quantile(0.01), profile.quantile(0.99))
    finer = max(0, profile.allowed(feature.scale + _FINER_LOGARITHM, largest) - feature.scale)
    return replace(feature, scale=feature.scale + finer, centre=feature.centre << finer)


def encodings(features: Features) -> list[Encoding]:
    """A plain one, and one of logarithms if a column has a long tail."""

    def refined(encoding: Encoding, level: Callable[[Profile], Feature]) -> Encoding:
        own = (level(features.profiles[f.column]) if f.test == LEVEL else f for f in encoding.features)
        return replace(encoding, features=tuple(own), limit=HIDDEN_LIMIT, on=4 * ONE)

    logarithmic = features.logarithmic()
    return [
        refined(features.scaled(), _plain),
        *([refined(logarithmic, _logarithmic)] if logarithmic else []),
    ]


def present_rows(encoding: Encoding, words: "array[int] | memoryview") -> list[int]:
    """The rows of a column that are not missing."""
    missing = encoding.missing_word
    return [row for row, word in enumerate(words) if word != missing]


def smooth_logarithm(level: int) -> int:
    """A logarithmic level has a corner at each doubling. This has none, so curves are estimated over it.

    Within a doubling it is the cubic (10m - 4m^2 + m^3) / 7, which is within 0.005 of log2(1 + m).
    """
    if abs(level) < LINEAR_LIMIT:
        return 5 * _OCTAVE**2 * level
    octaves, m = divmod(abs(level) - LINEAR_LIMIT, _OCTAVE)
    size = (10 + 7 * octaves) * _OCTAVE**3 + m * (10 * _OCTAVE**2 - 4 * _OCTAVE * m + m * m)
    return size if level > 0 else -size
