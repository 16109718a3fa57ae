"""The inputs that a candidate is trained on, and the cheaper form in which they are deployed."""

from dataclasses import dataclass, replace

from pydgann.core.encoding import LEVEL, Encoding, Feature, InputType
from pydgann.core.network import ONE

_DEPLOYED_ON = 16  # leaves a bias room to fall between whole weights
_RAW_SCALE_SPREAD = 2


@dataclass(frozen=True)
class Basis:
    """Training wants inputs about ONE wide. Each is `gain` times the deployed one, less its offset."""

    training: Encoding
    deployed: Encoding
    gain: int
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
        return self.is_raw and self.gain <= ONE // 128

    @property
    def is_binary(self) -> bool:
        return self.gain == ONE and not self.is_raw

    @property
    def input_range(self) -> tuple[int, int]:
        """The lowest and the highest deployed input."""
        if self.gain == 1:
            return -self.deployed.limit, self.deployed.limit
        return 0, 255 if self.is_raw else self.deployed.on

    @property
    def feature_bytes(self) -> float:
        """About what using one more input adds to the flash."""
        return 0 if self.is_raw else 3 if self.gain == 1 else 2


def _binary(encoding: Encoding, on: int) -> Basis:
    return Basis(
        replace(encoding, on=ONE), replace(encoding, on=on), ONE // on, (0,) * len(encoding.features)
    )


def scaled_basis(encoding: Encoding) -> Basis:
    """A scaled feature for each number, and a binary one for each category."""
    levels = [feature for feature in encoding.features if feature.test == LEVEL]
    if not levels:
        return _binary(encoding, _DEPLOYED_ON)
    scales = sorted(feature.scale for feature in levels)
    scale = scales[0]
    alike = scales[len(scales) * 3 // 4] - scale <= _RAW_SCALE_SPREAD
    if encoding.input_type != InputType.UINT8 or len(levels) < len(encoding.features) or not alike:
        return Basis(encoding, encoding, 1, (0,) * len(encoding.features))
    # Bytes of like ranges are read as they come, which saves all of the encoder.
    scaled = tuple(Feature(f.column, scale, f.centre >> f.scale - scale) for f in levels)
    raw = tuple(Feature(f.column) for f in levels)
    centres = tuple(f.centre for f in scaled)
    return Basis(Encoding(InputType.UINT8, scaled), Encoding(InputType.UINT8, raw), 1 << scale, centres)


def binary_basis(encoding: Encoding) -> Basis:
    """Binary features alone, which a network can add up without multiplying."""
    return _binary(encoding, 1)
