"""Tables in HDF5 files, as h5py, pandas, netCDF and MATLAB write them."""

import h5py
import netCDF4
import numpy as np
import oracles
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from table_files import rows_after_the_first, study

VALUES = np.column_stack(oracles.wavy(0, 48, inputs=2)).round(5)
X, Y = VALUES[:, :2], VALUES[:, 2]
COUNTS = np.arange(48) % 7
WORDS = np.array(["oak", "elm", "fir tree"] * 16)
ONE_HOT = WORDS[:, None] == np.unique(WORDS)
FORMATS = pytest.mark.parametrize("form", ["fixed", "table"])


def assert_reads(lab, path, *columns, **settings):
    assert_array_equal(rows_after_the_first(lab, path, **settings), np.column_stack(columns)[1:])


def refusal(lab, path, **settings):
    return lab.refusal(study(lab, path, **settings))


def arrays(lab, contents, attributes=None, **options):
    path = lab.path(".h5")
    with h5py.File(path, "w", **options) as file:
        file.update(contents)
        for name, values in (attributes or {}).items():
            file[name].attrs.update(values)
    return path


def saved(lab, frame, form, **options):
    path = lab.path(".h5")
    frame.to_hdf(path, key="frame", format=form, **options)
    return path


def netcdf(lab, variables, coords=None, **options):
    path = lab.path(".nc")
    xr.Dataset(variables, coords).to_netcdf(path, **options)
    return path


def matlab(lab, variables):
    """With a user block, each array's axes in reverse, and what is not data beside them."""
    contents = {name: np.atleast_2d(value).T for name, value in variables.items()}
    classes = dict.fromkeys(contents, "double") | {"note": "char"}
    contents |= {"note": np.full((48, 1), 65, "u2"), "#refs#/a": VALUES}
    attributes = {name: {"MATLAB_class": np.bytes_(kind)} for name, kind in classes.items()}
    path = arrays(lab, contents, attributes, userblock_size=512)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return path


@pytest.mark.parametrize(
    "contents",
    [
        {"group/table": VALUES},
        {"X": X, "a_target": Y},
        {"inputs/X": X, "targets/y": Y[:, None]},
        {"X": X, "y": Y, "features": [b"a", b"b"], "ids": WORDS.astype("S"), "version": 3},
        {"table": VALUES, "features": [b"a", b"b", b"y"], "link": h5py.SoftLink("/table")},
        {"X": X.T, "y": Y[None]},
    ],
)
def test_a_matrix_has_no_names(lab, contents):
    path = arrays(lab, contents)
    assert_reads(lab, path, X, Y)
    assert_reads(lab, path, X[:, 1], Y, X[:, 0], target="1")
    assert "'y'" in refusal(lab, path, target="y")


def test_a_lone_vector_is_a_series(lab):
    found = rows_after_the_first(lab, arrays(lab, {"y": Y}), embed=1)
    assert_array_equal(found, np.column_stack([Y[1:-1], Y[2:]]))


@pytest.mark.parametrize("size", [512, 4096])
def test_a_user_block(lab, size):
    assert_reads(lab, arrays(lab, {"table": VALUES}, userblock_size=size), VALUES)


def test_values_in_other_files_stay_unread(lab):
    other, raw, path = arrays(lab, {"table": VALUES}), lab.path(".raw"), lab.path(".h5")
    VALUES.tofile(raw)
    layout = h5py.VirtualLayout(VALUES.shape, float)
    layout[:] = h5py.VirtualSource(other, "table", VALUES.shape)
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("external", VALUES.shape, float, external=str(raw))
        file["linked"] = h5py.ExternalLink(other, "table")
    assert "no numeric matrix" in refusal(lab, path)
    assert "unknown dataset" in refusal(lab, path, dataset="external")


@pytest.mark.parametrize("is_transposed", [False, True])
def test_rows_span_several_slabs(lab, is_transposed):
    values = np.random.default_rng(0).integers(100, size=(3000, 200)).astype(float)
    path = matlab(lab, {"m": values}) if is_transposed else arrays(lab, {"m": values})
    assert_reads(lab, path, values)


@pytest.mark.parametrize(
    ("shape", "words"),
    [((10**6, 10**6), "100000 columns"), ((10**9, 2), "cells"), ((0, 3), "no rows")],
)
def test_limits(lab, shape, words):
    path = lab.path(".h5")
    with h5py.File(path, "w") as file:
        file.create_dataset("table", shape, float, chunks=True)
    assert words in refusal(lab, path)


