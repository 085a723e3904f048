"""Far values: a far input costs no row, and a far target goes only if no input explains it."""

import numpy as np
import oracles
import pandas as pd
import pytest
from fits import claimed_errors, fitted, normal, predictions, rmse
from kernsieve import Regressor
from numpy.testing import assert_allclose
from table_files import answers, columns_file, fit


@pytest.mark.parametrize("outlier", [-9999, 9.97e36])
@pytest.mark.parametrize("column", [0, 3])
def test_one_outlier_ruins_nothing(lab, outlier, column):
    rows = np.column_stack(oracles.wavy(0, 200, noise=0))
    rows[77, column] = outlier
    model = fitted(lab, rows[:, :3], rows[:, 3])
    assert ("also from the held-out error: 1;" in lab.said) == (column == 3)
    x, y = oracles.wavy(1, 300, noise=0)
    assert rmse(predictions(lab, model, x), y) < 0.002
    assert abs(predictions(lab, model, [[outlier, 0, 1], [0, 0, outlier]])).max() < 100


def test_long_tails_and_rare_switches_are_no_outliers(lab):
    x = np.column_stack([np.exp(3 * normal(0, 300)), np.arange(300) == 7])
    fitted(lab, x, np.exp(normal(1, 300)) * x[:, 0] ** 0.3)
    assert "left out" not in lab.said and "far values" not in lab.said


@pytest.mark.parametrize(("rows", "outlier"), [(300, 5), (15, 1)])
def test_markers_among_the_targets_are_left_out(lab, rows, outlier):
    x = np.linspace(0, 3, rows)
    model = fitted(
        lab, x, np.where(np.isin(np.arange(rows), 5 + 7 * np.arange(outlier)), -9999, np.sin(x))
    )
    assert_allclose(predictions(lab, model, x), np.sin(x), atol=0.01)


def test_a_rare_level_that_comes_again_is_real(lab):
    x = np.column_stack([normal(0, 500), np.where(np.arange(500) < 4, 500, np.arange(500) % 4)])
    assert_allclose(predictions(lab, fitted(lab, x, x.sum(1)), x), x.sum(1), atol=0.01)


@pytest.mark.parametrize("value", [-200, -2147483648])
def test_a_far_value_that_comes_again_is_named(lab, value):
    x = np.column_stack(
        [np.linspace(0, 3, 300), np.where(np.arange(300) % 9, normal(0, 300) + 99, 0)]
    )
    fitted(lab, x, np.where(np.arange(300) % 20, np.sin(x[:, 0]), value))
    assert f"set missing_value if they mark gaps: 0 in x2, {value} in y\n" in lab.said


def test_a_common_marker_is_kept_at_the_edge(lab):
    x, y = oracles.wavy(0, 300)
    x[::10, 0] = -9999
    model = fitted(lab, x, y)
    assert "Rows left out" not in lab.said
    x, y = oracles.wavy(1, 300, noise=0)
    assert rmse(predictions(lab, model, x), y) < 0.15


@pytest.mark.parametrize("top", [98, 99, 9999])
def test_a_far_price_is_learnt_however_it_is_spelt(lab, top):
    random = np.random.default_rng(0)
    x = np.column_stack([random.choice([5, 10, 15], 600), random.normal(size=600)])
    x[:7, 0] = top
    model = fitted(lab, x, x @ [2, 1] + 0.1 * random.normal(size=600))
    assert "left out" not in lab.said
    assert_allclose(predictions(lab, model, [[top, 0], [10, 0]]), [2 * top, 20], atol=0.15)


def test_a_far_fee_that_its_tier_bears_out_is_learnt(lab):
    tier = np.random.default_rng(0).choice(["basic", "plus", "pro"], 600, p=[0.5, 0.45, 0.05])
    fee = [{"basic": 5, "plus": 15, "pro": 9999}[name] for name in tier]
    table = columns_file(lab, tier=tier, x=normal(1, 600), fee=fee)
    assert_allclose(answers(lab, fit(lab, table), table)["prediction"], fee, atol=0.01)


@pytest.mark.parametrize(
    "where", [lambda x: x > 2, lambda x: abs(x) > 2.2, lambda x: abs(x) < 0.04]
)
def test_far_targets_that_bunch_along_an_input_are_real(lab, where):
    x = normal(0, 300, 3)
    fitted(lab, x, np.where(where(x[:, 1]), 9999, x[:, 0]))
    assert "left out" not in lab.said and "9999 in y" in lab.said


def test_one_far_row_on_the_line_is_real(lab):
    x = normal(0, 200, 2)
    x[5, 0] = 5000
    model = fitted(lab, x, 3 * x[:, 0] + 0.1 * normal(1, 200))
    assert_allclose(predictions(lab, model, [x[5], [1, 0]]), [15000, 3], rtol=0.02)


