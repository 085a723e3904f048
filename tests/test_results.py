"""The result file, as other programs see it."""

import hashlib
import subprocess

import h5py
import numpy as np
import oracles
import pytest
import schema
import xarray
from harness import complaint, kernsieve


@pytest.fixture
def path(lab):
    problem = lab.table(*oracles.wavy(0, 120), ignore=["x2"])
    lab.run(
        {
            "title": "Größe",
            "trials": 3,
            "problem": problem,
            "learners": [{"name": ["klms", "rff_klms", "greedy"]}],
            "record": {"time_prediction": True, "snapshot": True},
        }
    )
    return lab.out / "results.h5"


def test_it_follows_its_schema(path):
    schema.check(path, "results")


def rewrite(file, name, axes=("config", "trial"), **options):
    """Replaces a dataset by one that differs as the options say."""
    old = file[name]
    like = {"data": old[()], "fletcher32": True, "fillvalue": old.fillvalue}
    attributes = {key: old.attrs[key] for key in old.attrs if key != "DIMENSION_LIST"}
    del file[name]
    new = file.create_dataset(name, **like | options)
    new.attrs.update(attributes)
    for dimension, axis in zip(new.dims, axes, strict=False):
        dimension.attach_scale(file[axis])


CHANGES = {
    "a lost dataset": lambda file: file.pop("status"),
    "another type": lambda file: rewrite(file, "sigma_used", dtype="float32"),
    "other axes": lambda file: rewrite(file, "sigma_used", axes=("trial", "config")),
    "no scale": lambda file: rewrite(file, "sigma_used", axes=("config",)),
    "no checksum": lambda file: rewrite(file, "sigma_used", fletcher32=False),
    "a fill of 0": lambda file: rewrite(file, "sigma_used", fillvalue=0),
    "no _FillValue": lambda file: file["test_mse"].attrs.pop("_FillValue"),
    "other flags": lambda file: file["status"].attrs.modify("flag_values", np.int8([5] * 6)),
    "a lost attribute": lambda file: file.attrs.pop("seed"),
    "a new attribute": lambda file: file.attrs.create("note", 1),
    "another attribute type": lambda file: file.attrs.create("seed", 1),
    "a new array": lambda file: file.create_dataset("extra", data=np.eye(3), fletcher32=True),
    "a new group": lambda file: file.create_dataset("extra/array", data=1.0),
    "a stray snapshot": lambda file: file.create_dataset("snapshots/config_0/extra", data=1.0),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_schema_notices_a_change(path, change):
    with h5py.File(path, "r+") as file:
        rewrite(file, "sigma_used")
    schema.check(path, "results")
    with h5py.File(path, "r+") as file:
        CHANGES[change](file)
    with pytest.raises(AssertionError):
        schema.check(path, "results")


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_labels_it(path, engine):
    with xarray.open_dataset(path, engine=engine) as results:
        results.load()
    assert results.test_mse.dims == ("config", "trial", "step")
    assert list(results.label.astype(str).values) == ["klms", "rff_klms", "greedy"]
    assert results.support_vectors.sel(config=0, trial=2, step=57) == 57
    assert np.all(results.test_seconds > 0)
    assert np.all(results.train_seconds.diff("step") >= 0)
    assert results.study.astype(str).item().startswith("title:")


def test_h5dump_reads_it(path):
    dump = subprocess.run(["h5dump", path], capture_output=True, text=True, check=True)
    assert '"rff_klms"' in dump.stdout


def test_it_names_its_data(lab, path):
    (table,) = lab.folder.glob("*.csv")
    with h5py.File(path) as file:
        assert (
            file.attrs["data_checksums"].decode()
            == f"{hashlib.sha256(table.read_bytes()).hexdigest()}  {table.name}"
        )
        assert file.attrs["title"].decode() == "Größe"


@pytest.mark.parametrize(
    "contents", ["another study", "not HDF5", "foreign HDF5", "newer", "truncated"]
)
def test_it_is_never_replaced(lab, path, contents):
    if contents == "not HDF5":
        path.write_text("precious")
    elif contents == "foreign HDF5":
        h5py.File(path, "w").close()
    elif contents == "newer":
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = 2
    elif contents == "truncated":
        path.write_bytes(path.read_bytes()[:20000])
    before = path.read_bytes()
    done = kernsieve(
        "run", lab.study("{problem: drifting_sine, learners: klms}"), "-o", path.parent, status=2
    )
    assert str(path.parent) in complaint(done)
    assert path.read_bytes() == before


def test_a_sweep_of_sizes_takes_the_room_of_its_values(lab):
    sizes = list(range(1, 601))
    problem = {"name": "friedman", "samples": sizes, "test_samples": 5}
    found = lab.run({"trials": 8, "problem": problem, "learners": "lms", "record": {"every": 600}})
    assert found["test_mse"].shape == (600, 8, 600)
    assert (lab.out / "results.h5").stat().st_size < 0.1 * found["test_mse"].nbytes
    alone = lab.run({"trials": 8, "problem": problem | {"samples": 300}, "learners": "lms"})
    assert found["test_mse"][299, :, -1].tobytes() == alone["test_mse"][0, :, -1].tobytes()
