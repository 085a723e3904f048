"""Wendland's kernels, the polynomial, the beta rule, and what a kernel lacks."""

import kernsieve as ks
import numpy as np
import oracles
import pytest
from harness import assert_same_bits, kernsieve, learner_names, read, small_settings
from numpy.testing import assert_allclose, assert_array_equal

WENDLAND = ["wendland0", "wendland2", "wendland4"]
X, Y = oracles.wavy(5, 260)
TRAIN, TEST = slice(200), slice(200, None)


def model_of(learner, x=X[TRAIN], y=Y[TRAIN], **settings):
    return ks.Regressor(learner, scale="none", shuffle=False, **settings).fit(x, y)


def terms_of(lab, model):
    path = lab.path(".h5")
    model.save(path)
    stored = read(path)
    return stored["centres"], stored["weights"]


def test_wendland2_in_the_plane():
    r = np.linspace(0, 1.5, 31)
    model = model_of("klms", np.zeros((1, 2)), [1.0], kernel="wendland2", sigma=2, step_size=1)
    found = model.predict(2 * np.outer(r, [0.6, 0.8]))
    assert_allclose(found, np.maximum(1 - r, 0) ** 4 * (4 * r + 1), atol=1e-15)


@pytest.mark.parametrize("inputs", [1, 2, 3, 8, 41])
@pytest.mark.parametrize("kernel", [*WENDLAND, "polynomial"])
def test_ridge_regression_is_a_direct_solve(kernel, inputs):
    x, y = oracles.wavy(inputs, 130, inputs)
    sigma = 2.0 * inputs**0.5
    k = oracles.gram(kernel, sigma, x, x[:100], degree=4)
    model = model_of(
        "interpolation", x[:100], y[:100], kernel=kernel, sigma=sigma, ridge=0.01, degree=4
    )
    expected = k[100:] @ np.linalg.solve(k[:100] + 0.01 * np.eye(100), y[:100])
    assert_allclose(model.predict(x[100:]), expected, atol=1e-9)


def test_greedy_stops_at_the_dimension_of_the_polynomials():
    y = 1 + X[:, 0] * X[:, 1] - X[:, 2] ** 2
    model = model_of("greedy", y=y[TRAIN], kernel="polynomial", degree=2, rule="p")
    assert model.size_ == 10
    assert_allclose(model.predict(X[TEST]), y[TEST], atol=1e-9)


CENTRE_LEARNERS = [
    name for name in learner_names() if "\n  degree (" in kernsieve("list", name).stdout
]


@pytest.mark.parametrize(
    "name",
    sorted(set(CENTRE_LEARNERS) - {"patches", "pegasos", "mixture_klms", "multikernel_knlms"}),
)
def test_the_norm_where_the_diagonal_is_not_1(lab, name):
    settings = small_settings(name) | {"kernel": "polynomial", "sigma": 2, "degree": 6}
    settings |= {"step_size": 1e-4} if "\n  step_size (" in kernsieve("list", name).stdout else {}
    settings |= {"epsilon": 0.2} if name == "greedy" else {}
    results = lab.learn(lab.table(X[:70], Y[:70], train=60), {"name": name} | settings)
    centres, weights = terms_of(lab, model_of(name, X[:60], Y[:60], **settings))
    k = oracles.gram("polynomial", 2, centres, centres, degree=6)
    norms = results["rkhs_norm"][0, 0]
    assert_allclose(norms[np.isfinite(norms)][-1] ** 2, weights @ k @ weights, rtol=1e-6)


@pytest.mark.parametrize("beta", [0.2, 0.75, 1.5, 6])
def test_the_beta_rule_picks_as_numpy_does(lab, beta):
    k = oracles.gram("matern32", 1, X[TRAIN], X[TRAIN])
    chosen, weights = oracles.greedy(k, Y[TRAIN], 60, rule=beta)
    model = model_of("greedy", kernel="matern32", sigma=1, max_steps=60, rule="beta", beta=beta)
    centres, found = terms_of(lab, model)
    assert_array_equal(centres, X[chosen])
    assert_allclose(found, weights, rtol=1e-7)


def test_beta_contains_the_named_rules(lab):
    learners = (
        {"name": "greedy", "rule": ["p", "f_times_p", "f"]},
        {"name": "greedy", "rule": "beta", "beta": [0, 0.5, 1]},
    )
    errors = lab.learn(lab.table(X, Y, train=200), *learners)["test_mse"]
    assert_array_equal(errors[:3], errors[3:])


