"""One number for each run: its last value, or its mean over some steps."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from .errors import BadInput
from .options import Over
from .result_file import Array
from .results import Results

ONLINE = "online_mse"


def shared_steps(results: Results, *pair: int) -> Array:
    """Where both have a value: one that has ended keeps its last, until the other ends too."""
    known = [results.own_steps(i) | (results.steps >= results.planned[i]) for i in pair]
    return np.asarray(
        known[0] & known[1] & (results.own_steps(pair[0]) | results.own_steps(pair[1]))
    )


def require_steps(results: Results, configs: Iterable[int], over: Over) -> None:
    """Beside a stream learner, a batch learner is scored by its last value."""
    configs = list(configs)
    for config in [config for config in configs if results.is_stream[config]] or configs:
        if over.tail > results.planned[config]:
            raise BadInput(
                f"--over {over.text} is longer than the {results.planned[config]} steps of "
                f"'{results.labels[config]}'; take a shorter tail, or --over mean"
            )


def _start(results: Results, config: int, over: Over) -> int:
    """The step after which a score begins. A batch learner has no steady state but its last."""
    length = over.tail if results.is_stream[config] else 1
    return max(0, int(results.planned[config]) - length) if over.tail else 0


def _mean(results: Results, metric: str, config: int, over: Over, runs: Array) -> Array:
    """A record of the online error weighs as many samples as it covers."""
    start = _start(results, config, over)
    mask = results.own_steps(config) & (results.steps > start)
    samples = np.diff(results.steps[mask], prepend=start) if metric == ONLINE else None
    return np.asarray(np.average(runs[:, mask], axis=1, weights=samples))


def splits_a_record(results: Results, metric: str, config: int, over: Over) -> bool:
    return metric == ONLINE and _start(results, config, over) % results.every[config] != 0


def of_all(results: Results, metric: str, over: Over) -> Array:
    """By configuration and trial. The file holds each last value to the end of the axis."""
    scores = np.full((results.configs, results.trials), np.nan)
    for configs, trials, values in results.blocks(metric, 0, results.configs):
        if over.is_last:
            scores[configs, trials] = values[..., -1]
            continue
        for config, runs in enumerate(values, configs.start):
            scores[config, trials] = _mean(results, metric, config, over, runs)
    return scores


class Scorer:
    """Gives a configuration's score in each trial, as set against another."""

    def __init__(self, results: Results, metric: str, over: Over) -> None:
        self._results, self._metric = results, metric
        self._all = None if over.is_mean and metric != ONLINE else of_all(results, metric, over)
        self._mean = lru_cache(maxsize=16)(self._mean_over)

    def _mean_over(self, config: int, mask: bytes) -> Array:
        scores = np.full(self._results.trials, np.nan)
        for _, trials, values in self._results.blocks(self._metric, config, config + 1):
            scores[trials] = values[0][:, np.frombuffer(mask, bool)].mean(axis=1)
        return scores

    def __call__(self, config: int, other: int) -> Array:
        if self._all is not None:
            return np.asarray(self._all[config])
        return self._mean(config, shared_steps(self._results, config, other).tobytes())
