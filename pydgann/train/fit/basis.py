"""The inputs that a candidate is trained on, and the cheaper form in which they are deployed."""

from dataclasses import dataclass, replace
from functools import cached_property

from pydgann.core.encoding import IF_EQUAL, LEVEL, Encoding, Feature, InputType
from pydgann.core.network import HIDDEN_LIMIT, ONE

_SCALE_SPREAD = 2  # columns whose scales are within this many doublings can share one


@dataclass(frozen=True)
class Basis:
    """Training wants inputs about ONE wide. Each is `gain` times the deployed one, less its offset."""

    training: Encoding
    deployed: Encoding
    gain: float  # a power of two
    offsets: tuple[int, ...]

    @property
    def count(self) -> int:
        return len(self.offsets)

    @property
    def is_raw(self) -> bool:
        """Whether the deployed model reads the readings as they come."""
        return self.training.features != self.deployed.features

    @property
    def fills_bytes(self) -> bool:
        """Whether inputs are raw, and use enough of their range that worst-case sums are near usual ones."""
        return self.is_raw and self.deployed.input_type == InputType.UINT8 and self.gain <= ONE // 128

    @property
    def is_binary(self) -> bool:
        return self.gain == ONE and not self.is_raw

    @property
    def input_range(self) -> tuple[int, int]:
        """The lowest and the highest deployed input, or for an int16 as it comes, the usual ones."""
        if self.is_raw and self.deployed.input_type != InputType.UINT8:
            return int(-4 * ONE // self.gain), int(4 * ONE // self.gain)
        if self.gain == 1:
            return -self.deployed.limit, self.deployed.limit
        return 0, 255 if self.is_raw else self.deployed.on

    @cached_property
    def feature_bytes(self) -> float:
        """About what using one more input adds to the flash: nothing, where the encoder needs no table."""
        features = self.deployed.features
        are_categories = (
            all(f.test == IF_EQUAL for f in features) and self.deployed.input_type != InputType.FLOAT
        )
        if are_categories or len({(f.scale, f.centre, f.test) for f in features}) == 1:
            return 0
        return 2 if self.is_binary else 3


def scaled_basis(encoding: Encoding, is_tight: bool = False) -> Basis:
    """A scaled feature for each number, and a binary one for each category."""
    features, plain = encoding.features, Basis(encoding, encoding, 1, (0,) * len(encoding.features))
    if all(feature.test != LEVEL for feature in features):
        return binary_basis(encoding)
    scale, *_ = scales = sorted(feature.scale for feature in features)
    are_alike = scales[len(scales) * 3 // 4] - scale <= _SCALE_SPREAD and not encoding.logarithmic
    if not are_alike or len({f.column for f in features if f.test == LEVEL}) < len(features):
        return plain
    rescaled = tuple(Feature(f.column, scale, f.centre >> f.scale - scale) for f in features)
    centres = tuple(feature.centre for feature in rescaled)
    # Readings that are never missing, and lie near enough to 0, are read as they come. That saves all of the
    # encoder. Bytes always are, but an int16 then has no clamp, and so only where bytes are short.
    is_near_zero = max(map(abs, centres)) <= 2 * ONE and scale >= 0
    if encoding.input_type == InputType.UINT8 or (
        is_tight and is_near_zero and not encoding.has_missing_reading
    ):
        raw = tuple(Feature(feature.column) for feature in features)
        whole = replace(encoding, limit=HIDDEN_LIMIT, on=1)
        return Basis(replace(whole, features=rescaled), replace(whole, features=raw), 1 << scale, centres)
    # Other types can share one centre too, which saves the encoder's table. A missing reading counts as that
    # centre, so where one can occur, the centre must be near every column's median.
    middle = (min(centres) + max(centres)) // 2
    if max(centres) - middle > (ONE // 8 if encoding.has_missing_reading else ONE):
        return plain
    shared = replace(encoding, features=tuple(replace(feature, centre=middle) for feature in rescaled))
    return replace(plain, training=shared, deployed=shared)


def binary_basis(encoding: Encoding) -> Basis:
    """Binary features alone, which a network can add up without multiplying."""
    return Basis(replace(encoding, on=ONE), replace(encoding, on=1), ONE, (0,) * len(encoding.features))
