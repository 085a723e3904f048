"""The learner auto: what it computes, what it says of itself, and that it is never silly."""

import io
import re

import h5py
import numpy as np
import oracles
import pytest
import schema
import yaml
from fits import claimed_errors, fitted, normal, predictions, rmse, table_of
from harness import assert_same_bits, complaint, kernsieve, read, sets
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict


class Stored:
    """A model file, evaluated as its schema says."""

    def __init__(self, path):
        schema.check(path, "model")
        self.arrays = read(path)
        with h5py.File(path) as file:
            self.sigma = float(file.attrs["sigma_used"])
            self.settings = yaml.safe_load(file.attrs["settings"])

    def mapped(self, x):
        """The kernel's inputs, and the trend."""
        low, high, shift, scale = (
            self.arrays[f"encoding/{n}"][:-1] for n in ("low", "high", "shift", "scale")
        )
        x = (np.where(low < high, np.clip(x, low, high), x) - shift) / scale
        warps = self.arrays["geometry/warps"]
        (centre, softness, shift, scale), (knots, spans, heights) = (
            warps[:, :4].T,
            np.split(warps[:, 4:], 3, 1),
        )
        u = np.where(
            softness > 0, np.arcsinh((x - centre) / np.where(softness > 0, softness, 1)), x - centre
        )
        u = (u - shift) / scale
        t = (u[..., None] - knots) / np.where(spans > 0, spans, np.inf)
        w = u + (heights * t / np.sqrt(1 + t * t)).sum(-1)
        z = w @ self.arrays.get("geometry/map", np.diag(self.arrays["geometry/stretches"])).T
        return z, self.arrays["geometry/constants"][0] + u @ self.arrays["geometry/slopes"][0]

    def gram(self, a, b):
        return oracles.gram(self.settings["kernel"], self.sigma, a, b)

    def __call__(self, x):
        z, trend = self.mapped(x)
        t = trend + self.gram(z, self.arrays["centres"]) @ self.arrays["weights"]
        if "link" in self.arrays:
            anchor, softness, top, lift = self.arrays["link"]
            within = np.clip(t + lift, 0, top)
            t = anchor + softness * (np.exp(within) * (1 + t + lift - within) - 1)
        return t + self.arrays["encoding/shift"][-1]


def test_a_small_table_gets_the_exact_solve(lab):
    x, y = oracles.wavy(0, 200)
    model = Stored(fitted(lab, x, y))
    z, trend = model.mapped(x)
    weights = np.linalg.solve(
        model.gram(z, z) + float(model.settings["ridge"]) * np.eye(200), y - y.mean() - trend
    )
    new = oracles.wavy(1, 50)[0]
    z_new, trend = model.mapped(new)
    assert_allclose(model(new), y.mean() + trend + model.gram(z_new, z) @ weights, atol=1e-8)


@pytest.mark.parametrize("rows", [1500, 36000])
def test_the_refit_is_least_squares_on_all_rows(lab, rows):
    """The larger table is past what the basis holds."""
    x, y = oracles.wavy(0, rows, inputs=2)
    model = Stored(
        fitted(lab, x, y, kernel="matern32", sigma=1, ridge=0.01, refit_ridge=0.3, max_steps=140)
    )
    (z, trend), centres = model.mapped(x), model.arrays["centres"]
    columns, penalty = model.gram(z, centres), model.gram(centres, centres) + 0.01 * np.eye(140)
    weights = np.linalg.solve(
        columns.T @ columns + 0.3 * penalty, columns.T @ (y - y.mean() - trend)
    )
    assert_allclose(model(x), y.mean() + trend + columns @ weights, atol=1e-7)


def skewed(seed, rows):
    """A skewed target that varies along one oblique direction, and steps along a skewed input."""
    x = normal(seed, rows, 4)
    y = np.exp(
        np.sin(2 * x[:, 0] + 2 * x[:, 1] - x[:, 2])
        + np.tanh(5 * x[:, 3])
        + 0.05 * normal(seed + 1, rows)
    )
    return np.column_stack([x[:, :3], np.exp(2 * x[:, 3])]), y