def test_gaps_written_as_minus_200_are_left_out_unless_they_are_kept(lab):
    x = np.column_stack([20 + 5 * normal(0, 600), normal(1, 600)])
    y = x @ [2, 1] + 0.1 * normal(2, 600)
    y[:30] = -200
    found = predictions(lab, fitted(lab, x, y), [[10, 0], [20, 0], [30, 0]])
    assert_allclose(found, [20, 40, 60], atol=0.1)
    assert "missing_value if they mark gaps: -200 in y" in lab.said and "outliers=keep" in lab.said
    model = fitted(lab, x, y, outliers="keep")
    assert "left out" not in lab.said and "-200 in y" in lab.said
    assert predictions(lab, model, x).mean() == pytest.approx(y.mean(), rel=0.01)


def test_far_targets_that_are_common_stay(lab):
    x = normal(0, 400, 2)
    y = np.where(np.arange(400) % 5 == 0, 500, x[:, 0])
    assert predictions(lab, fitted(lab, x, y), x).mean() == pytest.approx(y.mean(), rel=0.01)
    assert "500 in y" in lab.said and claimed_errors(lab)[0] > 150


@pytest.mark.parametrize("seed", range(3))
def test_rare_claims_are_no_outliers(lab, seed):
    y = np.where(np.arange(400) % 30 == 0, np.exp(1.5 * normal(seed, 400)), 0)
    fitted(lab, normal(9, 400, 2), y)
    assert "left out" not in lab.said


def test_an_outage_is_not_borne_out_by_its_dates(lab):
    x, days = normal(0, 400), pd.date_range("2020-01-01", periods=400).strftime("%Y-%m-%d")
    y = np.where(abs(np.arange(400) - 100) < 8, -9999, x)
    table = columns_file(lab, day=days, x=x, y=y)
    assert_allclose(answers(lab, fit(lab, table), table)["prediction"], x, atol=0.01)


def test_far_targets_that_two_inputs_bear_out_together_are_real(lab):
    x = normal(0, 800, 3)
    fitted(lab, x, np.where((x[:, 1] > 1) & (x[:, 2] > 1), 9999, x[:, 0]))
    assert "left out" not in lab.said


@pytest.mark.parametrize(
    "clock", [1.6e9 + 3600 * np.arange(600), np.arange(840)[np.arange(840) % 7 < 5]]
)
def test_an_outage_is_not_explained_by_a_counter(lab, clock):
    x = np.column_stack([clock, normal(0, 600)])
    model = fitted(lab, x, np.where(abs(np.arange(600) - 301) < 2, -9999, x[:, 1]))
    assert_allclose(predictions(lab, model, x), x[:, 1], atol=0.01)
    assert "-9999 in y" in lab.said


def test_an_outage_is_not_explained_by_a_slow_input(lab):
    x = np.column_stack([np.sin(np.arange(900) / 40), normal(0, 900), np.arange(900)])
    model = fitted(lab, x, np.where(abs(np.arange(900) - 40) < 10, -9999, x[:, 1]))
    assert_allclose(predictions(lab, model, x), x[:, 1], atol=0.01)


def test_a_sorted_table_keeps_its_far_targets_beyond_a_threshold(lab):
    x = np.linspace(0, 1, 300)
    model = fitted(lab, x, np.where(x > 0.95, 9999, x))
    assert predictions(lab, model, [0.98]) == pytest.approx(9999, rel=0.05)


@pytest.mark.parametrize("markers", [[-9999, -8888], [-9999, -9999, -9999, -9998]])
def test_several_markers_are_left_out(lab, markers):
    x = normal(0, 150, 2)
    y = x[:, 0].copy()
    y[10 + 17 * np.arange(len(markers))] = markers
    assert_allclose(predictions(lab, fitted(lab, x, y), x), x[:, 0], atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_far_targets_whose_chance_follows_an_input_stay(lab, seed):
    x, random = normal(seed, 1000, 2), np.random.default_rng(9)
    y = np.where(random.logistic(size=1000) < 1.2 * x[:, 1] - 3, 1000, 10 + x[:, 0])
    assert predictions(lab, fitted(lab, x, y), x).mean() == pytest.approx(y.mean(), rel=0.03)
    assert "1000 in y" in lab.said


@pytest.mark.parametrize("marker", [99999, 1e30])
def test_a_marker_among_real_far_inputs_hides_none(lab, marker):
    x = normal(0, 600, 2)
    x[:20, 0] = np.linspace(40, 60, 20)
    y = x @ [2, 1] + 0.1 * normal(1, 600)
    x[300, 0] = marker
    model = fitted(lab, x, y)
    assert_allclose(predictions(lab, model, [[45, 0], [55, 0], [1, 0]]), [90, 110, 2], atol=0.3)


def test_python_warns_of_the_rows_that_it_leaves_out():
    x = normal(0, 100, 2)
    with pytest.warns(UserWarning, match="outlier.*: 1;"):
        Regressor().fit(x, np.where(np.arange(100) == 5, -9999, x[:, 0]))
