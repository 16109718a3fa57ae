"""Twin of csrc/activation.h."""

import functools
from collections.abc import Iterable

from pydgann.core.arithmetic import clamp_all
from pydgann.core.network import ONE, Activation

_TANH_REACH = 4 * ONE


def fixed_tanh(x: int) -> int:
    gap = _TANH_REACH - min(abs(x), _TANH_REACH)
    v = gap * gap >> 13
    tail = 43384 - (35520 * v >> 15)
    tail = 22152 + (tail * v >> 15)
    tail = 2752 + (tail * (v * v >> 15) >> 15)
    magnitude = ONE - ((tail * v + (1 << 17)) >> 18)
    return -magnitude if x < 0 else magnitude


@functools.cache
def _tanh_table() -> list[int]:
    """Indexed by x itself: negative indices count from the end."""
    rising = [fixed_tanh(x) for x in range(_TANH_REACH + 1)]
    return rising + [-value for value in rising[:0:-1]]


def activate_all(sums: Iterable[int], activation: Activation, shift: int) -> list[int]:
    if activation == Activation.RELU:
        return [s >> shift if s > 0 else 0 for s in sums]
    if activation == Activation.STEP:
        return [1 if s >= 0 else 0 for s in sums]
    if activation == Activation.SIGN:
        return [ONE if s >= 0 else -ONE for s in sums]
    if activation == Activation.TANH:
        return list(map(_tanh_table().__getitem__, clamp_all([s >> shift for s in sums], _TANH_REACH)))
    if activation == Activation.LOGISTIC:
        return [(ONE + value) >> 1 for value in activate_all(sums, Activation.TANH, shift + 1)]
    return [s >> shift for s in sums]
