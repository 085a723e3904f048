"""Which problem a configuration has, and how far its trials share their data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath

import numpy as np

from .labels import Words
from .metrics import is_of_test_rows
from .result_file import ResultFile

_UNSET = ("", "none", "auto", "gaussian")
_FAINT = 1e-4  # noise below this share of the targets' variance leaves the data as they were
_OF_UNITS = ("file", "target", "targets", "task", "domain")


@dataclass(frozen=True)
class Problem:
    """Two are equal if their settings and the contents of their files are."""

    name: str
    identity: tuple[tuple[str, str], ...]
    label: str = field(compare=False)
    settings: dict[str, str] = field(compare=False)
    train_rows: int = field(compare=False)
    test_rows: int = field(compare=False)
    rows: int = field(compare=False)  # usable, in a table
    variance: float = field(compare=False)  # of the test targets
    has_one_draw: bool = field(compare=False, default=False)  # every trial has the same data

    @property
    def is_classification(self) -> bool:
        return self.settings.get("task") == "classification"

    @property
    def units(self) -> tuple[str, ...]:
        """Equal for problems whose errors can share an axis."""
        return (self.name, *(value for key, value in self.identity if key in _OF_UNITS))

    @property
    def varies_by_noise_alone(self) -> bool:
        return (
            self.name == "table"
            and float(self.settings.get("noise_variance", 0)) > _FAINT * self.variance
            and self._shared_rows(True) == 1
        )

    def _shared_rows(self, of_test: bool) -> float:
        scored = self.test_rows if of_test else self.train_rows
        if of_test and "test_file" in self.settings:
            return 1
        if self.settings.get("offset") == "random":
            # Starts are uniform on `spare` rows, and two stretches share 1 − gap/scored of theirs.
            ratio = (
                self.rows - self.train_rows - self.test_rows * ("test_file" not in self.settings)
            ) / scored
            return 1 - ratio / 3 if ratio <= 1 else (1 - 1 / (3 * ratio)) / ratio
        kind = self.settings.get("validation", "group" if "group" in self.settings else "random")
        is_split_anew = "folds" in self.settings or (
            self.settings.get("shuffle") == "1" if kind == "random" else kind != "time"
        )
        return scored / self.rows if is_split_anew else 1

    def overlap(self, metric: str) -> float:
        """The share of the scored rows that two trials have in common, which Nadeau and Bengio
        take as the correlation of their scores."""
        if metric.endswith("_seconds") or self.varies_by_noise_alone:
            return 0
        if self.name != "table":
            return float(self.name == "kernel_impulse" or self.has_one_draw)
        return self._shared_rows(is_of_test_rows(metric) and self.test_rows > 0)


def of_file(file: ResultFile) -> list[Problem]:
    lines = (
        line.partition("  ") for line in file.attributes.get("data_checksums", "").splitlines()
    )
    checksums = {name.strip('"'): checksum for checksum, _, name in lines}
    keys = file.problem_keys()

    @cache
    def problem(name: str, label: str, train: str, test: str, rows: str, *values: str) -> Problem:
        settings = {k: v for k, v in zip(keys, values, strict=True) if v not in _UNSET}
        identity = sorted(
            (key, checksums.get(value, value) if key.endswith("file") else value)
            for key, value in settings.items()
            if key != "use"  # 0.1.0 used every column, and a study that is run again says so
        )
        if label in ("", name):
            label = PurePath(settings.get("file", name)).name.partition(".")[0] or name
        # 0.1.0 split all the rows in two, unless it had a test file.
        usable = int(rows or int(train) + int(test) * ("test_file" not in settings))
        return Problem(name, tuple(identity), label, settings, int(train), int(test), usable, 0)

    names = ["problem", "problem_label", "train_rows", "test_rows", "table_rows"]
    columns = (file.texts(name) for name in names + [f"problem_{key}" for key in keys])
    baselines = file.fact("baseline_mse")
    variances = np.nan_to_num(baselines).max(axis=1)
    # A plug-in's problem may ignore its seed.
    are_same = (baselines == variances[:, None]).sum(axis=1) == np.isfinite(baselines).sum(axis=1)
    are_same &= (variances > 0) & np.not_equal(file.texts("problem_plugin"), "")
    return [
        replace(problem(*row), variance=variance, has_one_draw=bool(is_same))
        for *row, variance, is_same in zip(*columns, variances, are_same, strict=True)
    ]


def _kinds(problems: Sequence[Problem], keys: Sequence[str]) -> int:
    return len({tuple(map(problem.settings.get, keys)) for problem in problems})


def words_apart(problems: Sequence[Problem]) -> dict[Problem, Words]:
    """The words that tell the problems of several files apart."""
    namesakes = defaultdict(list)
    for problem in dict.fromkeys(problems):
        namesakes[problem.label].append(problem)
    words = {}
    for label, group in namesakes.items():
        keys = dict.fromkeys(key for problem in group for key in problem.settings)
        differing: list[str] = []
        for key in keys:
            if _kinds(group, [*differing, key]) > _kinds(group, differing):
                differing.append(key)
        own = [tuple(f"problem.{k}={p.settings.get(k, 'none')}" for k in differing) for p in group]
        if len(set(own)) < len(own):  # one file name, with other contents
            own = [(*each, f"problem.variant={i + 1}") for i, each in enumerate(own)]
        for problem, each in zip(group, own, strict=True):
            words[problem] = (f"problem={label}",) * (len(namesakes) > 1) + each
    return words
