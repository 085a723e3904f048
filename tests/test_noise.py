"""The noise of generated problems, and the delay of Mackey and Glass."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats


def held_out(lab, **problem):
    """The test inputs and targets."""
    results = lab.learn(problem, "lms", snapshot=True, metrics=["updates"])
    return [results[f"snapshots/config_0/test_{part}"] for part in ("inputs", "targets")]


def series_and_noise(lab, **settings):
    x, y = held_out(lab, name="mackey_glass", samples=1, test_samples=20000, embed=1, **settings)
    return y[:-1], x[1:, 0] - y[:-1]


def test_a_ratio_gives_the_variance(lab):
    series, noise = series_and_noise(lab, snr_db=13)
    unit = series_and_noise(lab, noise_variance=1)[1]
    assert_allclose(noise, unit * np.sqrt(np.mean(series**2) / 10**1.3), 1e-4, 1e-12)


@pytest.mark.parametrize(
    "name",
    [
        "drifting_sine",
        "friedman",
        "peaks",
        "richard_system",
        "switching_channel",
        "dodd_series",
        "mackey_glass",
    ],
)
def test_every_problem_takes_a_ratio(lab, name):
    """A learner that hardly moves has the targets themselves as its errors."""
    problem = {"name": name, "samples": 20000, "snr_db": -3}
    results = lab.learn(
        problem,
        {"name": "lms", "step_size": 1e-12},
        metrics=["online_mse", "excess_mse"],
        every=20000,
    )
    assert results["online_mse"] / results["excess_mse"] == pytest.approx(1 + 10**0.3, 0.04)


def test_the_channel_takes_a_ratio(lab):
    clean, noisy = (
        held_out(lab, name="channel_equalization", samples=1, test_samples=20000, **noise)[0]
        for noise in ({"noise_variance": 0}, {"snr_db": 10})
    )
    assert np.mean(clean**2) / np.mean((noisy - clean) ** 2) == pytest.approx(10, 0.04)


@pytest.mark.parametrize("alpha", [0.6, 1, 1.5, 2])
def test_stable_noise_has_its_characteristic_function(lab, alpha):
    noise = series_and_noise(lab, noise="alpha_stable", noise_alpha=alpha, noise_variance=0.5)[1]
    t = np.array([0.2, 0.5, 1, 2, 4])
    assert_allclose(np.exp(1j * np.outer(t, noise)).mean(1), np.exp(-((t / 2) ** alpha)), 0, 0.02)


def test_the_rate_of_impulses(lab):
    noise = series_and_noise(lab, noise="impulsive", impulse_rate=0.2, noise_variance=1)[1]
    small = (1 + 0.2 * 99) ** -0.5

    def mixture(x):
        return 0.8 * stats.norm.cdf(x / small) + 0.2 * stats.norm.cdf(x / small / 10)

    assert stats.kstest(noise, mixture).pvalue > 0.01


@pytest.mark.parametrize("delay", [12, 18, 30])
def test_the_delay(lab, delay):
    """The equation, integrated over one sample by the trapezoidal rule, fits this lag best."""
    x = held_out(lab, name="mackey_glass", samples=1, embed=1, delay=delay)[1]
    drive, decay = 0.2 * x / (1 + x**10), np.exp(-0.6)
    gain = x[1:] - decay * x[:-1]
    misses = [np.std(gain - np.roll(3 * (drive[1:] + decay * drive[:-1]), lag)) for lag in range(8)]
    assert np.argmin(misses) == delay // 6


def test_the_defaults_keep_the_released_key(lab):
    assert lab.learn({"name": "mackey_glass", "samples": 20, "noise": "impulsive"}, "lms")[
        "config_key"
    ] == [b"48833405132a5dc5bfdd3ddc1212c90f"]


def test_two_sizes_are_refused(lab):
    problem = {"name": "switching_channel", "snr_db": 20, "noise_variance": 0.3}
    assert "give only one" in lab.refusal({"problem": problem, "learners": "lms"})


@pytest.mark.parametrize(
    ("key", "noise"), [("impulse_rate", "impulsive"), ("noise_alpha", "alpha_stable")]
)
def test_a_parameter_needs_a_noise_that_reads_it(lab, key, noise):
    problem = {"name": "friedman", "samples": 20, key: 0.5}
    assert f"unless noise is {noise}" in lab.refusal({"problem": problem, "learners": "lms"})
    assert len(lab.learn(problem | {"noise": ["laplace", noise]}, "lms")["label"]) == 2
