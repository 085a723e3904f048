"""The count of a run's arithmetic, and a study's presets."""

import numpy as np
import yaml
from harness import ROOT, stream_learner_names
from numpy.testing import assert_allclose, assert_array_equal
from plugin_files import KLMS_IN_C, KLMS_IN_PYTHON, write

PROBLEM = {"name": "friedman", "samples": 600, "inputs": 6, "test_samples": 10}
KERNEL, FEATURE = 3 * 6 + 22, 2 * 6 + 22


def test_the_counts_are_those_of_the_manual(lab):
    learners = (
        "lms",
        "klms",
        {"name": ["rff_klms", "rff_rls"], "features": 50},
        {"name": "window_krls", "window": 20},
    )
    counts = lab.learn(PROBLEM, *learners, every=1)["operations"][:, 0]
    sizes = np.arange(601)
    window = np.minimum(sizes, 20)
    rows = [
        np.full(601, 4 * 6),
        sizes * (KERNEL + 2),
        np.full(601, 50 * (FEATURE + 2)),
        np.full(601, 50 * (FEATURE + 2) + 3 * 50**2),
        window * (KERNEL + 2) + 4 * window**2,
    ]
    rows = np.maximum(rows, 1)
    assert_array_equal(counts, [np.cumsum(row[1:] + row[:-1]) / 2 for row in rows])


def test_the_records_hardly_change_the_count(lab):
    learners = {"name": "norma", "window": [3, 20, 150]}, "qklms"
    each, last = (lab.learn(PROBLEM, *learners, every=n)["operations"][:, 0, -1] for n in (1, 600))
    assert_allclose(last, each, rtol=0.005)


def test_a_plugins_parameter_keeps_that_name(lab):
    write(lab.folder, a_py=KLMS_IN_PYTHON.replace("sigma=1.0", "operations=3, sigma=1.0"))
    results = lab.run(
        {"plugins": ["a.py"], "problem": PROBLEM, "trials": 1, "learners": ["py_klms", "lms"]}
    )
    assert_array_equal(results["operations"], [3, np.nan])


def test_relaxed_greedy_counts_its_sweep_of_every_column_at_each_step(lab):
    learner = {"name": "relaxed_greedy", "epsilon": 0.01, "max_steps": 200}
    count = lab.learn(PROBLEM, learner)["operations"][0, 0, -1]
    assert_allclose(count, 600 * sum(KERNEL + 2 * columns for columns in range(200)), rtol=0.01)


def test_a_direct_solve_counts_about_its_cube(lab):
    count = lab.learn(PROBLEM, "interpolation")["operations"][0, 0, -1]
    assert 1 < count / (600**3 / 3 + 600**2 / 2 * KERNEL) < 2.5


def test_a_plugin_counts_its_own_or_has_no_count(lab):
    counting = KLMS_IN_C.replace("my_klms", "counting").replace(
        ".learn = learn", ".learn = learn, .operations = count"
    )
    counting = counting.replace(
        "static const",
        "static double count(ksv_context *self) { return 7.0 * ksv->size(self); }\nstatic const",
    )
    in_python = KLMS_IN_PYTHON.replace(
        "    def predict",
        "    def operations(self):\n        return 7 * len(self.x)\n\n    def predict",
    )
    write(lab.folder, a_c=KLMS_IN_C, b_c=counting, c_py=in_python)
    study = {
        "plugins": ["a.c", "b.c", "c.py"],
        "problem": PROBLEM,
        "trials": 1,
        "record": {"every": 300},
    }
    counts = lab.run(study | {"learners": ["my_klms", "counting", "py_klms"]})["operations"][:, 0]
    assert np.isnan(counts[0]).all()
    assert_allclose(counts[1:], 2 * [3.5 * np.array([300, 600]) ** 2])


def test_a_preset_is_its_overrides_and_yields_to_others(lab):
    limited = {"name": "qklms", "tune": ["radius"], "max_size": 50}
    quick = {"trials": 2, "problem.samples": 50, "learners.max_size": [5, 10]}
    study = {"problem": PROBLEM, "learners": [limited, "lms"], "presets": {"quick": quick}}
    results = lab.run(study, "--set", "preset=quick", "--set", "trials=3")
    assert list(results["label"]) == [b"qklms max_size=5", b"qklms max_size=10", b"lms"]
    assert results["test_mse"].shape == (3, 3, 50)
    assert "quick" in lab.refusal(study, "--set", "preset=quik")
    assert "no presets" in lab.refusal({"problem": PROBLEM, "learners": ["lms"], "preset": "quick"})


def test_a_preset_may_have_a_key_that_no_entry_has(lab):
    presets = {"quick": {"problem.samples": 50, "learners.features": 5}, "typo": {"learners.f": 5}}
    study = {"problem": PROBLEM, "learners": ["lms"], "presets": presets}
    assert lab.run(study, "--set", "preset=quick")["train_rows"] == [50]
    assert "'f'" in lab.refusal(study, "--set", "preset=typo")
    assert "'features'" in lab.refusal(study, "--set", "learners.features=5")


def test_the_leaderboard_has_every_stream_learner_of_one_real_signal():
    study = yaml.safe_load((ROOT / "experiments" / "leaderboard.yaml").read_text())
    listed = {name for entry in study["learners"] for name in np.ravel(entry["name"])}
    assert set(stream_learner_names()) - listed == {"pegasos", "rff_pegasos", "diffusion_rff_klms"}