def test_dataset_names_one_among_several(lab):
    path = arrays(lab, {"train/X": X, "train/y": Y, "other": VALUES[::-1]})
    pd.DataFrame(VALUES + 1).to_hdf(path, key="frame")
    message = refusal(lab, path)
    assert all(word in message for word in ["ambiguous", "'train/X'", "'frame'", "dataset"])
    assert_reads(lab, path, VALUES, dataset="train")
    assert_reads(lab, path, VALUES[::-1], dataset="/other")
    assert_reads(lab, path, X, dataset="train/X")
    assert_reads(lab, path, VALUES + 1, dataset="frame")
    assert "the nearest is 'train'" in refusal(lab, path, dataset="trian")


@pytest.mark.parametrize(
    "contents",
    [
        {"a": Y, "b": Y[1:]},
        {"train/y": Y, "test/y": Y},
        {"X": X, "y": Y, "weights": Y},
        {"X": X, "y": Y[1:]},
        {"y": Y, "records": np.rec.fromarrays([Y, Y])},
    ],
)
def test_arrays_that_are_not_one_table(lab, contents):
    assert "ambiguous" in refusal(lab, arrays(lab, contents))


def test_text_beside_a_matrix_is_its_target_only_if_asked(lab):
    path = arrays(lab, {"X": X, "labels": np.where(Y > 0, b"yes", b"no")})
    assert "ambiguous" in refusal(lab, path)
    assert_reads(lab, path, X, dataset="X")
    assert_reads(lab, path, X, np.where(Y > 0, 1, -1), dataset="/", task="classification")


@pytest.mark.parametrize(
    "contents", [{"data": VALUES.T}, {"data": Y[None]}, {"X": X.T, "y": Y}, {"X": X, "mean": X[:1]}]
)
def test_what_looks_transposed_is_refused(lab, contents):
    assert "transposed" in refusal(lab, arrays(lab, contents))


def test_a_wide_matrix_is_read_if_named_alone(lab):
    assert_reads(lab, arrays(lab, {"data": VALUES.T}), VALUES.T, dataset="data")
    assert "transposed" in refusal(lab, arrays(lab, {"data": VALUES.T, "other": X}), dataset="data")


@pytest.mark.parametrize(
    "variables",
    [
        {"data": VALUES},
        {"X": X, "y": Y[:, None], "count": 48.0},
        {"X": X, "y": Y},
        {"X": X.T, "y": Y},
        {"a": X[:, :1], "b": X[:, 1], "y": Y},
    ],
)
def test_matlab(lab, variables):
    assert_reads(lab, matlab(lab, variables), VALUES)


@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_vector_for_each_column(lab, is_tracked):
    path = arrays(lab, {"z": COUNTS, "flag": Y > 0, "y": Y}, track_order=is_tracked)
    assert_reads(lab, path, *([COUNTS, Y > 0] if is_tracked else [Y > 0, COUNTS]), Y, target="y")


@pytest.mark.parametrize("text", ["S8", h5py.string_dtype()])
def test_text_in_vectors_and_records(lab, text):
    words = WORDS.astype("S").astype(text)
    records = np.rec.fromarrays([words, Y], dtype=[("tree", text), ("y", ">f8")])
    for contents in [{"tree": words, "y": Y}, {"records": records}]:
        assert_reads(lab, arrays(lab, contents), ONE_HOT, Y, categorical="tree")


def test_records(lab):
    records = np.zeros(48, [("y", "f8"), ("x", "f8", 2), ("flag", "?"), ("n", "u1")])
    records["y"], records["x"], records["flag"], records["n"] = Y, X, Y > 0, COUNTS
    path = arrays(lab, {"records": records})
    assert_reads(lab, path, Y, X[:, 0], Y > 0, COUNTS, X[:, 1], target="x_1")
    nested = np.zeros(48, [("y", "f8"), ("inner", [("a", "f8")])])
    assert "'inner'" in refusal(lab, arrays(lab, {"records": nested}))


@pytest.mark.parametrize(
    ("form", "options"),
    [("fixed", {}), ("table", {}), ("table", {"data_columns": ["n"], "complevel": 5})],
)
@pytest.mark.parametrize(
    "index", [None, [f"row {i}" for i in range(48)], pd.MultiIndex.from_arrays([COUNTS, WORDS])]
)
def test_a_frame_keeps_its_order_and_loses_its_index(lab, form, options, index):
    columns = {"a": X[:, 0], "n": COUNTS, "é \\ 木": X[:, 1], "flag": Y > 0, "y": Y}
    path = saved(lab, pd.DataFrame(columns, index), form, **options)
    assert_reads(lab, path, *columns.values())
    assert_reads(lab, path, X[:, 0], COUNTS, Y > 0, Y, X[:, 1], target="é \\ 木")


