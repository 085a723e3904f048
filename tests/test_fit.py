"""What `fit` promises of the model that it saves."""

import io
import resource

import h5py
import numpy as np
import oracles
import pytest
from harness import IS_SANITIZED, complaint, kernsieve, read, sets
from numpy.testing import assert_array_equal


def table_of(lab, x, y):
    return lab.folder / lab.table(x, y)["file"]


def fit(lab, table, *words, **settings):
    lab.model = lab.path(".h5")
    return kernsieve("fit", table, "-o", lab.model, *words, *sets(settings))


def largest_residual(lab, table, y):
    output = kernsieve("predict", lab.model, table).stdout
    return np.abs(np.loadtxt(io.StringIO(output), skiprows=1) - y).max()


def franke(rows):
    x, y = np.random.default_rng(0).uniform(size=(2, rows)) * 9
    return np.column_stack([x, y]) / 9, (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


@pytest.mark.parametrize("learner", [{}, {"learner": "greedy"}, {"learner": "relaxed_greedy"}])
def test_a_tolerance_is_met(lab, learner):
    x, y = oracles.wavy(0, 1200)
    table = table_of(lab, x, y)
    assert "warning" not in fit(lab, table, epsilon=1e-3, **learner).stderr
    assert largest_residual(lab, table, y) <= 1e-3 * (1 + 1e-6)
    assert len(read(lab.model)["weights"]) > 1000


def test_functionals_are_interpolated(lab):
    table, t = lab.path(".csv"), np.linspace(0, 6, 12)
    rows = [f"value,{a},{np.sin(a)}\nd:t,{a},{np.cos(a)}\n" for a in t]
    table.write_text("kind,t,u\n" + "".join(rows))
    fit(lab, table, functional="kind", kernel="matern52")
    assert largest_residual(lab, table, np.column_stack([np.sin(t), np.cos(t)]).ravel()) < 1e-9


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_steps": 150}, "max_steps allows only 150"),
        ({"learner": "relaxed_greedy", "max_steps": 150}, "max_steps allows only 150"),
        ({"refit_ridge": 0.1}, "refit_ridge"),
        ({"ridge": 0.1}, "because ridge"),
        ({"kernel": "gaussian", "sigma": 0.8, "rule": "p", "epsilon": 1e-12}, "rounding"),
        ({"learner": "relaxed_online"}, "only once"),
    ],
)
def test_a_missed_tolerance_is_named_with_its_residual(lab, settings, cause):
    x, y = franke(300)
    table = table_of(lab, x, y)
    message = complaint(
        fit(lab, table, **{"epsilon": 1e-3 if "only once" in cause else 1e-5} | settings)
    )
    assert cause in message
    assert float(message.split()[-1]) == pytest.approx(largest_residual(lab, table, y), rel=0.01)


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs terabytes of addresses")
def test_memory_may_prevent_a_tolerance(lab):
    x, y = oracles.wavy(0, 200_000)
    done = kernsieve(
        *["fit", table_of(lab, x, y), "-o", lab.path(".h5"), "--set", "epsilon=1e-3"],
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert "because memory allows only" in complaint(done)


def test_a_model_worse_than_the_mean_is_not_saved(lab):
    table = table_of(lab, *franke(300))
    fit(lab, table)
    good = lab.model.read_bytes()
    words = sets({"learner": "greedy", "kernel": "gaussian", "rule": "f_over_p"})
    assert "worse than their mean" in complaint(
        kernsieve("fit", table, "-o", lab.model, *words, status=1)
    )
    assert lab.model.read_bytes() == good


def test_a_classifier_is_judged_by_its_classes(lab):
    x = np.linspace(0, 1, 50)
    table = table_of(lab, x, x > 0.9)
    fit(lab, table, learner="relaxed", epsilon=0.95, task="classification")
    assert largest_residual(lab, table, x > 0.9) == 0


def test_using_every_distinct_row_is_not_singular(lab):
    x, y = oracles.wavy(0, 60)
    table = table_of(lab, np.vstack([x, x]), np.concatenate([y, y + 0.01]))
    assert "warning" not in fit(lab, table).stderr
    assert "equal inputs" in complaint(fit(lab, table, epsilon=1e-3))
    assert "singular" in complaint(
        fit(lab, table_of(lab, *franke(300)), learner="greedy", kernel="gaussian")
    )


def test_a_stream_learner_that_stops_early_has_failed(lab):
    words = sets({"learner": "window_krls", "ridge": 0})
    done = kernsieve("fit", table_of(lab, [0, 0, 1], [1, 2, 0]), "-o", lab.path(), *words, status=1)
    assert "singular at step 2" in complaint(done)


def test_repeated_lists_add_up(lab):
    table = lab.path(".csv")
    table.write_text("a,b,c,d,y\n1,2,3,4,5\n2,1,4,3,7\n5,5,5,1,1\n")
    done = fit(lab, table, "--set", "ignore=a", "--set", "ignore=[b,a]", "--set", "ignore=d")
    assert_array_equal(read(lab.model)["encoding/source_column"], [2, 4])
    assert "last wins" not in done.stderr
    study = {"problem": {"name": "table", "file": table.name, "ignore": "c"}, "learners": "lms"}
    repeats = [
        "problem.ignore=a",
        "problem.ignore=b",
        "record.metrics=test_mse",
        "record.metrics=updates",
    ]
    results = lab.run(study, *(word for value in repeats for word in ("--set", value)))
    assert results["problem_ignore"] == b"a, b"
    assert {"test_mse", "updates", "train_mse"} & results.keys() == {"test_mse", "updates"}


def test_all_metrics_and_one_more_are_all(lab):
    words = ["--set", "record.metrics=all", "--set", "record.metrics=test_mse"]
    assert "train_mse" in lab.run("{problem: peaks, learners: lms}", *words)


def test_the_last_of_any_other_key_wins_with_a_notice(lab):
    done = fit(lab, table_of(lab, *franke(30)), "--set", "sigma=3", sigma=2)
    assert "the last wins: sigma=2" in done.stderr
    with h5py.File(lab.model) as file:
        assert file.attrs["sigma_used"] == 2
    words = ["--set", "trials=3", "--set", "trials=2"]
    assert len(lab.run("{problem: peaks, learners: lms}", *words, ranks=2)["trial"]) == 2
    assert lab.done.stderr.count("the last wins") == 1


@pytest.mark.parametrize(
    ("settings", "keeps_order"),
    [
        ({"learner": "window_krls", "window": 20}, True),
        ({"learner": "norma", "window": 20}, True),
        ({"learner": "krls_tracker", "forgetting": 0.9}, True),
        ({"learner": "rff_rls", "forgetting": 0.9}, True),
        ({"learner": "relaxed_online", "epsilon": 0.1, "forget": True}, True),
        ({"learner": "norma"}, False),
        ({"learner": "rff_rls"}, False),
    ],
)
def test_learners_that_forget_take_the_file_in_order(lab, settings, keeps_order):
    table, weights = table_of(lab, *oracles.wavy(0, 100)), []
    for shuffle in ("auto", "false", "true"):
        fit(lab, table, **settings, **({} if shuffle == "auto" else {"shuffle": shuffle}))
        weights.append(read(lab.model)["weights"].tobytes())
    assert weights[0] == weights[1 if keeps_order else 2]
    assert weights[1] != weights[2]


@pytest.mark.parametrize(
    "core", ["SKYLAKEX", "SkylakeX", "EXCAVATOR", "Opteron", "Future", "ZEN", "X"]
)
def test_a_model_predicts_on_any_processor(lab, core):
    x, y = oracles.wavy(0, 100)
    table = table_of(lab, x, y)
    fit(lab, table, learner="rff_ridge")
    expected = largest_residual(lab, table, y)
    with h5py.File(lab.model, "r+") as file:
        file.attrs["blas_core"] = np.bytes_(core)
    assert largest_residual(lab, table, y) == pytest.approx(expected, rel=1e-9)
