"""Result files as xarray Datasets and tidy data frames."""

import json
import os
import pathlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ._config_index import ConfigIndex, Dataset
from .report import labels as _labels
from .report.errors import BadInput
from .report.result_file import OUTCOMES, ResultFile, unescaped

Path = str | os.PathLike[str]

_NAMES = ("config", "source", "learner", "learner_label", "problem", "problem_label")
_OF_THE_FILE = (
    "label",
    "config_key",
    "planned_steps",
    "record_every",
    "train_rows",
    "test_rows",
    "table_rows",
)


def _read(path: Path, metrics: Sequence[str] | None) -> tuple[xr.Dataset, list[_labels.Words]]:
    os.stat(path)
    try:
        results = ResultFile(pathlib.Path(path))
        if unknown := set(metrics or ()) - set(results.metrics):
            raise BadInput(
                f"{path} has no metric '{min(unknown)}'; it has {', '.join(results.metrics)}"
            )
        unwanted = [name for name in results.metrics if metrics and name not in metrics]
        with (
            results.checked(),
            xr.open_dataset(results.path, engine="h5netcdf", decode_cf=False) as whole,
        ):
            data = whole.drop_vars(unwanted).load()
    except BadInput as error:
        raise ValueError(str(error)) from None
    data = data.drop_vars("study").assign_attrs(
        results.attributes, study=results.study, source=str(results.path.absolute())
    )
    del data.attrs["format"]  # or a copy from to_netcdf would pass for a result file
    for name, variable in list(data.variables.items()):
        variable.attrs.pop("_FillValue", None)
        variable.encoding = {}
        if variable.dtype.kind == "S":
            texts = np.array(list(map(unescaped, variable.values)), object)
            data[name] = variable.dims, texts
        elif str(name).endswith("_used") and (words := results.choices(str(name))):
            data[name] = (
                variable.dims,
                np.array([*words, ""], object)[np.nan_to_num(variable.values, nan=-1).astype(int)],
            )
    if "set_parameters" in data.attrs:
        for name in data.variables:
            data[name].attrs["set_by_study"] = int(name in data.attrs["set_parameters"].split())
    if "output_name" in data:
        data = data.assign_coords(output=data.output_name.to_numpy()).drop_vars("output_name")
    return data, list(map(_labels.brief, results.words))


def _combined(parts: list[xr.Dataset], sources: list[str]) -> xr.Dataset:
    """Along config. A file's last values hold to the end of the longest."""
    steps = np.unique(np.concatenate([part.step for part in parts]))
    gaps = {
        name: "" if variable.dtype == object else np.nan
        for part in parts
        for name, variable in part.data_vars.items()
    }
    examples = {name: part[name].dims for part in parts for name in part.data_vars}
    stretched = []
    for part, source in zip(parts, sources, strict=True):
        held = np.minimum(steps, int(part.step[-1]))
        part = part.reindex(step=held).assign_coords(step=steps).drop_vars("config")
        part["source"] = "config", np.full(part.sizes["config"], source, object)
        for name in gaps.keys() - part.data_vars.keys():
            kind = object if gaps[name] == "" else float
            dims = [dim for dim in examples[name] if dim in part.sizes]
            part[name] = dims, np.full([part.sizes[dim] for dim in dims], gaps[name], kind)
        stretched.append(part)
    return xr.concat(
        stretched, "config", join="outer", fill_value={"status": 0}, combine_attrs="drop_conflicts"
    )


