"""Poisson problems and Hermite interpolation."""

import numpy as np
import oracles
import pytest
from harness import EXPERIMENTS, complaint, kernsieve
from numpy.testing import assert_allclose
from table_files import fit, predict

GREEDY = {"name": "greedy", "kernel": "gaussian", "sigma": 0.3}


def test_the_poisson_figures(lab):
    results = lab.run(EXPERIMENTS / "poisson-rules.yaml", "--set", "learners.rule=f")
    errors = results["test_max_error"][0][:, np.searchsorted(results["step"], [100, 150, 200])]
    assert np.all(errors < 3 * np.array([8e-4, 2e-5, 7e-7]))


def corner(x, y):
    return np.hypot(x, y) ** (2 / 3) * np.sin(2 / 3 * (np.arctan2(y, x) % (2 * np.pi)))


def smooth(x, y, *z):
    wave = np.sin(np.pi * x) * np.sin(2 * np.pi * y)
    return wave * np.sin(np.pi * z[0]) + np.exp(x * y * z[0]) if z else wave + np.exp(x * y)


@pytest.mark.parametrize(
    ("settings", "solution", "is_inside"),
    [
        ({"domain": "disc"}, smooth, lambda x, y: np.hypot(x, y) < 1),
        ({"domain": "l_shape"}, corner, lambda x, y: (x < 0) | (y > 0)),
        ({"domain": "cube"}, smooth, lambda x, y, z: z > 0),
        ({"solution": "quadratic"}, lambda x, y: x * x + y * y, lambda x, y: x > 0),
    ],
)
def test_every_domain_converges_to_its_solution(lab, settings, solution, is_inside):
    learner = {
        "name": "greedy",
        "kernel": "inverse_multiquadric",
        "sigma": 1,
        "max_steps": 600,
        "rule": "f_times_p",
    }
    results = lab.learn({"name": "poisson", "boundary": 1000, **settings}, learner, snapshot=True)
    points = results["snapshots/config_0/test_inputs"].T
    assert is_inside(*points).all()
    assert_allclose(results["snapshots/config_0/test_targets"], solution(*points), atol=1e-14)
    share = 2e-2 if solution is corner else 1e-4  # no smooth kernel can follow the corner
    assert results["test_mse"][0, 0, -1] < share * results["baseline_mse"][0, 0]


def test_every_learner_that_takes_functionals_solves_it(lab):
    shared = {"kernel": "inverse_multiquadric", "sigma": 0.5}
    results = lab.learn(
        {"name": "poisson", "interior": 700, "boundary": 150},
        {"name": ["relaxed", "relaxed_greedy", "relaxed_online"], "epsilon": 1e-3, **shared},
        {"name": "interpolation", "ridge": 1e-9, **shared},
        {"name": "greedy", "refit_ridge": 1e-9, "max_steps": 150, **shared},
    )
    assert np.all(results["test_max_error"][:, 0, -1] < 0.03)
    assert_allclose(*results["rkhs_norm"][:2, 0, -1], rtol=1e-7)


def test_gradients_help_on_peaks(lab):
    results = lab.run(EXPERIMENTS / "peaks-gradients.yaml", "--set", "problem.samples=200")
    without, with_gradients = np.median(results["test_mse"][:, :, -1], 1)
    assert with_gradients < without / 10


def cloud(lab, rows, **settings):
    path = lab.path(".csv")
    path.write_text(
        "x,y,u,kind\n" + "".join(f"{x!r},{y!r},{u!r},{kind}\n" for x, y, u, kind in rows)
    )
    return {"name": "table", "file": path.name, "functional": "kind", **settings}


def stretched_rows(seed, count, kinds):
    """u = 50 + sin(x/30 + y) on a long strip."""
    random, rows = np.random.default_rng(seed), []
    for i in range(count):
        x, y, kind = random.uniform(100, 160), random.uniform(0, 2), kinds[i % len(kinds)]
        if kind == "edge":
            x, y, kind = (
                *[(100, y), (160, y), (x, 0), (x, 2), (x, 0), (x, 2)][random.integers(6)],
                "value",
            )
        s, c = np.sin(x / 30 + y), np.cos(x / 30 + y)
        rows.append(
            (
                x,
                y,
                float(
                    {"value": 50 + s, "d:x": c / 30, "d:y": c, "laplacian": -s * (1 + 1 / 900)}[
                        kind
                    ]
                ),
                kind,
            )
        )
    return rows