def test_warps_a_map_and_a_link_are_found_and_stored(lab):
    path = fitted(lab, *skewed(0, 1100))
    for words in ["a linear map", "warps of", "a warp of the target"]:
        assert words in lab.said
    x, y = skewed(5, 2000)
    found = predictions(lab, path, x)
    assert_allclose(found, Stored(path)(x), atol=1e-6)
    assert rmse(found, y) < 0.12 * y.std()


def test_the_same_bits_at_any_rank_count_and_in_fit(lab):
    x, y = skewed(0, 2600)
    problem = lab.table(x, y, train=2300, scale="standard")
    study = {
        "problem": problem,
        "learners": {"name": "auto", "max_steps": 300},
        "record": {"every": 100, "snapshot": True},
    }
    alone = lab.run(study)
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3))
    assert_allclose(alone["snapshots/config_0/test_inputs"], x[2300:], rtol=1e-9, atol=1e-9)
    found = predictions(
        lab, fitted(lab, x[:2300], y[:2300], shuffle=False, max_steps=300), x[2300:]
    )
    assert_array_equal(found, alone["snapshots/config_0/predictions"])
    assert alone["test_mse"][0, 0, -1] == pytest.approx(rmse(found, y[2300:]) ** 2)
    assert "a linear map" in lab.said


def test_noisy_rows_get_few_centres(lab):
    x, y = oracles.wavy(0, 4500, inputs=2, noise=0.5)
    model = fitted(lab, x, y, kernel="matern32", sigma=1)
    assert 100 < len(read(model)["weights"]) < 700
    x, y = oracles.wavy(1, 500, inputs=2, noise=0)
    assert rmse(predictions(lab, model, x), y) < 0.08


def test_rows_beyond_the_basis_are_sharded_too(lab):
    study = """
problem: {name: friedman, samples: 36000, inputs: 5}
learners: {name: auto, kernel: gaussian, sigma: 1, ridge: 0.01, max_steps: 140}
record: {every: 50}
"""
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


def test_test_rows_change_no_choice(lab):
    x, y = oracles.wavy(0, 200)
    models = [
        read(fitted(lab, x, np.r_[y[:150], last], train=150, shuffle=False))
        for last in (y[150:], -y[150:])
    ]
    assert_same_bits(
        *models,
        but=[
            "state/held_out_error",
            "state/trivial_error",
            "diagnostics/checked",
            "diagnostics/split_errors",
        ],
    )


@pytest.mark.parametrize("rows", [400, 1500])
def test_it_knows_its_error_and_the_inputs_that_matter(lab, rows):
    model = fitted(lab, *oracles.wavy(0, rows, inputs=5, noise=0.2))
    own, baseline = claimed_errors(lab)
    x, y = oracles.wavy(1, 3000, inputs=5, noise=0.2)
    assert own == pytest.approx(rmse(predictions(lab, model, x), y), rel=0.2)
    assert baseline == pytest.approx(y.std(), rel=0.2)
    assert re.search(r"matter: x[15] \d\d%, x[15] \d\d%, the other 3 together 0%", lab.said)


def test_a_classifier_is_set_beside_the_commonest_class(lab):
    x = normal(0, 400, 2)
    fitted(lab, x, np.hypot(*x.T) > 1.5, task="classification")
    own, baseline = claimed_errors(lab)
    assert "the commonest class" in lab.said
    assert "cross-validation, which repeats the whole fit without the held-out rows" in lab.said
    assert own < 0.08
    assert baseline == pytest.approx(np.exp(-(1.5**2) / 2), abs=0.1)


@pytest.mark.parametrize(
    ("rows", "inputs", "copies"), [(60, 2, 1), (250, 8, 1), (150, 3, 6), (1200, 20, 1)]
)
@pytest.mark.parametrize("seed", [0, 1])
def test_pure_noise_gets_the_mean(lab, rows, inputs, copies, seed):
    x, y = normal(seed, rows, inputs), 5 + normal(seed + 9, rows)
    model = fitted(lab, np.tile(x, (copies, 1)), np.tile(y, copies))
    assert_allclose(predictions(lab, model, np.vstack([x, x + 0.3])), y.mean(), rtol=1e-12)
    assert claimed_errors(lab)[0] > 0.7


