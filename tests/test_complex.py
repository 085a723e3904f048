"""The filters of complex signals against NumPy's complex arithmetic, and complex_channel."""

import pickle

import numpy as np
import oracles
import pytest
from harness import COMPLEX_LEARNERS, assert_same_bits, complaint, kernsieve, read, sets
from kernsieve import Regressor
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named
from test_export import check_model

ROWS, SIGMA = 600, 1.5
X = np.random.default_rng(0).normal(size=(ROWS + 40, 4)) * [0.7, 0.4, 0.5, 0.5]
Z = X.view(complex)
D = np.sin(Z[:, 0]) + (0.3 - 0.5j) * Z[:, 1].conj()
Y = D[:, None].view(float)
WEIGHTS = np.random.default_rng(1).uniform(0.5, 1.5, ROWS)
TARGETS = {"targets": "[y1, y2]"}
each_learner = pytest.mark.parametrize("name", COMPLEX_LEARNERS)


def table_of(lab, x=X[:ROWS], y=Y[:ROWS], **more):
    return columns_file(lab, **named("x", x), **named("y", y), **more)


def gram(name, model, x):
    if name == "complex_rff_klms":
        psi = np.cos(x @ model["frequencies"] + model["phases"])
        return psi @ psi.T * 2 / psi.shape[1]
    if name == "complexified_klms":
        return oracles.gram("gaussian", SIGMA, x, x)
    z = np.ascontiguousarray(x).view(complex)
    return np.exp(-((z[:, None] - z.conj()) ** 2).sum(2) / (2 * SIGMA**2))


def klms(name, k, targets, steps):
    """The predictions on the way and then for the new rows, and the norm."""
    weights, values = np.zeros(len(k), complex), np.zeros(ROWS, complex)
    for t in range(ROWS):
        values[t] = k[t] @ weights
        weights[t] = steps[t] * (targets[t] - values[t]) / (1 if "rff" in name else k[t, t])
    return values, k[ROWS:] @ weights, np.sqrt((weights.conj() @ k @ weights).real)


def answered(lab, model):
    found = answers(lab, model, columns_file(lab, **named("x", X[ROWS:])))
    return found["y1"] + 1j * found["y2"]


@each_learner
def test_a_stream_a_fit_and_a_study_against_numpy(lab, name):
    learner = {"sigma": SIGMA, "step_size": 0.5, "step_decay": 0.1}
    problem = {"weight": "w", "scale": "none", **TARGETS}
    settings, model = {"learner": name} | learner | problem, lab.path(".h5")
    header, *lines = table_of(lab, w=WEIGHTS).read_text().splitlines(True)
    first = kernsieve("stream", "-o", model, *sets(settings), input=header + "".join(lines[:270]))
    rest = kernsieve("stream", "--model", model, "-o", model, input=header + "".join(lines[270:]))
    printed = first.stdout.split()[-270:] + rest.stdout.split()[-330:]
    steps = 0.5 * WEIGHTS / np.arange(1, ROWS + 1) ** 0.1
    values, later, norm = klms(name, gram(name, read(model), X), D, steps)
    assert_allclose(np.loadtxt(printed, delimiter=",") @ [1, 1j], values, atol=1e-11)
    assert_allclose(answered(lab, model), later, atol=1e-11)
    fitted = fit(lab, table_of(lab, w=WEIGHTS), shuffle=False, **settings)
    assert_allclose(answered(lab, fitted), later, atol=1e-11)

    table = table_of(lab, X, Y, w=np.append(WEIGHTS, np.ones(40)))
    problem |= {"name": "table", "file": table.name, "train": ROWS, "shuffle": False}
    results = lab.learn(problem | {"targets": ["y1", "y2"]}, {"name": name} | learner, every=ROWS)
    assert_allclose(results["test_mse"][0, 0], np.mean(abs(D[ROWS:] - later) ** 2) / 2)
    assert_allclose(results["rkhs_norm"][0, 0], norm)
    assert results["support_vectors"][0, 0] == (0 if "rff" in name else ROWS)


