"""Deviations, intervals, and the runs that they suggest."""

import numpy as np
import oracles
import pytest
from harness import complaint, kernsieve, learner_names, read, small_settings
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from table_files import answers, columns_file, fit, named, write

WITH_BARS = ["auto", "greedy", "interpolation", "patches", "window_krls", "budget_krls"]


def file_of(lab, x, y=None):
    return columns_file(lab, **named("x", x), **({} if y is None else {"y": y}))


def posterior_variances(kernel, sigma, ridge, x, new):
    columns = oracles.gram(kernel, sigma, x, new)
    system = oracles.gram(kernel, sigma, x, x) + ridge * np.eye(len(x))
    return 1 - (columns * np.linalg.solve(system, columns)).sum(0)


@pytest.mark.parametrize("kernel", oracles.PROFILES)
@pytest.mark.parametrize(
    "settings", [{"learner": "interpolation"}, {"learner": "greedy"}, {"learner": "window_krls"}]
)
def test_the_deviation_is_the_gaussian_processes(lab, kernel, settings):
    """Its signal variance is the likeliest one, and its noise the ridge times that."""
    (x, y), new = oracles.wavy(0, 40), 1.5 * oracles.wavy(1, 300)[0]
    model = fit(
        lab, file_of(lab, x, y), kernel=kernel, sigma=0.8, ridge=0.01, scale="none", **settings
    )
    found = answers(lab, model, file_of(lab, new), "--std", "--interval", 0.8)
    assert list(found) == ["prediction", "low", "high", "std"]
    signal = y @ np.linalg.solve(oracles.gram(kernel, 0.8, x, x) + 0.01 * np.eye(40), y) / 40
    variances = signal * posterior_variances(kernel, 0.8, 0.01, x, new)
    assert_allclose(found["std"], np.sqrt(variances), rtol=1e-8)
    reach = norm.ppf(0.9) * np.sqrt(variances + 0.01 * signal)
    assert_allclose(found["high"] - found["prediction"], reach, rtol=1e-7)
    assert_allclose(found["prediction"] - found["low"], reach, rtol=1e-7)


NOISES = {
    "normal": lambda random, y: y + 0.1 * random.normal(size=len(y)),
    "heavy": lambda random, y: y + 0.1 * random.standard_t(2.5, len(y)),
    "skewed": lambda random, y: np.exp(2 * y + 0.3 * random.normal(size=len(y))),
    "alone": lambda random, y: random.normal(size=len(y)),
}


@pytest.mark.parametrize("noise", NOISES)
def test_autos_intervals_hold_their_share_of_new_rows(lab, noise):
    x, y = oracles.wavy(0, 12000, inputs=2, noise=0)
    y = NOISES[noise](np.random.default_rng(1), y)
    model, new = fit(lab, file_of(lab, x[:8000], y[:8000])), file_of(lab, x[8000:])
    for level, slack in [(0.5, 0.05), (0.9, 0.03)]:
        found = answers(lab, model, new, "--interval", level)
        inside = (found["low"] <= y[8000:]) & (y[8000:] <= found["high"])
        assert inside.mean() == pytest.approx(level, abs=slack)


@pytest.mark.parametrize("learner", learner_names())
def test_bars_grow_away_from_the_data_or_the_learner_says_that_it_has_none(lab, learner):
    x, y = oracles.wavy(0, 60, inputs=2, noise=0.01)
    if "pegasos" in learner:
        y = np.where(y > 0, "up", "down")
    model = fit(lab, file_of(lab, x, y), learner=learner, **small_settings(learner))
    new = file_of(lab, [[0, 0], [2, 2], [4, 4]])
    if learner in WITH_BARS:
        found = answers(lab, model, new, "--interval", 0.9)
        assert (np.diff(found["high"] - found["low"]) > 0).all()
        assert "learnt: 2 of 3" in lab.done.stderr
    else:
        assert "error bars" in complaint(kernsieve("predict", model, new, "--std", status=2))


def test_the_bars_of_a_logged_target_are_in_its_own_units(lab):
    x, y = oracles.wavy(0, 50)
    settings = {"learner": "interpolation", "sigma": 1, "ridge": 0.01}
    plain, logged = (
        answers(lab, fit(lab, table, **settings, **more), file_of(lab, x + 0.3), "--interval", 0.9)
        for table, more in [(file_of(lab, x, y), {}), (file_of(lab, x, np.exp(y)), {"log": "y"})]
    )
    for name in plain:
        assert_allclose(logged[name], np.exp(plain[name]), rtol=1e-9)


@pytest.mark.parametrize("level", ["0", "1", "90", "-0.5", "nan", "most"])
def test_a_bad_level_is_refused(lab, level):
    table = file_of(lab, *oracles.wavy(0, 20))
    model = fit(lab, table, learner="greedy")
    done = kernsieve("predict", model, table, f"--interval={level}", status=2)
    assert "--interval" in complaint(done)


def suggested(lab, model, candidates, count):
    lines = kernsieve("suggest", model, file_of(lab, candidates), "-n", count).stdout.splitlines()
    return np.loadtxt(lines[1:], delimiter=",", ndmin=2)


