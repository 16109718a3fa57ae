"""Questions about a table that only a quick search can answer, asked before the real one."""

import warnings
from collections.abc import Set
from dataclasses import replace
from itertools import compress

from pydgann.data.dataset import Dataset
from pydgann.data.sampling import spread
from pydgann.errors import InputError
from pydgann.train.fit.families import FAMILIES
from pydgann.train.fit.order import answers_are_sticky
from pydgann.train.fit.search import Search
from pydgann.train.fit.settings import Settings
from pydgann.train.fit.validation import Split, split
from pydgann.train.workers import Workers
from pydgann.wording import listing, option

_PROBE_BYTES = 512
_FEWEST_COMPLETE_ROWS = 20


def _probe(dataset: Dataset, settings: Settings, folds: Split, workers: Workers) -> Search:
    quick = replace(
        settings, max_bytes=_PROBE_BYTES, max_error=None, max_ram=None, effort=1, no_multiply=False
    )
    search = Search(dataset, quick, FAMILIES, workers, folds)
    search.try_candidates()
    return search


def settle_doubt(dataset: Dataset, settings: Settings, workers: Workers) -> Dataset:
    """Doubtful columns stay out if the result does not hang on them. If it does, the user must say."""
    if (doubt := dataset.doubt) is None:
        return dataset
    folds = split(dataset)
    without = _probe(dataset, settings, folds, workers)
    tuning = without.experiment.task.tuning
    error, worst = without.least_error, without.experiment.worst_error
    least_gain = max(error / 2, tuning.decisive_share * worst)
    if answers_are_sticky(dataset):  # then a mere clock seems to explain them, and must do much more to count
        least_gain = max(least_gain, min(tuning.sticky_share * worst, tuning.sticky_part * error))
    if error <= least_gain:
        return dataset
    whole = doubt.with_them()
    if error - _probe(whole, settings, folds, workers).least_error <= least_gain:
        return dataset
    question = f"result hangs on {listing(doubt.names)}, which may be a real input or only count rows or time"
    if not doubt.are_chosen:
        raise InputError(
            f"the {question}. Pass {option('keep')} to learn from it, or {option('ignore')} not to"
        )
    warning = f"The {question}. It is learned from; keep= says that it is real, and ignore= that it is not."
    warnings.warn(warning, stacklevel=4)
    return replace(whole, notes=(*whole.notes, warning))


def hopeless_rows(dataset: Dataset, settings: Settings, folds: Split, workers: Workers) -> Set[int]:
    """Rows to set aside, since the reading that their number depends on is missing.

    No model can answer them, and their squared errors would drown those of the complete rows. So they are
    thinned in inverse proportion to their errors, as weighted least squares would weigh them.
    """
    missing, readings = dataset.schema.missing_word, dataset.readings
    if dataset.labels or dataset.recordings or missing is None or missing not in readings.words:
        return frozenset()
    search = _probe(dataset, settings, folds, workers)
    pipeline = search.pipeline()
    lacking: set[int] = set()
    for column in pipeline.used_columns if pipeline else ():
        lacking.update(compress(range(readings.rows), map(missing.__eq__, readings.column(column))))
    if not pipeline or not lacking or readings.rows - len(lacking) < _FEWEST_COMPLETE_ROWS:
        return frozenset()
    incomplete = sorted(lacking)
    parts = map(
        search.experiment.as_they_are,
        (incomplete, (row for row in range(readings.rows) if row not in lacking)),
    )
    theirs, usual = (rows.error(pipeline) / len(rows) for rows in parts)
    if theirs <= search.experiment.task.tuning.hopeless_ratio * usual:
        return frozenset()
    kept = (
        spread(round(len(incomplete) * usual / theirs), len(incomplete))
        if len(incomplete) * usual > theirs
        else ()
    )
    return lacking.difference(map(incomplete.__getitem__, kept))
