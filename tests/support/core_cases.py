"""Seeded networks and tables for tests of the core."""

from array import array
from itertools import chain

from hypothesis import strategies as st

import pydgann
from pydgann.core.network import Activation, Network, Unit

# On both sides of each vector's and each block's length.
ROW_COUNTS = st.sampled_from([1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 511, 512, 513])


def kernel_names():
    """The kernels that this machine can run."""
    try:
        pydgann.backend("c")
    except pydgann.InputError:
        return ["portable"]
    from pydgann.core.native import KERNELS, lib

    return [name for index, name in enumerate(KERNELS) if index and lib.dgann_kernels_available(index)]


def any_network(random, largest_weight, shifts, outputs=None):
    inputs, hidden = random.randint(1, 5), random.randint(0, 4)

    def unit(readable):
        first = random.choice([0, random.randrange(readable)])
        count = random.choice([readable - first, random.randint(0, readable - first)])
        weights = tuple(random.randint(-largest_weight, largest_weight) for _ in range(count))
        bias = random.randint(-largest_weight, largest_weight) << random.choice([0, 12, 16])
        return Unit(weights, bias, random.choice(list(Activation)), first, random.choice(shifts))

    return Network(
        inputs,
        tuple(unit(inputs + index) for index in range(hidden)),
        tuple(unit(inputs + hidden) for _ in range(outputs or random.randint(1, 3))),
    )


def any_rows(random, count, columns):
    reach = random.choice([1, 4096, 32767])
    return [[random.randint(-reach, reach) for _ in range(columns)] for _ in range(count)]


def by_column(rows):
    return array("h", chain.from_iterable(zip(*rows, strict=True)))