def test_each_suggestion_has_the_greatest_variance_given_the_earlier_ones(lab):
    (x, y), candidates = oracles.wavy(0, 20), oracles.wavy(1, 700)[0]
    settings = {"learner": "interpolation", "kernel": "matern12", "sigma": 1, "ridge": 1e-3}
    settings["scale"] = "none"
    for pick in suggested(lab, fit(lab, file_of(lab, x, y), **settings), candidates, 12):
        best = posterior_variances("matern12", 1, 1e-3, x, candidates).argmax()
        assert_array_equal(pick, candidates[best])
        x = np.vstack([x, pick])


def test_runs_already_made_and_repeats_are_suggested_last(lab):
    (x, y), new = oracles.wavy(0, 30, noise=0), oracles.wavy(1, 5)[0]
    model = fit(lab, file_of(lab, x, y))
    picks = suggested(lab, model, np.vstack([x, new, new]), 5)
    assert_array_equal(np.unique(picks, axis=0), np.unique(new, axis=0))
    assert "only 5" in complaint(kernsieve("suggest", model, file_of(lab, new), "-n", 6, status=2))


@pytest.mark.parametrize("slope", [0, 1])
def test_a_trend_alone_suggests_rows_away_from_its_runs(lab, slope):
    x = np.random.default_rng(0).uniform(size=(200, 2))
    x = x[np.hypot(*(x - 0.5).T) > 0.25]
    noise = np.random.default_rng(1).normal(size=len(x))
    model = fit(lab, file_of(lab, x, slope * (x @ [2, 1] + 0.05 * noise)))
    assert "Size: 0 centres" in kernsieve("info", model).stdout
    assert_array_equal(suggested(lab, model, np.vstack([x, [0.5, 0.5]]), 1), [[0.5, 0.5]])


def test_suggested_rows_keep_their_spelling_and_can_be_read_again(lab):
    x, y = oracles.wavy(0, 60, inputs=1)
    sides = np.array(["-x", "+x", "=y"])[np.arange(60) % 3]
    model = fit(lab, columns_file(lab, **{"a": x[:, 0], "@side": sides, "y": y + (sides == "-x")}))
    rows = ["12345678901234567,1.10,-x", "0007,-2e0,+x", "-08,0.30,=y"]
    candidates = write(lab, "\n".join(["run,a,@side", *rows]))
    output = kernsieve("suggest", model, candidates, "-n", 3).stdout
    header, *picks = output.splitlines()
    assert header == "run,a,'@side"
    assert sorted(picks) == sorted(f"{row[:-2]}'{row[-2:]}" for row in rows)
    again, first = (
        answers(lab, model, each)["prediction"] for each in (write(lab, output), candidates)
    )
    assert sorted(again) == sorted(first)
    done = kernsieve("suggest", model, write(lab, "a,@side\n1,-x\n2,-z\n"))
    assert "unknown categories: @side (1)" in done.stderr


@pytest.mark.parametrize(
    ("candidates", "picks"),
    [
        ("id;x1;x2\n07;0,5;1.250\n08;1,5;2.000,5\n", ["07,0.5,1250", "08,1.5,2000.5"]),
        ("id,x1,x2\np,1,2.0\nq,3,5\nr,4,1\nTotal,8,8\n", ["p,1,2.0", "q,3,5", "r,4,1"]),
        (
            "@relation r\n@attribute id string\n@attribute x1 real\n@attribute x2 real\n"
            "@data\n007,1,2\n009,3,4\n",
            ["007,1,2", "009,3,4"],
        ),
    ],
    ids=["decimal commas", "totals", "ARFF"],
)
def test_suggestions_are_the_rows_that_were_meant(lab, candidates, picks):
    model = fit(lab, file_of(lab, *oracles.wavy(0, 20, inputs=2)), learner="greedy")
    output = kernsieve("suggest", model, write(lab, candidates), "-n", len(picks)).stdout
    assert sorted(output.splitlines()[1:]) == picks


def test_the_bars_of_a_steep_exact_function(lab):
    """Its scores have heavy tails, and its target may be warped only as far as it was learnt."""
    warped_highs = []
    for seed in range(6):
        x = np.random.default_rng(seed).uniform(size=(60, 1))
        model = fit(lab, file_of(lab, x, np.exp(3 * x[:, 0])))
        new = file_of(lab, np.array([[0.3], [0.5], [1.2]]))
        found = answers(lab, model, new, "--interval", 0.9, "--std")
        assert (found["std"] <= 0.51 * (found["high"] - found["low"])).all()
        warped_highs += [found["high"][2]] * ("link" in read(model))
    assert warped_highs and min(warped_highs) > 0.97 * np.exp(3.6)


def franke(points):
    x, y = 9 * points.T
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


@pytest.mark.parametrize("seed", range(4))
def test_suggested_runs_beat_random_ones(lab, seed):
    random = np.random.default_rng(seed)
    x, candidates, new = (random.uniform(size=(count, 2)) for count in (100, 1000, 1000))

    def model_of(runs):
        return fit(lab, file_of(lab, runs, franke(runs)))

    chosen = np.vstack([x[:30], suggested(lab, model_of(x[:30]), candidates, 70)])
    errors = [
        np.std(answers(lab, model_of(runs), file_of(lab, new))["prediction"] - franke(new))
        for runs in (chosen, x)
    ]
    assert errors[0] < errors[1]
