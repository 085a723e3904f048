"""What holds for the wheel alone. test_packages.py runs this where the wheel is installed."""

import json
import platform
import shutil
import subprocess
import sys
from importlib.metadata import files

import pytest
from harness import EXPERIMENTS, kernsieve

BESIDE_THE_OTHERS = """
import json, sys
from threadpoolctl import threadpool_info
if sys.argv[1] == "first":
    import kernsieve._core
import h5py, numpy, scipy.linalg
def others():
    pools = [pool for pool in threadpool_info() if "kernsieve" not in pool["filepath"]]
    return {pool["filepath"]: pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}
before = others()
import kernsieve
x = numpy.random.default_rng(0).normal(size=(200, 2))
with h5py.File("other.h5", "w") as other:
    kernsieve.Regressor().fit(x, x[:, 0] ** 2).save("model.h5")
    other["x"] = x @ x.T
with h5py.File("model.h5") as model:
    assert model.attrs["format_version"] > 0
    score = kernsieve.load("model.h5").score(x, x[:, 0] ** 2)
loaded = {line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")}
print(json.dumps({"before": before, "after": others(), "score": score, "loaded": list(loaded)}))
"""


def test_the_system_is_old_and_bare():
    assert platform.libc_ver() == ("glibc", "2.28")
    assert not any(map(shutil.which, ["cc", "gcc", "clang", "mpirun"]))


def test_its_libraries_leave_those_of_numpy_and_h5py_alone(tmp_path):
    first, last = (
        json.loads(
            subprocess.check_output([sys.executable, "-c", BESIDE_THE_OTHERS, order], cwd=tmp_path)
        )
        for order in ("first", "last")
    )
    for report in (first, last):
        assert report["before"] == report["after"] == last["before"] != {}
        assert report["score"] > 0.99
        for library, other in (("openblas", "numpy"), ("hdf5", "h5py")):
            paths = [path for path in report["loaded"] if library in path.split("/")[-1]]
            assert {"kernsieve.libs", f"{other}.libs"} <= {path.split("/")[-2] for path in paths}


@pytest.mark.parametrize(
    ("package", "words"),
    [
        ("hdf5", "The HDF Group"),
        ("libopenblas", "The OpenBLAS Project"),
        ("libgfortran5", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("libgfortran5", "GNU GENERAL PUBLIC LICENSE"),
        ("openssl", "Apache License"),
        ("sleef", "Boost Software License"),
        ("fast_float", "The fast_float authors"),
    ],
)
def test_it_carries_the_licences(package, words):
    paths = [path for path in files("kernsieve") if f"licenses/bundled/{package}/" in str(path)]
    assert any(words in path.read_text() for path in paths)


def test_it_submits_single_ranks(tmp_path):
    kernsieve("submit", EXPERIMENTS / "friedman-greedy.yaml", "-o", tmp_path, "--dry-run")
    assert "--ntasks=1\n" in (tmp_path / "slurm/shards.sh").read_text()