def open_results(path: Path, *more: Path, metrics: Sequence[str] | None = None) -> xr.Dataset:
    """Read one or several result files, or the folders of studies, into memory.

    The axes are config, trial and step. Every parameter is a coordinate along config, so that
    `sel(learner="klms", sigma=1.5)` selects. `metrics` names the only ones to read.
    """
    paths = [*path, *more] if isinstance(path, list | tuple) else [path, *more]
    sources = list(dict.fromkeys(os.fsdecode(item) for item in paths))
    read = [_read(each, [metrics] if isinstance(metrics, str) else metrics) for each in sources]
    parts = [part for part, _ in read]
    data = _combined(parts, sources) if len(parts) > 1 else parts[0]
    labels = list(data.label.values)
    uses = Counter(labels)
    for index, label in enumerate(labels):
        if uses[label] > 1:
            labels[index] += f" source={data.source.values[index]}"
    for name in [name for name, variable in data.data_vars.items() if variable.dtype == object]:
        data[name] = data[name].fillna("")
    data["outcome"] = data.status.dims, np.array(OUTCOMES, object)[data.status.values]
    parameters = [name for name, variable in data.data_vars.items() if variable.dims == ("config",)]
    # With these, a figure of a selection has the colours of the whole study.
    learners = dict.fromkeys(_labels.learner(own) for _, words in read for own in words)
    data.attrs["learners"] = json.dumps(list(learners))
    data = data.assign_coords(config=np.array(labels, object)).set_coords(parameters)
    data = Dataset(data.data_vars, data.coords, data.attrs)
    return data.drop_indexes("config").set_xindex(["config", *parameters], ConfigIndex)


def _idle_parameters(data: xr.Dataset) -> list[str]:
    """Those that the study leaves at their defaults. Where no one file says so, those that tell no
    configurations apart."""
    labels = data["label"].values.flat if "label" in data.coords else ()
    keys = {_labels.key(word) for label in labels for word in _labels.split(str(label))}
    swept = {key.replace("problem.", "problem_") for key in keys}
    idle = []
    for name, coordinate in data.coords.items():
        if set(coordinate.dims) <= {"config"} and name not in ("trial", "step", "output"):
            values = set(pd.Series(np.ravel(coordinate)).dropna()) - {""}
            is_set = coordinate.attrs.get("set_by_study")
            differs = len(values) > (0 if name in _NAMES else 1)
            is_unknown = is_set is None or "source" in data.coords or name in _NAMES
            is_telling = name in swept or bool(is_set) or (is_unknown and differs)
            idle += [str(name)] * (not is_telling or name in _OF_THE_FILE)
    return idle


def tidy(results: xr.Dataset | xr.DataArray, parameters: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each run and step that it recorded, and a column for each metric and for each
    parameter that the study sets. `parameters` names more of them, or is "all".

    The errors of single outputs have no steps, so select them first to get a row for each output.
    """
    data = results.to_dataset() if isinstance(results, xr.DataArray) else results
    wanted = {parameters} if isinstance(parameters, str) else set(parameters)
    if unknown := wanted - {"all", *data.coords}:
        raise KeyError(f"the results have no parameter '{min(unknown)}'")
    idle = [name for name in _idle_parameters(data) if not wanted & {name, "all"}]
    if "config" in data.dims:
        along = [name for name in data.xindexes if data[name].dims == ("config",)]
        data = data.drop_indexes(along).set_xindex("config")
    if "step" in data.dims:
        data = data.drop_dims("output", errors="ignore")
    data = data.drop_vars([name for name in idle if name not in ("planned_steps", "record_every")])
    frame = data.to_dataframe().reset_index() if data.dims else data.expand_dims("_").to_dataframe()
    if "step" in data.dims and {"planned_steps", "record_every"} <= set(frame):
        is_multiple = (frame.step % frame.record_every == 0) & (frame.step < frame.planned_steps)
        steps = np.append(np.sort(data.step), 0)  # a run's last values are held in later ones
        last = steps[np.searchsorted(steps[:-1], frame.planned_steps)]
        frame = frame[is_multiple | (frame.step == last)]
    if "outcome" in frame:
        frame = frame[frame.outcome != "missing"]
    if len(frame) and "all" not in wanted:
        wanted |= {str(results.name)} if isinstance(results, xr.DataArray) else set()
        idle += [name for name in frame if name not in wanted and frame[name].isna().all()]
    return frame.drop(columns=idle, errors="ignore").reset_index(drop=True)
