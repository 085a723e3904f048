"""Weights, and repeats, which are the same thing."""

import numpy as np
import oracles
import pandas as pd
import pytest
from fits import fitted, normal, predictions, rmse
from harness import (
    assert_same_bits,
    complaint,
    kernsieve,
    learner_names,
    read,
    sets,
    small_settings,
)
from kernsieve import Classifier, Regressor, load
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named, write

REFUSING = ["kap", "kapa", "kapsm", "phypass", "relaxed", "relaxed_greedy", "relaxed_online"]


def weighted(rows, seed=0):
    x, y = oracles.wavy(seed, rows)
    return x, y, np.random.default_rng(seed).integers(0, 4, rows)


@pytest.mark.parametrize(
    ("learner", "rows", "settings"),
    [
        ("interpolation", 100, {"ridge": 0.1}),
        ("greedy", 60, {"ridge": 0.1, "sigma": 1}),
        ("greedy", 700, {"refit_ridge": 0.1, "sigma": 1, "max_steps": 40}),
        ("rff_ridge", 700, {"features": 50, "sigma": 1}),
        ("rls", 100, {}),
        ("rff_rls", 100, {"features": 50}),
        ("rff_vaw", 100, {"features": 50}),
        ("krls", 100, {"sigma": 2, "threshold": 0.2}),
        ("window_krls", 60, {}),
        ("krls_tracker", 60, {"jitter": 1e-10, "sigma": 0.5}),
        ("extended_krls", 60, {}),
    ],
)
def test_a_whole_weight_equals_so_many_repeats(learner, rows, settings):
    x, y, w = weighted(rows)
    model = Regressor(learner, shuffle=False, **settings)
    expected = model.fit(x.repeat(w, 0), y.repeat(w)).predict(x)
    assert_allclose(model.fit(x, y, sample_weight=w).predict(x), expected, atol=1e-7)
    assert rmse(model.fit(x, y, sample_weight=w > 0).predict(x), expected) > 1e-3


@pytest.mark.parametrize("kind", ["numbers", "classes", "counts"])
def test_auto_gives_the_same_bits_for_weights_and_for_repeats_in_any_order(kind):
    x, y, w = weighted(200)
    y = y > 0 if kind == "classes" else y
    if kind == "counts":  # of two outcomes at each point of a grid
        x, y = (np.indices((5, 4, 5, 2)).reshape(4, -1)[rows].T for rows in (slice(3), 3))
        w = w + 1 + 9 * (y == (x[:, 0] > 1))
    model = Classifier() if kind == "classes" else Regressor()
    order = np.random.default_rng(1).permutation(w.sum())
    ask = model.predict_proba if kind == "classes" else model.predict
    model.fit(x.repeat(w, 0)[order], y.repeat(w)[order])
    expected, error = ask(x), model.held_out_error_
    model.fit(x, y, sample_weight=w)
    assert_array_equal(ask(x), expected)
    assert model.held_out_error_ == error


def test_autos_refit_is_weighted_least_squares(lab):
    """The table is past what the basis holds."""
    x, y = oracles.wavy(0, 36000, inputs=2)
    w = np.exp(normal(1, 36000))
    table = columns_file(lab, **named("x", x), w=w, y=y)
    given = {"kernel": "matern32", "sigma": 1, "ridge": 0.01, "refit_ridge": 1e-9, "max_steps": 30}
    model = fit(lab, table, weight="w", scale="none", **given)
    residuals = answers(lab, model, table)["prediction"] - y
    columns = oracles.gram("matern32", 1, x, read(model)["centres"])
    assert abs(columns.T @ (w * residuals)).max() < 1e-6 < abs(columns.T @ residuals).max()


@pytest.mark.parametrize("learner", learner_names())
def test_a_learner_scales_its_step_or_says_that_it_cannot(learner):
    x, y, _ = weighted(40)
    kind, y = (Classifier, y > 0) if "pegasos" in learner else (Regressor, y)
    model = kind(learner, shuffle=False, **small_settings(learner))
    if learner in REFUSING:
        with pytest.raises(ValueError, match=f"{learner} cannot take weights"):
            model.fit(x, y, sample_weight=0.5)
        return
    model.fit(x, y, sample_weight=0.5)
    if "step_size" in model.settings_:
        plain = {"step_size": 0.05} | {"norma": {"ridge": 0}, "rff_norma": {"ridge": 0}}.get(
            learner, {}
        )
        plain |= {"l1_klms": {"lasso": 0}, "mixture_klms": {"gate_step": 0}}.get(learner, {})
        expected = model.set_params(**plain).fit(x, y).predict(x)
        found = model.set_params(step_size=0.1).fit(x, y, sample_weight=0.5).predict(x)
        assert_allclose(found, expected, atol=1e-12)