@FORMATS
def test_default_names_are_names(lab, form):
    assert_reads(lab, saved(lab, pd.DataFrame(VALUES), form), X[:, 1], Y, X[:, 0], target="0")


@FORMATS
def test_a_series(lab, form):
    path = saved(lab, pd.Series(Y, name="level"), form)
    found = rows_after_the_first(lab, path, embed=1, target="level")
    assert_array_equal(found, np.column_stack([Y[1:-1], Y[2:]]))


@FORMATS
@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_times_read_as_in_csv(lab, form, unit):
    times = pd.Series(pd.date_range("1969-12-01 12:00", periods=48, freq="37h")).dt.as_unit(unit)
    frame, text = pd.DataFrame({"when": times.mask(COUNTS == 5), "y": Y}), lab.path(".csv")
    frame.to_csv(text, index=False)
    settings = {"missing": "drop", "missing_value": "1969-12-03 01:00:00"}
    found = rows_after_the_first(lab, saved(lab, frame, form), **settings)
    assert_array_equal(found[:, -1], Y[COUNTS != 5][2:])
    assert_array_equal(found, rows_after_the_first(lab, text, **settings))


@FORMATS
def test_durations_are_seconds(lab, form):
    frame = pd.DataFrame({"wait": pd.to_timedelta(COUNTS, "min"), "y": Y})
    assert_reads(lab, saved(lab, frame, form), 60 * COUNTS, Y)


@pytest.mark.parametrize("kind", [object, "category"])
def test_text_and_categories_in_a_frame(lab, kind):
    trees = pd.Series(WORDS).mask(COUNTS == 5).astype(kind)
    frame = pd.DataFrame({"tree": trees, "size": pd.Categorical(10 * COUNTS), "y": Y})
    kept = np.column_stack([ONE_HOT, 10 * COUNTS, Y])[COUNTS != 5]
    assert_reads(lab, saved(lab, frame, "table"), kept, use="size", missing="drop")


def test_a_category_of_numbers_is_no_magnitude(lab):
    stores = COUNTS % 3 * 100
    frame = pd.DataFrame({"a": COUNTS, "store": pd.Categorical(stores), "y": Y})
    assert_reads(lab, saved(lab, frame, "table"), COUNTS, stores[:, None] == [0, 100, 200], Y)


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_a_pickled_column_is_refused(lab):
    message = refusal(lab, saved(lab, pd.DataFrame({"tree": WORDS, "y": Y}), "fixed"))
    assert all(words in message for words in ["pickled", "'tree'", 'format="table"'])


@FORMATS
def test_columns_with_levels_are_refused(lab, form):
    frame = pd.DataFrame(X, columns=pd.MultiIndex.from_tuples([("a", "b"), ("c", "d")]))
    assert "not named by plain" in refusal(lab, saved(lab, frame, form))


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize(
    "encoding",
    [
        {"_FillValue": -9999.0},
        {"_FillValue": None, "missing_value": -999.9, "dtype": "f4"},
        {"_FillValue": -32768, "dtype": "i2", "scale_factor": 0.001, "add_offset": 10.0},
    ],
)
def test_netcdf_gaps_and_packing(lab, engine, encoding):
    variables = {"X": (("n", "k"), X), "y": ("n", np.where(COUNTS == 5, np.nan, Y))}
    path = netcdf(lab, variables, {"n": np.arange(48)}, engine=engine, encoding={"y": encoding})
    found = rows_after_the_first(lab, path, missing="drop")
    assert_allclose(found, VALUES[COUNTS != 5][1:], atol=6e-4)


def test_what_netcdf_never_wrote_is_missing(lab):
    path = lab.path(".nc")
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("n", 48)
        for i, kind in enumerate(["f4", "f8", "i2", "u2", "i4", "u4", "i8", "u8"]):
            file.createVariable(kind, kind, "n")[np.arange(48) != 40 + i] = np.delete(
                COUNTS, 40 + i
            )
    assert_reads(lab, path, *[COUNTS[:40]] * 8, missing="drop")
    assert_reads(lab, arrays(lab, {"a": np.full(48, 65535, "u2"), "y": Y}), np.full(48, 65535), Y)


@pytest.mark.parametrize(
    "limits", [{"valid_range": np.int8([1, -56])}, {"valid_min": 1, "valid_max": 200}]
)
def test_unsigned_values_and_their_range(lab, limits):
    levels = np.roll(40 * COUNTS, -1).astype("u1")
    path = arrays(lab, {"a": levels.view("i1"), "y": Y}, {"a": {"_Unsigned": "true", **limits}})
    is_valid = (levels >= 1) & (levels <= 200)
    assert_reads(lab, path, levels[is_valid], Y[is_valid], missing="drop")


