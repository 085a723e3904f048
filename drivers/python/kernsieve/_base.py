"""What the regressor and the classifier share: settings, training, and questions to the model."""

import difflib
import numbers
import os
import pathlib
import warnings
from typing import Any, ClassVar, TypeVar

import numpy as np
from pandas import DataFrame
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, estimator_html_repr

from . import _core
from ._gaps import ExtrapolationWarning, check_gaps, may_have_gaps
from ._settings import BATCH_LEARNERS, KEYS, LEARNER_KEYS, as_texts, value_of
from ._summary import summary_html
from ._tables import EVERY_TEXT, Array, Table, joined, require_rising_index, table_of, target_names

Self = TypeVar("Self", bound="Estimator")
Path = str | os.PathLike[str]
GOALS = (None, "minimum", "maximum")


def streams(estimator: "Estimator") -> bool:
    """An unknown learner passes, so that partial_fit can name the nearest."""
    return str(estimator.learner) not in BATCH_LEARNERS


class Estimator(BaseEstimator):
    _TASK: ClassVar[str]

    def __init__(
        self,
        learner: str = "auto",
        *,
        random_state: int | np.random.RandomState | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        **settings: Any,
    ) -> None:
        self.learner = learner
        self.random_state = random_state
        self.max_time = max_time
        self.n_jobs = n_jobs
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep=False), **self._settings}

    def set_params(self: Self, **params: Any) -> Self:
        own = {key: params.pop(key) for key in self._get_param_names() if key in params}
        self.__dict__.update(own, _settings=self._settings | params)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        if (name in KEYS and not hasattr(type(self), name)) or name in vars(self).get(
            "_settings", ()
        ):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        settings = vars(self).get("_settings", {})
        return settings[name] if name in settings else object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def _fitted(self) -> _core.Model:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def _threads(self) -> int:
        """0 leaves the choice to the library."""
        if self.n_jobs is None:
            return 0
        if not isinstance(self.n_jobs, numbers.Integral) or self.n_jobs == 0:
            raise ValueError(f"n_jobs is {self.n_jobs!r}, but must be a whole number other than 0")
        count = int(self.n_jobs)
        return count if count > 0 else max(1, len(os.sched_getaffinity(0)) + 1 + count)

    # Training

    def _targets(self, y: Any) -> Table:
        raise NotImplementedError

    def _is_set(self, *keys: str) -> bool:
        return any(self._settings.get(key) is not None for key in keys)

    def _chosen(self) -> list[str]:
        return as_texts({"learner": self.learner, **self._settings})

    def _seed(self) -> list[str]:
        if self.random_state is None or isinstance(self.random_state, numbers.Integral):
            return as_texts({"seed": self.random_state})
        return [f"seed={check_random_state(self.random_state).randint(2**31)}"]

    def _first_rows(self, X: Any, targets: Table | None) -> tuple[Table, Table, list[str]]:
        """X, the whole table, and the settings that say what to learn from it."""
        if self._settings.get("task") not in (None, self._TASK):
            raise ValueError(f"the task of a {type(self).__name__} is {self._TASK}")
        if targets is None and not self._is_set("embed", "lags", "target", "targets"):
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; to "
                "learn a column of X, set target"
            )
        if targets is not None and self._is_set("embed", "lags", "target", "targets"):
            raise ValueError(
                "with embed, lags, target or targets, X holds the targets, so leave out y"
            )
        if targets is not None and targets.numbers.shape[1] == 0:
            raise ValueError("y has no columns")
        has_classes = targets is None and self._TASK == "classification"
        known = ["NA"] if has_classes or self._settings.get("na") == "text" else []
        inputs = table_of(X, self._is_set("embed", "lags"), known)
        if self._is_set("embed", "lags"):
            require_rising_index(X)
        if 0 in inputs.numbers.shape:
            raise ValueError(
                f"X has 0 {'feature' if len(inputs.numbers) else 'sample'}(s) "
                f"(shape={inputs.numbers.shape}) while a minimum of 1 is required."
            )
        for key in self._settings.keys() - KEYS:
            for nearest in difflib.get_close_matches(key, self._get_param_names(), cutoff=0.8):
                raise ValueError(f"unknown setting '{key}'; the nearest is '{nearest}'")
        settings = [*self._chosen(), *self._seed(), f"task={self._TASK}"]
        if targets is None:
            return inputs, inputs, settings
        names, width = target_names(inputs, targets), inputs.numbers.shape[1]
        whole = joined(inputs, targets, range(width, width + len(names)), names)
        return inputs, whole, settings + as_texts({"targets": names})

    def _adopt(self, model: _core.Model, has_targets: bool) -> None:
        """`has_targets` says that the targets are among the columns of X."""
        about = model.describe()
        kept = [
            c for c in range(about["columns"]) if has_targets or c not in about["target_columns"]
        ]
        self.__dict__.pop("feature_names_in_", None)
        if about["column_names"]:
            self.feature_names_in_ = np.array([about["column_names"][c] for c in kept], object)
        self.n_features_in_ = len(kept)
        self._model, self._about, self._has_targets = model, about, has_targets
        self._fitted_with = self._chosen()

    def _fit(self, X: Any, targets: Table | None, sample_weight: Any) -> None:
        if self.max_time is not None and not (
            isinstance(self.max_time, numbers.Real) and self.max_time > 0
        ):
            raise ValueError(f"max_time is {self.max_time!r}, but must be a number of seconds")
        _, table, settings = self._first_rows(X, targets)
        model = _core.Model(tuple(settings))
        try:
            model.fit(table.weighted(sample_weight), self.max_time or 0, self._threads())
        except ValueError as error:
            if len(table.numbers) == 1:
                raise ValueError(f"X has 1 sample: {error}") from None
            raise
        self._adopt(model, targets is None)
        if self._about["warning"]:
            warnings.warn(self._about["warning"], stacklevel=3)
        for note in self._about["notes"]:
            if "outliers=keep" in note:
                warnings.warn(note, stacklevel=3)

    def _start_stream(
        self, X: Any, targets: Table | None, labels: list[str], sample_weight: Any
    ) -> None:
        """As `kernsieve stream`, unless the first rows must give the preparation."""
        inputs, table, settings = self._first_rows(X, targets)
        table = table.weighted(sample_weight)
        model = _core.Model((*settings, *labels))
        adapts = model.describe()["adapts"]
        looks_ahead = (
            (inputs.has_words and targets is not None)
            or bool(inputs.is_categorical)
            or bool(self._settings.get("tune"))
            or model.setting("categorical") != "none"
            or model.setting("missing") in ("fill", *["mean"] * (not adapts))
            or (self._is_set("scale") and model.setting("scale") != "none" and not adapts)
        )
        if not adapts and (not looks_ahead or len(table.numbers) == 1):
            model = _core.Model(("scale=none", *settings, *labels))
        first = len(table.numbers) if looks_ahead else 1
        model.learn(table.rows(slice(first)))
        model.learn(table.rows(slice(first, None)))
        self._adopt(model, targets is None)

    def _continue_stream(self, X: Any, targets: Table | None, sample_weight: Any) -> None:
        if self._chosen() != self._fitted_with:
            raise ValueError("the settings have changed since the model began; fit it afresh")
        if targets is None and not (self._has_targets or self._is_named(X)):
            raise ValueError("partial_fit requires y to be passed, but the target y is None")
        table = self._inputs(X)
        if targets is not None:
            table = self._with_targets(table, targets)
        elif not self._holds_targets(table):
            raise ValueError(f"X lacks the target '{self._about['output_names'][0]}', so give y")
        check_gaps(self._model, self._about, table)
        self._model.learn(table.weighted(sample_weight))

    def _is_named(self, X: Any) -> bool:
        return hasattr(X, "columns") and bool(self._about["column_names"])

    def _holds_targets(self, table: Table) -> bool:
        if table.names is None:
            return bool(table.numbers.shape[1] == self._about["columns"])
        return set(self._about["output_names"]) <= set(table.names)

    def _with_targets(self, inputs: Table, targets: Table) -> Table:
        names = self._about["output_names"]
        if self._holds_targets(inputs):
            raise ValueError(f"X holds the target '{names[0]}', so leave out y")
        if targets.names is not None and set(targets.names) == set(names):
            order = [names.index(name) for name in targets.names]
        else:
            order = list(range(len(names)))
        places = self._about["target_columns"]
        return joined(inputs, targets, [places[k] for k in order], [names[k] for k in order])

    # Questions

    def _inputs(self, X: Any) -> Table:
        """Columns are matched by name if both sides have names, and else by position."""
        self._fitted  # noqa: B018
        about = self._about
        table = table_of(X, about["earlier_rows"] > 0, EVERY_TEXT)  # the model knows its gaps
        if about["earlier_rows"] > 0:
            require_rising_index(X)
        if table.names is not None and about["column_names"]:
            return table
        width = table.numbers.shape[1]
        without_targets = about["columns"] - len(about["output_names"])
        if width != self.n_features_in_ and (width != without_targets or about["earlier_rows"]):
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return table if table.names is None else table._replace(names=None)

    def _answer(
        self,
        X: Any,
        deviations: bool = False,
        level: float | None = None,
        probabilities: bool = False,
        gradients: bool = False,
    ) -> list[Array]:
        """The flat values, and then what else is wanted."""
        table = self._inputs(X)
        wanted = deviations, level, probabilities, gradients, self._threads()
        answers = self._model.answer(table, *wanted)
        contents = answers[-1][-1]
        if self._about["has_categories"] or (contents and may_have_gaps(self._about, contents)):
            expects_none, is_pandas = not self._is_set("missing"), isinstance(X, DataFrame)
            mended = check_gaps(self._model, self._about, table, expects_none, is_pandas)
            answers = answers if mended is table else self._model.answer(mended, *wanted)
        is_outside = answers.pop()[:-1]
        if outside := is_outside.count(1):
            warnings.warn(
                f"rows outside the ranges that the model learnt: {outside} of {len(is_outside)}",
                ExtrapolationWarning,
                stacklevel=3,
            )
        return list(map(np.frombuffer, answers))

    def _column_names(self) -> list[str]:
        about = self._about
        return about["column_names"] or [str(c + 1) for c in range(about["columns"])]

    def _by_feature(self, values: Array) -> Array:
        """From the inputs that the model uses, on the last axis, to the columns of X."""
        about = self._about
        if about["earlier_rows"]:
            return values
        names = self._column_names()
        features = [n for n in names if self._has_targets or n not in about["output_names"]]
        places = {name: place for place, name in enumerate(features)}
        spread = np.zeros((*values.shape[:-1], len(features)))
        spread[..., [places[name] for name in about["input_names"]]] = values
        return spread

    @property
    def feature_importances_(self) -> Array:
        """With auto, how much each column matters, out of 1."""
        self._fitted  # noqa: B018
        if not self._about["shares"]:
            raise AttributeError("only a model that auto has fitted has feature_importances_")
        return self._by_feature(np.array(self._about["shares"]))

    @property
    def held_out_error_(self) -> float | None:
        """The RMSE or error rate on rows that were predicted before they were learnt, if any."""
        return self._fitted.describe()["held_out_error"]

    @property
    def held_out_errors_(self) -> dict[str, float]:
        """The error for each way of holding rows out. `held_out_error_` is the greatest."""
        return {name: error for name, error, _ in self._fitted.describe()["held_out"]}

    @property
    def choice_(self) -> str | None:
        """In words, the settings that were chosen from the rows."""
        return self._fitted.describe()["choice"]

    @property
    def settings_(self) -> dict[str, object]:
        """The learner's settings, with what `tune` chose."""
        model = self._fitted
        return {
            key: value_of(model.setting(key) or "") for key in LEARNER_KEYS[self._about["learner"]]
        }

    @property
    def notes_(self) -> list[str]:
        """What was done with which columns."""
        self._fitted  # noqa: B018
        return self._about["notes"]

    @property
    def size_(self) -> int:
        """The number of centres, or of random features."""
        return self._fitted.describe()["size"]

    def suggest(self, X: Any, count: int = 1, goal: str | None = None) -> Array:
        """The positions of the rows of X that are best to learn next, the best first. The goal
        "minimum" or "maximum" seeks that value of the target."""
        if goal not in GOALS:
            raise ValueError(f"goal is {goal!r}, but must be 'minimum', 'maximum' or None")
        picks = self._fitted.suggest(self._inputs(X), GOALS.index(goal), count, self._threads())
        return np.frombuffer(picks, np.intp)

    def report(self, folder: Path) -> pathlib.Path:
        """Write the page of `kernsieve report` in that folder, and return its path."""
        from .report.errors import Failure
        from .report.model.report import write

        try:
            return write(self._fitted.inspect(), pathlib.Path(folder))
        except Failure as failure:
            raise OSError(str(failure)) from None

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return str(estimator_html_repr(self))
        return summary_html(repr(self), self._model.describe())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def export(self, name: str = "model") -> str:
        """The model as C source, whose names begin with `name`."""
        return self._fitted.export(name)

    def save(self, path: Path) -> None:
        """Write a model file, for `kernsieve.load` and the commands."""
        self._fitted.save(os.fsencode(path))
