"""`pydgann.fit` as scikit-learn estimators. `import pydgann` does not import this module."""

import numbers
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from pydgann.core import MAX_SEED
from pydgann.data.schema import Classes
from pydgann.data.frames import is_frame
from pydgann.data.training import build_dataset
from pydgann.model import Model
from pydgann.train.fit import fit_dataset
from pydgann.train.fit.settings import DEFAULT_EFFORT, Settings

__all__ = ["TinyClassifier", "TinyRegressor"]


class _TinyEstimator(BaseEstimator):  # type: ignore[misc]
    model_: Model

    def __init__(
        self,
        max_bytes: int | None = None,
        *,
        effort: int = DEFAULT_EFFORT,
        input_type: str | None = None,
        no_multiply: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
        backend: str | None = None,
    ) -> None:
        self.max_bytes = max_bytes
        self.effort = effort
        self.input_type = input_type
        self.no_multiply = no_multiply
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.backend = backend

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame stays one, so that the model keeps its names and can read its text."""
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame(X), ensure_all_finite="allow-nan"
        )

    def _checked_target(self, y: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)

    def _fit(self, X: Any, y: Any, groups: Any, task: str, class_weight: str = "auto") -> None:
        # A fold of floats may happen to hold whole numbers, where the next does not.
        has_floats = any(dtype.kind == "f" for dtype in (X.dtypes if is_frame(X) else [X.dtype]))
        input_type = self.input_type or ("float" if has_floats else None)
        dataset = build_dataset(X, y, task=task, group=groups, keep=range(X.shape[1]), input_type=input_type)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(MAX_SEED, dtype=np.uint32)
        settings = Settings(
            self.max_bytes, int(seed), self.effort, class_weight, self.no_multiply, self.backend
        )
        jobs = None if self.n_jobs == -1 else self.n_jobs or 1
        self.model_ = fit_dataset(dataset, settings, jobs=jobs, progress=False)


class TinyClassifier(ClassifierMixin, _TinyEstimator):  # type: ignore[misc]
    """A classifier within `max_bytes` of flash. Once fitted, `model_` is the pydgann.Model, ready for `to_c`.

    The parameters are those of `pydgann.fit`, with `random_state` for `seed` and `n_jobs` for `jobs`.
    `class_weighting` is its `class_weight`, a name that in scikit-learn would promise to take a dict.
    """

    def __init__(
        self,
        max_bytes: int | None = None,
        *,
        class_weighting: str = "auto",
        effort: int = DEFAULT_EFFORT,
        input_type: str | None = None,
        no_multiply: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
        backend: str | None = None,
    ) -> None:
        self.class_weighting = class_weighting
        super().__init__(
            max_bytes,
            effort=effort,
            input_type=input_type,
            no_multiply=no_multiply,
            random_state=random_state,
            n_jobs=n_jobs,
            backend=backend,
        )

    def fit(self, X: Any, y: Any, groups: Any = None) -> "TinyClassifier":
        """Train. `groups` names each row's run, so that whole runs are held out."""
        y = self._checked_target(y)
        check_classification_targets(y)
        self._fit(self._checked(X, reset=True), y, groups, "classes", class_weight=self.class_weighting)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.model_.predict(self._checked(X, reset=False)).astype(self.classes_.dtype, copy=False)

    def decision_function(self, X: Any) -> Any:
        """Class scores, in units of the training margin. Of two classes, positive is the second."""
        check_is_fitted(self)
        assert isinstance(self.model_.answer, Classes)
        scores = self.model_.decision_function(self._checked(X, reset=False))
        # The model gives a lone score of 0 to the second class, and scikit-learn to the first.
        return (scores + (0.5 if scores.ndim == 1 else 0.0)) / self.model_.answer.margin


class TinyRegressor(RegressorMixin, _TinyEstimator):  # type: ignore[misc]
    """A regressor within `max_bytes` of flash. Once fitted, `model_` is the pydgann.Model, ready for `to_c`.

    The parameters are those of `pydgann.fit`, with `random_state` for `seed` and `n_jobs` for `jobs`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> "TinyRegressor":
        """Train. `groups` names each row's run, so that whole runs are held out."""
        y = self._checked_target(y)
        self._fit(self._checked(X, reset=True), y, groups, "numbers")
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.model_.predict(self._checked(X, reset=False))
