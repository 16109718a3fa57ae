"""Restates a model in the scales that the core trains best on, by powers of two.

A model that was fitted for size has coarse weights, and may have small inputs, 0/1 hidden units and close
class scores. dgann_fit wants values that span about +-ONE, weights that can move in fine steps, and scores
that lead by MARGIN. The answers stay the same, unless a unit is too heavy to keep its weights whole, finer
scores break a tie, or a number lies so far out that it saturates as a hidden unit.
"""

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from pydgann.core.encoding import FIXED_LIMIT, LEVEL, Encoding, InputType
from pydgann.core.fit import HIGHEST_SHIFT, MARGIN, MAX_MASS
from pydgann.core.network import HIDDEN_LIMIT, ONE, WEIGHT_SHIFT, Activation, Network, Unit
from pydgann.data.schema import Bits, Classes, Numbers

if TYPE_CHECKING:
    from pydgann.model import Model

ROOMY_MASS = MAX_MASS // 3  # leaves a unit's weights room to grow


class Change(NamedTuple):
    """A source's new value is `old * gain + offset`."""

    gain: int = 1
    offset: int = 0


STEP_TO_SIGN = Change(2 * ONE, -ONE)


def _doublings(size: int | Fraction, ceiling: int) -> int:
    """How often a positive `size` can double and stay within `ceiling`."""
    return max(int(ceiling // size).bit_length() - 1, 0)


def _level_doublings(encoding: Encoding) -> int:
    """Levels share a limit, and so a gain. They keep their scale if it rounds readings."""
    levels = [feature for feature in encoding.features if feature.test == LEVEL]
    if not levels or encoding.input_type == InputType.FLOAT or any(f.scale < 0 for f in levels):
        return 0
    span = encoding.limit
    if encoding.input_type == InputType.UINT8:
        span = min(span, max(abs((reading << f.scale) - f.centre) for f in levels for reading in (0, 255)))
    return min(
        _doublings(span, ONE),
        *(encoding.input_type.scales[1] - f.scale for f in levels),
        *(_doublings(abs(f.centre) + span, FIXED_LIMIT) for f in levels),
    )


def _rescaled_encoding(encoding: Encoding) -> tuple[Encoding, list[Change]]:
    levels, tests = _level_doublings(encoding), _doublings(encoding.on, ONE)
    features = tuple(
        replace(f, scale=f.scale + levels, centre=f.centre << levels) if f.test == LEVEL else f
        for f in encoding.features
    )
    changes = [Change(2 ** (levels if f.test == LEVEL else tests)) for f in features]
    limit = min(encoding.limit << levels, HIDDEN_LIMIT)
    return Encoding(encoding.input_type, features, limit, encoding.on << tests), changes


class ExactSum:
    """A unit's sum in terms of its rescaled sources. Its weights are fractions until it is doubled."""

    def __init__(self, unit: Unit, sources: list[Change]) -> None:
        read = list(zip(unit.weights, sources[unit.first :], strict=False))
        self.unit = unit
        self._weights = [Fraction(weight, change.gain) for weight, change in read]
        self._bias = Fraction(unit.bias) - sum(Fraction(w * new.offset, new.gain) for w, new in read)
        self._to_whole = max((weight.denominator for weight in self._weights), default=1).bit_length() - 1
        mass = Fraction(abs(self._bias) + 1, 2**15) + sum(abs(weight) for weight in self._weights)
        # How often the sum may double. Whole weights are worth giving up some of the room to grow.
        self.room = max(_doublings(mass, ROOMY_MASS), min(self._to_whole, _doublings(mass, 2**15 - 1)))

    def _doubled(self, doublings: int, shift: int, activation: Activation) -> Unit:
        weights = tuple(round(weight * 2**doublings) for weight in self._weights)
        return Unit(weights, round(self._bias * 2**doublings), activation, self.unit.first, shift)

    def as_sign(self) -> Unit:
        """Only the sign of a threshold unit's sum counts, so its largest weight is brought near 1.0."""
        largest = max((abs(weight) for weight in self._weights if weight), default=Fraction(1))
        doublings = min(max(self._to_whole, _doublings(largest, 2**WEIGHT_SHIFT)), self.room)
        return self._doubled(doublings, WEIGHT_SHIFT, Activation.SIGN)

    def scaled(self, value_doublings: int = 0) -> Unit:
        """The unit with finer weights, and its value doubled at most `room` + its shift times."""
        shift = self.unit.shift - value_doublings
        doublings = min(max(self._to_whole, WEIGHT_SHIFT - shift), self.room, max(HIGHEST_SHIFT - shift, 0))
        return self._doubled(doublings, shift + doublings, self.unit.activation)


def _with_calibration_layer(network: Network) -> Network:
    """Put a gain and an offset after each output, unless that is all that the outputs are already.

    Three points cannot pin down a layer of many weights: fitted to them, it bends the curve in between.
    """
    if all(len(unit.weights) <= 1 for unit in network.outputs):
        return network
    first, shift = network.inputs + len(network.hidden), ONE.bit_length() - 1
    gains = (Unit((ONE,), 0, Activation.LINEAR, first + m, shift) for m in range(len(network.outputs)))
    return Network(network.inputs, network.units, tuple(gains))


def rescaled(model: "Model") -> "Model":
    """The model as a device refines and stores it. Rescaling that again leaves its encoding alone."""
    if isinstance(model.answer, Bits):
        return model
    encoding, sources = _rescaled_encoding(model.encoding)
    hidden = []
    for unit in model.network.hidden:
        exact, is_step = ExactSum(unit, sources), unit.activation == Activation.STEP
        hidden.append(exact.as_sign() if is_step else exact.scaled())
        sources.append(STEP_TO_SIGN if is_step else Change())

    outputs = [ExactSum(unit, sources) for unit in model.network.outputs]
    answer, doublings = model.answer, 0
    if isinstance(answer, Classes) and all(o.unit.activation == Activation.LINEAR for o in outputs):
        doublings = min(_doublings(answer.margin, MARGIN), *(o.room + o.unit.shift for o in outputs))
        answer = replace(answer, margin=answer.margin << doublings)
    network = Network(model.network.inputs, tuple(hidden), tuple(o.scaled(doublings) for o in outputs))
    if isinstance(answer, Numbers):
        network = _with_calibration_layer(network)
    return replace(model, encoding=encoding, network=network, answer=answer)
