"""Runs the examples of docs/reading-results.md as they are printed."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import EXPERIMENTS, ROOT, kernsieve, read

PAGE = (ROOT / "docs" / "reading-results.md").read_text()
(_, COMMAND), *EXAMPLES = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
INTERPRETERS = {
    "python": [sys.executable, "-c"],
    "octave": ["octave-cli", "--norc", "--no-history", "--eval"],
}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "experiments").symlink_to(EXPERIMENTS)
    kernsieve(*shlex.split(COMMAND)[1:], cwd=folder)
    return folder


@pytest.mark.parametrize("index", range(3), ids=["xarray", "h5py", "Octave"])
def test_example(checkout, require, index):
    language, code = EXAMPLES[index]
    require(shutil.which(INTERPRETERS[language][0]), language)
    output = subprocess.check_output([*INTERPRETERS[language], code], cwd=checkout, text=True)
    printed = {name: float(value) for name, value in re.findall(r"(.+): (.+)", output)}
    final = read(checkout / "out" / "sine")["test_mse"][..., -1].mean(axis=1)
    assert printed == pytest.approx(
        {"failed runs": 0, "klms": final[0], "paired excess": final[3] - final[0], "centres": 500}
    )