def test_a_stream_takes_each_rows_weight_and_keeps_them_when_it_is_saved(lab):
    x, y, w = weighted(90)
    model = Regressor("klms", sigma=1, step_size=0.2).partial_fit(x, y, sample_weight=w)
    gram, expected = oracles.gram("gaussian", 1, x, x), np.zeros(90)
    for t in range(90):
        expected[t] = 0.2 * w[t] * (y[t] - gram[t] @ expected)
    assert_allclose(model.predict(x), gram @ expected, atol=1e-12)
    whole = Regressor("rff_klms").partial_fit(x, y, sample_weight=w / 2)
    Regressor("rff_klms").partial_fit(x[:50], y[:50], w[:50] / 2).save(path := lab.path(".h5"))
    assert_array_equal(
        load(path).partial_fit(x[50:], y[50:], w[50:] / 2).predict(x), whole.predict(x)
    )
    assert rmse(Regressor("rff_klms").partial_fit(x, y, w > 0).predict(x), whole.predict(x)) > 1e-3


def test_a_column_and_arffs_braces_give_the_same_weights(lab):
    x, y, w = weighted(50)
    rows = [",".join(map(repr, row)) for row in np.column_stack([x, y]).tolist()]
    head = "@relation r\n" + "".join(f"@attribute {n} real\n" for n in ("x1", "x2", "x3", "y"))
    body = "".join(
        row + (f", {{{k}}}" if k != 1 else "") + "\n" for row, k in zip(rows, w, strict=True)
    )
    new = columns_file(lab, **named("x", x))
    expected = Regressor().fit(x, y, sample_weight=w).predict(x)
    assert_array_equal(answers(lab, fit(lab, f"{head}@data\n{body}"), new)["prediction"], expected)
    model = fit(lab, columns_file(lab, **named("x", x), y=y, w=w), weight="w")
    assert "Weights: w" in lab.done.stderr
    assert_array_equal(answers(lab, model, new)["prediction"], expected)
    bare = write(lab, "".join(row.rsplit(",", 1)[0] + "\n" for row in rows))
    assert_array_equal(answers(lab, model, bare)["prediction"], expected)


@pytest.mark.parametrize("cell", ["-1", "", "heavy", "1e99"])
def test_a_bad_weight_is_refused_with_its_line(lab, cell):
    table = write(lab, f"x,w,y\n1,1,2\n2,{cell},3\n3,1,5\n")
    done = kernsieve("fit", table, "-o", lab.path(), *sets({"weight": "w"}), status=2)
    assert "line 3: the weight is" in complaint(done)


def test_a_study_weighs_its_errors_and_is_the_same_at_any_rank_count(lab):
    x, y, w = weighted(1200)
    table = columns_file(lab, **named("x", x), w=w + 0.5, y=y)
    study = {
        "problem": {
            "name": "table",
            "file": table.name,
            "weight": "w",
            "shuffle": False,
            "train": 900,
        },
        "learners": [
            {"name": "greedy", "ridge": 0.1, "refit_ridge": 0.1, "max_steps": 50},
            "rff_ridge",
        ],
        "record": {"snapshot": True},
    }
    alone = lab.run(study)
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3))
    errors = alone["snapshots/config_0/predictions"] - y[900:]
    assert alone["test_mse"][0, 0, -1] == pytest.approx(
        np.average(errors**2, weights=w[900:] + 0.5)
    )


def test_class_weights_are_weights_of_the_rows(lab):
    x = normal(0, 150, 2)
    y = np.where(x[:, 0] + normal(1, 150) > 1.2, "yes", "no")
    shares = pd.Series(y).map(pd.Series(y).value_counts(normalize=True)).to_numpy()
    for given, weights in [({"yes": 4}, np.where(y == "yes", 4, 1)), ("balanced", 0.5 / shares)]:
        expected = Classifier().fit(x, y, sample_weight=weights).predict_proba(x)
        assert_allclose(
            Classifier(class_weight=given).fit(x, y).predict_proba(x), expected, atol=1e-9
        )
    model = fit(lab, table := columns_file(lab, **named("x", x), y=y), class_weight="balanced")
    assert_allclose(answers(lab, model, table, "--probabilities")["yes"], expected[:, 1], atol=1e-9)
    assert load(model).class_weight == "balanced"
    Classifier(class_weight={"yes": 4}).fit(x, y).save(model)
    assert load(model).class_weight == {"yes": 4}
    with pytest.raises(ValueError, match=r"'maybe', which is not a class; .* 'no' and 'yes'"):
        Classifier(class_weight={"maybe": 2}).fit(x, y)


def test_weights_of_importance_do_not_mislead_the_search():
    (x, y), (new, truth) = oracles.wavy(0, 500, noise=0.2), oracles.wavy(1, 500, noise=0)
    model = Regressor().fit(x, y, sample_weight=np.exp(normal(2, 500)))
    assert rmse(model.predict(new), truth) < 0.1


