"""One result file: its small arrays, and its metrics on demand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from . import labels
from .errors import BadInput
from .metrics import in_order
from .text import one_line

Array = NDArray[Any]

FORMAT, VERSION = "kernsieve results", 3
OUTCOMES = ("missing", "finished", "converged", "diverged", "singular", "infeasible")
MISSING, FINISHED, CONVERGED, DIVERGED, SINGULAR, INFEASIBLE = range(len(OUTCOMES))

# The datasets are ASCII, with \xNN for each byte of any other character.
_ESCAPED = re.compile(r"\\x[C-F][0-9A-F](?:\\x[89AB][0-9A-F])+")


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


def unescaped(value: object) -> str:
    return _ESCAPED.sub(
        lambda match: _text(bytes.fromhex(match[0].replace("\\x", ""))), _text(value)
    )


def _locate(path: Path) -> Path:
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    if not path.is_dir():
        return path
    for name in ("results.h5", "partial.h5"):
        if (path / name).exists():
            return path / name
    raise BadInput(f"{path} holds no results.h5; `kernsieve merge` gathers an unfinished study")


def _is_curve(dataset: Any) -> bool:
    """The errors of single outputs have three axes too."""
    scales = dataset.dims[2].values() if getattr(dataset, "ndim", 0) == 3 else None
    return scales is not None and all(scale.name == "/step" for scale in scales)


class ResultFile:
    """Read with h5py, since xarray takes longer to import than a small report to read."""

    def __init__(self, path: Path) -> None:
        self.path = _locate(path)
        with self._reading():
            file = self._open()
            data = {name: file[name] for name in file}  # damage shows here
            self.study = _text(data["study"][()])
            self._take(data, file.attrs, [name for name in data if _is_curve(data[name])])

    def _take(
        self, data: dict[str, Any], attributes: Mapping[Any, Any], metrics: list[str]
    ) -> None:
        self._data, self.metrics = data, in_order(metrics)
        self.attributes = {str(key): _text(value) for key, value in attributes.items()}
        self.steps = self._array("step").astype(np.int64)
        self.status = self._array("status").astype(np.int64)
        self.planned = self._array("planned_steps").astype(np.int64)
        self.every = self._array("record_every").astype(np.int64)
        self.last_step = self._array("last_step").astype(float)
        self.configs, self.trials = self.status.shape
        # Only a stream learner takes exactly one step for each training row.
        self.is_stream = self.planned == self._array("train_rows")
        self.is_stream &= np.isnan(self.count("max_steps"))
        self.is_stream &= [name != "auto" for name in self.texts("learner")]
        self._check_values()
        names = (self.texts(name) for name in ("label", "learner_label", "problem_label"))
        self.words = [labels.parse(*each) for each in zip(*names, strict=True)]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """HDF5's errors reach us as almost any exception, and their text helps nobody."""
        try:
            yield
        except PermissionError:
            raise BadInput(f"cannot read {self.path}: permission denied") from None
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError):
            raise BadInput(f"{self.path} is damaged; copy or compute it again") from None

    def _open(self) -> h5py.File:
        foreign = BadInput(f"{self.path} is not a {FORMAT} file")
        if not self.path.is_file() or not h5py.is_hdf5(self.path):
            raise foreign
        file = h5py.File(self.path)
        if "format" not in file.attrs or _text(file.attrs["format"]) != FORMAT:
            raise foreign
        if (version := int(file.attrs["format_version"])) > VERSION:
            raise BadInput(
                f"{self.path} has format version {version}, which is newer than this "
                f"kernsieve's {VERSION}; upgrade kernsieve"
            )
        return file

    def _check_values(self) -> None:
        if not (
            np.isin(self.status, range(len(OUTCOMES))).all()
            and self.status.size > 0
            and self.every.min() > 0
            and (np.diff(self.steps) > 0).all()
            and np.isin(self.planned, self.steps).all()
            and self.last_step.shape == self.status.shape
            and all(
                self._data[name].shape == (*self.status.shape, len(self.steps))
                for name in self.metrics
            )
        ):
            raise ValueError

    def _array(self, name: str) -> Array:
        return np.asarray(self._data[name][()])

    @contextmanager
    def checked(self) -> Iterator[None]:
        """For another reader of the file. Damage met inside h5netcdf's constructor would also make
        its destructor print a traceback."""
        with self._reading():
            for dataset in self._data.values():
                dict(dataset.attrs)
            yield

    def fact(self, name: str) -> Array:
        """NaN throughout if the file lacks it."""
        with self._reading():
            if name not in self._data:
                return np.full(self.status.shape, np.nan)
            return self._array(name).astype(float)

    def choices(self, name: str) -> list[str]:
        """The words that a fact's numbers stand for, if they stand for any."""
        return _text(self._data[name].attrs.get("flag_meanings", "")).split()

    def count(self, name: str) -> Array:
        """NaN for the configurations that lack it, or where it is no whole number."""
        return np.array([float(text) if text.isdecimal() else np.nan for text in self.texts(name)])

    def texts(self, name: str) -> list[str]:
        """Numbers too. Empty for the configurations that lack it."""
        with self._reading():
            values = self._array(name) if name in self._data else [b""] * self.configs
        return [
            one_line(unescaped(v)) if isinstance(v, bytes | str) else "" if v != v else f"{v:.15g}"
            for v in values
        ]

    def problem_keys(self) -> list[str]:
        names = (name for name in self._data if name not in ("problem_label", *self.metrics))
        return [name.removeprefix("problem_") for name in names if name.startswith("problem_")]

    def read(self, metric: str, configs: slice, trials: slice) -> Array:
        with self._reading():
            return np.array(self._data[metric][configs, trials], float)

    def with_snapshots(self, configs: Sequence[int], inputs: int) -> list[int]:
        """Those that have a snapshot of so many inputs and one output, with something in it."""
        with self._reading():
            held = self._data.get("snapshots", {})
            names = set(held)
            groups = ((i, held[f"config_{i}"]) for i in configs if f"config_{i}" in names)
            return [
                i
                for i, group in groups
                if len(group) > 1 and len(group["input"]) == inputs and "output" not in group
            ]

    def snapshot(self, config: int) -> Snapshot:
        with self._reading():
            group = self._data["snapshots"][f"config_{config}"]

            def read(name: str, *shape: int) -> Array:
                return np.array(group[name][()] if name in group else [], float).reshape(shape)

            points = read("test_inputs", -1, len(group["input"]))
            return Snapshot(
                points,
                read("test_targets", len(points)),
                read("predictions", len(points)),
                read("centres", -1, points.shape[1]),
            )
