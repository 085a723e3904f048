"""Lets xarray select configurations by any of their parameters at once."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from xarray.core.indexing import IndexSelResult
from xarray.indexes import Index


def _matches(column: pd.Series, wanted: Any) -> NDArray[np.bool_]:
    if isinstance(wanted, slice):
        low, high = wanted.start, wanted.stop
        within = column.notna() if low is None else column >= low
        return np.asarray(within if high is None else within & (column <= high))
    is_numeric = column.dtype.kind in "fi"
    # A number that was left to auto or none is stored as NaN.
    if is_numeric and (wanted in ("auto", "none", None) or wanted != wanted):
        return np.asarray(column.isna())
    if is_numeric and not isinstance(wanted, str):  # so that 0.1 * 3 finds 0.3
        return np.asarray(np.isclose(column, wanted, rtol=1e-12, atol=0))
    return np.asarray(column == (wanted if is_numeric else str(wanted)))


class ConfigIndex(Index):
    """A table with a row for each configuration. Its first column, the label, aligns Datasets."""

    def __init__(self, table: pd.DataFrame, dim: Hashable) -> None:
        self.table, self.dim = table.reset_index(drop=True), dim

    @classmethod
    def from_variables(
        cls, variables: Mapping[Any, xr.Variable], *, options: Mapping[str, Any]
    ) -> "ConfigIndex":
        columns = {name: pd.Series(v.values, dtype=v.dtype) for name, v in variables.items()}
        return cls(pd.DataFrame(columns), next(iter(variables.values())).dims[0])

    @classmethod
    def concat(
        cls,
        indexes: Sequence["ConfigIndex"],
        dim: Hashable,
        positions: Iterable[Iterable[int]] | None = None,
    ) -> "ConfigIndex":
        table = pd.concat([index.table for index in indexes])
        if positions is not None:
            table = table.iloc[np.argsort(np.concatenate([list(part) for part in positions]))]
        return cls(table, dim)

    def create_variables(
        self, variables: Mapping[Any, xr.Variable] | None = None
    ) -> dict[Any, xr.Variable]:
        attrs = {name: variable.attrs for name, variable in (variables or {}).items()}
        return {
            name: xr.Variable((self.dim,), column.to_numpy(), attrs.get(name))
            for name, column in self.table.items()
        }

    def to_pandas_index(self) -> pd.Index:
        """With every parameter, or to_dataframe would lose them."""
        return pd.MultiIndex.from_frame(self.table)

    @property
    def labels(self) -> pd.Index:
        return pd.Index(self.table.iloc[:, 0])

    def isel(self, indexers: Mapping[Any, Any]) -> "ConfigIndex | None":
        rows = indexers[self.dim]
        if isinstance(rows, xr.Variable):
            if rows.dims != (self.dim,):
                return None
            rows = rows.values
        is_one = not isinstance(rows, slice) and np.ndim(rows) == 0
        return None if is_one else type(self)(self.table.iloc[rows], self.dim)

    def sel(self, labels: dict[Any, Any], **options: Any) -> IndexSelResult:
        """Single values that leave one configuration drop the axis. A list gives its order.

        Matches are exact, so a `method` acts on the other axes alone.
        """
        rows, keeps_axis = np.arange(len(self.table)), False
        for name, wanted in labels.items():
            wanted = wanted.values[()] if isinstance(wanted, xr.DataArray | xr.Variable) else wanted
            is_list = np.ndim(wanted) > 0
            keeps_axis |= is_list or isinstance(wanted, slice)
            if is_list and np.asarray(wanted).dtype == bool and len(wanted) == len(self.table):
                rows = rows[np.asarray(wanted)[rows]]
                continue
            # A problem or a learner answers to its label as well as its name.
            keys = [key for key in (f"{name}_label", name) if key in self.table]
            columns = [self.table[key].iloc[rows] for key in keys]
            found = [
                rows[np.any([_matches(column, item) for column in columns], axis=0)]
                for item in (wanted if is_list else [wanted])
            ]
            if not isinstance(wanted, slice) and not all(map(len, found)):
                values = pd.concat(columns).drop_duplicates().tolist()
                known = ", ".join([repr(value) for value in values if value != ""][:20])
                raise KeyError(f"no configuration has {name}={wanted!r}; there are {known}")
            rows = np.concatenate([rows[:0], *found])
        return IndexSelResult({self.dim: rows if keeps_axis or len(rows) > 1 else int(rows[0])})

    def equals(self, other: Index, **options: Any) -> bool:
        return isinstance(other, ConfigIndex) and bool(self.table.equals(other.table))

    def join(self, other: "ConfigIndex", how: str = "inner") -> "ConfigIndex":
        both = type(self).concat([self, other], self.dim)
        is_kept = ~both.labels.duplicated()
        if how == "inner":
            is_kept &= both.labels.isin(self.labels) & both.labels.isin(other.labels)
        return type(self)(both.table[is_kept], self.dim)

    def reindex_like(self, other: "ConfigIndex", **options: Any) -> dict[Hashable, Any]:
        return {self.dim: self.labels.get_indexer(other.labels)}

    def rename(
        self, name_dict: Mapping[Any, Hashable], dims_dict: Mapping[Any, Hashable]
    ) -> "ConfigIndex":
        return type(self)(self.table.rename(columns=name_dict), dims_dict.get(self.dim, self.dim))


class Dataset(xr.Dataset):  # type: ignore[no-untyped-call]
    """xarray drops the parameters of an array that is assigned, which would break their index."""

    __slots__ = ()

    def update(self, other: Any) -> Any:
        if isinstance(other, dict):
            other = {name: self._aligned(value) for name, value in other.items()}
        return super().update(other)

    def _aligned(self, value: Any) -> Any:
        if isinstance(value, xr.DataArray) and all(
            isinstance(each.xindexes.get("config"), ConfigIndex) for each in (self, value)
        ):
            value = xr.align(self, value, join="left", copy=False)[1]
            return value.drop_vars(list(value.xindexes.get_all_coords("config")))
        return value
