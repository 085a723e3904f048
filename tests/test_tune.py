"""`tune`, against a validation in NumPy and against the untuned runs."""

import itertools
import re

import h5py
import numpy as np
import pytest
import schema
from harness import (
    CONVERGED,
    DIVERGED,
    FINISHED,
    assert_same_bits,
    complaint,
    kernsieve,
    learner_names,
    read,
    small_settings,
)
from kernsieve import Regressor, load, open_results
from sklearn.base import clone
from table_files import answers, columns_file, fit, named

GRID = {"sigma": [0.2, 0.6, 2], "step_size": [0.05, 0.3, 1.2]}
PEAKS = {"name": "peaks", "samples": 300}


def rows(count=300, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, (count, 2))
    return x, np.sin(2 * x[:, 0]) * x[:, 1] + 0.3 * random.normal(size=count)


def gaussian(a, b, sigma):
    return np.exp(-((a[:, None] - b) ** 2).sum(-1) / (2 * sigma**2))


def klms_error(x, y, sigma, step_size, unscored):
    gram, weights = gaussian(x, x, sigma), np.zeros(len(y))
    for i in range(len(y)):
        weights[i] = step_size * (y[i] - gram[i] @ weights)
    first = int(unscored * len(y))
    edges = itertools.pairwise(first + (len(y) - first) * np.arange(11) // 10)
    return sum(((y[a:b] - gram[a:b, :a] @ weights[:a]) ** 2).sum() for a, b in edges)


def ridge_error(x, y, sigma, ridge, parts):
    error = 0
    for seen, held in parts:
        weights = np.linalg.solve(
            gaussian(x[seen], x[seen], sigma) + ridge * np.eye(len(seen)), y[seen]
        )
        error += ((y[held] - gaussian(x[held], x[seen], sigma) @ weights) ** 2).sum()
    return error


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_series", [False, True])
def test_the_choice_is_the_best_in_numpy(lab, seed, is_series):
    x, y = rows(seed=seed)
    problem, index = lab.table(x, y, train=250), np.arange(250)
    parts = [(index[index % 5 != k], index[k::5]) for k in range(4)]
    if is_series:
        y = np.sin(np.arange(302) / 3) + 0.3 * y.take(range(302), mode="wrap")
        problem = lab.table(y, y, train=250, embed=2)
        x, y = np.column_stack([y[:-2], y[1:-1]]), y[2:]
        parts = [(index[:end], index[end : end + 50]) for end in (100, 150, 200)]
    sigmas, others = (
        np.geomspace(0.2, 5, 9).round(3).tolist(),
        np.geomspace(0.02, 1.5, 9).round(3).tolist(),
    )
    stream = {"name": "klms", "tune": {"sigma": sigmas, "step_size": others}}
    pool = {
        "name": "interpolation",
        "kernel": "gaussian",
        "tune": {"sigma": sigmas, "ridge": others},
    }
    results, grid = lab.learn(problem, stream, pool), list(itertools.product(sigmas, others))
    x, y = x[:250], y[:250]
    best = min(grid, key=lambda point: klms_error(x, y, *point, 0.35 if is_series else 0.7))
    assert (results["sigma_used"][0, 0], results["step_size_used"][0, 0]) == best
    best = min(grid, key=lambda point: ridge_error(x, y, *point, parts))
    assert (results["sigma_used"][1, 0], results["ridge_used"][1, 0]) == best


@pytest.mark.parametrize("name", [name for name in learner_names() if "auto" not in name])
def test_a_tuned_run_is_the_run_of_its_choice_whatever_the_test_rows(lab, name):
    x, y = rows(70)
    task = {"task": "classification"} if "pegasos" in name else {}
    y = np.sign(y) if task else y
    sizes = {
        k: v // 3 for k, v in small_settings(name).items() if k in ("budget", "window", "features")
    }
    learner = {"name": name, **sizes}
    problem = lab.table(x, y, train=50, scale="standard", **task)
    tuned = lab.learn(problem, learner | {"tune": True})
    schema.check(lab.out / "results.h5", "results")
    kernsieve("verify", lab.out)
    used = {
        key[:-5]: value.item()
        for key, value in open_results(lab.out).items()
        if key.endswith("_used")
    }
    assert used.keys() - {"sigma"} and not used.keys() & sizes.keys()
    plain = lab.learn(problem, learner | {k: v for k, v in used.items() if v == v and v != ""})
    assert tuned["test_mse"].tobytes() == plain["test_mse"].tobytes()
    assert tuned["tune_seconds"] > 0 and np.isnan(plain["tune_seconds"])
    x[50:], y[50:] = 5 * x[50:], -y[50:]
    other = lab.learn(lab.table(x, y, train=50, scale="standard", **task), learner | {"tune": True})
    assert all(other[f"{key}_used"].tobytes() == tuned[f"{key}_used"].tobytes() for key in used)


def test_a_search_on_a_sample_and_then_on_all_rows_comes_near_a_fine_grid(lab):
    problem = {"name": "peaks", "samples": 2500, "noise_variance": 0.1}
    learner = {"name": "rff_klms", "features": 100, "kernel": "gaussian", "map": "phase"}
    grid = {
        "sigma": np.geomspace(0.3, 2, 12).tolist(),
        "step_size": np.geomspace(0.02, 1, 10).tolist(),
    }
    results = lab.learn(problem, learner | {"tune": True}, learner | grid, every=2500)
    assert results["test_mse"][0, 0, -1] < 1.3 * results["test_mse"][1:].min()


def test_the_same_bits_at_any_rank_count(lab):
    study = {
        "trials": 2,
        "problem": PEAKS | {"samples": 700},
        "learners": [
            {"name": "greedy", "max_steps": 30, "tune": ["sigma", "refit_ridge"]},
            {
                "name": "relaxed",
                "tune": {"sigma": [0.5, 1], "epsilon": [0.1, 0.5]},
                "max_size": 200,
            },
            {"name": "klms", "tune": GRID},
        ],
    }
    alone = lab.run(study)
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3))
    assert_same_bits(alone, lab.run(lab.out / "results.h5"))


