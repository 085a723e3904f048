"""One number for each run: its last value, or its mean over some steps."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from .errors import BadInput
from .options import Over
from .result_file import Array
from .results import Results

ONLINE = ("online_mse", "excess_mse")  # a record is of the samples since the last


def shared_steps(results: Results, *pair: int) -> Array:
    """Where both have a value: one that has ended keeps its last, until the other ends too."""
    known = [results.own_steps(i) | (results.steps >= results.planned[i]) for i in pair]
    return np.asarray(
        known[0] & known[1] & (results.own_steps(pair[0]) | results.own_steps(pair[1]))
    )


def _window(results: Results, config: int, over: Over) -> tuple[int, int]:
    """A score is of the steps after the first, up to the second. A batch learner has no steady
    state but its last, and no step in common with a stream learner."""
    planned, is_stream = int(results.planned[config]), results.is_stream[config]
    if over.window and (is_stream or not results.is_stream.any()):
        return over.window
    if over.is_mean or over.is_last:
        return 0, planned
    return max(0, planned - (over.tail if is_stream else 1)), planned


def _records(results: Results, config: int, over: Over) -> Array:
    start, end = _window(results, config, over)
    return np.asarray(results.own_steps(config) & (results.steps > start) & (results.steps <= end))


def require_steps(results: Results, configs: Iterable[int], over: Over) -> None:
    """Beside a stream learner, a batch learner is scored by its last value."""
    configs = list(configs)
    for config in [config for config in configs if results.is_stream[config]] or configs:
        if max(over.tail, _window(results, config, over)[1]) > results.planned[config]:
            raise BadInput(
                f"--over {over.text} is longer than the {results.planned[config]} steps of "
                f"'{results.labels[config]}'; take fewer steps, or --over mean"
            )
        if over.window and not _records(results, config, over).any():
            raise BadInput(
                f"--over {over.text} holds no record of '{results.labels[config]}', "
                f"which has one every {results.every[config]} steps"
            )


def _mean(results: Results, metric: str, config: int, over: Over, runs: Array) -> Array:
    """A record of the online error weighs as many samples as it covers."""
    if not (mask := _records(results, config, over)).any():
        return np.full(len(runs), np.nan)
    start = _window(results, config, over)[0]
    samples = np.diff(results.steps[mask], prepend=start) if metric in ONLINE else None
    return np.asarray(np.average(runs[:, mask], axis=1, weights=samples))


def split_record(results: Results, metric: str, configs: Iterable[int], over: Over) -> str:
    """A remark, if a score of the online error is not of just the samples that were asked for."""
    for config in configs if metric in ONLINE else ():
        start, end = _window(results, config, over)
        if start % results.every[config]:
            kind = "window" if over.window else "tail"
            return f"the {kind} begins within a record, so earlier samples count"
        if end % results.every[config] and end < results.planned[config]:
            return "the window ends within a record, so its last samples do not count"
    return ""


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
        self._all = None if over.is_mean and metric not in ONLINE else of_all(results, metric, over)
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
