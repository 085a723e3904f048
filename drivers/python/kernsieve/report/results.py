"""The configurations of one or several result files. Metrics are read a block at a time, so that
memory stays flat."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from . import labels, problems
from .errors import BadInput
from .labels import Words
from .metrics import in_order
from .result_file import DIVERGED, INFEASIBLE, MISSING, Array, ResultFile, Snapshot
from .text import one_line

BLOCK_VALUES = 1 << 20

T = TypeVar("T")


def _distinct(files: Sequence[ResultFile]) -> list[tuple[ResultFile, int]]:
    """A configuration that several files hold with one seed is taken from the fullest: by its
    runs, then its metrics, its records, and whether it has a label of its own."""
    fullest: dict[tuple[str, str], tuple[int, ...]] = {}
    for number, file in enumerate(files):
        runs = (file.status != MISSING).sum(axis=1)
        is_unlabelled = np.equal(file.texts("learner"), file.texts("learner_label"))
        for config, key in enumerate(file.texts("config_key")):
            identity = key, file.attributes["seed"]
            lack = -runs[config], -len(file.metrics), file.every[config], is_unlabelled[config]
            own = *lack, number, config
            fullest[identity] = min(fullest.get(identity, own), own)
    return [(files[number], config) for number, config in sorted(v[-2:] for v in fullest.values())]


def _source_name(file: ResultFile, files: Sequence[ResultFile]) -> str:
    def short(path: Path) -> str:
        return path.absolute().parent.name if path.stem in ("results", "partial") else path.stem

    is_unique = sum(short(other.path) == short(file.path) for other in files) == 1
    return short(file.path) if is_unique else f"{short(file.path)}-{files.index(file) + 1}"


class Results:
    """Small arrays are held, indexed by configuration. Trials that a file lacks are missing."""

    def __init__(self, *sources: Path | ResultFile) -> None:
        self.files = [ResultFile(s) if isinstance(s, Path) else s for s in dict.fromkeys(sources)]
        self.origins = _distinct(self.files)
        self.configs, self.trials = len(self.origins), max(file.trials for file in self.files)
        self.steps = np.unique(np.concatenate([file.steps for file in self.files]))
        self.status = self._of_runs(lambda file: file.status, MISSING)
        self.last_step = self._of_runs(lambda file: file.last_step, np.nan)
        self.planned = np.array(self.each(lambda file: file.planned))
        self.every = np.array(self.each(lambda file: file.every))
        self.is_stream = np.array(self.each(lambda file: file.is_stream))
        self.features = np.array(self.each(lambda file: file.count("features")))
        self.problems = self.each(problems.of_file)
        in_full = self._words()
        self.labels = [" ".join(words) for words in in_full]
        self.words = list(map(labels.brief, in_full))
        self.index = {
            " ".join(own): i for each in (self.words, in_full) for i, own in enumerate(each)
        }
        self.learners = list(dict.fromkeys(map(labels.learner, self.words)))  # in the study's order
        titles = (one_line(file.attributes.get("title", "")).strip() for file in self.files)
        self.title = "; ".join(filter(None, dict.fromkeys(titles))) or "Untitled study"
        self.metrics = in_order(name for file in self.files for name in file.metrics)
        self.failed = np.isin(self.status, (DIVERGED, INFEASIBLE))
        self.missing = self.status == MISSING
        self.usable = ~self.failed & ~self.missing
        own_trials = np.array([file.trials for file, _ in self.origins])
        self.is_planned = np.arange(self.trials) < own_trials[:, None]

    def each(self, read: Callable[[ResultFile], Sequence[T] | Array]) -> list[T]:
        values = {file: read(file) for file in self.files}
        return [values[file][config] for file, config in self.origins]

    def _of_runs(self, read: Callable[[ResultFile], Array], fill: float) -> Array:
        def padded(file: ResultFile) -> Array:
            return np.pad(
                read(file), ((0, 0), (0, self.trials - file.trials)), constant_values=fill
            )

        return np.array(self.each(padded))

    def _words(self) -> list[Words]:
        words: list[Words] = self.each(lambda file: file.words)
        if len(self.files) == 1:
            return words
        names = problems.words_apart(self.problems)
        learners = [labels.learner(own) for own in words]
        uses = Counter(zip(learners, self.problems, strict=True))
        return [
            learner
            + (f"source={_source_name(file, self.files)}",) * (uses[learner, problem] > 1)
            + names[problem]
            for learner, problem, (file, _) in zip(
                learners, self.problems, self.origins, strict=True
            )
        ]

    def fact(self, name: str) -> Array:
        return self._of_runs(lambda file: file.fact(name), np.nan)

    def choose_metric(self, name: str | None, configs: Sequence[int]) -> str:
        """By default the first that all these configurations have."""
        where = ", ".join(str(file.path) for file in self.files)
        if not self.metrics:
            raise BadInput(f"{where} records no metric")
        if name is not None and name not in self.metrics:
            raise BadInput(f"{where} has no metric '{name}'; it has {', '.join(self.metrics)}")
        files = {self.origins[i][0] for i in configs}
        are_classes = all(self.problems[i].is_classification for i in configs)
        common = [
            metric
            for metric in self.metrics
            if all(metric in file.metrics for file in files)
            and (are_classes or metric != "test_error_rate")
        ]
        return name or (common or self.metrics)[0]

    def select(self, patterns: Sequence[str]) -> list[int]:
        chosen = set() if patterns else set(range(self.configs))
        for pattern in patterns:
            found = {i for label, i in self.index.items() if labels.matches(label, pattern)}
            if not found:
                raise self.unknown_label(pattern)
            chosen |= found
        return sorted(chosen)

    def unknown_label(self, label: str) -> BadInput:
        wanted = set(labels.split(label))
        nearest = sorted(range(self.configs), key=lambda i: len(wanted.difference(self.words[i])))
        known = ", ".join(f"'{self.labels[i]}'" for i in nearest[:5])
        more = f" and {self.configs - 5:,} more" if self.configs > 5 else ""
        return BadInput(f"no configuration matches '{label}'; there are {known}{more}")

    def own_steps(self, config: int) -> Array:
        """A mask of the steps that the configuration records."""
        planned = self.planned[config]
        is_multiple = self.steps % self.every[config] == 0
        return np.asarray((is_multiple & (self.steps < planned)) | (self.steps == planned))

    def _stretches(self, first: int, end: int, most: int) -> Iterator[tuple[int, int]]:
        """Of configurations that lie side by side in one file."""
        start = first
        for config in range(first + 1, end + 1):
            file, place = self.origins[start]
            if (
                config == end
                or config - start == most
                or self.origins[config] != (file, place + config - start)
            ):
                yield start, config
                start = config

    def _on_all_steps(self, file: ResultFile, values: Array) -> Array:
        if len(file.steps) == len(self.steps):
            return values
        held = np.minimum(self.steps, file.steps[-1])
        places = np.searchsorted(file.steps, held)
        return np.where(file.steps[places] == held, values[..., places], np.nan)

    def blocks(self, metric: str, first: int, end: int) -> Iterator[tuple[slice, slice, Array]]:
        """Configurations `first` to `end` in pieces, with NaN throughout for unusable runs.

        A feature model has no centres, so its features stand in for its support vectors.
        """
        runs = max(1, BLOCK_VALUES // len(self.steps))
        for start, stop in self._stretches(first, end, max(1, runs // self.trials)):
            file, place = self.origins[start]
            for trial in range(0, file.trials if metric in file.metrics else 0, runs):
                where = slice(start, stop), slice(trial, min(trial + runs, file.trials))
                values = file.read(metric, slice(place, place + stop - start), where[1])
                values = self._on_all_steps(file, values)
                if metric == "support_vectors":
                    values += np.nan_to_num(self.features[where[0], None, None])
                values[~self.usable[where]] = np.nan
                yield *where, values

    def with_snapshots(self, configs: Sequence[int], inputs: int) -> list[int]:
        drawable = {
            (file, place)
            for file in self.files
            for place in file.with_snapshots(range(file.configs), inputs)
        }
        return [i for i in configs if self.origins[i] in drawable]

    def snapshot(self, config: int) -> Snapshot:
        file, place = self.origins[config]
        return file.snapshot(place)