def test_any_count_of_ranks_gives_the_same_results(lab):
    learner = {"name": "greedy", "kernel": ["wendland2", "polynomial"], "rule": "beta", "beta": 0.8}
    study = {
        "problem": {"name": "friedman", "samples": 900},
        "trials": 1,
        "learners": [learner | {"max_steps": 80}],
    }
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


def test_tuning_tries_new_kernels_only_where_they_are_listed(lab):
    y = 1 + X[:, 0] * X[:, 1] ** 2
    listed = {"name": "greedy", "tune": {"kernel": ["gaussian", "polynomial"], "degree": [1, 3]}}
    results = lab.learn(
        lab.table(X, y, train=200), listed, {"name": "greedy", "max_steps": 25, "tune": ["kernel"]}
    )
    assert results["kernel_used"][0, 0] == 8
    assert results["degree_used"][0, 0] == 3
    assert results["kernel_used"][1, 0] < 5


def test_beta_is_tuned_over_its_range(lab):
    learner = {"name": "greedy", "max_steps": 30, "rule": "beta", "tune": ["beta"]}
    assert 0 <= lab.learn(lab.table(X, Y, train=200), learner)["beta_used"][0, 0] <= 20


@pytest.mark.parametrize("inputs", [2, 10, 30])
@pytest.mark.parametrize(
    ("own", "like"), [*zip(WENDLAND, ["matern12", "matern32", "matern52"], strict=True)]
)
def test_the_usual_support_does_as_well_as_materns_length_scale(own, like, inputs):
    x = np.random.default_rng(inputs).normal(size=(500, inputs))
    y = x[:, 0] + np.sin(x[:, 1])
    models = (ks.Regressor("interpolation", kernel=k).fit(x[:300], y[:300]) for k in (own, like))
    found, expected = (model.score(x[300:], y[300:]) for model in models)
    assert found > expected - 0.03


@pytest.mark.parametrize("name", ["klms", "norma", "qklms", "kapa", "nystrom_klms"])
@pytest.mark.parametrize("inputs", [1, 3])
def test_the_usual_step_is_stable_with_the_polynomial(name, inputs):
    x = np.random.default_rng(inputs).lognormal(size=(1000, inputs))
    model = ks.Regressor(name, kernel="polynomial").fit(x, np.log(x[:, 0]))
    assert model.score(x, np.log(x[:, 0])) > -0.1


def test_error_bars_where_the_diagonal_is_huge_and_a_refusal_where_it_overflows():
    y = X[:, 0] ** 2 * X[:, 1]
    model = model_of(
        "interpolation", 100 * X[TRAIN], y[TRAIN], kernel="polynomial", degree=4, sigma=1
    )
    assert np.isfinite(model.predict_interval(100 * X[TEST])).all()
    with pytest.raises(ValueError, match="exceeds 1e100"):
        model_of("greedy", kernel="polynomial", degree=100, sigma=0.01)


@pytest.mark.parametrize("kernel", WENDLAND)
def test_auto_and_streams_choose_a_support(kernel):
    x, y = oracles.wavy(3, 700, noise=0.01)
    batch = ks.Regressor(kernel=kernel).fit(x[:600], y[:600])
    stream = ks.Regressor("krls", kernel=kernel)
    for row in range(600):
        stream.partial_fit(x[row : row + 1], y[row : row + 1])
    assert batch.score(x[600:], y[600:]) > 0.95
    assert stream.score(x[600:], y[600:]) > 0.8


@pytest.mark.parametrize(
    ("learner", "hint"),
    [
        ({"name": "rff_klms", "kernel": "wendland2"}, "wendland2 has no random features"),
        ({"name": "raker", "kernel": "polynomial"}, "polynomial has no random features"),
        ({"name": "auto", "kernel": "polynomial"}, "polynomial has no derivative by distance"),
        ({"name": "greedy", "beta": 0.3}, "set both"),
        ({"name": "greedy", "kernel": "polynomial", "degree": 1.5}, "a whole number"),
    ],
)
def test_refusals(lab, learner, hint):
    assert hint in lab.refusal({"problem": "peaks", "learners": [learner]})
