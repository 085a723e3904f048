"""The intervals of auto follow the noise, and widen for rows unlike the table's."""

import pickle
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from fits import normal
from kernsieve import ExtrapolationWarning, Regressor, load
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, write

pytestmark = pytest.mark.filterwarnings("ignore:rows outside the ranges")


def shares_by_fifth(model, x, y):
    low, high = model.predict_interval(x, 0.9)
    is_held = ((low <= y) & (y <= high))[np.argsort(x[:, 0])]
    return [part.mean(0) for part in np.array_split(is_held, 5)]


def funnel(seed, rows, inputs=1):
    x = np.random.default_rng(seed).uniform(size=(rows, inputs))
    return x, np.sin(6 * x[:, 0]) + (0.02 + x[:, 0] ** 2) * normal(seed + 1, rows)


@pytest.mark.parametrize(("rows", "inputs"), [(1500, 1), (1500, 3), (3000, 1), (20000, 2)])
def test_they_follow_the_noise(rows, inputs):
    model = Regressor().fit(*funnel(0, rows, inputs))
    assert_allclose(shares_by_fifth(model, *funnel(2, 20000, inputs)), 0.9, atol=0.05)


def test_each_output_has_its_own_noise_and_even_noise_gets_even_intervals():
    def outputs(seed, rows):
        x, y = funnel(seed, rows)
        return x, np.column_stack([y, np.cos(6 * x[:, 0]) + 0.3 * normal(seed + 5, rows)])

    model, new = Regressor().fit(*outputs(0, 1500)), outputs(2, 20000)
    assert_allclose(shares_by_fifth(model, *new), 0.9, atol=0.05)
    widths = np.ptp(model.predict_interval(new[0]), axis=0)
    assert np.ptp(widths[:, 1]) < 0.1 * widths[:, 1].mean()


def test_counts_get_no_negative_end():
    def counts(seed, rows):
        x = normal(seed, rows, 2)
        return x, np.random.default_rng(seed).poisson(np.exp(x @ [1.2, 0.5] - 1.5))

    model, new = Regressor().fit(*counts(1, 1500)), counts(2, 10000)
    assert np.min(model.predict_interval(4 * new[0], 0.99)) == 0
    shares = shares_by_fifth(model, *new)  # 96% of the first fifth are 0
    assert shares[0] >= 0.85 and shares[1:] == pytest.approx([0.9] * 4, abs=0.05)
    x, y = counts(1, 300)
    assert Regressor().fit(x, y - 1).predict_interval(x, 0.99)[0].min() < -1


@pytest.fixture(scope="module")
def pains():
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"pain": random.choice(["None", "Mild", "Severe"], 400), "x": random.uniform(0, 10, 400)}
    )
    y = table.pain.map({"None": 0, "Mild": 5, "Severe": 9}) + 3 * table.x + 0.1 * normal(2, 400)
    return Regressor().fit(table, y)


def test_a_trend_goes_on_with_its_own_doubt(pains):
    new = pd.DataFrame({"pain": "Mild", "x": [5, 100, -9999]})
    with pytest.warns(ExtrapolationWarning, match="outside the ranges .*: 2 of 3"):
        low, high = pains.predict_interval(new)
    assert_allclose(pains.predict(new), [20, 305, 5 - 3 * 160], rtol=0.01)
    assert low[0] < 20 < high[0] and low[1] < 305 < high[1]
    assert np.all(np.diff(np.log(high - low)) > np.log(5))


def test_a_far_row_is_wide_where_the_noise_is_small():
    model = Regressor().fit(*funnel(0, 1500))
    widths = np.ptp(model.predict_interval([[0.02], [-0.5], [-5]]), axis=0)
    assert 10 * widths[0] < widths[1] < widths[2] / 3


