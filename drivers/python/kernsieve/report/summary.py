"""What a report knows about the chosen configurations: final values, and curves on demand."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from .metrics import TRIVIAL
from .results import Array, Results
from .statistics import Estimate, Moments
from .text import counted, percent


class Summary:
    """Arrays are indexed by the file's configuration numbers."""

    def __init__(
        self, results: Results, configs: list[int], metric: str, confidence: float
    ) -> None:
        self.results = results
        self.configs = configs
        self.metric = metric
        self.confidence = confidence
        self.finals = {name: self._over_trials(results.finals(name)) for name in results.metrics}
        self.trivial = {
            name: self._over_trials(results.fact(fact)).mean
            for name, (fact, _) in TRIVIAL.items()
            if name in results.metrics
        }
        # A feature model has no centres; its size is the number of its features.
        features = results.parameter("features")
        centres = self.finals.get("support_vectors")
        self.size = np.where(np.isnan(features), centres.mean if centres else np.nan, features)

    def _over_trials(self, values: Array) -> Estimate:
        return Moments.of(values, axis=1).estimate(self.confidence)

    def has(self, metric: str) -> bool:
        """Whether there is something other than zeros to draw."""
        return metric in self.finals and bool((self.finals[metric].mean[self.configs] > 0).any())

    def best(self, configs: Sequence[int], most: int) -> list[int]:
        """The `most` that end lowest, in file order."""
        order = np.argsort(self.finals[self.metric].mean[list(configs)], kind="stable")
        return sorted(configs[i] for i in order[:most])

    def curve(self, metric: str, config: int) -> tuple[Array, Estimate]:
        """Steps and means. Every point has the same runs, and the curve ends with the longest."""
        results = self.results
        pieces = (Moments.of(v[0], axis=0) for *_, v in results.blocks(metric, config, config + 1))
        estimate = reduce(add, pieces).estimate(self.confidence)
        end = np.max(results.last_step[config], initial=0, where=results.usable[config])
        own = np.flatnonzero(results.own_steps(config))
        own = own[: np.searchsorted(results.steps[own], end) + 1]
        return np.minimum(results.steps[own], end), estimate[own]

    def losses(self, configs: Sequence[int]) -> str:
        """The runs that are not in these configurations' means, as the end of a legend entry."""
        runs = len(configs) * self.results.trials
        kinds = {"failed": self.results.failed, "missing": self.results.missing}
        counts = {kind: int(mask[list(configs)].sum()) for kind, mask in kinds.items()}
        parts = [f"{count} of {runs} {kind}" for kind, count in counts.items() if count]
        return f" ({', '.join(parts)})" if parts else ""

    def spread(self, marks: str) -> str:
        """The sentence of a caption that says what the values and their marks are."""
        if self.results.trials == 1:
            return "There is one trial, so there are no intervals."
        trials = counted(self.results.trials, "trial")
        if not self.results.usable[self.configs].all():
            trials = f"the usable runs of {trials}"
        return f"Means over {trials}; {marks} are {percent(self.confidence)} confidence intervals."
