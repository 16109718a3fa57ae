"""A small sensor log, to be written out in the ways that loggers write one."""

import random

NAMES = ["tilt", "load", "hum", "state"]
STATES = ("idle", "running", "jammed")


def sensor_rows(count=90, seed=0):
    """Rows of text, in a stretch for each state."""
    rng = random.Random(seed)
    stages = [3 * row // count for row in range(count)]
    return [
        [
            f"{rng.gauss(3 * at, 1):.2f}",
            f"{rng.uniform(20, 35):.2f}",
            f"{rng.uniform(40, 60):.1f}",
            STATES[at],
        ]
        for at in stages
    ]


def lines(template="{0},{1},{2},{3}", rows=None):
    """A line for each row. The template may also use its number, `n`, and a `clock`."""
    return "".join(
        template.format(*row, n=n, clock=f"09:{n // 60 % 60:02}:{n % 60:02}") + "\n"
        for n, row in enumerate(sensor_rows() if rows is None else rows, 1)
    )


def learned(dataset):
    """What a model depends on."""
    return dataset.readings, dataset.schema.input_type, dataset.labels, dataset.targets


def names(dataset):
    return [*(column.name for column in dataset.schema.columns), dataset.target]
