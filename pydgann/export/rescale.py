"""Restates a model in the scales that the core trains best on, by powers of two.

A model that was fitted for size has coarse weights, and may have small inputs, 0/1 hidden units and close
class scores. dgann_fit wants values that span about +-ONE, weights that can move in fine steps, and scores
that lead by MARGIN. The answers stay the same, except where finer steps replace a rounding.
"""

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from pydgann.core.encoding import FIXED_LIMIT, LEVEL, Encoding, Feature, InputType
from pydgann.core.fit import MARGIN
from pydgann.core.network import HIDDEN_LIMIT, MAX_SHIFT, ONE, WEIGHT_SHIFT, Activation, Network, Unit
from pydgann.data.schema import Bits, Classes

if TYPE_CHECKING:
    from pydgann.model import Model

# A quarter of the mass at which a unit's sum could leave 32 bits, so that its weights have room to grow.
ROOMY_MASS = 2**14


class Change(NamedTuple):
    """A source's new value is `old * gain + offset`."""

    gain: int = 1
    offset: int = 0


STEP_TO_SIGN = Change(2 * ONE, -ONE)


def _doublings(size: int | Fraction, ceiling: int) -> int:
    """How often a positive `size` can double and stay within `ceiling`."""
    return max(int(ceiling // size).bit_length() - 1, 0)


def _level_doublings(encoding: Encoding) -> int:
    levels = [feature for feature in encoding.features if feature.test == LEVEL]
    if not levels:
        return 0
    span = encoding.limit
    if encoding.input_type == InputType.UINT8:
        ends = [int(reading * 2.0**f.scale) - f.centre for f in levels for reading in (0, 255)]
        span = min(span, max(1, *map(abs, ends)))
    return min(
        _doublings(span, ONE),
        *(encoding.input_type.scales[1] - f.scale for f in levels),
        *(_doublings(abs(f.centre) + 1, FIXED_LIMIT - 1) for f in levels),
    )


def _finer_level(feature: Feature, doublings: int, input_type: InputType) -> Feature:
    # A finer level keeps bits of the reading that were rounded away. Their mean goes into the centre.
    if input_type == InputType.FLOAT:
        kept = (2**doublings - 1) // 2 * ((feature.centre > 0) - (feature.centre < 0))
    else:
        kept = (2**doublings - 2 ** min(doublings, max(feature.scale + doublings, 0))) // 2
    return replace(feature, scale=feature.scale + doublings, centre=(feature.centre << doublings) + kept)


def _rescaled_encoding(encoding: Encoding) -> tuple[Encoding, list[Change]]:
    levels, tests = _level_doublings(encoding), _doublings(encoding.on, ONE)
    features = [
        _finer_level(f, levels, encoding.input_type) if f.test == LEVEL else f for f in encoding.features
    ]
    changes = [Change(2 ** (levels if f.test == LEVEL else tests)) for f in features]
    limit = min(encoding.limit << levels, HIDDEN_LIMIT)
    return Encoding(encoding.input_type, tuple(features), limit, encoding.on << tests), changes


class ExactUnit:
    """A unit's unchanged sum in terms of its rescaled sources, which takes fractional weights."""

    def __init__(self, unit: Unit, sources: list[Change]) -> None:
        read = list(zip(unit.weights, sources[unit.first :], strict=False))
        self.unit = unit
        self.weights = [Fraction(weight, change.gain) for weight, change in read]
        self.bias = unit.bias - sum(Fraction(weight * change.offset, change.gain) for weight, change in read)
        mass = sum(map(abs, self.weights)) + Fraction(abs(self.bias) + 1, 2**15)
        self.to_whole = max((weight.denominator for weight in self.weights), default=1).bit_length() - 1
        # Doublings of the sum. Whole weights are worth giving up room for, as long as they fit their types.
        largest = max(Fraction(abs(self.bias) + 1, 2**16), *map(abs, self.weights), Fraction(0))
        self.room = max(_doublings(mass, ROOMY_MASS), min(self.to_whole, _doublings(largest, 2**15 - 1)))

    def _doubled(self, doublings: int, shift: int, activation: Activation) -> Unit:
        weights = tuple(round(weight * 2**doublings) for weight in self.weights)
        bias = max(-(2**31), min(round(self.bias * 2**doublings), 2**31 - 1))
        return Unit(weights, bias, activation, self.unit.first, shift)

    def as_sign(self) -> Unit:
        """Only the sign of a threshold unit's sum counts, so its largest weight is brought near 1.0."""
        largest = max(map(abs, self.weights), default=0) or 1
        doublings = min(max(self.to_whole, _doublings(largest, 2**WEIGHT_SHIFT)), self.room)
        return self._doubled(doublings, WEIGHT_SHIFT, Activation.SIGN)

    def scaled(self, gain_doublings: int = 0) -> Unit:
        """The unit with its value doubled so often, which must be at most `room` + its shift."""
        shift = self.unit.shift - gain_doublings
        doublings = min(max(self.to_whole, WEIGHT_SHIFT - shift), self.room, MAX_SHIFT - shift)
        return self._doubled(doublings, shift + doublings, self.unit.activation)


def rescaled(model: "Model") -> "Model":
    """The model as a device refines and stores it. Rescaling that again leaves its encoding alone."""
    if isinstance(model.answer, Bits):
        return model
    encoding, sources = _rescaled_encoding(model.encoding)
    hidden = []
    for unit in model.network.hidden:
        exact, is_step = ExactUnit(unit, sources), unit.activation == Activation.STEP
        hidden.append(exact.as_sign() if is_step else exact.scaled())
        sources.append(STEP_TO_SIGN if is_step else Change())

    outputs = [ExactUnit(unit, sources) for unit in model.network.outputs]
    answer, doublings = model.answer, 0
    if isinstance(answer, Classes) and all(o.unit.activation == Activation.LINEAR for o in outputs):
        doublings = min(_doublings(answer.margin, MARGIN), *(o.room + o.unit.shift for o in outputs))
        answer = replace(answer, margin=answer.margin << doublings)
    network = Network(model.network.inputs, tuple(hidden), tuple(o.scaled(doublings) for o in outputs))
    return replace(model, encoding=encoding, network=network, answer=answer)