def test_dimensions_say_which_axis_is_the_rows(lab):
    assert_reads(lab, netcdf(lab, {"X": (("k", "n"), X.T), "y": ("n", Y)}), VALUES)
    square = netcdf(lab, {"X": (("k", "n"), VALUES[:3].T), "y": ("n", Y[:3])})
    assert_reads(lab, square, VALUES[:3], Y[:3])
    lone = {"data": (("k", "n"), VALUES.T)}
    assert_reads(lab, netcdf(lab, lone, unlimited_dims=["n"]), VALUES)
    assert_reads(lab, netcdf(lab, lone, {"n": pd.date_range("2020", periods=48)}), VALUES)
    assert "transposed" in refusal(lab, netcdf(lab, lone))
    assert "ambiguous" in refusal(lab, netcdf(lab, {"a": ("n", Y), "b": ("k", Y)}))


@pytest.mark.parametrize("encoding", [{}, {"dtype": "S1"}])
def test_netcdf_text_and_bounds(lab, encoding):
    variables = {"tree": ("n", WORDS), "edges": (("n", "side"), X), "y": ("n", Y)}
    coords = {"n": ("n", np.arange(48), {"bounds": "edges"})}
    path = netcdf(lab, variables, coords, encoding={"tree": encoding})
    assert_reads(lab, path, ONE_HOT, Y, categorical="tree")


def test_damage_is_an_error(lab):
    path = saved(lab, pd.DataFrame({"a": COUNTS, "y": Y}), "fixed")
    cut = lab.path(".h5")
    cut.write_bytes(path.read_bytes()[:-500])
    assert "damaged" in refusal(lab, cut)
    with h5py.File(path, "r+") as file:
        del file["frame/block1_values"]
        file["frame/block1_values"] = Y[1:, None]
    assert "damaged" in refusal(lab, path)


def test_damage_that_sends_hdf5_into_a_loop_is_an_error(lab):
    path = arrays(lab, {"tree": WORDS.astype(h5py.string_dtype()), "y": Y})
    contents = bytearray(path.read_bytes())
    first_string = contents.index(b"GCOL") + 16
    contents[first_string : first_string + 16] = bytes(16)  # free space, of no length
    path.write_bytes(contents)
    assert f"{path.name} is damaged" in refusal(lab, path)


def test_a_coordinate_is_never_the_target(lab):
    path, place = lab.path(".nc"), {"lat": ("i", COUNTS)}
    xr.Dataset({"x": ("i", X[:, 0]), "y": ("i", Y)}, place).to_netcdf(path, engine="h5netcdf")
    assert_reads(lab, path, X[:, 0], COUNTS, Y)
    xr.Dataset({"v": (("i", "j"), VALUES)}, place).to_netcdf(path, engine="h5netcdf")
    assert "the coordinate 'lat' may or may not" in refusal(lab, path)
    assert_reads(lab, path, VALUES, dataset="v")
    assert_reads(lab, path, VALUES, COUNTS, dataset="/")
    variables = {"x": (("i", "j"), X), "y": ("i", Y)}
    xr.Dataset(variables, place).to_netcdf(path, engine="h5netcdf")
    assert_reads(lab, path, X, Y)
    assert "leaving out 'lat'" in lab.done.stderr


@pytest.mark.parametrize(
    ("target", "attributes"),
    [
        (Y.reshape(48, 1, 1), {}),
        (h5py.ExternalLink("other.h5", "y"), {}),
        (np.ones((1, 48)), {"MATLAB_class": np.bytes_("cell")}),
        (np.ones((1, 6), "u4"), {"MATLAB_class": np.bytes_("string"), "MATLAB_object_decode": 3}),
    ],
    ids=["three axes", "link", "cell", "object"],
)
def test_an_array_that_could_be_the_target_is_not_passed_over(lab, target, attributes):
    path = arrays(lab, {"X": VALUES, "y": target}, {"y": attributes} if attributes else None)
    assert "'y' may belong to the table" in refusal(lab, path)
    assert_reads(lab, path, VALUES, dataset="/")
    assert "leaving out 'y'" in lab.done.stderr


def test_any_other_array_is_named(lab):
    path = arrays(lab, {"X": VALUES, "cube": np.ones((2, 3, 4)), "units": [b"m", b"s"], "n": 3})
    assert_reads(lab, path, VALUES)
    assert "leaving out 'cube', 'units'\n" in lab.done.stderr
