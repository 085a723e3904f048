"""`report` and `compare` as CMake installs them."""

import os
import shlex
import subprocess
import sys
import venv

import pytest
from harness import BUILD, ROOT, Lab, complaint, kernsieve

REQUIREMENTS = (ROOT / "drivers/python/kernsieve/report/requirements.txt").read_text().split()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("study"))
    lab.learn(
        {"name": "drifting_sine"}, {"name": "klms"}, {"name": "rff_klms"}, metrics=["test_mse"]
    )
    return lab.out


def test_an_installation_can_be_moved(results, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "here"], check=True)
    moved = (tmp_path / "here").rename(tmp_path / "over there")
    assert str(ROOT) not in (moved / "bin" / "kernsieve-report").read_text()
    (tmp_path / "numpy.py").write_text("raise SystemExit('imported from the working folder')")
    (tmp_path / "link").symlink_to(moved / "bin" / "kernsieve-compare")
    options = {
        "check": True,
        "cwd": tmp_path,
        "env": {**os.environ, "KERNSIEVE_PYTHON": sys.executable},
    }
    subprocess.run([moved / "bin" / "kernsieve", "report", results, "-o", "page"], **options)
    subprocess.run([tmp_path / "link", "--help"], **options)
    assert (tmp_path / "page" / "curve-test_mse.pdf").exists()
    assert not list(moved.rglob("__pycache__"))


def test_pip_has_the_same_version_and_requirements():
    project = (ROOT / "pyproject.toml").read_text()
    assert f'version = "{kernsieve("--version").stdout.split()[1]}"' in project
    assert all(f'"{requirement}"' in project for requirement in REQUIREMENTS)


def test_missing_packages_are_named_with_their_command(results, tmp_path):
    venv.create(tmp_path / "bare python")
    python = tmp_path / "bare python" / "bin" / "python"
    env = {"KERNSIEVE_PYTHON": str(python), "PYTHONPATH": ""}

    def advice():
        done = kernsieve("report", results, "-o", tmp_path / "page", status=1, env=env)
        return shlex.split(complaint(done).partition("with: ")[2])

    assert advice()[:3] == [str(python), "-m", "venv"]  # it has no pip
    next(python.parent.parent.glob("lib/*/site-packages")).joinpath("pip.py").touch()
    assert advice() == [str(python), "-m", "pip", "install", *REQUIREMENTS]
    assert "--baseline" in kernsieve("compare", "--help", env=env).stdout


def test_no_python(results):
    done = kernsieve("report", results, status=1, env={"KERNSIEVE_PYTHON": "no-such-python"})
    assert "needs Python 3.10" in complaint(done)
