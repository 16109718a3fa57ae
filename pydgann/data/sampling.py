"""Taking fewer rows than a table has, or more."""

import functools
from itertools import pairwise

from pydgann.core.pure.random import Random


@functools.lru_cache(maxsize=4)
def spread(count: int, length: int) -> tuple[int, ...]:
    """`count` positions below `length`, in order, one from each equal stretch.

    A fixed stride would see only some values of a column that cycles, so each is drawn within its stretch.
    """
    if count >= length:
        return tuple(i * length // count for i in range(count))
    random = Random(0)
    starts = [i * length // count for i in range(count + 1)]
    return tuple(start + random.bits() % (end - start) for start, end in pairwise(starts))
