"""What a report knows about the chosen configurations: final values, and curves on demand."""

import argparse
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from . import labels, scores
from .metrics import BASELINES, in_sentence, is_power, on_processor, title
from .options import Over
from .result_file import Array
from .results import Results
from .statistics import Estimate, Moments, moving_mean
from .text import counted, percent


class Summary:
    """Arrays are indexed by the configurations' numbers. `finals` holds the last values, but the
    scores for the metric that is judged."""

    def __init__(self, results: Results, options: argparse.Namespace) -> None:
        self.results = results
        self.configs = results.select(options.only)
        self.metric = results.choose_metric(options.metric, self.configs)
        self.confidence: float = options.confidence
        self.over: Over = options.over
        scores.require_steps(results, self.configs, self.over)
        self.given_data: bool = options.given_data
        self._wants_db: bool = options.db
        lasts = {name: scores.of_all(results, name, Over()) for name in results.metrics}
        self.lasts = {name: self._over_trials(values) for name, values in lasts.items()}
        self.unscored = (np.isnan(lasts[self.metric]) & results.usable).sum(axis=1)
        # Wall time depends on what else the machine does, but older runs have no other.
        self.costs = {
            name: on_processor(name) if self._has_processor_time(lasts, name) else name
            for name in ("train_seconds", "test_seconds")
        }
        self.scores = (
            lasts[self.metric]
            if self.over.is_last
            else scores.of_all(results, self.metric, self.over)
        )
        self.finals = self.lasts | {self.metric: self._over_trials(self.scores)}
        self.baselines = {
            name: self._over_trials(results.fact(fact)).mean
            for name, (fact, _) in BASELINES.items()
            if name in results.metrics
        }
        centres = self.lasts.get("support_vectors")
        self.size = centres.mean if centres else results.features
        self.is_useless = self.finals[self.metric].mean > self.baselines.get(self.metric, np.inf)

    def _has_processor_time(self, lasts: dict[str, Array], timing: str) -> bool:
        if on_processor(timing) not in lasts:
            return False
        lacks = np.isnan(lasts[on_processor(timing)]) & ~np.isnan(lasts[timing])
        return not lacks[self.configs].any()

    def _over_trials(self, values: Array) -> Estimate:
        return Moments.of(values, axis=1).estimate(self.confidence)

    def in_db(self, metric: str) -> bool:
        return self._wants_db and is_power(metric)

    def title(self, metric: str) -> str:
        if metric == "support_vectors" and np.isfinite(self.results.features[self.configs]).any():
            return "Support vectors or features"
        return title(metric) + " (dB)" * self.in_db(metric)

    def score_name(self, metric: str) -> str:
        """To begin a sentence."""
        if metric == self.metric and not self.over.is_last:
            return f"{title(metric)}, {self.over.words},"
        return f"Final {in_sentence(metric)}"

    def units(self, configs: Sequence[int]) -> frozenset[tuple[str, ...]]:
        return frozenset(self.results.problems[i].units for i in configs)

    def has(self, metric: str) -> bool:
        """Whether there is something other than zeros to draw."""
        return metric in self.finals and bool(
            (abs(self.finals[metric].mean[self.configs]) > 0).any()
        )

    def by_problem(self) -> list[list[int]]:
        return labels.group(self.configs, lambda i: labels.problem(self.results.words[i]))

    def overlap(self, config: int) -> float:
        return 0 if self.given_data else self.results.problems[config].overlap(self.metric)

    def best(self, configs: Sequence[int], most: int) -> list[int]:
        """The `most` that end lowest, in file order. Problems in other units take turns."""
        order = np.argsort(self.finals[self.metric].mean[list(configs)], kind="stable")
        seen: Counter[tuple[str, ...]] = Counter()
        places = {}
        for config in (configs[i] for i in order):
            seen[units := self.results.problems[config].units] += 1
            places[config] = seen[units]
        return sorted(sorted(places, key=places.__getitem__)[:most])

    def curve(self, metric: str, config: int, smoothing: int = 1) -> tuple[Array, Estimate]:
        """Steps and means. Every point has the same runs, and the curve ends with the longest.
        Runs are smoothed first, so that the intervals are those of the smooth curve."""
        results = self.results
        end = np.max(results.last_step[config], initial=0, where=results.usable[config])
        own = np.flatnonzero(results.own_steps(config))
        own = own[: np.searchsorted(results.steps[own], end) + 1]
        blocks = (values[0][:, own] for *_, values in results.blocks(metric, config, config + 1))
        pieces = (Moments.of(moving_mean(runs, smoothing), axis=0) for runs in blocks)
        nothing = Moments.of(np.full((1, len(own)), np.nan), axis=0)
        estimate = reduce(add, pieces, nothing).estimate(self.confidence)
        return np.minimum(results.steps[own], end), estimate

    def losses(self, configs: Sequence[int]) -> str:
        """The runs that are not in these configurations' means, as the end of a legend entry."""
        is_planned = self.results.is_planned[list(configs)]
        runs = is_planned.sum()
        kinds = {"failed": self.results.failed, "missing": self.results.missing}
        counts = {kind: int(mask[list(configs)][is_planned].sum()) for kind, mask in kinds.items()}
        parts = [f"{count} of {runs} {kind}" for kind, count in counts.items() if count]
        return f" ({', '.join(parts)})" if parts else ""

    def spread(self, marks: str) -> str:
        """The sentence of a caption that says what the values and their marks are."""
        if self.results.trials == 1:
            return "There is one trial, so there are no intervals."
        trials = counted(self.results.trials, "trial")
        if not self.results.usable[self.configs].all():
            trials = f"the usable runs of {trials}"
        return (
            f"Means over {trials}; {marks} are {percent(self.confidence)} confidence intervals"
            f"{', for these very data' if self.shares_data() else ''}."
        )

    def shares_data(self) -> bool:
        return any(self.results.problems[i].overlap(self.metric) > 0 for i in self.configs)