@each_learner
def test_both_parts_share_a_scale_even_if_one_is_constant(lab, name):
    x = X * [3, 1, 50, 0] + [1, -2, 0, 7]
    model = Regressor(learner=name, sigma=SIGMA, step_size=0.5, shuffle=False)
    model.fit(x[:ROWS], Y[:ROWS]).save(path := lab.path(".h5"))
    scales = np.sqrt(x[:ROWS].var(0).reshape(2, 2).mean(1)).repeat(2)
    k, mean = gram(name, read(path), (x - x[:ROWS].mean(0)) / scales), D[:ROWS].mean()
    expected = klms(name, k, D - mean, np.full(ROWS, 0.5))[1] + mean
    assert_allclose(model.predict(x[ROWS:]) @ [1, 1j], expected, atol=1e-10)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), model.predict(x))


@each_learner
def test_export_and_gradients(lab, name):
    check_model(lab, X[:60] * [1, 2, 30, 10], Y[:60], X[60:66], learner=name, **TARGETS)


@pytest.mark.parametrize(
    ("name", "twin"), [("complexified_klms", "klms"), ("complex_rff_klms", "rff_klms")]
)
def test_a_real_kernel_filters_each_part_alone(lab, name, twin):
    problem = {"name": "complex_channel", "samples": 300, "test_samples": 40}
    results = lab.learn(problem, {"name": [name, twin], "sigma": 3}, every=150)
    assert_allclose(*results["test_mse"], rtol=1e-12)


@each_learner
@pytest.mark.parametrize(
    ("columns", "settings", "hint"),
    [
        ({"x5": X[:30, 0]}, TARGETS, "their count is 5"),
        ({}, {"target": "y1", "ignore": "y2"}, "the count of targets is 1"),
        ({"x5": X[:30, 0], "x6": X[:30, 1]}, {"targets": "[y1, y2, x5, x6]"}, "targets is 4"),
        ({"kind": list("abcd" * 8)[:30]}, TARGETS, "'kind' is a category"),
    ],
)
def test_columns_that_are_no_pairs_are_refused(lab, name, columns, settings, hint):
    table, words = table_of(lab, X[:30], Y[:30], **columns), sets({"learner": name} | settings)
    assert hint in complaint(kernsieve("fit", table, "-o", lab.path(".h5"), *words, status=2))


@each_learner
def test_a_stream_that_adapts_keeps_the_pairs(lab, name):
    x, units = X[:200], np.array([3, 1, 50, 20])
    model = Regressor(learner=name).partial_fit(x * units, Y[:200])
    assert model.score(X[ROWS:] * units, Y[ROWS:]) > 0.5
    model.save(path := lab.path(".h5"))
    scales = np.sqrt((x[:128] * units).var(0).reshape(2, 2).mean(1)).repeat(2)
    assert_allclose(read(path)["encoding/scale"][:4], scales)
    if name == "pure_complex_klms":  # the Cauchy-Riemann equations
        steps, point = 1e-5 * np.eye(4), x[0] * units
        u, v = (model.predict(point + steps) - model.predict(point - steps)).T
        assert_allclose([u[::2], u[1::2]], [v[1::2], -v[::2]], rtol=1e-5)


@pytest.mark.parametrize("rho", [0.5**0.5, 0.1])
def test_the_channel(lab, rho):
    problem = {"name": "complex_channel", "samples": 1, "test_samples": 4000, "snr_db": 16}
    results = lab.learn(problem | {"rho": rho}, {"name": "lms"}, snapshot=True)
    r, s = (results[f"snapshots/config_0/test_{name}"] for name in ("inputs", "targets"))
    assert_allclose(s.std(0), [0.7 * np.sqrt(1 - rho**2), 0.7 * rho], rtol=0.05)
    r, s = r.view(complex), s.view(complex)[:, 0]
    assert_array_equal(r[1:, :-1], r[:-1, 1:])
    t = (-0.9 + 0.8j) * s[1:] + (0.6 - 0.7j) * s[:-1]
    clean = t + (0.1 + 0.15j) * t**2 + (0.06 + 0.05j) * t**3
    assert 10 * np.log10(np.mean(abs(clean) ** 2) / np.var(r[1:, 2] - clean)) == pytest.approx(
        16, abs=0.3
    )


def test_any_count_of_ranks_gives_the_same_bits(lab):
    problem = {"name": "complex_channel", "samples": 300, "test_samples": 40}
    learners = [{"name": COMPLEX_LEARNERS}, {"name": "greedy", "max_steps": 10}]
    study = {"problem": problem, "learners": learners, "record": {"every": 150}}
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 2, ranks=2))
