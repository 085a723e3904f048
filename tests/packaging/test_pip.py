"""The ways to install with pip. They compile everything afresh, so .ci/run runs them, not CTest."""

import json
import os
import subprocess
import sys

import pytest
from harness import EXPERIMENTS, LOCAL_MPI, ROOT, assert_same_bits, kernsieve, launcher, read

STUDY = [EXPERIMENTS / "drifting-sine.yaml", "--set", "trials=2"]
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


def call(*words, status=0, env=None, **options):
    env = {**os.environ, **LOCAL_MPI, "PYTHONPATH": "", **(env or {})}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=env, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh environment")
    call(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    kernsieve("run", *STUDY, "-o", folder)
    return folder


def install(tools, *words, **options):
    call(tools / "pip", "uninstall", "--yes", "kernsieve")
    return call(tools / "pip", "install", "--no-cache-dir", *words, **options)


def test_the_wheel(tools, results, tmp_path):
    call(ROOT / "drivers/python/wheel.sh", tmp_path)
    install(tools, *tmp_path.glob("*manylinux*.whl"))
    reports = [
        json.loads(call(tools / "python", "-c", BESIDE_THE_OTHERS, order, cwd=tmp_path).stdout)
        for order in ("first", "last")
    ]
    (program,) = tools.parent.glob("lib/*/site-packages/kernsieve/bin/kernsieve")
    linked = [line.split(" => ")[-1] for line in call("ldd", program).stdout.splitlines()]
    for loaded in (linked, *(report["loaded"] for report in reports)):
        for name in ("openblas", "hdf5", "sleef", "lapack"):
            found = [path for path in loaded if f"lib{name}" in path]
            assert found and all(path.startswith(str(tools.parent)) for path in found), name
    for report in reports:
        assert report["before"] == report["after"] == reports[1]["before"] != {}
        assert report["score"] > 0.99

    done = call(*launcher(3), tools / "kernsieve", "run", *STUDY, "-o", tmp_path / "out")
    assert done.stderr.count("no MPI") == done.stderr.count("Computing") == 1
    assert_same_bits(read(tmp_path / "out"), read(results))
    sharded = [EXPERIMENTS / "friedman-greedy.yaml", "-o", tmp_path / "slurm", "--dry-run"]
    call(tools / "kernsieve", "submit", *sharded)
    assert "--ntasks=1\n" in (tmp_path / "slurm/slurm/shards.sh").read_text()
    assert "rff_klms" in call(tools / "kernsieve", "compare", results, "--baseline", "klms").stdout


def test_from_a_git_address_with_mpi(tools, results, tmp_path):
    install(tools, f"git+file://{ROOT}")
    done = call(*launcher(2), tools / "kernsieve", "run", *STUDY, "-o", tmp_path / "out")
    assert "on 2 ranks" in done.stderr
    assert_same_bits(read(tmp_path / "out"), read(results))
    call(
        tools / "python", "-c", "import kernsieve as k; k.Regressor('klms').fit([[1], [2]], [1, 2])"
    )


@pytest.mark.parametrize(
    ("words", "env"), [([], {"CC": "no-such-cc"}), (["--config-settings=wheel.cmake=false"], {})]
)
def test_reading_results_needs_no_compiler(tools, results, tmp_path, words, env):
    install(tools, *words, ROOT, env=env)
    call(tools / "kernsieve-report", results, "-o", tmp_path)
    assert (tmp_path / "index.html").exists()
    assert "rff_klms" in call(tools / "kernsieve-compare", results, "--baseline", "klms").stdout
    code = "import kernsieve as k, sys; print(k.open_results(sys.argv[1]).sizes); k.Regressor"
    done = call(tools / "python", "-c", code, results, status=1)
    assert "'trial': 2" in done.stdout and "without its compiled part" in done.stderr


def test_missing_libraries_are_named(tools, tmp_path):
    """OpenBLAS is found without pkg-config's files, and libyaml is not."""
    env = {"PKG_CONFIG_LIBDIR": str(tmp_path), "CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON"}
    done = install(tools, ROOT, status=1, env=env)
    assert "apt-get install libyaml-dev zlib1g-dev" in done.stderr
