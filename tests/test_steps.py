"""The second kernel of auto, for steps along single inputs."""

import numpy as np
import pytest
import schema
from fits import normal, rmse
from harness import assert_same_bits, read
from kernsieve import Classifier, Regressor, load
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named
from test_export import Exported


def stairs(seed, rows):
    x = normal(seed, rows, 5)
    return x, (x[:, :4] > 0.3) @ [2.0, -1, 1.5, 1] + np.sin(x[:, 4]) + 0.1 * normal(seed + 1, rows)


@pytest.fixture(scope="module")
def model():
    return Regressor().fit(*stairs(0, 500))


def test_it_helps_with_steps_and_the_printed_error_is_the_blends(model):
    new, truth = stairs(2, 3000)
    assert "a second kernel" in model.choice_
    error = rmse(model.predict(new), truth)
    assert error < 0.9 * rmse(Regressor(max_steps=500).fit(*stairs(0, 500)).predict(new), truth)
    assert model.held_out_error_ == pytest.approx(error, rel=0.35)
    low, high = model.predict_interval(new, 0.9)
    assert 0.85 < np.mean((low < truth) & (truth < high)) < 0.97


@pytest.mark.parametrize("cuts", [[1.2], [0.5, 2]])
def test_it_helps_classes_too(lab, cuts):
    (x, y), (new, truth) = stairs(0, 500), stairs(2, 3000)
    y, truth = np.digitize(y, cuts), np.digitize(truth, cuts)
    blend, single = Classifier().fit(x, y), Classifier(max_steps=500).fit(x, y)
    assert "a second kernel" in blend.choice_
    ours, other = (own.predict_proba(new)[np.arange(3000), truth] for own in (blend, single))
    assert -np.log(ours).mean() < -0.95 * np.log(other).mean()
    assert blend.held_out_error_ == pytest.approx(1 - blend.score(new, truth), abs=0.04)
    blend.save(path := lab.path(".h5"))
    assert_array_equal(load(path).predict_proba(new), blend.predict_proba(new))


def test_a_smooth_target_does_without():
    x = normal(0, 300, 3)
    assert "second" not in Regressor().fit(x, np.sin(x.sum(1)) + 0.01 * normal(1, 300)).choice_


def test_the_blend_is_saved_whole_and_has_a_gradient(model, lab):
    x, step = normal(5, 30, 5), 1e-7 * np.eye(5)
    model.save(path := lab.path(".h5"))
    assert_array_equal(load(path).predict_interval(x), model.predict_interval(x))
    slopes = [(model.predict(x + own) - model.predict(x - own)) / 2e-7 for own in step]
    assert_allclose(model.predict_gradient(x), np.transpose(slopes), atol=1e-4)


def test_ranks_change_nothing(lab):
    study = {"problem": lab.table(*stairs(0, 800), train=600), "learners": "auto"}
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


def test_it_is_exported_and_stored_as_the_schema_says(lab):
    x, y = stairs(0, 500)
    path = fit(lab, columns_file(lab, **named("x", x), y=y))
    schema.check(path, "model")
    new = 2 * normal(7, 50, 5)
    expected = answers(lab, path, columns_file(lab, **named("x", new)))["prediction"]
    assert_allclose(Exported(lab, path)(new)[:, 0], expected, atol=1e-9)
    assert "term_1/ramps" in read(path)


def with_gaps(seed, rows):
    random = np.random.default_rng(seed)
    x = random.uniform(size=(rows, 3))
    y = np.sin(6 * x[:, 0]) * np.cos(3 * x[:, 1]) + x[:, 2]
    x[random.uniform(size=rows) < 0.03, 0] = np.nan
    return x, y


@pytest.mark.parametrize("seed", range(4))
def test_a_few_gaps_spoil_neither_the_model_nor_its_intervals(seed):
    model, (new, truth) = Regressor().fit(*with_gaps(seed, 1200)), with_gaps(9, 2000)
    low, high = model.predict_interval(new, 0.9)
    assert np.mean((low < truth) & (truth < high)) > 0.8
    assert np.median(abs(model.predict(new) - truth)) < 1e-4
    assert rmse(model.predict(new), truth) < 0.1  # of which the gaps give 0.08


def test_the_intervals_are_as_narrow_as_the_blend_allows():
    x = np.random.default_rng(0).integers(20, size=(3000, 4))
    y = (x > 8) @ [2.0, -1, 1.5, 1] + 0.05 * normal(1, 3000)
    model = Regressor().fit(x[:1000], y[:1000])
    low, high = model.predict_interval(x[1000:], 0.9)
    assert np.mean((low < y[1000:]) & (y[1000:] < high)) == pytest.approx(0.9, abs=0.05)
    assert np.mean(high - low) < 4 * rmse(model.predict(x[1000:]), y[1000:])
