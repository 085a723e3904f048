"""The scikit-learn estimators."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Literal, overload

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.metaestimators import available_if

from . import _core
from ._base import Estimator, Path, streams
from ._classes import as_value, classes_among, classes_of_labels, find_label, label_text
from ._settings import as_keywords, as_texts
from ._tables import EVERY_TEXT, Array, Table, as_array, table_of


class Regressor(RegressorMixin, Estimator):
    """Predicts one number, or several, from a table.

    Parameters
    ----------
    learner : str
        Any that `kernsieve list` shows. "auto" chooses its own settings.
    random_state : int, RandomState or None
        The seed. None is the command's default, 0.
    max_time : float or None
        The seconds after which `fit` keeps the best model so far.
    n_jobs : int or None
        The threads, with -1 for every processor. None takes OMP_NUM_THREADS, or else every
        processor that the process may use.
    **settings
        As `kernsieve fit --set` takes them, such as `sigma=2` or `log=["price"]`.
    """

    _TASK = "regression"
    _is_flat = True  # y was a vector

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: Any) -> Table:
        return table_of(y, takes_vector=True)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "Regressor":
        """Learn afresh. With the setting `target`, `targets`, `embed` or `lags`, X holds y."""
        self._fit(X, None if y is None else self._targets(y), sample_weight)
        self._note_shape(y)
        return self

    @available_if(streams)
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "Regressor":
        """Learn further rows, in order. Only a stream learner has this method."""
        targets = None if y is None else self._targets(y)
        if self.__sklearn_is_fitted__():
            self._continue_stream(X, targets, sample_weight)
        else:
            self._start_stream(X, targets, [], sample_weight)
            self._note_shape(y)
        return self

    def _note_shape(self, y: Any) -> None:
        is_matrix = y is not None and (hasattr(y, "columns") or as_array(y).ndim == 2)
        self._is_flat = len(self._about["output_names"]) == 1 and not is_matrix

    def _shaped(self, values: Array, *more: int) -> Array:
        if self._is_flat and not more:
            return values
        outputs = () if self._is_flat else (len(self._about["output_names"]),)
        return values.reshape(-1, *outputs, *more)

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Predict each row. `return_std` adds the function's standard deviation, without noise."""
        answers = self._answer(X, return_std)
        values = self._shaped(answers[0])
        return (values, self._shaped(answers[1])) if return_std else values

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of intervals that hold this share of new rows."""
        _, lows, highs = map(self._shaped, self._answer(X, level=float(level)))
        return lows, highs

    def predict_gradient(self, X: Any) -> Array:
        """Derivatives along the training columns, on a last axis in the order of
        `feature_names_in_`. NaN for text and for gaps."""
        _, gradients = self._answer(X, gradients=True)
        return self._by_feature(self._shaped(gradients, len(self._about["input_names"])))


class Classifier(ClassifierMixin, Estimator):
    """Predicts one of two or more classes from a table.

    It takes the parameters of the `Regressor`, and one more.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        How many times a row of each class counts, by label.
    """

    _TASK = "classification"
    class_weight: Any = None  # in pickles that lack it

    def __init__(
        self,
        learner: str = "auto",
        *,
        class_weight: Mapping[Any, float] | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(
            learner, random_state=random_state, max_time=max_time, n_jobs=n_jobs, **settings
        )
        self.class_weight = class_weight

    def _chosen(self) -> list[str]:
        weights = self.class_weight
        if weights is None:
            return super()._chosen()
        if isinstance(weights, Mapping):
            weights = {label_text(label): weight for label, weight in weights.items()}
        return super()._chosen() + as_texts({"class_weight": weights})

    def _targets(self, y: Any) -> Table:
        targets = table_of(y, takes_vector=True, known=EVERY_TEXT)
        if targets.numbers.shape[1] != 1:
            raise ValueError(f"y has {targets.numbers.shape[1]} columns, but classes take one")
        if hasattr(y, "columns") or as_array(y).ndim == 2:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected",
                DataConversionWarning,
                stacklevel=3,
            )
        return targets

    def _name_classes(self, classes: Array | None) -> None:
        labels = self._about["labels"]
        if classes is None:
            self.classes_, self._label_of_class = classes_of_labels(labels), np.arange(len(labels))
            return
        places = np.array([find_label(labels, value) for value in classes])
        self.classes_, self._label_of_class = classes[places >= 0], places[places >= 0]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "Classifier":
        """Learn afresh. With the setting `target`, `embed` or `lags`, X holds y."""
        targets, classes = (None, None) if y is None else (self._targets(y), classes_among(y))
        if classes is not None and self._is_set("labels"):
            classes = classes_among(list(self._settings["labels"]))
        self._fit(X, targets, sample_weight)
        self._name_classes(classes)
        return self

    @available_if(streams)
    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> "Classifier":
        """Learn further rows, in order. The first call needs all the `classes`."""
        targets = None if y is None else self._targets(y)
        if self.__sklearn_is_fitted__():
            labels = self._about["labels"]
            if classes is not None and {find_label(labels, c) for c in classes} != set(
                range(len(labels))
            ):
                raise ValueError(f"the classes are {self.classes_}, and cannot change")
            self._continue_stream(X, targets, sample_weight)
            return self
        if self._is_set("labels"):
            classes = self._settings["labels"]
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        classes = classes_among(list(classes) if isinstance(classes, set | range) else classes)
        texts = [] if self._is_set("labels") else as_texts({"labels": map(label_text, classes)})
        self._start_stream(X, targets, texts, sample_weight)
        self._name_classes(classes)
        return self

    def predict(self, X: Any) -> Array:
        """Predict each row's class. A row with no answer, as with `missing="drop"`, gets None."""
        (labels,) = self._answer(X)
        by_label = self.classes_[np.argsort(self._label_of_class)]
        if np.isnan(labels).any():
            by_label = np.append(by_label.astype(object), np.array([None]))
        return np.asarray(by_label[np.nan_to_num(labels, nan=-1).astype(int)])

    def predict_proba(self, X: Any) -> Array:
        """The probabilities of each row, with a column for each of `classes_`."""
        _, probabilities = self._answer(X, probabilities=True)
        return np.asarray(probabilities.reshape(-1, len(self.classes_))[:, self._label_of_class])


def load(path: Path) -> Regressor | Classifier:
    """Read a model file, from `save`, `kernsieve fit` or `kernsieve stream`.

    Classes that spell numbers become numbers, unless only their texts keep them apart or one has a
    leading zero.
    """
    os.stat(path)
    model = _core.Model.load(os.fsencode(path))
    about = model.describe()
    is_series = about["earlier_rows"] > 0
    keywords = as_keywords(about["settings"], is_series)
    keywords["learner"] = about["learner"]
    if weights := keywords.get("class_weight"):
        pairs = [item.rpartition(":") for item in weights]
        by_label = {as_value(label): float(weight) for label, colon, weight in pairs if colon}
        keywords["class_weight"] = by_label or "balanced"
    estimator = (Classifier if about["labels"] else Regressor)(**keywords)
    estimator._adopt(model, has_targets=is_series)
    if isinstance(estimator, Classifier):
        estimator._name_classes(None)
    else:
        estimator._note_shape(None)
    return estimator
