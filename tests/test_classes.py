"""Any number of classes, and their probabilities."""

import numpy as np
import pytest
import schema
from harness import complaint, kernsieve, learner_names, sets, small_settings
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named

NAMES = np.array(["ash", "beech", "cedar", "elm"])


def blobs(seed, rows, classes, spread):
    """Normal classes on a circle, and the true probabilities at each row."""
    random = np.random.default_rng(seed)
    angles = 2 * np.pi * np.arange(classes) / classes
    centres, labels = np.column_stack([np.cos(angles), np.sin(angles)]), np.arange(rows) % classes
    x = centres[labels] + spread * random.normal(size=(rows, 2))
    odds = np.exp(-((x[:, None] - centres) ** 2).sum(2) / spread**2 / 2)
    return x, NAMES[labels], odds / odds.sum(1, keepdims=True)


def file_of(lab, x, labels):
    return columns_file(lab, **named("x", x), tree=labels)


@pytest.mark.parametrize("learner", learner_names())
def test_every_learner_tells_four_classes_apart(lab, learner):
    (x, labels, _), (new, truth, _) = blobs(0, 160, 4, 0.15), blobs(1, 80, 4, 0.15)
    model = fit(lab, file_of(lab, x, labels), learner=learner, **small_settings(learner))
    schema.check(model, "model")
    found = answers(lab, model, file_of(lab, new, truth), "--probabilities")
    assert list(found) == ["prediction", *NAMES]
    assert np.mean(found["prediction"] != truth) <= 0.05
    probabilities = np.column_stack([found[name] for name in NAMES])
    assert_allclose(probabilities.sum(1), 1)
    assert_array_equal(NAMES[probabilities.argmax(1)], found["prediction"])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", ["auto", "rff_ridge", "rff_rls"])
def test_probabilities_are_near_the_true_ones(lab, learner, classes):
    (x, labels, _), (new, truth, true) = blobs(0, 2400, classes, 0.8), blobs(1, 600, classes, 0.8)
    settings = {} if learner == "auto" else {"features": 40, "sigma": 2}
    model = fit(lab, file_of(lab, x, labels), learner=learner, **settings)
    found = answers(lab, model, file_of(lab, new, truth), "--probabilities")
    assert np.abs(np.column_stack([found[name] for name in NAMES[:classes]]) - true).mean() < 0.04


def test_a_study_counts_the_rows_whose_greatest_output_is_wrong(lab):
    x, labels, _ = blobs(0, 300, 3, 0.6)
    train, test = file_of(lab, x[:200], labels[:200]), file_of(lab, x[200:], labels[200:])
    problem = {"name": "table", "file": train.name, "test_file": test.name, "shuffle": False}
    settings = {"sigma": 1, "ridge": 1}
    results = lab.learn(problem, {"name": "interpolation", **settings})
    schema.check(lab.out / "results.h5", "results")
    found = answers(lab, fit(lab, train, learner="interpolation", **settings), test)["prediction"]
    assert results["test_error_rate"][0, 0, -1] == pytest.approx(np.mean(found != labels[200:]))
    assert results["baseline_error_rate"][0, 0] == pytest.approx(0.67, abs=0.011)


def test_a_stream_takes_the_classes_that_are_named(lab):
    x, labels, _ = blobs(0, 300, 3, 0.2)
    rows = file_of(lab, x, labels).read_text()
    done = kernsieve("stream", "--set", "labels=[ash, beech, cedar]", input=rows)
    assert np.mean(np.array(done.stdout.split())[100:] != labels[100:]) < 0.03


def test_the_trivial_error_is_that_of_the_tables_largest_class(lab):
    fit(lab, file_of(lab, *blobs(0, 90, 3, 0.2)[:2]))
    assert "commonest class gives 0.6667" in lab.done.stderr


def test_penguins(lab, data):
    fit(lab, data / "../inputs/penguins.csv", target="species")
    assert float(lab.done.stdout.split(":")[1]) < 0.03


@pytest.mark.parametrize("learner", ["auto", "greedy", "klms"])
def test_a_class_of_one_row_spoils_no_other(lab, learner):
    x, labels, _ = blobs(0, 120, 3, 0.2)
    table = file_of(lab, np.vstack([x, [0, 0]]), [*labels, "yew"])
    found = answers(lab, fit(lab, table, learner=learner), table, "--probabilities")
    assert np.mean(found["prediction"][:-1] != labels) < 0.03
    assert found["yew"][:-1].mean() < 0.05


def test_numbers_are_classes_on_request(lab):
    x, labels, _ = blobs(0, 90, 3, 0.15)
    numbers = np.searchsorted(NAMES, labels) * 10 - 10
    table = file_of(lab, x, numbers)
    found = answers(lab, fit(lab, table, task="classification"), table, "--probabilities")
    assert list(found) == ["prediction", "-10", "0", "10"]
    assert_array_equal(found["prediction"], numbers)


@pytest.mark.parametrize(("classes", "cause"), [(1, "labels"), (1001, "1000")])
def test_too_few_or_too_many_classes_are_refused(lab, classes, cause):
    table = columns_file(lab, x=np.arange(2002) / 7, y=np.arange(2002) % classes)
    words = sets({"task": "classification"})
    assert cause in complaint(kernsieve("fit", table, "-o", lab.path(".h5"), *words, status=2))


@pytest.mark.parametrize(
    ("target", "option"), [("tree", "--std"), ("tree", "--gradient"), ("x2", "--probabilities")]
)
def test_an_answer_of_the_other_task_is_refused(lab, target, option):
    table = file_of(lab, *blobs(0, 30, 3, 0.2)[:2])
    done = kernsieve("predict", fit(lab, table, target=target), table, option, status=2)
    assert "probabilities" in complaint(done)
    assert done.stdout == ""
