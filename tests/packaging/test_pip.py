"""Installs from source with pip. They compile everything afresh, so only .ci/run runs them."""

import os
import subprocess
import sys

import pytest
from harness import EXPERIMENTS, LOCAL_MPI, ROOT, assert_same_bits, kernsieve, launcher, read

STUDY = [EXPERIMENTS / "drifting-sine.yaml", "--set", "trials=2"]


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
