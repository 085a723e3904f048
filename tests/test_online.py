"""The online family, classification and time series."""

import numpy as np
import oracles
import pytest
from harness import DIVERGED, EXPERIMENTS, FINISHED, SINGULAR, kernsieve, learner_names, read
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.interpolate import make_interp_spline
from table_files import answers, columns_file, fit, named


def predictions(results, config):
    return results[f"snapshots/config_{config}/predictions"]


@pytest.mark.parametrize(
    "twins",
    [
        ({"name": "qklms", "radius": 0}, "klms"),
        ({"name": "norma", "ridge": 0}, "klms"),
        ({"name": "rff_norma", "ridge": 0}, "rff_klms"),
        ({"name": "rff_rls", "features": 130}, {"name": "rff_ridge", "features": 130}),
        (
            {"name": "window_krls", "window": 600, "kernel": "matern12"},
            {"name": "interpolation", "ridge": 0.1},
        ),
        ({"name": "window_krls", "window": 600, "kernel": "matern12", "ridge": 0}, "interpolation"),
        (
            {"name": "krls_tracker", "budget": 600, "jitter": 0, "kernel": "matern12"},
            {"name": "interpolation", "ridge": 0.1},
        ),
    ],
)
def test_twins_agree(lab, twins):
    x, y = oracles.wavy(1, 700)
    x[9], y[9] = x[2], y[2]
    results = lab.learn(lab.table(x, y, train=600), *twins, snapshot=True)
    assert_allclose(predictions(results, 0), predictions(results, 1), atol=1e-10)


PULLS = {
    "squared": lambda f, y: y - f,
    "hinge": lambda f, y: y * (y * f < 1),
    "logistic": lambda f, y: y / (1 + np.exp(y * f)),
    "huber": lambda f, y: np.clip(y - f, -0.4, 0.4),
    "epsilon_insensitive": lambda f, y: np.sign(y - f) * (abs(y - f) > 0.4),
}


@pytest.mark.parametrize("loss", PULLS)
def test_norma_with_every_loss(lab, loss):
    x, y = oracles.wavy(2, 800)
    labels, signs = np.where(y > 0, 7, 3), np.where(y > 0, 1, -1)
    learner = {
        "name": ["norma", "rff_norma"],
        "sigma": 1,
        "step_size": 0.3,
        "ridge": 0.01,
        "loss": loss,
        "loss_width": 0.4,
    }
    results = lab.learn(lab.table(x, labels, task="classification"), learner, every=7)
    k, weights = oracles.gram("gaussian", 1, x, x[:600]), np.zeros(600)
    for t in range(600):
        pull = PULLS[loss](k[t] @ weights, signs[t])
        weights *= 1 - 0.3 * 0.01
        weights[t] = 0.3 * pull
    values = k[600:] @ weights
    assert_allclose(results["test_mse"][0, 0, -1], np.mean((values - signs[600:]) ** 2))
    rates = results["test_error_rate"][:, 0, -1]
    assert rates[0] == np.mean((values > 0) != (y[600:] > 0))
    assert abs(rates[1] - rates[0]) < 0.05


def features_of(model, x):
    stored = read(model)
    return np.sqrt(2 / len(stored["phases"])) * np.cos(x @ stored["frequencies"] + stored["phases"])