def test_repeats_with_their_own_noise_do_not_fool_it(lab):
    x, y = oracles.wavy(0, 150, noise=0.3)
    model = fitted(lab, np.tile(x, (4, 1)), np.tile(y, 4) + 1e-3 * normal(0, 600))
    new, truth = oracles.wavy(1, 500, noise=0)
    assert claimed_errors(lab)[0] > 0.25
    assert rmse(predictions(lab, model, new), truth) < 0.2


def test_a_design_of_few_points_is_learnt_from_its_repeats(lab):
    x = np.tile([0.0, 1, 2], 40)
    model = fitted(lab, x, np.tile([3.0, -1, 8], 40))
    assert_allclose(predictions(lab, model, x[:3]), [3, -1, 8], atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_of_equal_rows_is_not_held_out_whole(lab, seed):
    x = np.random.default_rng(seed).uniform(0, 6, 600)
    y = np.sin(x)
    x[:30] = -200
    fitted(lab, x, y)
    assert 0.05 < claimed_errors(lab)[0] < 0.3  # the crowd's noise alone gives 0.16


def test_each_row_of_a_crowd_counts(lab):
    x, y = oracles.wavy(0, 400, inputs=2)
    x[:100], y[:100] = 0, [8, 10, 12] + [0] * 97
    assert_allclose(predictions(lab, fitted(lab, x, y), x[:1]), 0.3, atol=0.15)


def test_repeated_switches_are_no_design(lab):
    x, y = normal(0, 100, 20) > 0, normal(1, 100)
    fitted(lab, np.tile(x, (4, 1)), np.tile(y, 4))
    assert claimed_errors(lab)[0] > 0.7


def test_a_trend_learns_the_checking_rows_too(lab):
    x = normal(0, 1100, 2)
    y = x @ [2, -1] + normal(1, 1100)
    model = fitted(lab, x, y)
    assert "a linear trend alone" in lab.said
    design = np.column_stack([x, np.ones(1100)])
    assert_allclose(predictions(lab, model, x), design @ np.linalg.lstsq(design, y)[0], atol=0.01)


def growing(count):
    t = np.arange(count)
    return 100 + 3 * t + 25 * np.sin(2 * np.pi * t / 12) + normal(0, count)


def series_text(values):
    return "v\n" + "".join("NA\n" if np.isnan(value) else f"{value}\n" for value in values)


@pytest.mark.parametrize("outlier", [None, 40, 195])
def test_a_series_follows_its_trend(lab, outlier):
    values = growing(230)
    values[outlier or 0] = -9999 if outlier else values[0]
    model = fit(lab, series_text(values[:200]), embed=12)
    assert "the last value gives" in lab.done.stderr
    found = np.array(predict(lab, model, series_text([*values[170:200], *[np.nan] * 30])), float)
    assert rmse(found[30:], values[200:]) < 4


def test_a_random_walk_is_no_worse_than_its_last_value(lab):
    fit(lab, series_text(np.cumsum(normal(3, 1200))), embed=6, train=0.4)
    lab.said = lab.done.stderr + lab.done.stdout
    own, baseline = claimed_errors(lab)
    assert own < 1.05 * baseline


def test_the_airline_passengers(lab, data):
    fit(lab, data / "../inputs/airline-passengers.csv", embed=12, train=0.75)
    lab.said = lab.done.stderr + lab.done.stdout
    own, baseline = claimed_errors(lab)
    assert own < 23
    assert round(baseline) == 52


def test_forecasts_do_not_depend_on_the_blocks(lab):
    """With 400 lags a block has 1310 rows."""
    values = np.sin(np.arange(3500) / 7)
    model = fit(lab, series_text(values[:900]), learner="lms", embed=400)
    values[[1000, 1200]] = values[1300:3000] = np.nan
    found = np.array(predict(lab, model, series_text(values)), float)
    assert np.isfinite(found[np.isnan(values)]).all()
    assert np.isnan(found[3000:3400]).all()
    filled = np.where(np.isnan(values), found, values)
    assert_array_equal(
        np.array(predict(lab, model, series_text(filled)), float)[1300:3000], found[1300:3000]
    )


def test_given_settings_are_held_fixed(lab):
    x, y = skewed(0, 300)
    model = Stored(
        fitted(
            lab,
            x,
            y,
            kernel="inverse_multiquadric",
            sigma=2,
            ridge=0.03,
            refit_ridge="none",
            max_steps=40,
        )
    )
    assert (model.sigma, model.settings["kernel"], model.settings["ridge"]) == (
        2,
        "inverse_multiquadric",
        0.03,
    )
    z, trend = model.mapped(x)
    assert_allclose(z, (x - x.mean(0)) / x.std(0), atol=1e-12)
    chosen = [np.abs(z - centre).sum(1).argmin() for centre in model.arrays["centres"]]
    assert len(chosen) == 40
    system = model.gram(z[chosen], z[chosen]) + 0.03 * np.eye(40)
    assert_allclose(system @ model.arrays["weights"], (y - y.mean() - trend)[chosen], atol=1e-9)


@pytest.mark.parametrize("epsilon", [0, 1e-9, 1e-3])
def test_any_tolerance_is_met(lab, epsilon):
    x, y = oracles.wavy(0, 200, inputs=2, noise=0)
    model = fitted(lab, x, y, epsilon=epsilon)
    assert "warning" not in lab.said
    assert np.abs(predictions(lab, model, x) - y).max() <= (epsilon or 2e-7)


def test_derivatives_get_a_kernel_and_widths(lab):
    def rows(seed, count):
        for a, b in np.random.default_rng(seed).uniform(size=(count, 2)) * [1, 50]:
            yield from [
                ("value", a, b, np.sin(9 * a) + b / 50),
                ("d:a", a, b, 9 * np.cos(9 * a)),
                ("d:b", a, b, 0.02),
            ]

    def text(rows):
        return "kind,a,b,u\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)

    model = fit(lab, text(rows(0, 25)), functional="kind")
    assert "a length scale for each input" in lab.done.stderr
    new = list(rows(1, 40))
    assert_allclose(
        np.array(predict(lab, model, text(new)), float), [row[-1] for row in new], atol=0.01
    )


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1], [4]),
        ([1, 2], [4, 6]),
        ([1, 1, 1], [1, 2, 6]),
        (range(60), [7] * 60),
        (range(60), range(0, 120, 2)),
    ],
)
def test_degenerate_tables_get_a_sound_model(lab, x, y):
    found = predictions(lab, fitted(lab, x, y), x)
    assert rmse(found, y) <= np.std(y) * (1 + 1e-9 if len(y) < 9 else 1e-6) + 1e-9


