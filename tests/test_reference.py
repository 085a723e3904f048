"""Curves and figures that other programs computed."""

import numpy as np
import pytest
from harness import EXPERIMENTS, REFERENCE
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("study", sorted(REFERENCE.glob("*.yaml")), ids=lambda path: path.stem)
def test_small_case(lab, study):
    steps, mse, support = np.loadtxt(
        study.with_suffix(".expected.csv"), delimiter=",", skiprows=1, ndmin=2
    ).T
    results = lab.run(study)
    rows = np.minimum(np.searchsorted(steps, results["step"]), len(steps) - 1)
    assert set(steps[:-1]) <= set(results["step"])
    assert_allclose(results["test_mse"][0, 0], mse[rows], rtol=1e-7)
    assert_array_equal(results["support_vectors"][0, 0], support[rows])


def test_drifting_sine_means(lab):
    # Means of 4000 trials in NumPy (steps 250, 251, 500, and all), and one trial's spread.
    means = np.array(
        [
            [0.0299, 0.538, 0.0302, 0.0976],
            [0.0950, 0.538, 0.1190, 0.1737],
            [0.0355, 0.535, 0.0375, 0.1085],
            [0.0323, 0.536, 0.0331, 0.1027],
            [0.0302, 0.538, 0.0307, 0.0986],
        ]
    )
    spreads = np.array(
        [
            [0.017, 0.11, 0.016, 0.014],
            [0.081, 0.16, 0.102, 0.076],
            [0.021, 0.11, 0.021, 0.021],
            [0.018, 0.11, 0.018, 0.017],
            [0.017, 0.11, 0.017, 0.015],
        ]
    )
    trials = 600
    mse = lab.run(
        EXPERIMENTS / "drifting-sine.yaml",
        "--set",
        f"trials={trials}",
        "--set",
        "record.metrics=test_mse",
    )["test_mse"]
    found = np.concatenate([mse[:, :, [249, 250, 499]], mse.mean(2, keepdims=True)], 2)
    assert np.all(np.abs(found.mean(1) - means) < 4 * spreads * np.sqrt(1 / trials + 1 / 4000))
    assert_allclose(found.std(1), spreads, rtol=0.25)


def test_census_greedy(lab, data):
    results = lab.run(EXPERIMENTS / "census-greedy.yaml", "--set", "record.snapshot=true")
    at = np.searchsorted(results["step"], [100, 500, 1000, 2000])
    rmse = np.sqrt(results["test_mse"][:, 0, at])
    assert_allclose(rmse[0], [65975.064, 40106.708, 35136.951, 31569.066], atol=1e-3, rtol=0)
    assert_allclose(rmse[1], [35252.679, 31840.459, 30893.022, 30190.383], atol=1e-3, rtol=0)
    assert rmse[2, -1] < 29000
    largest = results["train_max_error"][0, 0, at]
    assert_allclose(largest, [218996.967, 104208.440, 71208.954, 42278.432], atol=1e-3, rtol=0)
    assert_allclose(np.sqrt(results["baseline_mse"]), 51197.44, atol=0.01, rtol=0)
    rows = np.loadtxt(data / "574_house_16H.tsv.gz", skiprows=1)
    first_picks = rows[[412, 3221, 8609, 3359, 3308, 11531, 7502, 9037], 1:16]
    assert_allclose(results["snapshots/config_0/centres"][:8, 1:], first_picks, atol=1e-12)


def test_census_relaxed(lab, data):
    results = lab.run(
        EXPERIMENTS / "census-relaxed.yaml",
        "--set",
        "learners=[{name: [relaxed, greedy], sigma: 8, epsilon: [100000, 75000]}]",
    )
    assert_array_equal(results["support_vectors"][:, 0, -1], [783, 1133, 546, 892])
    assert_allclose(results["rkhs_norm"][:2, 0, -1], [3766614.086, 4969518.947], atol=1e-3, rtol=0)
    assert_allclose(
        results["test_mse"][:2, 0, -1] ** 0.5, [53081.280, 43065.780], atol=1e-3, rtol=0
    )


def test_peaks(lab):
    results = lab.run(EXPERIMENTS / "peaks.yaml")
    # Means of 12 trials in NumPy, and the width of their range: some three deviations.
    updates, support = (results[name][:, :, -1].mean(1) for name in ("updates", "support_vectors"))
    assert np.all(np.abs(updates - [340, 560, 297]) < np.array([99, 190, 65]) / 2)
    assert np.all(np.abs(support - [57, 52, 34]) < np.array([7, 8, 9]) / 2)
    # The second mean, 0.013, rests on rare outliers; test_relaxed.py checks one of those exactly.
    assert_allclose(results["test_max_error"][::2, :, -1].mean(1), [0.010, 0.085], rtol=0.05)
    assert_allclose(results["snapshots/config_0/test_targets"].max(), 8.1, atol=0.01)


@pytest.mark.parametrize(
    ("words", "rates", "majority"),
    [
        ([], [0.283, 0.290, 0.289, 0.286], 0.346),
        (
            ["problem.file=phoneme.tsv.gz", "problem.train=1000", "learners.sigma=1"],
            [0.182, 0.211, 0.203, 0.185],
            0.293,
        ),
    ],
)
def test_classification(lab, data, words, rates, majority):
    words = [*words, "record={every: 1000}", f"trials={150 if words else 2000}"]
    results = lab.run(EXPERIMENTS / "saheart.yaml", *(w for word in words for w in ("--set", word)))
    three_errors = 3 * np.hypot(0.002, 0.001)  # of the reference's means, and of ours
    assert_allclose(results["test_error_rate"][:, :, -1].mean(1), rates, atol=three_errors, rtol=0)
    assert_allclose(results["baseline_error_rate"].mean(), majority, atol=three_errors, rtol=0)