def test_a_new_gap_is_warned_of_and_as_wide_as_its_input_matters(pains):
    with pytest.warns(ExtrapolationWarning, match="learnt no gaps: x$"):
        low, high = pains.predict_interval(pd.DataFrame({"pain": ["Mild"], "x": [np.nan]}))
    deviation = 3 * 10 / 12**0.5
    assert (high - low) / 2 == pytest.approx(1.645 * deviation, rel=0.25)


def test_a_category_that_pandas_reads_as_a_gap_is_put_back(pains, lab):
    new = pd.read_csv(write(lab, "pain,x\nNone,1\nMild,1\n"))
    with pytest.warns(ExtrapolationWarning, match=r"pain \(taken as 'None'"):
        assert_allclose(pains.predict(new), [3, 8], atol=0.1)


def test_rows_like_the_tables_get_no_warning():
    x, y = normal(0, 200, 2), normal(1, 200)
    x[::7, 0] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert np.isfinite(Regressor().fit(x, y).predict(x)).all()


def test_they_are_stored(lab):
    x, y = funnel(0, 800, 2)
    table = pd.DataFrame(x, columns=["a", "b"])
    model = Regressor(missing="mean").fit(table, y)
    new = pd.DataFrame({"a": [0.1, 0.9, 3, np.nan], "b": 0.5})
    model.save(path := lab.path(".h5"))
    printed = answers(lab, path, write(lab, new.to_csv(index=False)), "--interval", "0.9")
    for other in load(path), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.predict_interval(new), model.predict_interval(new))
        assert other.held_out_errors_ == model.held_out_errors_
        assert_array_equal(other.feature_importances_, model.feature_importances_)
    assert_array_equal([printed["low"], printed["high"]], model.predict_interval(new))


def test_a_choice_that_fits_few_rows_too_well_does_not_narrow_them():
    shares = []
    for seed in range(12):
        x = np.random.default_rng(seed).uniform(size=(1030, 4))
        y = np.prod(1 / (0.3 + (x - 0.4) ** 2), axis=1) * (1 + 0.02 * normal(seed, 1030))
        low, high = Regressor().fit(x[:30], y[:30]).predict_interval(x[30:])
        shares.append(np.mean((low <= y[30:]) & (y[30:] <= high)))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(("gaps", "noise"), [(1, 0.02), (4, 0.02), (40, 0)])
def test_the_tables_own_few_gaps_narrow_nothing(gaps, noise):
    def rows(seed, count, missing):
        x = np.random.default_rng(seed).uniform(size=(count, 3))
        y = 5 * x[:, 0] + np.sin(5 * x[:, 1]) + noise * normal(seed, count)
        x[:missing, 0] = np.nan
        return x, y

    model, (new, truth) = Regressor().fit(*rows(0, 400, gaps)), rows(1, 1000, 1000)
    low, high = model.predict_interval(new)
    assert np.mean((low <= truth) & (truth <= high)) > 0.8 and np.median(high - low) < 6
    assert np.std(model.predict(new) - truth) < 1.5 and model.held_out_error_ < 0.6


def test_inputs_that_are_missing_together_count_once():
    def rows(seed, count):
        x = normal(seed, count, 6)
        y = x.sum(1) + 0.1 * normal(seed + 1, count)
        x[: count // 5, 1:] = np.nan
        return x, y

    low, high = Regressor().fit(*rows(0, 600)).predict_interval(rows(2, 500)[0][:100])
    assert np.median(high - low) == pytest.approx(2 * 1.645 * 5**0.5, rel=0.2)


@pytest.mark.parametrize("name", ["widths", "gap_variances", "noise_terms"])
@pytest.mark.parametrize("value", [np.nan, -1e300])
def test_damaged_widths_are_refused(lab, name, value):
    Regressor().fit(*funnel(0, 300)).save(path := lab.path(".h5"))
    with h5py.File(path, "r+") as file:
        file["state"][name][-1] = value
    with pytest.raises(ValueError, match=name):
        load(path)