def test_candidates_that_fail_lose(lab):
    steps = {"name": "norma", "sigma": 9, "ridge": 0.01, "tune": {"step_size": [200, 50, 0.1]}}
    results = lab.learn(PEAKS, steps, steps | {"tune": {"step_size": [200, 50]}})
    assert results["status"].tolist() == [[FINISHED], [DIVERGED]]
    assert results["step_size_used"].tolist() == [[0.1], [50]]


def test_max_size_holds_a_dictionary(lab):
    learner = {"name": ["qklms", "krls"], "kernel": "gaussian", "tune": True}
    sizes = lab.learn(PEAKS, learner | {"max_size": 25}, learner)["support_vectors"][:, 0, -1]
    assert (sizes[:2] <= 25).all() and (sizes[:2] > 12).all() and (sizes[2:] > 25).all()


def test_max_size_is_swept(lab):
    learner = {"name": "qklms", "tune": ["sigma", "radius"]}
    swept = lab.learn(PEAKS, learner | {"max_size": [10, 25]})
    apart = lab.learn(PEAKS, learner | {"max_size": 10}, learner | {"max_size": 25})
    assert list(swept["label"]) == [b"qklms max_size=10", b"qklms max_size=25"]
    assert_same_bits(swept, apart, but=["study"])
    assert swept["support_vectors"][0, 0, -1] <= 10 < swept["support_vectors"][1, 0, -1]


def test_max_size_that_nothing_meets_is_an_error(lab):
    study = {"problem": PEAKS, "learners": [{"name": "klms", "tune": True, "max_size": 5}]}
    done = kernsieve("run", lab.study(study), "-o", lab.path(""), status=1)
    assert "max_size of 5" in done.stderr


def test_max_size_counts_the_pruned_model_and_is_not_blamed_for_divergence(lab):
    greedy = {"name": "greedy", "kernel": "gaussian", "epsilon": 0.1, "tune": {"sigma": [0.6]}}
    greedy["max_size"], problem = 45, PEAKS | {"samples": 1000}
    kernsieve(
        "run", lab.study({"problem": problem, "learners": [greedy]}), "-o", lab.path(""), status=1
    )
    wild = {"name": "l1_klms", "coherence": 1, "tune": {"step_size": [40, 50]}, "max_size": 10**4}
    results = lab.learn(problem, greedy | {"prune": True}, wild)
    assert list(results["status"][:, 0]) == [CONVERGED, DIVERGED]


def test_auto_ignores_a_wish_to_tune(lab):
    plain, wished = (lab.learn(PEAKS, {"name": "auto", "tune": wish}) for wish in (False, True))
    assert plain["test_mse"].tobytes() == wished["test_mse"].tobytes()


@pytest.mark.parametrize("tune", ["true", "step_size"])
def test_a_stream_has_no_rows_to_search_on(tune):
    settings = ["--set", "learner=klms", "--set", "embed=3", "--set", f"tune={tune}"]
    assert "rows at once" in kernsieve("stream", *settings, input="1\n2\n" * 20, status=2).stderr


def test_plan_counts_the_search(lab):
    """These are too large for pilot runs, so the ratio is that of the operation counts."""
    learners = [{"name": "klms", "tune": GRID}, "klms"]
    study = {"problem": PEAKS | {"samples": 10**8}, "learners": learners}
    tuned, plain = map(str.split, kernsieve("plan", lab.study(study)).stdout.splitlines()[1:3])
    candidates = np.prod([len(values) for values in GRID.values()])
    assert tuned[-3] == plain[-3]
    assert 0.8 * candidates < float(tuned[-4]) / float(plain[-4]) - 1 <= candidates


