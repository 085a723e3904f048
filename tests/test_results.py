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


def test_the_schema_notices_a_change(path):
    with h5py.File(path, "r+") as file:
        del file["status"]
    with pytest.raises(KeyError):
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
