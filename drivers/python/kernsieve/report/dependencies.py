"""Finds the packages that are missing, and the command that installs them here."""

import re
import shlex
import shutil
import sys
import sysconfig
from importlib import metadata, util
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt").read_text().split()


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]


def _name(requirement: str) -> str:
    return requirement.partition(">=")[0]


def _is_present(requirement: str) -> bool:
    return util.find_spec(_name(requirement)) is not None


def _is_too_old(requirement: str) -> bool:
    name, _, least = requirement.partition(">=")
    try:
        release = _release(metadata.version(name))
    except metadata.PackageNotFoundError:  # Debian's h5py has no metadata
        return False
    return len(release) == 2 and release < _release(least)  # and its xarray says "999"


def missing() -> list[str]:
    return [item for item in REQUIREMENTS if not _is_present(item) or _is_too_old(item)]


def install_command(requirements: list[str]) -> str:
    python = shlex.quote(sys.executable)
    is_virtual = sys.prefix != sys.base_prefix
    # Pip refuses to touch a Python that the system's package manager owns (PEP 668).
    is_managed = (
        not is_virtual and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    )
    if not is_managed and util.find_spec("pip"):
        return f"{python} -m pip install {shlex.join(requirements)}"
    is_debian = sys.prefix == "/usr" and shutil.which("apt-get")
    if is_debian and not any(map(_is_present, requirements)):
        return "sudo apt-get install " + " ".join(f"python3-{_name(item)}" for item in requirements)
    return (
        f"{python} -m venv ~/kernsieve-venv && "
        f"~/kernsieve-venv/bin/pip install {shlex.join(REQUIREMENTS)} && "
        "export KERNSIEVE_PYTHON=~/kernsieve-venv/bin/python"
    )