def test_plan_says_what_is_searched(lab):
    learners = [{"name": "klms", "tune": True}, {"name": "qklms", "tune": {"radius": [0.1, 1]}}]
    said = kernsieve("plan", lab.study({"problem": PEAKS, "learners": learners})).stdout
    first, second = (text.split("\n\n")[0] for text in said.split("Tuning ")[1:])
    assert re.findall(r"^  (\w+):", first, re.M) == ["kernel", "sigma", "step_size", "correntropy"]
    assert "step_size: 0.001 to 1.8" in first and "correntropy: not searched" in first
    assert "radius: 0.1, 1" in second and "sigma" not in second


def test_correntropy_is_searched_when_it_is_named(lab):
    problem = {"name": "peaks", "samples": 2000, "noise": "impulsive", "noise_variance": 4}
    plain = {"name": "klms", "kernel": "gaussian"}
    learners = [plain | {"tune": True}, plain | {"tune": ["sigma", "step_size", "correntropy"]}]
    results = lab.run({"trials": 3, "problem": problem, "learners": learners})
    assert np.isnan(results["correntropy_used"][0]).all()
    assert np.isfinite(results["correntropy_used"][1]).all()
    errors = results["test_mse"][:, :, -1].mean(axis=1)
    assert errors[1] < 0.8 * errors[0]


def test_fit_and_python_take_it(lab):
    x, y = rows()
    table = columns_file(lab, **named("x", x), y=y)
    for text, tune in (
        ("true", True),
        ("{sigma: [0.2, 1], step_size: true}", {"sigma": [0.2, 1], "step_size": True}),
    ):
        file = fit(lab, table, learner="klms", tune=text)
        chosen = re.search(r"Chose .*sigma=([\d.]+)", lab.done.stderr)[1]
        model = Regressor("klms", tune=tune).fit(x, y)
        assert model.settings_["sigma"] == float(chosen) and load(file).tune == tune
        for each in (model, clone(load(file)).fit(x, y)):
            assert np.array_equal(each.predict(x), answers(lab, file, table)["prediction"])
    online = (
        Regressor("klms", tune=GRID).partial_fit(x[:200], y[:200]).partial_fit(x[200:], y[200:])
    )
    assert online.score(x, y) > 0.7
    done = kernsieve(
        "stream", "--set", "learner=klms", "--set", "tune=true", input=table.read_text(), status=2
    )
    assert "at least 10" in complaint(done)


@pytest.mark.parametrize(
    ("learner", "hint"),
    [
        ({"tune": {"sigam": [1]}}, "nearest is 'sigma'"),
        ({"tune": {"sigma": []}}, "no value"),
        ({"tune": {"sigma": [-1]}}, "must be a number"),
        ({"tune": "maybe"}, "true or false"),
        ({"tune": GRID, "sigma": 1}, "both given and tuned"),
        ({"tune": {"features": [5, 6]}}, "size"),
        ({"max_size": 5}, "nothing is tuned"),
        ({"tune": {"sigma": list(range(1, 102)), "step_size": [0.1] * 100}}, "limit is 10000"),
        ({"name": "rff_pegasos", "tune": True}, "two classes"),
        ({"name": "auto", "tune": {"sigma": [1]}}, "its own settings"),
    ],
)
def test_bad_tuning(lab, learner, hint):
    assert hint in lab.refusal({"problem": PEAKS, "learners": [{"name": "rff_klms"} | learner]})


def test_a_later_error_is_not_blamed_on_tune(lab):
    words = "--set", "learner=klms", "--set", "tune={sigma: [1, 2]}"
    done = kernsieve("fit", lab.path(".csv"), "-o", lab.path(".h5"), *words, status=2)
    assert "--set" not in done.stderr


def test_too_few_rows(lab):
    study = {"problem": PEAKS | {"samples": 9}, "learners": [{"name": "klms", "tune": True}]}
    assert "at least 10 training rows" in lab.refusal(study)


def test_choices_survive_growth_and_are_compared(lab):
    study = {"problem": PEAKS, "learners": [{"name": "klms", "tune": GRID}]}
    before, out = lab.run(study), lab.out
    study["learners"].insert(0, {"name": "krls", "tune": {"threshold": [0.1, 0.2]}})
    assert lab.run(study, out=out)["step_size_used"][1] == before["step_size_used"][0]
    with h5py.File(out / "results.h5", "r+") as file:
        file["step_size_used"][1] = 0.7
    assert "step_size_used" in kernsieve("verify", out, status=1).stdout
    assert np.isnan(read(out)["step_size"]).all()
