"""Which rows train a candidate and which judge it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

from pydgann.data.dataset import Dataset
from pydgann.errors import InputError
from pydgann.train.sampling import spread

FOLDS = 5
_BLOCKS = 4 * FOLDS  # several a fold, so that each fold spans a table that is sorted
_FEWEST_ROWS = 20  # of classes; holding any out of so few would lose the rule itself
_MOST_WEIGHT = 100


@dataclass(frozen=True)
class Split:
    """The rows of each fold, in the table's order. With only one, nothing is held out."""

    folds: list[list[int]]
    how: str


def rows_by_class(dataset: Dataset, rows: Iterable[int]) -> list[list[int]]:
    """Numbers count as one class."""
    if dataset.labels is None:
        return [list(rows)]
    found: list[list[int]] = [[] for _ in dataset.labels]
    targets = dataset.targets
    for row in rows:
        found[int(targets[row])].append(row)
    return found


def _blocks(rows: list[int]) -> list[list[int]]:
    """Cut a class's rows into contiguous blocks. A burst of neighbouring rows stays whole if it can."""
    count = min(_BLOCKS, len(rows))
    cuts = [len(rows) * i // count for i in range(1, count)]
    gaps = [i for i in range(1, len(rows)) if rows[i] != rows[i - 1] + 1]
    if len(gaps) + 1 >= FOLDS:
        bursts = pairwise([0, *gaps, len(rows)])
        too_long = [range(start, end) for start, end in bursts if 2 * (end - start) > len(rows)]
        ahead = iter(gaps)
        cuts = [
            cut
            if any(cut in burst for burst in too_long)
            else next((g for g in ahead if g >= cut), len(rows))
            for cut in cuts
        ]
    return [rows[start:end] for start, end in pairwise(sorted({0, *cuts, len(rows)}))]


def _deal_runs(dataset: Dataset, runs: Iterable[list[int]], folds: list[list[int]]) -> None:
    """Each run joins the smallest fold, unless that would gather a class where it cannot be trained on."""
    totals = Counter(dataset.targets if dataset.labels else ())
    held: list[Counter[float]] = [Counter() for _ in folds]
    for run in sorted(runs, key=len, reverse=True):
        classes = Counter(map(dataset.targets.__getitem__, run if dataset.labels else ()))
        gathers = [any(0 < has[c] == totals[c] - n for c, n in classes.items()) for has in held]
        _, _, chosen = min(zip(gathers, map(len, folds), range(FOLDS), strict=True))
        folds[chosen] += run
        held[chosen] += classes


def split(dataset: Dataset) -> Split:
    folds: list[list[int]] = [[] for _ in range(FOLDS)]
    if dataset.groups is not None:
        if not any(dataset.groups):
            raise InputError("every row is in the same group, so no group can be held out")
        runs: dict[int, list[int]] = defaultdict(list)
        for group, rows in groupby(range(dataset.readings.rows), dataset.groups.__getitem__):
            runs[group] += rows
        _deal_runs(dataset, runs.values(), folds)
        how = "whole groups"
    elif dataset.labels and dataset.readings.rows < _FEWEST_ROWS:
        folds[0], how = list(range(dataset.readings.rows)), ""
    else:
        turn = 0
        for members in filter(None, rows_by_class(dataset, range(dataset.readings.rows))):
            for block in _blocks(members):
                folds[turn % FOLDS] += block
                turn += 1
        how = "contiguous blocks" + (" of each class" if dataset.labels else "")
    return Split([sorted(fold) for fold in folds if fold], how)


def _auto_weight(skew: float, count: int) -> float:
    """1 up to a skew of 4 to 1. From 8 to 1 on, enough that the commonest class leads by only 2 to 1."""
    lead = max(2, 16 / skew)
    return max(1.0, min(skew / lead, count * count, _MOST_WEIGHT))  # a row or two may well be a typing slip


def class_weights(dataset: Dataset, mode: str) -> tuple[float, ...] | None:
    """None if every class weighs the same."""
    if dataset.labels is None or mode == "none":
        return None
    counted = Counter(dataset.targets)
    counts = [max(counted[index], 1) for index in range(len(dataset.labels))]
    skews = [max(counts) / count for count in counts]
    weights = skews if mode == "balanced" else list(map(_auto_weight, skews, counts))
    return tuple(weights) if max(weights) > 1 else None


def sample(dataset: Dataset, rows: Iterable[int], weights: Sequence[float] | None, most: int) -> list[int]:
    """About `most` of the rows at most, evenly spread. A class's weight becomes repeats of its rows."""
    classes = rows_by_class(dataset, rows)
    shares = [
        len(members) * weight for members, weight in zip(classes, weights or [1] * len(classes), strict=True)
    ]
    scale = min(1.0, most / sum(map(round, shares)))

    def drawn(members: list[int], share: float) -> Iterable[int]:
        count = max(round(share * scale), min(len(members), FOLDS))
        return map(members.__getitem__, spread(count, len(members)))

    return list(chain.from_iterable(map(drawn, classes, shares)))
