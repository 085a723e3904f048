"""Kernels that a plug-in adds."""

import numpy as np
import oracles
import pytest
from harness import complaint, kernsieve, learner_names, small_settings
from numpy.testing import assert_allclose
from plugin_files import KERNELS_IN_C, KLMS_IN_C, write
from scipy.spatial.distance import cdist

X, Y = oracles.wavy(2, 260)
GAUSSIANS = """#include <kernsieve/plugin.h>
#include <math.h>
static double radial(double r, size_t n) { return exp(-r * r / 2); }
static double slope(double r, size_t n) { return -r * exp(-r * r / 2); }
static double one(double p) { return 1; }
static double pair(const double *a, const double *b, size_t n, double sigma) {
    double s = 0;
    for (size_t k = 0; k < n; k++) s += (a[k] - b[k]) * (a[k] - b[k]);
    return exp(-s / sigma / sigma / 2);
}
static double four(const double *a, const double *b, size_t n, double sigma) {
    return 4 * pair(a, b, n, sigma);
}
KSV_PLUGIN(KSV_KERNELS({.name = "round", .radial = radial, .derivative = slope, .mixing = one},
                       {.name = "pair", .value = pair}, {.name = "four", .value = four}));
"""


def learn(lab, source, *learners, train=200, **record):
    write(lab.folder, k_c=source)
    study = {"plugins": ["k.c"], "problem": lab.table(X, Y, train=train), "record": record}
    return lab.run(study | {"learners": list(learners)})


def last(curves):
    return np.array([curve[np.isfinite(curve)][-1] for curve in curves[:, 0]])


def test_every_learner_with_centres_takes_both_forms(lab):
    names = [n for n in learner_names() if "\n  degree (" in kernsieve("list", n).stdout]
    names.remove("pegasos")
    kernels = {"kernel": ["gaussian", "round", "pair"]}
    learners = [{"name": n} | small_settings(n) | kernels for n in names]
    results = learn(lab, GAUSSIANS, *learners, train=70, every=70)
    assert len(names) > 25
    for metric in "test_mse", "rkhs_norm":
        found = last(results[metric]).reshape(-1, 3)
        assert_allclose(found[:, 1:], found[:, [0, 0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "plain", "scaled"),
    [
        ("klms", {"step_size": 0.4}, {"step_size": 0.1}),
        ("sparse_klms", {"step_size": 0.4, "threshold": 0.1}, {"step_size": 0.1, "threshold": 0.4}),
        ("krls", {"threshold": 0.1}, {"threshold": 0.4}),
        ("knlms", {"ridge": 0.1}, {"ridge": 1.6}),
        ("multikernel_knlms", {"ridge": 0.1}, {"ridge": 1.6}),
        ("kapsm", {"window": 30}, {"window": 30}),
        ("phypass", {}, {}),
        ("budget_krls", {"budget": 30, "ridge": 0.1}, {"budget": 30, "ridge": 0.4}),
        ("extended_krls", {"ridge": 0.1}, {"ridge": 0.4}),
        ("relaxed", {"epsilon": 0.2}, {"epsilon": 0.2}),
        ("patches", {"patch_size": 32, "ridge": 0.1}, {"patch_size": 32, "ridge": 0.4}),
    ],
)
def test_four_times_the_kernel_is_the_same_function_of_half_the_norm(lab, name, plain, scaled):
    common = {"name": name, "sigma": 1}
    pair = common | plain | {"kernel": "gaussian"}, common | scaled | {"kernel": "four"}
    results = learn(lab, GAUSSIANS, *pair, every=200)
    assert_allclose(*results["test_mse"][:, 0, -1], rtol=1e-7)
    assert_allclose(*results["rkhs_norm"][:, 0, -1] * [1, 2], rtol=1e-7)


def test_a_row_at_which_the_kernel_is_0_teaches_nothing(lab):
    write(lab.folder, k_c=KERNELS_IN_C.replace("ksv->exp(product / (sigma * sigma))", "product"))
    x = np.vstack([np.zeros(3), X])
    problem = lab.table(x, x @ [1, 2, 3], train=200)
    learner = {"name": "kapsm", "kernel": "growing", "step_size": 1.5}
    results = lab.run({"plugins": ["k.c"], "problem": problem, "learners": [learner]})
    assert results["test_mse"][0, 0, -1] < 1e-6


def test_the_manuals_kernels(lab):
    ridge = {"name": "interpolation", "kernel": ["cauchy", "growing"], "sigma": 2, "ridge": 0.1}
    errors = learn(lab, KERNELS_IN_C, ridge, {"name": "auto", "kernel": "cauchy"})
    errors = errors["test_mse"][:, 0]
    for error, k in zip(
        errors, (1 / (1 + cdist(X, X) ** 2 / 4), np.exp(X @ X.T / 4)), strict=False
    ):
        f = k[200:, :200] @ np.linalg.solve(k[:200, :200] + 0.1 * np.eye(200), Y[:200])
        assert_allclose(error[0], np.mean((f - Y[200:]) ** 2), rtol=1e-8)
    assert np.nanmin(errors[2]) < errors[0, 0]
    assert kernsieve("check", lab.folder / "k.c").stdout.count("  ok ") == 6


def test_random_features_approach_the_kernel(lab):
    write(lab.folder, k_c=KERNELS_IN_C)
    learner = {
        "name": "rff_klms",
        "kernel": "cauchy",
        "sigma": 1,
        "step_size": 1,
        "features": 40000,
    }
    problem = {"name": "kernel_impulse", "kernel": ["cauchy", "gaussian"]}
    results = lab.run({"plugins": ["k.c"], "problem": problem, "trials": 3, "learners": [learner]})
    right, wrong = results["test_max_error"][:, :, 0]
    assert right.max() < 0.03 < 0.1 < wrong.min()


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("return 1 / (1 + r * r)", "return r < 1", "negative eigenvalue"),
        ("a[k] * b[k]", "a[k] * b[0]", "the other order"),
        ("return -2 * r", "return -r", "a difference gives"),
        ("sqrt(-2 *", "sqrt(-3 *", "they give"),
    ],
)
def test_check_finds_a_wrong_kernel(lab, right, wrong, hint):
    write(lab.folder, k_c=KERNELS_IN_C.replace(right, wrong))
    assert hint in kernsieve("check", lab.folder / "k.c", status=1).stdout


