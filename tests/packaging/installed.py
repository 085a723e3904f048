"""What holds for both packages. test_packages.py runs this where each is installed."""

import re
import subprocess
from importlib.metadata import version

import h5py
import kernsieve as ks
import numpy as np
from harness import EXPERIMENTS, ROOT, command, complaint, kernsieve, read

FLIPS = 400


def test_the_version_is_the_projects():
    [expected] = re.findall(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M)
    assert version("kernsieve") == expected
    assert kernsieve("--version").stdout.startswith(f"kernsieve {expected}\n")


def test_it_fits_saves_and_loads(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, size=(400, 2))
    x[300:] *= 0.9
    y = np.sin(3 * x[:, 0]) * x[:, 1]
    model = ks.Regressor().fit(x[:300], y[:300])
    assert model.score(x[300:], y[300:]) > 0.999
    model.save(tmp_path / "model.h5")
    np.testing.assert_array_equal(ks.load(tmp_path / "model.h5").predict(x), model.predict(x))


def test_the_command_runs_a_study_and_reports(tmp_path):
    def call(*words):
        return subprocess.check_output(["kernsieve", *words], cwd=tmp_path, text=True)

    call("run", EXPERIMENTS / "drifting-sine.yaml", "--set", "trials=2", "-o", "out")
    assert np.isfinite(read(tmp_path / "out")["test_mse"][:, :, -1]).all()
    call("verify", "out")
    call("report", "out", "-o", "report")
    assert "rff_klms" in (tmp_path / "report/index.html").read_text()
    assert "rff_klms" in call("compare", "out", "--baseline", "klms")


def test_a_flipped_bit_in_a_table_with_text_gives_a_result_or_an_error(tmp_path):
    random = np.random.default_rng(0)
    path = tmp_path / "table.h5"
    with h5py.File(path, "w") as file:
        file["a"] = random.normal(size=48)
        file["a"].attrs["units"] = "m"
        file["tree"] = np.array(["oak", "elm", "fir tree"] * 16, h5py.string_dtype())
        file["y"] = random.normal(size=48)
    sound = np.fromfile(path, np.uint8)
    # Half of the file is padding, so only the bytes just after one that is not zero are flipped.
    places = np.flatnonzero(np.convolve(sound != 0, np.ones(8))[: len(sound)])
    fit = command("fit", path, "-o", tmp_path / "model.h5", "--set", "learner=lms")
    outcomes = {}
    for place, bit in zip(
        random.choice(places, FLIPS), random.integers(8, size=FLIPS), strict=True
    ):
        flipped = sound.copy()
        flipped[place] ^= 1 << int(bit)
        flipped.tofile(path)
        done = subprocess.run(fit, capture_output=True, text=True, errors="replace", timeout=60)
        outcomes.setdefault(done.returncode, []).append((int(place), int(bit)))
        if done.returncode == 2:
            assert path.name in complaint(done)
    assert outcomes.pop(0) and outcomes.pop(2)
    assert not outcomes
