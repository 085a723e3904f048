"""`suggest` with a goal."""

import numpy as np
import pytest
from fits import normal
from harness import complaint, kernsieve
from kernsieve import Classifier, Regressor
from scipy.spatial.distance import cdist
from scipy.stats import norm
from table_files import columns_file, named

RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
PITS = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(x):
    return -np.exp(-(RATES * (x[:, None] - PITS) ** 2).sum(2)) @ [1, 1.2, 3, 3.2]


@pytest.mark.parametrize(("goal", "sign"), [("minimum", -1), ("maximum", 1)])
def test_a_batch_follows_the_expected_improvement_of_a_direct_solve(goal, sign):
    x, new = normal(0, 15, 2), normal(1, 400, 2)
    y = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 / 3
    model = Regressor("interpolation", kernel="gaussian", sigma=0.7, ridge=1e-8, scale="none")
    picks = model.fit(x, y).suggest(new, 4, goal=goal)

    def kernel(a, b):
        return np.exp(-cdist(a, b, "sqeuclidean") / (2 * 0.7**2))

    alpha = np.linalg.solve(kernel(x, x) + 1e-8 * np.eye(15), y)
    mean, signal, best = sign * kernel(new, x) @ alpha, np.sqrt(y @ alpha / 15), max(sign * y)
    for pick in picks:
        solved = np.linalg.solve(kernel(x, x) + 1e-8 * np.eye(len(x)), kernel(x, new))
        deviation = signal * np.sqrt(np.maximum(1 - (kernel(x, new) * solved).sum(0), 1e-14))
        z = (mean - best) / deviation
        assert pick == np.argmax(deviation * (z * norm.cdf(z) + norm.pdf(z)))
        x, best = np.vstack([x, new[pick]]), max(best, mean[pick])


def test_hartmanns_minimum_is_found():
    found = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        x = random.uniform(size=(20, 6))
        for _ in range(10):
            near = x[hartmann(x).argmin()] + 0.08 * random.normal(size=(1000, 6))
            new = np.vstack([near.clip(0, 1), random.uniform(size=(3000, 6))])
            picks = Regressor().fit(x, hartmann(x)).suggest(new, 5, goal="minimum")
            x = np.vstack([x, new[picks]])
        found.append(hartmann(x).min())
    assert np.median(found) < -3.1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_warped_target_and_a_trend_alone_keep_their_direction(sign):
    x, new = np.random.default_rng(0).uniform(size=(60, 2)), normal(1, 500, 2) / 4 + 0.5
    new = new[(abs(new - 0.5) < 0.6).all(1)]
    for words, truth in [
        ("warp of the target", lambda x: sign * np.exp(6 * x[:, 0] * x[:, 1])),
        ("trend alone", lambda x: sign * x.sum(1)),
    ]:
        model = Regressor().fit(x, truth(x) + 0.01 * normal(2, 60))
        assert words in model.choice_
        (pick,) = model.suggest(new, goal="maximum" if sign > 0 else "minimum")
        assert sign * truth(new)[pick] > np.quantile(sign * truth(new), 0.98)


def test_the_command_agrees_and_bad_goals_are_refused(lab):
    x, new = normal(0, 30, 2), normal(1, 50, 2)
    model = Regressor().fit(x, (x**2).sum(1))
    model.save(path := lab.path(".h5"))
    table = columns_file(lab, **named("x", new))
    lines = kernsieve("suggest", path, table, "-n", "3", "--goal", "minimum").stdout.splitlines()
    assert np.array_equal(
        np.loadtxt(lines[1:], delimiter=","), new[model.suggest(new, 3, "minimum")]
    )
    assert "minimum" in complaint(kernsieve("suggest", path, table, "--goal", "min", status=2))
    for other, words in [
        (Classifier().fit(x, x[:, 0] > 0), "one number"),
        (Regressor().fit(x, x), "one number"),
        (Regressor("klms").fit(x, x[:, 0]), "error bars"),
    ]:
        with pytest.raises(ValueError, match=words):
            other.suggest(new, goal="minimum")
    with pytest.raises(ValueError, match="'least'"):
        model.suggest(new, goal="least")