@pytest.mark.parametrize("kinds", [["value", "d:x", "d:y"], ["edge", "laplacian"]])
def test_scaling_never_changes_the_equation(lab, kinds):
    tests = stretched_rows(1, 90, ["value", "d:x", "d:y"])
    problem = cloud(lab, stretched_rows(0, 900, kinds), test_file=cloud(lab, tests)["file"])
    sigma = 0.2 if "edge" in kinds else 2
    results = lab.learn(
        problem,
        {
            "name": "greedy",
            "kernel": "gaussian",
            "sigma": sigma,
            "rule": "f_times_p",
            "ridge": 1e-12,
        },
        snapshot=True,
    )
    expected = [row[2] for row in tests]
    assert_allclose(results["snapshots/config_0/test_targets"], expected, atol=1e-12)
    assert_allclose(results["snapshots/config_0/predictions"], expected, atol=2e-3)


def test_hermite_interpolation_is_the_direct_solve(lab):
    x, test = np.array([0.0, 0.7, 1.5]), np.array([0.3, 1.1])
    rows = [
        (float(p), 0, float(f(p)), kind)
        for f, kind in [(np.sin, "value"), (np.cos, "d:x")]
        for p in x
    ]
    problem = cloud(
        lab,
        [*rows, *((float(p), 0, 0, "value") for p in test)],
        train=6,
        shuffle=False,
        scale="none",
        ignore=["y"],
    )
    results = lab.learn(
        problem, {"name": "interpolation", "kernel": "gaussian", "sigma": 1}, snapshot=True
    )
    d = np.concatenate([x, test])[:, None] - x
    k = oracles.PROFILES["gaussian"](d)
    weights = np.linalg.solve(
        np.block([[k[:3], (d * k)[:3]], [-(d * k)[:3], ((1 - d * d) * k)[:3]]]),
        [row[2] for row in rows],
    )
    assert_allclose(
        results["snapshots/config_0/predictions"], np.hstack([k, d * k])[3:] @ weights, rtol=1e-11
    )


@pytest.mark.parametrize(
    ("kind", "learner", "settings", "causes"),
    [
        (
            "laplacian",
            {"name": "greedy", "kernel": "matern32"},
            {},
            ["cannot take rows of Laplacians", "matern52"],
        ),
        ("d:x", "greedy", {}, ["cannot take rows of derivatives", "matern32"]),
        ("d:x", "klms", {}, ["only values"]),
        ("curl", GREEDY, {}, ["line 3", "unknown functional 'curl'"]),
        ("d:z", GREEDY, {}, ["line 3", "no input column 'z'"]),
        ("d:y", GREEDY, {"ignore": ["y"]}, ["no input column 'y'"]),
        ("d:x", GREEDY, {"log": ["x"]}, ["log cannot go with functional"]),
    ],
)
def test_refusals(lab, kind, learner, settings, causes):
    problem = cloud(lab, [(1, 2, 3, "value"), (2, 3, 4, kind)], **settings)
    message = lab.refusal({"problem": problem, "learners": learner})
    assert all(cause in message for cause in causes), message


def test_rows_without_functionals_are_predicted_as_values_but_not_learnt(lab):
    t = np.linspace(0, 3, 12)
    rows = [f"value,{a},{np.sin(a)}\nd:t,{a},{np.cos(a)}\n" for a in t]
    model = fit(
        lab,
        "kind,t,u\n" + "".join(rows),
        functional="kind",
        kernel="gaussian",
        learner="relaxed_online",
        epsilon=1e-4,
        sigma=1,
    )
    text = "t,u\n" + "".join(f"{a},0\n" for a in t + 0.05)
    assert np.abs(np.array(predict(lab, model, text), float) - np.sin(t + 0.05)).max() < 0.01
    assert "'kind'" in complaint(kernsieve("stream", "--model", model, input=text, status=2))
