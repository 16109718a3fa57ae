"""Tables of very many columns."""

import numpy as np
import pytest
from support.tables import fitted

from pydgann.data.training import build_dataset
from pydgann.train.fit.experiment import Experiment
from pydgann.train.fit.families.linear import Linear
from pydgann.train.fit.settings import Settings
from pydgann.train.fit.tasks import task_for
from pydgann.train.fit.validation import split

pytestmark = pytest.mark.usefixtures("c_core")


def experiment_on(X, y, **retuned):
    dataset = build_dataset(X, y, task="classes")
    return Experiment(dataset, task_for(dataset, retuned), Settings(effort=1), split(dataset), frozenset())


def test_hundreds_of_columns_that_each_matter_a_little_fit_in_a_few_bits_each():
    random = np.random.default_rng(1)
    X = random.normal(size=(6000, 400)).round(2)
    y = X @ random.normal(size=400) > 0
    model = fitted(X[:4000], y[:4000], [Linear()], max_bytes=560, effort=2)
    assert model.flash_bytes <= 560
    assert model.score(X[4000:], y[4000:]) > 0.93


def test_a_wide_table_keeps_rows_in_proportion_to_its_columns():
    X = np.random.default_rng(0).integers(256, size=(600, 100))
    found = experiment_on(X, X[:, 0] > 127, training_rows=10, refit_cells=1000)
    assert (len(found.folds[0].training), len(found.all_rows)) == (200, 600)