def test_precisions_as_weights_help():
    (x, y), (new, truth) = oracles.wavy(0, 400, noise=0), oracles.wavy(1, 500, noise=0)
    deviations = np.where(np.arange(400) % 2, 1, 0.02)
    model = Regressor().fit(x, y + deviations * normal(2, 400), sample_weight=deviations**-2)
    assert rmse(model.predict(new), truth) < 0.03


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_replicates_keep_the_rate_of_failures(lab, task):
    random = np.random.default_rng(0)
    x = np.repeat(random.random((300, 3)), 10, 0)
    failed = random.random(3000) < 0.01 + 0.04 * x[:, 0]
    model = fitted(lab, x, failed, task=task)
    found = (
        load(model).predict_proba(x)[:, 1]
        if task == "classification"
        else predictions(lab, model, x)
    )
    assert found.mean() == pytest.approx(failed.mean(), rel=0.03)


def test_an_oversampled_class_is_predicted():
    random = np.random.default_rng(1)
    x = random.normal(size=(5600, 5))
    y = random.random(5600) < 1 / (1 + np.exp(2.5 - x[:, 0]))
    rare = np.flatnonzero(y[:600])
    rows = np.r_[:600, random.choice(rare, 600 - 2 * len(rare))]
    assert Classifier().fit(x[rows], y[rows]).predict(x[600:][y[600:]]).mean() > 0.6


def test_the_inputs_that_matter_follow_the_weights():
    x = normal(0, 600, 2)
    x[:300, 0] = x[300:, 1] = 0
    model = Regressor().fit(x, x.sum(1), sample_weight=np.repeat([1, 9], 300))
    assert model.feature_importances_ == pytest.approx([0.9, 0.1], abs=0.06)


@pytest.mark.parametrize("weights", [np.full(180, 10), 1 + np.arange(180) % 4])
def test_weights_on_a_grid_give_no_held_out_row_away(weights):
    x = np.indices((6, 6, 5)).reshape(3, -1).T
    truth = np.sin(x[:, 0] / 2) + 0.3 * x[:, 1]
    model = Regressor().fit(
        x, truth + normal(0, 180) * np.sqrt(weights.mean() / weights), sample_weight=weights
    )
    assert rmse(model.predict(x), truth) < 0.35
    assert model.held_out_error_ == pytest.approx(1, rel=0.2)


def test_class_weights_on_a_grid_learn_no_noise():
    x = np.indices((8, 8, 6)).reshape(3, -1).T
    model = Classifier(class_weight="balanced").fit(x, normal(0, len(x)) > 1.2)
    assert model.held_out_error_ > 0.35 and model.predict_proba(x)[:, 1].std() < 0.1


def test_replicates_of_classes_keep_their_signal():
    random = np.random.default_rng(0)
    x, new = random.uniform(-1, 1, (150, 2)).repeat(25, 0), random.uniform(-1, 1, (500, 2))
    logits, new_logits = (2 * rows[:, 0] + 0.8 * np.sin(3 * rows[:, 1]) for rows in (x, new))
    model = Classifier().fit(x, random.logistic(size=len(x)) < logits)
    assert rmse(model.predict_proba(new)[:, 1], 1 / (1 + np.exp(-new_logits))) < 0.035


@pytest.mark.parametrize("weight", [1e3, 1e6, 1e12])
def test_one_heavy_row_spoils_no_other(weight):
    (x, y), (new, truth) = oracles.wavy(0, 400, noise=0.1), oracles.wavy(1, 500, noise=0)
    y[3] += 0.3
    usual = rmse(Regressor().fit(x, y).predict(new), truth)
    model = Regressor().fit(x, y, sample_weight=np.where(np.arange(400) == 3, weight, 1))
    assert rmse(model.predict(new), truth) < 2 * usual


@pytest.mark.parametrize("learner", ["interpolation", "window_krls"])
def test_error_bars_follow_the_weights(lab, learner):
    x, y, w = weighted(60)
    given = {"kernel": "gaussian", "sigma": 2, "ridge": 0.1}
    w, new = w + 1.0, normal(5, 20, x.shape[1])
    table = columns_file(lab, **named("x", x), w=w, y=y)
    model = fit(lab, table, learner=learner, weight="w", scale="none", **given)
    found = answers(lab, model, columns_file(lab, **named("x", new)), "--std")
    gram = oracles.gram("gaussian", 2, x, x) + np.diag(0.1 / w)
    columns = oracles.gram("gaussian", 2, x, new)
    variances = 1 - (columns * np.linalg.solve(gram, columns)).sum(0)
    assert_allclose(found["std"], np.sqrt(variances * (y @ np.linalg.solve(gram, y)) / 60), 1e-6)


@pytest.mark.parametrize("are_precisions", [True, False])
def test_intervals_hold_with_weights(are_precisions):
    (new, truth), shares = oracles.wavy(100, 2000, noise=0.1), []
    for seed in range(5):
        (x, y), w = oracles.wavy(seed, 1000, noise=0), np.exp(normal(seed + 20, 1000) - 0.5)
        y = y + 0.1 * normal(seed + 40, 1000) / (np.sqrt(w) if are_precisions else 1)
        low, high = Regressor().fit(x, y, sample_weight=w).predict_interval(new, 0.9)
        shares.append(np.mean((low < truth) & (truth < high)))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.03)
