"""Twin of csrc/vector.c."""

from collections.abc import Iterable
from operator import mul


def dot(a: Iterable[int], b: Iterable[int]) -> int:
    return int(sum(map(mul, a, b)))
