import os
import shutil
import sys
from pathlib import Path

import pytest
from cluster import private_slurm
from harness import BUILD, HASWELL, LOCAL_MPI, Lab, kernsieve

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(scope="session", autouse=True)
def plug_in_environment(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.setdefault("KERNSIEVE_PYTHON", sys.executable)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="session")
def require():
    """Skips a test that lacks something, except in CI, where it fails."""

    def check(condition, what):
        if not condition:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def data(require):
    folder = Path(os.environ.get("KERNSIEVE_DATA", ""))
    require((folder / "574_house_16H.tsv.gz").exists(), "the public data under KERNSIEVE_DATA")
    return folder


@pytest.fixture(scope="session")
def recorded_blas(require):
    """Stored bits hold for the OpenBLAS that computed them."""
    described = kernsieve("--version", env=HASWELL).stdout
    require("blas_version: 0.3.21\nblas_core: Haswell" in described, "OpenBLAS 0.3.21 on Haswell")


@pytest.fixture(scope="module")
def slurm(require):
    require(
        os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"])),
        "root, Slurm, munge and iproute2",
    )
    with private_slurm(LOCAL_MPI) as host:
        yield host
