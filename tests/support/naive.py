"""The arithmetic of csrc/dgann.h, one row at a time and as plainly as it can be written."""

import math
import struct
from fractions import Fraction

from pydgann.core.encoding import IF_ABOVE, IF_BELOW, IF_EQUAL, IF_MISSING, LEVEL, InputType
from pydgann.core.network import ONE, Activation
from pydgann.core.pure.activation import fixed_tanh

FUNCTIONS = {
    Activation.LINEAR: lambda x: x,
    Activation.RELU: lambda x: max(x, 0),
    Activation.STEP: lambda x: int(x >= 0),
    Activation.SIGN: lambda x: ONE if x >= 0 else -ONE,
    Activation.TANH: fixed_tanh,
    Activation.LOGISTIC: lambda x: (ONE + fixed_tanh(x // 2)) // 2,
}


def held(value, limit):
    return max(-limit, min(value, limit))


def outputs(network, row):
    sources = list(row)

    def value(unit):
        total = unit.bias + sum(weight * sources[source] for source, weight in unit.connections)
        return FUNCTIONS[unit.activation](total // 2**unit.shift)

    for unit in network.hidden:
        sources.append(held(value(unit), 2**15 - 1))
    return [held(value(unit), 2**31 - 1) for unit in network.outputs]


def feature(encoding, feature, word):
    if encoding.input_type == InputType.FLOAT:
        (reading,) = struct.unpack("<f", struct.pack("<i", word))
        missing, rounded = math.isnan(reading), math.trunc
        reading = 0 if missing or abs(reading) < 2**-126 else held(reading, 2**128)
    else:
        reading, missing, rounded = word, word == encoding.input_type.missing, math.floor
    if missing:
        return encoding.on if feature.test & IF_MISSING else 0
    offset = held(rounded(Fraction(reading) * Fraction(2) ** feature.scale), 2**30) - feature.centre
    if feature.test == LEVEL:
        return held(offset, encoding.limit)
    case = IF_BELOW if offset < 0 else IF_ABOVE if offset > 0 else IF_EQUAL
    return encoding.on if feature.test & case else 0
