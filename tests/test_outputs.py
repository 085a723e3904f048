"""Several outputs, in models and in studies."""

import numpy as np
import oracles
import pytest
import schema
from harness import (
    assert_same_bits,
    complaint,
    kernsieve,
    learner_names,
    read,
    sets,
    small_settings,
    stream_learner_names,
)
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named

SHARING = ["auto", "greedy", "interpolation", "patches"]
CLASSIFIERS = ["pegasos", "rff_pegasos"]


def waves(seed, rows, outputs=3):
    """Outputs whose sizes and means differ widely."""
    x = np.random.default_rng(seed).uniform(-1.5, 1.5, (rows, 2))
    k = np.arange(outputs)
    return x, (np.sin(x[:, :1] * (1 + k / outputs)) * x[:, 1:] + k) * 30.0 ** (k % 3)


def file_of(lab, x, y):
    return columns_file(lab, **named("x", x), **named("y", y))


def predicted(lab, model, x):
    return np.column_stack(list(answers(lab, model, columns_file(lab, **named("x", x))).values()))


@pytest.mark.parametrize(
    ("learner", "rows", "outputs", "settings"),
    [
        ("interpolation", 80, 3, {}),
        ("greedy", 300, 2, {"max_steps": 40}),
        ("greedy", 2500, 19, {"max_steps": 150}),
        ("greedy", 300, 3, {"max_steps": 40, "rule": "f_times_p"}),
        ("greedy", 2500, 5, {"max_steps": 150, "refit_ridge": 0.3}),
    ],
)
def test_each_output_is_a_direct_solve_on_the_shared_centres(lab, learner, rows, outputs, settings):
    (x, y), new = waves(0, rows, outputs), waves(1, 30)[0]
    common = {"targets": "y*", "scale": "none", "kernel": "matern32", "sigma": 1, "ridge": 1e-4}
    model = fit(lab, file_of(lab, x, y), learner=learner, **common, **settings)
    schema.check(model, "model")
    centres = read(model)["centres"]
    chosen = [int(np.flatnonzero((x == centre).all(1))[0]) for centre in centres]
    columns = oracles.gram("matern32", 1, x, centres)
    system = columns[chosen] + 1e-4 * np.eye(len(chosen))
    weights = np.linalg.solve(system, y[chosen])
    if "refit_ridge" in settings:
        stacked = np.vstack([columns, 0.3**0.5 * np.linalg.cholesky(system).T])
        weights = np.linalg.lstsq(stacked, np.vstack([y, np.zeros((len(chosen), outputs))]))[0]
    expected = oracles.gram("matern32", 1, new, centres) @ weights
    assert len(chosen) == settings.get("max_steps", rows)
    assert_allclose(predicted(lab, model, new) / y.std(0), expected / y.std(0), atol=1e-6)


@pytest.mark.parametrize("learner", SHARING)
def test_the_units_of_an_output_change_no_other(lab, learner):
    (x, y), new = waves(0, 120), waves(1, 30)[0]
    steps = {"max_steps": 25} if learner in ("auto", "greedy") else {"ridge": 1e-6}
    first, second = (
        predicted(
            lab, fit(lab, file_of(lab, x, y * units), learner=learner, targets="y*", **steps), new
        )
        / units
        for units in ([1, 1, 1], [2.0**30, 1, 2.0**-20])
    )
    assert_allclose(first / y.std(0), second / y.std(0), atol=1e-6)


@pytest.mark.parametrize("learner", sorted(set(learner_names()) - {*SHARING, *CLASSIFIERS}))
def test_other_learners_give_what_a_fit_for_each_output_gives(lab, learner):
    (x, y), new = waves(0, 60, 2), waves(1, 10)[0]
    table, settings = file_of(lab, x, y / y.std(0)), small_settings(learner) | {"learner": learner}
    model = fit(lab, table, targets="y*", **settings)
    schema.check(model, "model")
    together = predicted(lab, model, new)
    for own, other in [(1, 2), (2, 1)]:
        alone = fit(lab, table, target=f"y{own}", ignore=f"y{other}", **settings)
        assert_array_equal(together[:, own - 1], predicted(lab, alone, new)[:, 0])


@pytest.mark.parametrize("learner", sorted(set(stream_learner_names()) - {*CLASSIFIERS}))
def test_a_stream_of_several_outputs_goes_on_after_a_save(lab, learner):
    x, y = waves(0, 60, 2)
    header, *lines = file_of(lab, x, y / y.std(0)).read_text().splitlines(keepends=True)
    words = sets(small_settings(learner) | {"learner": learner, "targets": "y*"})
    model = lab.path(".h5")
    whole = kernsieve("stream", *words, input="".join([header, *lines])).stdout
    first = kernsieve("stream", *words, "-o", model, input="".join([header, *lines[:45]])).stdout
    rest = kernsieve("stream", "--model", model, input="".join([header, *lines[45:]])).stdout
    assert first + rest == whole
    assert np.loadtxt(whole.splitlines(), delimiter=",").shape == (60, 2)