@pytest.mark.parametrize("settings", [{}, {"learner": "greedy"}, {"learner": "klms"}])
def test_a_time_limit_gives_the_best_model_so_far(lab, settings):
    model, table = lab.path(".h5"), table_of(lab, *oracles.wavy(0, 3000))
    words = sets(settings | ({"sigma": 0.05} if settings else {}))
    assert "time ran out" in complaint(
        kernsieve("fit", table, "-o", model, "--max-time", "0.001s", *words)
    )
    assert len(read(model).get("weights", [])) < 1000
    assert np.isfinite(predictions(lab, model, normal(0, 5, 3))).all()


def test_a_tolerance_that_is_met_does_not_hide_the_time_limit(lab):
    words = ["--max-time", "0.0001s", "--set", "epsilon=0.5"]
    x = np.linspace(-1, 1, 600)
    table = table_of(lab, x, np.sin(3 * x))
    said = complaint(kernsieve("fit", table, "-o", lab.path(".h5"), *words))
    assert "best model so far" in said and "during validation" in said


def test_one_step_cannot_keep_to_a_time_limit(lab):
    words = ["--max-time", "1m", "--set", "learner=rff_ridge"]
    assert "time limit" in complaint(
        kernsieve("fit", table_of(lab, [1, 2], [1, 2]), "-o", lab.path(), *words, status=2)
    )


def test_flat_spells_do_not_make_a_stream_start_over(lab):
    sun = 100 * np.maximum(0, np.sin(2 * np.pi * np.arange(1900) / 144))
    sun *= 1 + 0.02 * normal(0, 1900)
    rows = "".join(f"{value}\n" for value in sun)
    found = np.loadtxt(io.StringIO(kernsieve("stream", "--set", "embed=5", input=rows).stdout))
    assert rmse(found[400:], sun[400:]) < 1.1 * rmse(sun[399:-1], sun[400:])
