"""Categories with too many values for an input each."""

import h5py
import numpy as np
import pytest
import schema
from fits import normal, rmse
from harness import assert_same_bits, kernsieve
from numpy.testing import assert_allclose
from table_files import answers, columns_file, fit
from test_export import Exported


def shops(rows, levels, seed=0):
    """The columns, and the target without its noise."""
    shop, x = np.random.default_rng(seed).integers(levels, size=rows), normal(seed + 1, rows)
    return {"shop": [f"s{k}" for k in shop], "x": x}, normal(9, levels)[shop] + 2 * np.sin(2 * x)


def printed_errors(lab):
    baseline = lab.done.stderr.split(" gives ")[1].split()[0]
    return float(lab.done.stdout.split()[-1]), float(baseline)


@pytest.mark.parametrize(("rows", "levels"), [(1500, 300), (20000, 5000)])
def test_each_level_is_learnt_through_one_input(lab, rows, levels):
    columns, truth = shops(rows, levels)
    model = fit(lab, columns_file(lab, **columns, y=truth + 0.1 * normal(5, rows)), max_steps=100)
    assert "from 2 inputs" in lab.done.stderr
    printed, _ = printed_errors(lab)
    schema.check(model, "model")
    columns, truth = shops(2000, levels, seed=3)
    error = rmse(answers(lab, model, columns_file(lab, **columns))["prediction"], truth)
    assert error < 0.25 and error < 1.2 * printed


@pytest.mark.parametrize("with_number", [True, False])
@pytest.mark.parametrize("has_classes", [True, False])
def test_levels_that_tell_nothing_do_not_flatter_the_error(lab, with_number, has_classes):
    columns, _ = shops(900, 350)
    y = np.where(normal(7, 900) > 0, "a", "b") if has_classes else normal(7, 900)
    fit(lab, columns_file(lab, **(columns if with_number else {"shop": columns["shop"]}), y=y))
    assert "Encoded by the mean target" in lab.done.stderr
    own, baseline = printed_errors(lab)
    assert own > (0.85 if has_classes else 0.98) * baseline


def test_a_category_alone_is_learnt_and_a_new_level_gets_the_mean(lab):
    shop = np.arange(1200) % 300
    y = normal(0, 300)[shop] + 0.1 * normal(1, 1200)
    model = fit(lab, columns_file(lab, shop=[f"s{k}" for k in shop], y=y))
    found = answers(lab, model, columns_file(lab, shop=[f"s{k}" for k in range(301)]))["prediction"]
    assert rmse(found[:300], normal(0, 300)) < 0.12
    assert found[300] == pytest.approx(y.mean(), abs=0.1)


def test_the_export_knows_the_levels_and_a_far_input(lab):
    columns, y = shops(700, 280)
    columns["x"][:5] = -9999
    model = fit(lab, columns_file(lab, **columns, y=y), one_hot=10, categorical="shop")
    with h5py.File(model) as file:
        assert b"target_encoding tails" in file.attrs["stages"]
    new = {"shop": [*columns["shop"][:20], "unknown"], "x": columns["x"][:21]}
    exported = Exported(lab, model)
    found = exported(np.column_stack([exported.codes(0, new["shop"]), new["x"]]))
    assert_allclose(
        found[:, 0], answers(lab, model, columns_file(lab, **new))["prediction"], atol=1e-7
    )


def test_other_learners_take_them_at_any_rank_count(lab):
    columns, y = shops(2400, 300)
    study = {
        "problem": {"name": "table", "file": columns_file(lab, **columns, y=y).name},
        "learners": [
            {"name": "rff_ridge", "features": 100, "sigma": 1},
            {"name": "auto", "sigma": 1, "max_steps": 60},
        ],
    }
    alone = lab.run(study)
    assert (alone["test_mse"][:, 0, -1] < 0.25 * y.var()).all()
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3))


def test_the_limit_is_100000_levels(lab):
    for levels, words in (100_000, "100000 categories"), (100_001, "left out as an identifier"):
        table = columns_file(
            lab,
            k=[f"s{k % levels}" for k in range(2 * levels)],
            x=normal(0, 2 * levels),
            y=normal(1, 2 * levels),
        )
        assert words in kernsieve("info", table).stdout
