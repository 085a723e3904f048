"""Runs the examples of the docs as they are printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, ROOT, kernsieve, read

PAGE = (ROOT / "docs" / "guides" / "reading-results.md").read_text()
(_, STUDY), (_, COMMAND), *EXAMPLES = re.findall(
    r"^```(yaml|sh|python|octave)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE
)
INTERPRETERS = {
    "python": [sys.executable, "-c"],
    "octave": ["octave-cli", "--norc", "--no-history", "--eval"],
}


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studied")
    (folder / "sine.yaml").write_text(STUDY)
    kernsieve(*shlex.split(COMMAND)[1:], cwd=folder)
    return folder


@pytest.mark.parametrize("index", range(3), ids=["xarray", "h5py", "Octave"])
def test_example(studied, require, index):
    language, code = EXAMPLES[index]
    require(shutil.which(INTERPRETERS[language][0]), language)
    output = subprocess.check_output([*INTERPRETERS[language], code], cwd=studied, text=True)
    printed = {name: float(value) for name, value in re.findall(r"(.+): (.+)", output)}
    final = read(studied / "out" / "sine")["test_mse"][..., -1].mean(axis=1)
    assert printed == pytest.approx(
        {"failed runs": 0, "klms": final[0], "paired excess": final[3] - final[0], "centres": 500}
    )


def test_the_worked_poisson_example(tmp_path):
    page = (ROOT / "docs" / "guides" / "derivatives.md").read_text()
    script, commands = re.findall(r"^```(?:python|sh)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    output = subprocess.check_output(["bash", "-ec", commands], cwd=tmp_path, env=env, text=True)
    assert round(float(output.split()[-1]), 6) == round(1 / 36, 6)
