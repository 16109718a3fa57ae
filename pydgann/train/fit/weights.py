"""Class weights, which count in training and in choosing the winner as repeats of rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from pydgann.checks import real_number
from pydgann.data.dataset import Dataset
from pydgann.data.kinds import match_categories
from pydgann.data.sampling import spread
from pydgann.errors import InputError
from pydgann.train.fit.validation import FOLDS, rows_by_class
from pydgann.wording import listing, option

_MOST_WEIGHT = 100


def _auto_weight(skew: float, count: int) -> float:
    """A class that is outnumbered 8 times or more counts as half of the commonest.

    One that is outnumbered 4 times or less counts as itself.
    """
    lead = max(2, 16 / skew)
    return max(1.0, min(skew / lead, count * count, _MOST_WEIGHT))  # a row or two may well be a typing slip


def _given_weights(dataset: Dataset, given: Mapping[Any, float]) -> list[float]:
    """A class that is not named weighs 1."""
    if dataset.labels is None:
        raise InputError(f"{option('class_weight')} is for classes, but {dataset.target!r} holds numbers")
    labels, weights = dataset.labels, [1.0] * len(dataset.labels)
    for (key, weight), match in zip(
        given.items(), match_categories(list(given), list(map(str, labels))), strict=True
    ):
        index = labels.index(key) if key in labels else match
        if index is None:
            raise InputError(
                f"there is no class {key!r} to weigh; there are {listing(list(map(str, labels)))}"
            )
        weights[index] = real_number("a class's weight", weight, 1e-4, 1e4)
    return weights


def class_weights(dataset: Dataset, mode: str | Mapping[Any, float]) -> tuple[float, ...] | None:
    """None if every class weighs the same."""
    if isinstance(mode, Mapping):
        weights = _given_weights(dataset, mode)
        return tuple(weight / min(weights) for weight in weights) if len(set(weights)) > 1 else None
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
