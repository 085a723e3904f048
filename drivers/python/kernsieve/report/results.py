"""Opens a result file, and reads it a block at a time, so that memory stays flat."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import labels
from .errors import BadInput
from .metrics import TITLES
from .text import one_line

Array = NDArray[Any]

FORMAT, VERSION = "kernsieve results", 2
OUTCOMES = ("missing", "finished", "converged", "diverged", "singular", "infeasible")
MISSING, FINISHED, CONVERGED, DIVERGED, SINGULAR, INFEASIBLE = range(len(OUTCOMES))
BLOCK_VALUES = 1 << 20


@dataclass(frozen=True)
class Snapshot:
    """Trial 0's final model. Arrays that the file lacks are empty."""

    inputs: Array
    targets: Array
    predictions: Array
    centres: Array


def _text(value: object) -> str:
    if not isinstance(value, bytes):  # h5py hands over bad UTF-8 as surrogates
        value = str(value).encode(errors="surrogateescape")
    return value.decode(errors="replace")


def _locate(path: Path) -> Path:
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    if not path.is_dir():
        return path
    for name in ("results.h5", "partial.h5"):
        if (path / name).exists():
            return path / name
    raise BadInput(f"{path} holds no results.h5; `kernsieve merge` gathers an unfinished study")


class Results:
    """Small arrays are held, indexed by configuration; metrics are read on demand."""

    def __init__(self, path: Path) -> None:
        self.path = _locate(path)
        with self._reading():
            self._check_format()
            self._data = xr.open_dataset(self.path, engine="h5netcdf", cache=False, decode_cf=False)
            self.attributes = {str(key): _text(value) for key, value in self._data.attrs.items()}
            self.study = _text(self._array("study").item())
            self.labels = [one_line(_text(label)) for label in self._array("label", "config")]
            self.steps = self._array("step", "step").astype(np.int64)
            self.status = self._array("status", "config", "trial").astype(np.int64)
            self.planned = self._array("planned_steps", "config").astype(np.int64)
            self.every = self._array("record_every", "config").astype(np.int64)
            self.last_step = self.fact("last_step")
            # Only a stream learner takes exactly one step for each training row.
            self.is_stream = (self.planned == self._array("train_rows", "config")) & np.isnan(
                self.parameter("max_steps")
            )
            self.is_stream &= [_text(name) != "auto" for name in self._array("learner", "config")]
            self._check_values()
        self.words = [labels.split(label) for label in self.labels]
        self.title = one_line(self.attributes.get("title", "")).strip() or "Untitled study"
        self.metrics = [name for name in TITLES if name in self._data]
        self.configs, self.trials = self.status.shape
        self.failed = np.isin(self.status, (DIVERGED, INFEASIBLE))
        self.missing = self.status == MISSING
        self.usable = ~self.failed & ~self.missing

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """HDF5's errors reach us as almost any exception, and their text helps nobody."""
        try:
            yield
        except PermissionError:
            raise BadInput(f"cannot read {self.path}: permission denied") from None
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError):
            raise BadInput(f"{self.path} is damaged; copy or compute it again") from None

    def _check_format(self) -> None:
        foreign = BadInput(f"{self.path} is not a {FORMAT} file")
        if not self.path.is_file() or not h5py.is_hdf5(self.path):
            raise foreign
        with h5py.File(self.path) as file:
            if "format" not in file.attrs or _text(file.attrs["format"]) != FORMAT:
                raise foreign
            if (version := int(file.attrs["format_version"])) > VERSION:
                raise BadInput(
                    f"{self.path} has format version {version}, which is newer than this "
                    f"kernsieve's {VERSION}; upgrade kernsieve"
                )
            # Damage met inside h5netcdf's constructor also makes its destructor print a traceback.
            for name in file:
                dict(file[name].attrs)

    def _check_values(self) -> None:
        if not (
            np.isin(self.status, range(len(OUTCOMES))).all()
            and self.status.size > 0
            and self.every.min() > 0
            and (np.diff(self.steps) > 0).all()
            and np.isin(self.planned, self.steps).all()
        ):
            raise ValueError

    def _array(self, name: str, *axes: str) -> Array:
        return self._data[name].transpose(*axes).to_numpy()

    def whole(self, metrics: Sequence[str]) -> xr.Dataset:
        """All but the other metrics, in memory. The file is then closed."""
        with self._reading(), self._data as data:
            return data.drop_vars([name for name in self.metrics if name not in metrics]).load()

    def fact(self, name: str) -> Array:
        with self._reading():
            return self._array(name, "config", "trial").astype(float)

    def parameter(self, name: str) -> Array:
        """NaN for the configurations that lack it."""
        with self._reading():
            if name not in self._data:
                return np.full(len(self.labels), np.nan)
            return self._array(name, "config").astype(float)

    def choose_metric(self, name: str | None) -> str:
        if not self.metrics:
            raise BadInput(f"{self.path} records no metric")
        if name is not None and name not in self.metrics:
            raise BadInput(f"{self.path} has no metric '{name}'; it has {', '.join(self.metrics)}")
        return name or self.metrics[0]

    def select(self, patterns: Sequence[str]) -> list[int]:
        chosen = set() if patterns else set(range(self.configs))
        for pattern in patterns:
            found = {i for i, label in enumerate(self.labels) if labels.matches(label, pattern)}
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

    def blocks(self, metric: str, first: int, end: int) -> Iterator[tuple[slice, slice, Array]]:
        """Configurations `first` to `end` in pieces, with NaN throughout for unusable runs."""
        runs = max(1, BLOCK_VALUES // len(self.steps))
        stride = max(1, runs // self.trials)
        for config in range(first, end, stride):
            for trial in range(0, self.trials, runs):
                where = slice(config, min(config + stride, end)), slice(trial, trial + runs)
                with self._reading():
                    block = self._data[metric].variable.isel(config=where[0], trial=where[1])
                    values = block.transpose("config", "trial", "step").to_numpy().astype(float)
                values[~self.usable[where]] = np.nan
                yield *where, values

    def finals(self, metric: str) -> Array:
        """Each run's last value, which the file holds to the end of the axis."""
        finals = np.empty((self.configs, self.trials))
        for configs, trials, values in self.blocks(metric, 0, self.configs):
            finals[configs, trials] = values[..., -1]
        return finals

    def with_snapshots(self, configs: Sequence[int], inputs: int) -> list[int]:
        """Those that have a snapshot of so many inputs and one output, with something in it."""
        with self._reading(), h5py.File(self.path) as file:
            names = set(file["snapshots"]) if "snapshots" in file else set()
            groups = ((i, file[f"snapshots/config_{i}"]) for i in configs if f"config_{i}" in names)
            return [
                i
                for i, group in groups
                if len(group) > 1 and len(group["input"]) == inputs and "output" not in group
            ]

    def snapshot(self, config: int) -> Snapshot:
        with self._reading(), h5py.File(self.path) as file:
            group = file[f"snapshots/config_{config}"]

            def read(name: str, *shape: int) -> Array:
                return np.array(group[name][()] if name in group else [], float).reshape(shape)

            points = read("test_inputs", -1, len(group["input"]))
            return Snapshot(
                points,
                read("test_targets", len(points)),
                read("predictions", len(points)),
                read("centres", -1, points.shape[1]),
            )
