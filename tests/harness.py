"""Runs the program as a user does, and reads what it leaves."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import yaml

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KERNSIEVE_BUILD", ROOT / "build"))
PROGRAM = BUILD / "kernsieve"
EXPERIMENTS = ROOT / "experiments"
REFERENCE = ROOT / "tests" / "reference"
IS_SANITIZED = "KERNSIEVE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
MISSING, FINISHED, CONVERGED, DIVERGED, SINGULAR, INFEASIBLE = range(6)

HASWELL = {"OPENBLAS_CORETYPE": "Haswell"}  # a core that every test machine can run
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI keeps what it allocates
}


def launcher(ranks):
    mpiexec = os.environ.get("MPIEXEC", "mpirun")
    return [mpiexec, "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks else []


def command(*words, ranks=0):
    return [*launcher(ranks), str(PROGRAM), *map(str, words)]


def environment(ranks=0, env=None):
    return {**os.environ, **(LOCAL_MPI if ranks else {}), **(env or {})}


def kernsieve(*words, ranks=0, status=0, env=None, **options):
    """Runs one command, and holds it to its exit status unless that is None."""
    done = subprocess.run(
        command(*words, ranks=ranks),
        env=environment(ranks, env),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
        **options,
    )
    assert status in (None, done.returncode), done.stderr
    return done


def status(folder):
    return json.loads(kernsieve("status", folder, "--json").stdout)


@contextlib.contextmanager
def start(study, out, *words, ranks=0):
    with subprocess.Popen(
        command("run", study, "-o", out, *words, ranks=ranks),
        env=environment(ranks),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def complaint(done):
    """The one error message of a failed command."""
    messages = [line for line in done.stderr.splitlines() if line.startswith("kernsieve: ")]
    assert len(messages) == 1, done.stderr
    return messages[0]


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


COMPLEX_LEARNERS = ["complex_rff_klms", "complexified_klms", "pure_complex_klms"]


def learner_names(before="Kernels"):
    """Of those that take any real table."""
    listing = kernsieve("list").stdout.split(before)[0]
    names = [line.split()[0] for line in listing.splitlines() if line.startswith("  ")]
    return [name for name in names if name not in COMPLEX_LEARNERS]


def stream_learner_names():
    return learner_names(before="Batch")


def numerics_version(name):
    return int(kernsieve("list", name).stdout.split("Numerics version: ")[1])


def small_settings(name):
    """Settings under which a learner fills its window or budget within 60 rows."""
    listing = kernsieve("list", name).stdout
    wishes = {"sigma": 1, "budget": 30, "window": 40, "features": 45, "forgetting": 0.99}
    settings = {key: value for key, value in wishes.items() if f"\n  {key} (" in listing}
    return settings | ({"epsilon": 0.2} if "(required)" in listing else {})


def read(path):
    """Every dataset of a result file, by name."""
    datasets = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset):
            datasets[name] = item[()]

    with h5py.File(path / "results.h5" if path.is_dir() else path) as file:
        file.visititems(take)
    return datasets


def assert_same_bits(first, second, but=()):
    assert first.keys() == second.keys()
    for name in first:
        if not name.endswith("_seconds") and name not in but:
            assert first[name].tobytes() == second[name].tobytes(), name


class Lab:
    """A folder in which to write tables and run studies."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def path(self, suffix=""):
        self.count += 1
        return self.folder / f"{self.count}{suffix}"

    def study(self, study):
        """A path as it is; text or a mapping, written to a file."""
        if isinstance(study, Path):
            return study
        path = self.path(".yaml")
        text = study if isinstance(study, str) else yaml.safe_dump(study, sort_keys=False)
        path.write_text(text)
        return path

    def table(self, x, y, **settings):
        """The problem of learning y from x, unscaled and in order."""
        x = np.asarray(x, float).reshape(len(y), -1)
        path = self.path(".csv")
        header = ",".join([*(f"x{i + 1}" for i in range(x.shape[1])), "y"])
        np.savetxt(path, np.column_stack([x, y]), "%.17g", ",", header=header, comments="")
        return {"name": "table", "file": path.name, "shuffle": False, "scale": "none", **settings}

    def run(self, study, *words, out=None, **options):
        self.out = out or self.path()
        self.done = kernsieve("run", self.study(study), "-o", self.out, *words, **options)
        return read(self.out)

    def learn(self, problem, *learners, **record):
        return self.run({"problem": problem, "learners": list(learners), "record": record})

    def refusal(self, study, *words, **options):
        """The message for a study that is bad input. Nothing may have been written."""
        out = self.path()
        done = kernsieve("run", self.study(study), "-o", out, *words, status=2, **options)
        assert not out.exists()
        return complaint(done)
