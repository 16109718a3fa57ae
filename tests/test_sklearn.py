"""The estimators keep scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_regression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pydgann.sklearn import TinyClassifier, TinyRegressor

pytestmark = pytest.mark.usefixtures("c_core")


@pytest.mark.parametrize("estimator", [TinyClassifier, TinyRegressor])
def test_the_estimators_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator(effort=1), on_skip=None)
    # That one runs only under SCIPY_ARRAY_API.
    assert {result["check_name"] for result in results if result["status"] != "passed"} <= {
        "check_array_api_input"
    }


def test_a_budget_can_be_searched_for_in_a_pipeline():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), TinyClassifier(effort=1))
    search = GridSearchCV(pipeline, {"tinyclassifier__max_bytes": [256, 512]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.85
    assert search.best_estimator_[-1].model_.flash_bytes <= search.best_params_["tinyclassifier__max_bytes"]


def test_a_regressor_cross_validates():
    X, y = make_regression(200, 4, noise=1, random_state=0)
    assert cross_val_score(TinyRegressor(512, effort=1), X, y, cv=3).min() > 0.9


def test_a_frame_keeps_its_names_and_may_hold_text():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"level": rng.normal(size=200), "valve": rng.choice(["open", "shut"], 200)})
    y = np.where(X["valve"] == "open", "flow", "still")
    classifier = TinyClassifier(256, effort=1).fit(X, y)
    assert classifier.score(X, y) == 1
    assert "PUMP_IN_VALVE" in classifier.model_.to_c("pump")