def test_a_model_needs_its_plugin_and_refuses_what_the_kernel_lacks(lab):
    write(lab.folder, k_c=KERNELS_IN_C, other_c=KERNELS_IN_C + "/* edited */")
    table, model, plugin = lab.folder / lab.table(X, Y)["file"], lab.path(".h5"), lab.folder / "k.c"
    words = "--set", "learner=window_krls", "--set", "kernel=growing", "--plugin", plugin
    kernsieve("fit", table, "-o", model, *words)
    predicted = kernsieve("predict", model, table, "--interval", 0.9, "--plugin", plugin).stdout
    assert len(predicted.splitlines()) == 261
    for words, hint in [
        (("predict", model, table), "made with the plug-in k.c"),
        (("predict", model, table, "--plugin", lab.folder / "other.c"), "SHA-256"),
        (("predict", model, table, "--gradient", "--plugin", plugin), "growing has no derivative"),
        (("export", model, "-o", lab.path(".c"), "--plugin", plugin), "growing cannot be exported"),
    ]:
        assert hint in complaint(kernsieve(*words, status=2))


def test_an_edit_renews_only_the_runs_that_use_the_kernel(lab):
    learners = (
        {"name": "klms", "kernel": ["gaussian", "cauchy"]},
        {"name": "qklms", "tune": {"kernel": ["matern12", "cauchy"]}},
    )
    first = learn(lab, KERNELS_IN_C, *learners)
    kernsieve("verify", lab.out, "--plugin", lab.folder / "k.c")
    assert "made with the plug-in" in complaint(kernsieve("verify", lab.out, status=2))
    second = learn(lab, KERNELS_IN_C + "/* edited */", *learners)
    assert list(first["config_key"] == second["config_key"]) == [True, False, False]


def test_a_learner_in_c_takes_a_kernel_whose_diagonal_is_not_1(lab):
    write(lab.folder, klms_c=KLMS_IN_C)
    settings = {"kernel": "polynomial", "degree": 2, "step_size": 0.05}
    study = {"plugins": ["klms.c"], "problem": lab.table(X, Y, train=200)}
    results = lab.run(study | {"learners": {"name": ["klms", "my_klms"]} | settings})
    for metric in "test_mse", "rkhs_norm":
        assert_allclose(*results[metric], rtol=1e-12)