@pytest.mark.parametrize(
    ("rows", "forgetting", "sigma", "ridge"),
    [(3000, 0.9995, 5, 1e-4), (2500, 0.99, 2, 0.1), (400, 0.5, 1, 0.1), (11020, 0.9, 2, 0.1)],
)
def test_rff_rls_weighs_its_rows_exponentially(lab, rows, forgetting, sigma, ridge):
    """The prior fades too, and is raised to a tenth whenever it falls below a thousandth. Without
    that, 8000 equal rows would wind the covariance up by 0.9⁻⁸⁰⁰⁰, which is over 1e360."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 5))
    x[3000:11000] = x[0]
    y = x[:, 0] + 0.1 * x.sum(axis=1) ** 2 + 0.05 * random.normal(size=rows)
    table = columns_file(lab, **named("x", x), y=y)
    settings = {"sigma": sigma, "ridge": ridge, "forgetting": forgetting, "features": 150}
    model = fit(lab, table, learner="rff_rls", scale="none", **settings)
    prior = 1
    for _ in range(rows):
        prior = prior * forgetting if prior * forgetting >= 1e-3 else 0.1
    z, ages = features_of(model, x), forgetting ** np.arange(rows)[::-1]
    weights = np.linalg.solve((z.T * ages) @ z + prior * ridge * np.eye(150), (z.T * ages) @ y)
    assert_allclose(answers(lab, model, table)["prediction"], z @ weights, atol=1e-6)


def test_the_rule_of_forgetting_is_in_a_key_only_where_it_acts(lab):
    def key(**settings):
        learner = {"name": "rff_rls", "features": 10, **settings}
        return lab.learn({"name": "peaks", "samples": 20}, learner)["config_key"][0]

    assert key() == key(forgetting_rule="to_prior") == key(forgetting_rule="exponential")
    assert key(forgetting=0.9) == key(forgetting=0.9, forgetting_rule="exponential")
    assert key(forgetting=0.9) != key(forgetting=0.9, forgetting_rule="to_prior")
    assert key(tune=["forgetting"]) != key(tune=["forgetting"], forgetting_rule="to_prior")


def test_a_sweep_of_forgetting_varies_nothing_else(lab):
    learner = {"name": "rff_rls", "features": 10, "forgetting": [0.9, 1]}
    labels = lab.learn({"name": "peaks", "samples": 20}, learner)["label"]
    assert list(labels.astype(str)) == ["rff_rls forgetting=0.9", "rff_rls forgetting=1"]


def test_rff_rls_forgets_towards_its_prior(lab):
    """With many features it nears the exact Gaussian process that forgets in the same way."""
    x, y = oracles.wavy(3, 150, inputs=1)
    shared = {"sigma": 0.5, "forgetting": 0.9}
    results = lab.learn(
        lab.table(x, y),
        {
            "name": "rff_rls",
            "map": "quasi",
            "features": 1000,
            "forgetting_rule": "to_prior",
            **shared,
        },
        snapshot=True,
    )
    age = np.arange(112)
    k = oracles.gram("gaussian", 0.5, x, x[:112])
    weights = np.linalg.solve(
        k[:112] * 0.9 ** (abs(age - age[:, None]) / 2) + 0.1 * np.eye(112), y[:112]
    )
    assert_allclose(predictions(results, 0), k[112:] * 0.9 ** (age[::-1] / 2) @ weights, atol=0.01)


@pytest.mark.parametrize("name", learner_names())
def test_the_defaults_learn_a_real_table(lab, data, name):
    problem = {"name": "table", "file": "573_cpu_act.tsv.gz", "train": 1500}
    learner, metric, baseline = {"name": name}, "test_mse", "baseline_mse"
    if "pegasos" in name:
        problem |= {"file": "phoneme.tsv.gz", "task": "classification"}
        metric, baseline = "test_error_rate", "baseline_error_rate"
    if "(required)" in kernsieve("list", name).stdout:
        learner["epsilon"] = 5
    results = lab.learn(problem, learner, every=1500)
    assert results[metric][0, 0, -1] < 0.8 * results[baseline][0, 0]


@pytest.mark.parametrize("name", ["mackey_glass", "dodd_series"])
def test_online_auto_learns_a_generated_series(lab, name):
    results = lab.learn({"name": name, "samples": 600}, "online_auto", every=600)
    assert results["test_mse"][0, 0, -1] < 0.5 * results["baseline_mse"][0, 0]


@pytest.mark.parametrize("others", [[], [{"name": "rff_klms", "features": 7}]])
def test_a_study_gives_online_auto_the_size_of_its_model(lab, others):
    problem = {"name": "friedman", "samples": 50}
    results = lab.learn(problem, "online_auto", *others, every=50, models=True)
    about = kernsieve("info", lab.out / "models" / "config_0.h5").stdout
    assert f" {results['features'][0]:.0f} features" in about
    assert list(results["features"][1:]) == [7] * len(others)


def test_a_diverged_run_is_stored_and_the_study_goes_on(lab):
    results = lab.learn(
        "friedman",
        {"name": "norma", "step_size": 30},
        {"name": "lms", "step_size": 3, "normalized": False},
        "rff_klms",
        every=2,
    )
    assert_array_equal(results["status"][:, 0], [DIVERGED, DIVERGED, FINISHED])
    step = results["last_step"][0, 0]
    assert 2 < step < 20
    assert_array_equal(np.isnan(results["test_mse"][0, 0]), results["step"] >= step)
    assert f"diverged at step {step:.0f}" in lab.done.stdout


def test_identical_inputs_wind_nothing_up(lab):
    x = np.vstack([np.ones((100_000, 2)), [[-1, 0]] * 41])
    y = np.concatenate([np.full(100_000, 2.0), np.full(41, -1.0)])
    small = {"sigma": 1, "forgetting": 0.99}
    results = lab.learn(
        lab.table(x, y, train=100_040),
        {"name": "rff_rls", "features": 30, **small},
        {"name": "krls_tracker", "budget": 8, "jitter": [1e-6, 0], **small},
    )
    assert_array_equal(results["status"], FINISHED)
    assert np.all(results["rkhs_norm"] < 4)
    assert np.all(results["test_max_error"][:, 0, -1] < 0.05)


def test_a_full_learner_goes_on_learning(lab):
    problem = {"name": "drifting_sine", "samples": 3000, "switch_at": 1500, "noise_variance": 0.001}
    learners = [
        {"name": "window_krls", "window": 50},
        {"name": "norma", "window": 300, "ridge": 0.02},
        {"name": "krls_tracker", "budget": 20, "forgetting": 0.999},
        {"name": "budget_krls", "budget": 30, "ridge": 0.01},
    ]
    results = lab.learn(problem, *({**learner, "sigma": 0.1} for learner in learners), every=1500)
    assert_array_equal(results["support_vectors"][:, 0, -1], [50, 300, 20, 30])
    assert np.all(np.diff(results["updates"][:, 0]) > 0)
    x = np.linspace(0, 1, 1000)
    had_it_stopped = np.mean((np.sin(10 * x) - np.sin(12 * x)) ** 2)
    tracks = results["learner"] != b"budget_krls"  # which never prefers new rows; see the next test
    assert np.all(results["test_mse"][tracks, 0, -1] < had_it_stopped / 10)


def test_a_full_budget_keeps_the_rows_that_its_rule_names(lab):
    random = np.random.default_rng(0)
    x = random.uniform(size=(3100, 1))
    y = np.sin(np.where(np.arange(3100) < 1500, 10, 12) * x[:, 0]) + 0.03 * random.normal(size=3100)
    learner = {"name": "budget_krls", "sigma": 0.1, "budget": 30, "ridge": 0.01}
    results = lab.learn(lab.table(x, y, train=3000), learner, snapshot=True)

    def inverse(rows):
        return np.linalg.inv(
            oracles.gram("gaussian", 0.1, x[rows], x[rows]) + 0.01 * np.eye(len(rows))
        )

    kept = list(range(30))
    for row in range(30, 3000):
        q = inverse(kept := [*kept, row])
        del kept[np.argmin(np.abs(q @ y[kept]) / np.diag(q))]
    assert sum(row >= 1500 for row in kept) >= 10
    assert_array_equal(results["snapshots/config_0/centres"], x[kept])
    expected = oracles.gram("gaussian", 0.1, x[3000:], x[kept]) @ inverse(kept) @ y[kept]
    assert_allclose(results["snapshots/config_0/predictions"], expected, atol=1e-8)


def test_a_window_without_a_ridge_reports_a_contradiction(lab):
    assert (
        lab.learn(lab.table([0, 0, 1], [1, 2, 0], train=3), {"name": "window_krls", "ridge": 0})[
            "status"
        ]
        == SINGULAR
    )


def test_a_series_is_embedded_and_scaled_from_its_past_alone(lab):
    series = np.sin(np.arange(60.0)) + np.arange(60) / 30

    def run(values):
        problem = lab.table(
            np.arange(60), values, embed=3, horizon=2, train=40, scale="standard", shuffle="auto"
        )
        return lab.learn(problem, "klms", snapshot=True)

    plain, spiked = run(series), run(np.concatenate([series[:44], 1000 * series[44:]]))
    assert_allclose(plain["snapshots/config_0/test_inputs"][0], series[40:43])
    assert_allclose(plain["snapshots/config_0/test_targets"], series[44:])
    for name in ("sigma_used", "train_mse"):
        assert_array_equal(plain[name], spiked[name])


def test_mackey_glass_solves_its_equation(lab):
    results = lab.learn(
        {"name": "mackey_glass", "samples": 1, "embed": 12, "horizon": 2, "test_samples": 300},
        "lms",
        snapshot=True,
    )
    x, y = (results[f"snapshots/config_0/test_{name}"] for name in ("inputs", "targets"))
    assert_array_equal(x[2:, -1], y[:-2])
    series = x[:, 0]
    spline = make_interp_spline(6.0 * np.arange(300), series, k=7)

    def slope(t, value):
        return 0.2 * spline(t - 30) / (1 + spline(t - 30) ** 10) - 0.1 * value

    solved = solve_ivp(
        slope, (120, 1600), [series[20]], t_eval=6.0 * np.arange(20, 260), rtol=1e-6, max_step=1
    )
    assert np.sqrt(np.mean((solved.y[0] - series[20:260]) ** 2)) < 0.05 * series.std()


def test_figure_1_errors_fall_as_the_variance_says(lab):
    results = lab.run(
        EXPERIMENTS / "kernel-approximation.yaml",
        "--set",
        "learners.features=[100,1000]",
        "--set",
        "trials=300",
    )
    phase, pairs, quasi = results["test_mse"][:, :, 0].mean(1).reshape(3, 2) * [100, 1000]
    k = np.exp(-(np.linspace(-5, 5, 201) ** 2) / 2)
    assert_allclose(phase, np.mean(1 + k**4 / 2 - k**2), rtol=0.15)
    assert_allclose(pairs, np.mean(1 + k**4 - 2 * k**2), rtol=0.15)
    assert np.all(quasi < pairs / 3)


@pytest.mark.parametrize(
    ("settings", "learner", "cause"),
    [
        ({"task": "classification"}, {"name": "pegasos", "ridge": 0}, "1/(ridge * t)"),
        ({}, {"name": "norma", "step_size": 0.5, "ridge": 2}, "below 1"),
        ({}, {"name": "norma", "loss": "hinge"}, "regression"),
        ({}, "rff_pegasos", "regression"),
        ({"embed": 2, "shuffle": True}, "klms", "never shuffled"),
        ({"horizon": 2}, "klms", "needs embed"),
    ],
)
def test_refusals(lab, settings, learner, cause):
    assert cause in lab.refusal(
        {"problem": lab.table([0, 1, 2, 2], [0, 1, 0, 1], **settings), "learners": learner}
    )


@pytest.mark.parametrize(
    "name",
    [
        "forgetting",
        "growth-sine",
        "growth-laser",
        "growth-census",
        "pima",
        "bias-variance",
        "support-vectors",
        "friedman-greedy",
        "census-patches",
        "error-against-rows",
        "peaks-gradients",
        "drifting-sine-timing",
    ],
)
def test_the_shipped_studies_run(lab, data, name):
    smaller = {
        "growth-laser": "problem.train=200",
        "growth-census": "problem.train=200",
        "census-patches": "problem.train=200",
        "pima": "problem.file=phoneme.tsv.gz",
    }.get(name, "problem.samples=200")
    results = lab.run(
        EXPERIMENTS / f"{name}.yaml",
        "--set",
        "trials=1",
        "--set",
        smaller,
        "--set",
        "record.every=100",
    )
    assert np.isfinite(results["test_mse"][:, 0, -1]).all()


@pytest.mark.parametrize("threshold", [0.02, 0.5])
def test_krls_is_least_squares_on_the_coordinates_at_arrival_in_blocks_of_any_size(lab, threshold):
    """New centres come in the midst of blocks, and fill several panels."""
    x, y = oracles.wavy(0, 900, inputs=4)
    train, sigma = 800, 0.8
    gram = np.exp(-(((x[:, None] - x[None]) / sigma) ** 2).sum(2) / 2)
    centres, factor, rows = [], np.zeros((train, train)), np.zeros((train, train))
    for i in range(train):
        m = len(centres)
        z = rows[i, :m] = np.linalg.solve(factor[:m, :m], gram[centres, i])
        if 1 - z @ z > threshold:
            rows[i, m] = np.sqrt(1 - z @ z)
            factor[m] = rows[i]
            centres.append(i)
    m = len(centres)
    weights = np.linalg.solve(factor[:m, :m].T, np.linalg.lstsq(rows[:, :m], y[:train])[0])
    expected = np.mean((gram[train:, centres] @ weights - y[train:]) ** 2)

    problem = lab.table(x, y, train=train)
    learner = {"name": "krls", "sigma": sigma, "threshold": threshold}
    found = [lab.learn(problem, learner, every=every) for every in (1, 7, train)]
    assert found[0]["support_vectors"][0, 0, -1] == m > 64
    assert_allclose(found[0]["test_mse"][0, 0, -1], expected, rtol=1e-8)
    for metric in ("test_mse", "train_mse"):
        assert len({results[metric][0, 0, -1] for results in found}) == 1