@pytest.mark.parametrize("rows", [150, 3000])
def test_auto_learns_each_output_and_tells_each_error(lab, rows):
    (x, y), (new, truth) = waves(0, rows), waves(1, 200)
    noise = 0.01 * y.std(0) * np.random.default_rng(2).normal(size=y.shape)
    model = fit(lab, file_of(lab, x, y + noise), targets="y*")
    told = [line.split() for line in lab.done.stderr.splitlines() if line.startswith("  y")]
    assert_allclose([float(line[1].rstrip(",")) for line in told], 0.01 * y.std(0), rtol=0.4)
    assert ((predicted(lab, model, new) - truth).std(0) < 0.01 * y.std(0)).all()


def test_the_columns_have_their_names_in_the_order_asked(lab):
    x, y = waves(0, 60)
    table = columns_file(lab, **{"=a": y[:, 0], "u": x[:, 0], "b, c": y[:, 1], "v": x[:, 1]})
    model = fit(lab, table, targets='["b, c", "=a"]', learner="greedy")
    found = answers(lab, model, table, "--std", "--gradient")
    assert list(found)[:5] == ["b, c", "b, c:std", "b, c:d:u", "b, c:d:v", "'=a"]
    assert_allclose(found["b, c"], y[:, 1], atol=0.02 * y[:, 1].std())


@pytest.mark.parametrize("learner", [*SHARING, "krls"])
def test_a_constant_output_is_predicted_as_that_constant(lab, learner):
    x, y = waves(0, 80)
    y[:, 1] = 7.25
    found = predicted(lab, fit(lab, file_of(lab, x, y), targets="y*", learner=learner), x)
    assert_array_equal(found[:, 1], 7.25)
    assert (found - y)[:, 2].std() < 0.5 * y[:, 2].std()


def test_a_row_that_lacks_an_output_is_left_out(lab):
    x, y = waves(0, 80)
    holed = np.where((np.arange(80)[:, None] % 20 == [3, 5, -1]), np.nan, y)
    whole = np.isfinite(holed).all(1)
    settings = {"targets": "y*", "learner": "greedy", "shuffle": "false"}
    expected = predicted(lab, fit(lab, file_of(lab, x[whole], y[whole]), **settings), x)
    model = fit(lab, file_of(lab, x, holed), **settings)
    assert "missing target: 8" in lab.done.stderr
    assert_array_equal(predicted(lab, model, x), expected)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"targets": "z*"}, "z*"),
        ({"targets": "*"}, "input"),
        ({"targets": "y*", "target": "x1"}, "target"),
        ({"targets": "y*", "task": "classification"}, "targets"),
        ({"targets": "y*", "embed": 2}, "embed"),
        ({"targets": "[y1, word]"}, "word"),
    ],
)
def test_bad_targets_are_refused(lab, settings, cause):
    x, y = waves(0, 20)
    table = columns_file(lab, **named("x", x), **named("y", y), word=["a", "b"] * 10)
    done = kernsieve("fit", table, "-o", lab.path(".h5"), *sets(settings), status=2)
    assert cause in complaint(done)


def study_of(lab, rows, learners, **record):
    problem = {"name": "table", "file": file_of(lab, *waves(0, rows)).name}
    problem |= {"targets": ["y1", "y2", "y3"], "train": 0.75}
    return {"problem": problem, "trials": 2, "learners": learners, "record": record}


def test_a_study_stores_the_errors_over_all_outputs_and_of_each(lab):
    results = lab.run(study_of(lab, 120, ["auto", "greedy", "klms", "rff_ridge"], snapshot=True))
    schema.check(lab.out / "results.h5", "results")
    assert list(results["output_name"].astype(str)) == ["y1", "y2", "y3"]
    assert len(results["label"]) == 4
    for config in range(4):
        truth = results[f"snapshots/config_{config}/test_targets"]
        errors = results[f"snapshots/config_{config}/predictions"] - truth
        assert_allclose(results["output_test_mse"][config, 0], (errors**2).mean(0), rtol=1e-5)
        assert_allclose(results["output_test_max_error"][config, 0], abs(errors).max(0), rtol=1e-5)
        assert_allclose(results["test_mse"][config, 0, -1], (errors**2).mean(), rtol=1e-5)
    assert_allclose(results["output_baseline_mse"].mean(2), results["baseline_mse"])
    kernsieve("verify", lab.out / "results.h5")


def test_a_study_of_several_outputs_grows_and_has_the_same_bits_in_a_team(lab):
    learners = [
        {"name": "greedy", "max_steps": 70, "refit_ridge": 0.1},
        {"name": "auto", "max_steps": 40},
        {"name": "rff_ridge", "features": 50},
    ]
    study = study_of(lab, 1800, learners)
    alone = lab.run(study)
    lab.run(study | {"trials": 1})
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3, out=lab.out))
