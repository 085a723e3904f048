"""Builds the wheel and the conda package, and tests each where it is installed. Needs micromamba.

`-k wheel` or `-k conda` chooses one.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import EXPERIMENTS, LOCAL_MPI, ROOT, assert_same_bits, kernsieve, launcher, read

TESTS = ROOT / "tests"
# The last two hold a package to the bits of the source build, and of every release.
SUITES = [TESTS / "packaging/installed.py", TESTS / "test_released.py", TESTS / "test_bits.py"]
STUDY = [EXPERIMENTS / "drifting-sine.yaml", "--set", "trials=2"]


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def create(prefix, *words):
    channel = ["--override-channels", "--channel", "conda-forge"]
    call("micromamba", "create", "--yes", "--prefix", prefix, *channel, *words)
    return prefix


def program_in(prefix):
    return next(prefix.glob("lib/python3*/site-packages/kernsieve/bin/kernsieve"))


def run_suites(enter, prefix, folder, *suites):
    """The harness takes the package's program for that of a build. Under CI, no test may skip."""
    (folder / "CMakeCache.txt").touch()
    (folder / "kernsieve").symlink_to(program_in(prefix))
    env = {"PATH": prefix / "bin", "HOME": folder, "KERNSIEVE_BUILD": folder, "CI": "true"}
    env["UCX_MEM_EVENTS"] = "no"  # or the UCX of conda's Open MPI delays each of a thousand starts
    pytest_there = [prefix / "bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = call(*enter, *pytest_there, "--basetemp", folder / "tests", *suites, env=env, cwd=folder)
    print(done.stdout)


@pytest.fixture(scope="module")
def bare_system(tmp_path_factory):
    """A Python with the wheel, and the words that run a program where there is little else:
    glibc 2.28, the three libraries that manylinux lets a wheel expect, and no network."""
    folder = tmp_path_factory.mktemp("wheel")
    call(ROOT / "drivers/python/wheel.sh", folder)
    [wheel] = folder.glob("*-cp311-abi3-manylinux_2_28_x86_64.whl")
    tools = create(folder / "tools", "bubblewrap", "sysroot_linux-64=2.28", "libstdcxx", "libzlib")
    libraries = folder / "lib64"
    shutil.copytree(tools / "x86_64-conda-linux-gnu/sysroot/lib64", libraries, symlinks=True)
    for name in ("libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"):
        shutil.copy(tools / "lib" / name, libraries)

    python = create(folder / "python", "python=3.14", "pip")  # later than the one that built it
    wanted = [wheel, "pytest", "PyYAML"]
    platforms = [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(5, 29)]
    platforms += ["--platform=manylinux2014_x86_64", "--only-binary=:all:"]
    call(python / "bin/pip", "download", "--dest", folder / "wheels", *platforms, *wanted)

    base = tmp_path_factory.getbasetemp()
    enter = [tools / "bin/bwrap", "--unshare-net", "--dev", "/dev", "--proc", "/proc"]
    enter += ["--tmpfs", "/tmp", "--ro-bind", libraries, "/lib64", "--ro-bind", ROOT, ROOT]
    enter += ["--bind", base, base]
    install = [python / "bin/pip", "install", "--no-index", "--find-links", folder / "wheels"]
    call(*enter, *install, *wanted, env={})
    return python, enter


def test_the_wheel_on_a_bare_system(bare_system, tmp_path):
    python, enter = bare_system
    run_suites(enter, python, tmp_path, *SUITES, TESTS / "packaging/installed_wheel.py")


def test_the_wheel_runs_once_under_a_launcher(bare_system, tmp_path):
    program = bare_system[0] / "bin/kernsieve"
    env = {**os.environ, **LOCAL_MPI, "PYTHONPATH": ""}
    done = call(*launcher(3), program, "run", *STUDY, "-o", tmp_path / "wheel", env=env)
    assert done.stderr.count("no MPI") == done.stderr.count("Computing") == 1
    kernsieve("run", *STUDY, "-o", tmp_path / "source")
    assert_same_bits(read(tmp_path / "wheel"), read(tmp_path / "source"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An environment with the conda package, and a compiler for plug-ins."""
    folder = tmp_path_factory.mktemp("conda")
    call(ROOT / "cmake/conda/build.sh", folder / "built")
    wanted = ["kernsieve", "pytest", "pyyaml", "c-compiler", "pkg-config"]
    return create(folder / "elsewhere", "--channel", folder / "built", *wanted)


def call_in(prefix, *words, cwd):
    """With the environment's own programs alone."""
    env = {"PATH": str(prefix / "bin"), "HOME": cwd, **LOCAL_MPI, "OMPI_MCA_btl": "self,sm"}
    return call(*words, env=env, cwd=cwd)


def test_the_conda_package(prefix, tmp_path):
    linked = re.findall(r"=> (\S+)", call("ldd", program_in(prefix)).stdout)
    foreign = {os.path.basename(path) for path in linked if not path.startswith(str(prefix))}
    assert {name.split(".")[0] for name in foreign} <= {
        *("libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil")
    }
    run_suites([], prefix, tmp_path, *SUITES)


@pytest.mark.parametrize("study", ["drifting-sine", "friedman-greedy", "mine.c", "mine.py"])
def test_two_conda_ranks_give_the_bits_of_one(prefix, tmp_path, study):
    """The ranks share out the trials, the rows of one trial, and the trials of each plug-in."""
    if study.startswith("mine"):
        call_in(prefix, "kernsieve", "new", study, cwd=tmp_path)
        run = ["kernsieve", "run", "mine.yaml", "--set", "trials=4"]
    else:
        run = ["kernsieve", "run", prefix / f"share/kernsieve/experiments/{study}.yaml"]
        sharded = ["trials=1", "--set", "problem.samples=5000", "--set", "learners.max_steps=100"]
        run += ["--set", *(sharded if study == "friedman-greedy" else ["trials=4"])]
    call_in(prefix, *run, "-o", "one", cwd=tmp_path)
    mpirun = ["mpirun", "--oversubscribe", "-n", "2"]
    run += ["--ranks-per-trial", "2"] * (study == "friedman-greedy")
    assert "on 2 ranks" in call_in(prefix, *mpirun, *run, "-o", "two", cwd=tmp_path).stderr
    assert_same_bits(read(tmp_path / "one"), read(tmp_path / "two"))


def test_c_builds_against_the_conda_package(prefix, tmp_path):
    flags = call(prefix / "bin/pkg-config", "--cflags", "--libs", "kernsieve").stdout.split()
    examples = prefix / "share/kernsieve/examples"
    call_in(prefix, "cc", examples / "online_filter.c", *flags, "-lm", cwd=tmp_path)
    assert float(call(tmp_path / "a.out").stdout.split()[-1]) < 0.02
    plugin = ["cc", "-shared", "-fPIC", examples / "plugins/mine.c", *flags[:1], "-o", "mine.so"]
    call_in(prefix, *plugin, "-lm", cwd=tmp_path)
    call_in(prefix, "kernsieve", "check", "mine.so", cwd=tmp_path)
