"""What `open_results` returned, or a selection from it, in the place of result files."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import xarray as xr

from .errors import BadInput
from .result_file import MISSING, ResultFile, Snapshot
from .results import Results

AXES = ("config", "trial", "step")


class _Selection(ResultFile):
    def __init__(self, data: xr.Dataset, source: str) -> None:
        self.path, self.study = Path(source), ""
        if "source" in data:  # beside a file with more trials, this one was padded
            ran = np.flatnonzero((data["status"] != MISSING).any("config"))
            data = data.isel(trial=slice(ran.max(initial=0) + 1))
        arrays = {
            str(name): variable.transpose(*AXES, ..., missing_dims="ignore").values
            for name, variable in data.variables.items()
        }
        metrics = [str(name) for name in data.data_vars if set(data[name].dims) == set(AXES)]
        self._take(arrays, {"seed": source, **data.attrs}, metrics)

    def _check_values(self) -> None:
        """A selection of steps ends the runs at its own last."""
        if not self.status.size or not self.steps.size or (np.diff(self.steps) <= 0).any():
            raise BadInput("the selection is empty, or its steps are out of order")
        self.planned = np.minimum(self.planned, self.steps[-1])
        self.last_step = np.minimum(self.last_step, self.steps[-1])

    @cached_property
    def _origin(self) -> tuple[ResultFile, list[int]]:
        """Snapshots stay in the file."""
        file = ResultFile(self.path)
        places = {key: i for i, key in enumerate(file.texts("config_key"))}
        return file, [places.get(key, -1) for key in self.texts("config_key")]

    def with_snapshots(self, configs: Sequence[int], inputs: int) -> list[int]:
        file, places = self._origin
        drawable = set(file.with_snapshots(places, inputs))
        return [i for i in configs if places[i] in drawable]

    def snapshot(self, config: int) -> Snapshot:
        file, places = self._origin
        return file.snapshot(places[config])


def _with_axes(data: xr.Dataset) -> xr.Dataset:
    """Selecting a single value drops its axis."""
    if not isinstance(data, xr.Dataset) or not {*AXES, "status"} <= set(data.variables):
        raise BadInput(
            "a figure needs the Dataset of open_results, with its trials and steps; "
            "select from it, but do not average it or take one variable"
        )
    if "step" not in data.dims or "trial" not in data.dims:
        raise BadInput("a figure needs the axes trial and step; select with a list or a slice")
    data = data.drop_indexes(list(data.xindexes)).drop_vars("config")
    data = data.reset_coords([name for name in data.coords if name not in data.dims])
    return data if "config" in data.dims else data.expand_dims("config")


def results_of(data: xr.Dataset) -> Results:
    data = _with_axes(data)
    sources = (
        data["source"].values
        if "source" in data
        else np.full(data.sizes["config"], data.attrs.get("source", "results"))
    )
    results = Results(
        *(_Selection(data.isel(config=sources == each), each) for each in dict.fromkeys(sources))
    )
    results.learners = [
        tuple(words) for words in json.loads(data.attrs.get("learners", "[]"))
    ] + results.learners
    return results
