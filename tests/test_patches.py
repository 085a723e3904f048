"""The learner patches, beside direct solves."""

import h5py
import numpy as np
import oracles
import pandas as pd
import pytest
import schema
from fits import normal, rmse
from harness import assert_same_bits, complaint, kernsieve
from kernsieve import Classifier, Regressor, load
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from table_files import answers, columns_file, fit, named
from test_export import check_model

PLAIN = {"learner": "patches", "scale": "none"}


def uniform(seed, *shape):
    return np.random.default_rng(seed).uniform(size=shape)


def wave(x):
    return np.sin(5 * x[:, 0]) * np.cos(3 * x[:, -1])


def clusters(rows):
    return uniform(0, 6, 2)[np.arange(rows) % 6] + normal(1, rows, 2) * 10 ** -(
        1.0 + np.arange(rows)[:, None] % 3
    )


LAYOUTS = {
    "plane": uniform(0, 1500, 2),
    "one input": uniform(0, 700, 1),
    "six inputs": uniform(0, 1500, 6),
    "clusters": clusters(1500),
    "lines": np.column_stack([uniform(0, 1500), np.arange(1500) % 4 / 3]),
    "diagonal": uniform(0, 1500, 1) * [1, 1],
    "grid": np.indices((12, 12, 10)).reshape(3, -1).T / 11,
    "switches": np.column_stack([uniform(0, 1200), np.eye(30)[np.arange(1200) % 30]]),
    "gap": np.concatenate([uniform(0, 700, 2) * 0.1, 0.9 + uniform(1, 700, 2) * 0.1]),
}


def boxes_of(cuts, inputs):
    """The cells of a stored tree, in order."""
    boxes, cells = [np.array([[-np.inf] * inputs, [np.inf] * inputs])], []
    for box, (column, threshold) in zip(boxes, cuts.reshape(-1, 2), strict=False):
        if column == 0:
            cells.append(box)
            continue
        below, above = box.copy(), box.copy()
        below[1, int(column) - 1] = above[0, int(column) - 1] = threshold
        boxes += [below, above]
    return cells


def squares_from(box, x):
    return (np.maximum(0, np.maximum(box[0] - x, x - box[1])) ** 2).sum(1)


@pytest.mark.parametrize("name", LAYOUTS)
def test_it_blends_exact_solves_on_the_rows_nearest_to_each_cell(lab, name):
    x, size = LAYOUTS[name], 50
    new = np.concatenate([uniform(5, 300, x.shape[1]), x[:100] + 1e-3, [np.full(x.shape[1], 4)]])
    y = wave(x) + 0.1 * normal(3, len(x))
    given = {"kernel": "matern32", "sigma": 0.5, "ridge": 0.01, "patch_size": size}
    path = fit(lab, columns_file(lab, **named("x", x), y=y), **PLAIN, **given)
    schema.check(path, "model")
    with h5py.File(path) as file:
        points = file["points"][:].reshape(-1, x.shape[1])
        boxes, reaches = boxes_of(file["cuts"][:], x.shape[1]), file["reaches"][:]
        patches = file["members"][:].reshape(len(boxes), -1)[:, :size]
    targets = dict(zip(map(tuple, x), y, strict=True))
    assert len(points) == len(x) and len(boxes) < len(x) / 4
    sums = np.zeros((3, len(new)))
    for box, reach, members in zip(boxes, reaches, patches, strict=True):
        squares, own = squares_from(box, points), points[members]
        assert len(set(members)) == size
        assert squares[members].max() <= np.delete(squares, members).min() * (1 + 1e-12) >= reach
        gram = oracles.gram("matern32", 0.5, own, own) + 0.01 * np.eye(size)
        columns = oracles.gram("matern32", 0.5, own, new)
        values = np.array([targets[tuple(point)] for point in own])
        alpha = np.linalg.solve(gram, values)
        variances = (
            (1 - (columns * np.linalg.solve(gram, columns)).sum(0)) * (values @ alpha) / size
        )
        weights = np.maximum(0, 1 - squares_from(box, new) / reach) ** 3
        sums += weights * [alpha @ columns, np.sqrt(variances), np.ones(len(new))]
    found = answers(lab, path, columns_file(lab, **named("x", new)), "--std")
    assert_allclose(found["prediction"], sums[0] / sums[2], atol=1e-9)
    assert_allclose(found["std"], sums[1] / sums[2], atol=1e-9)


@pytest.mark.parametrize("name", LAYOUTS)
def test_without_a_ridge_it_interpolates(name):
    x = LAYOUTS[name]
    y = normal(0, len(x))
    assert_allclose(Regressor(**PLAIN, sigma=0.01).fit(x, y).predict(x), y, atol=1e-8)


def test_a_table_within_one_patch_gets_the_full_solve():
    x, y = oracles.wavy(0, 150)
    given = {"kernel": "matern52", "sigma": 2, "ridge": 0.01}
    found, expected = (Regressor(name, **given).fit(x, y) for name in ("patches", "interpolation"))
    new = normal(1, 50, x.shape[1])
    assert_allclose(found.predict(new), expected.predict(new), atol=1e-10)
    assert_allclose(found.predict_interval(new), expected.predict_interval(new), atol=1e-9)


def test_its_error_falls_with_the_rows():
    new = uniform(9, 2000, 2)
    errors = [
        rmse(Regressor(**PLAIN, kernel="matern32", sigma=1).fit(x, wave(x)).predict(new), wave(new))
        for x in (uniform(0, 2000, 2), uniform(1, 32000, 2))
    ]
    assert errors[1] < errors[0] / 8 < 1e-4


@pytest.mark.parametrize("inputs", [2, 5])
def test_the_gradient_is_continuous_across_cells(inputs):
    x = uniform(0, 2000, inputs)
    y = np.column_stack([wave(x), x[:, 1]]) + 0.3 * normal(1, 2000, 2)
    model = Regressor(**PLAIN, kernel="gaussian", sigma=0.5, ridge=0.1, patch_size=60).fit(x, y)
    jumps = []
    for count in 4001, 40001:
        line = np.linspace(-0.2, 1.2, count)[:, None] * np.ones(inputs)
        slopes = np.reshape(model.predict_gradient(line), (count, 2, inputs)).sum(2)
        jumps.append(abs(np.diff(slopes, axis=0)).max())
    assert jumps[1] < jumps[0] / 3
    rises = np.cumsum(slopes[1:] + slopes[:-1], 0) / 2 * 1.4 / 40000
    assert_allclose(rises, model.predict(line[1:]) - model.predict(line[:1]), atol=1e-3)


def test_far_from_the_rows_it_gives_their_mean():
    x = uniform(0, 1000, 2)
    model = Regressor("patches", sigma=0.5).fit(x, 7 + wave(x))
    assert_allclose(model.predict([[50, 50], [-1e90, 0.5]]), 7 + wave(x).mean())


def test_repeats_are_weights():
    x, w = uniform(0, 800, 2), 1 + np.arange(800) % 3
    w[5] = 3000
    y, model = wave(x) + normal(1, 800), Regressor(**PLAIN, sigma=1, ridge=0.5)
    expected = model.fit(x, y, sample_weight=w).predict(x)
    assert_allclose(model.fit(x.repeat(w, 0), y.repeat(w)).predict(x), expected, atol=1e-10)
    assert rmse(model.fit(x, y).predict(x), expected) > 0.01


def test_equal_rows_without_a_ridge_get_their_mean():
    x = uniform(0, 400, 2).repeat(2, 0)
    y = normal(1, 800)
    found = Regressor(**PLAIN, sigma=0.1).fit(x, y).predict(x[::2])
    assert_allclose(found, y.reshape(-1, 2).mean(1), atol=1e-8)
    assert_allclose(Regressor("patches").fit(np.ones((800, 2)), y).predict([[1, 1]]), y.mean())


def test_outputs_are_learnt_as_if_alone():
    x, y = uniform(0, 900, 2), normal(1, 900, 3)
    model = Regressor(**PLAIN, sigma=1, ridge=0.1)
    together = model.fit(x, y).predict(x + 0.01)
    assert_allclose(together[:, 2], model.fit(x, y[:, 2]).predict(x + 0.01), atol=1e-10)


def test_it_classifies():
    x = uniform(0, 4000, 2)
    y = np.floor(6 * x).sum(1) % 3
    model = Classifier("patches", sigma=0.5, ridge=0.01).fit(x[:3000], y[:3000])
    assert model.score(x[3000:], y[3000:]) > 0.92
    assert model.predict_proba(x[3000:])[np.arange(1000), y[3000:].astype(int)].mean() > 0.85


def test_threads_change_nothing():
    x = uniform(0, 20000, 3)
    one, three = (Regressor("patches", n_jobs=count).fit(x, wave(x)) for count in (1, 3))
    assert_array_equal(one.predict_interval(x + 0.01), three.predict_interval(x + 0.01))


@pytest.mark.parametrize("learner", [{"name": "patches", "ridge": 0.01, "patch_size": 40}, "auto"])
def test_ranks_change_nothing(lab, learner):
    x = uniform(0, 5000, 2)
    study = {"problem": lab.table(x, wave(20 * x), train=4600), "learners": learner}
    alone = lab.run(study)
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 3, ranks=3))
    assert [own.flat[-1] for name, own in alone.items() if name.endswith("support_vectors")] == [
        4600
    ]


def test_ranks_share_the_merging_of_repeats(lab):
    x = uniform(0, 1500, 2)[np.random.default_rng(1).integers(1500, size=3000)]
    learner = {"name": "patches", "ridge": 0.01, "patch_size": 40}
    study = {"problem": lab.table(x, wave(x) + normal(2, 3000)), "learners": learner}
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


def rough(x):
    """Waves at many scales, which 2000 centres cannot follow."""
    random = np.random.default_rng(7)
    sizes = np.geomspace(2, 150, 200)
    frequencies = normal(8, 200, 2) * sizes[:, None]
    return np.cos(x @ frequencies.T + random.uniform(0, 7, 200)) @ sizes**-0.7


@pytest.fixture(scope="module")
def dense():
    x = uniform(0, 48000, 2)
    x = x[np.hypot(*(x - 0.5).T) > 0.05]
    return Regressor().fit(x, rough(x) + 0.02 * normal(1, len(x)))


def test_auto_takes_patches_on_a_dense_table(dense):
    new = uniform(2, 4000, 2)
    in_gap, truth = np.hypot(*(new - 0.5).T) < 0.05, rough(new) + 0.02 * normal(3, 4000)
    assert dense.choice_.startswith("patches")
    error = rmse(dense.predict(new[~in_gap]), truth[~in_gap])
    assert error < 0.04 and dense.held_out_error_ == pytest.approx(error, rel=0.2)
    low, high = dense.predict_interval(new, 0.9)
    assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.9, abs=0.03)
    assert (high - low)[in_gap].mean() > 4 * (high - low)[~in_gap].mean()


def test_a_long_range_part_bridges_a_gap(lab):
    """Fine ripples lie on broad hills, which only that part can follow."""
    x = uniform(0, 14000, 2)
    ripples = np.cos(x @ (120 * normal(2, 2, 100)) + np.arange(100)).sum(1) / 7
    hills = 3 * np.sin(9 * x[:, 0]) * np.sin(8 * x[:, 1])
    y, in_gap = (
        hills + 0.3 * ripples + 0.05 * normal(1, len(x)),
        np.hypot(*(x - 0.55).T) < 0.07,
    )
    path = check_model(lab, x[~in_gap], y[~in_gap, None], x[:8])
    assert "long-range" in load(path).choice_
    assert rmse(
        load(path).predict(pd.DataFrame(named("x", x[in_gap]))), hills[in_gap]
    ) < 0.4 * rmse(hills[in_gap], 0)


def test_auto_keeps_few_centres_where_they_do():
    x = uniform(0, 12000, 3)
    assert not Regressor().fit(x, wave(x) + 0.3 * normal(1, 12000)).choice_.startswith("patches")
    x = x[:6000, :2]
    assert not Regressor(max_steps=50).fit(x, rough(x)).choice_.startswith("patches")


@pytest.mark.parametrize(("rows", "frequency"), [(1500, 50), (4600, 90), (45000, 300)])
def test_auto_finds_a_pattern_as_fine_as_its_rows_allow(rows, frequency):
    x = uniform(0, rows + 1000, 2)
    y = np.sin(frequency * x).prod(1)
    assert rmse(Regressor().fit(x[:rows], y[:rows]).predict(x[rows:]), y[rows:]) < 0.1


def test_outputs_with_ridges_of_their_own_get_patches_too():
    x = uniform(0, 9000, 2)
    y = np.column_stack(
        [rough(2 * x) + 0.02 * normal(1, 9000), rough(-2 * x) + 0.5 * normal(2, 9000)]
    )
    assert Regressor().fit(x, y).choice_.startswith("patches")


def tiles(x, classes):
    return np.floor(24 * x + np.sin(9 * x[:, ::-1])).sum(1).astype(int) % classes


def test_auto_takes_patches_for_classes_with_a_fine_boundary():
    x, new = uniform(0, 10000, 2), uniform(1, 6000, 2)
    model, truth = Classifier().fit(x, tiles(x, 3)), tiles(new, 3)
    assert model.choice_.startswith("patches")
    p = model.predict_proba(new)
    error = np.mean(p.argmax(1) != truth)
    assert error < 0.85 * np.mean(tiles(x, 3)[KDTree(x).query(new)[1]] != truth)
    assert 1 - p.max(1).mean() == pytest.approx(error, abs=0.03)
    assert model.held_out_error_ == pytest.approx(error, abs=0.03)


def test_patches_find_a_fine_boundary_beside_a_heavy_rare_class():
    def rows(seed, count):
        x = uniform(seed, count, 2)
        a, b = x.T
        f = np.sin(45 * a + 3 * np.sin(11 * b)) * np.cos(40 * b) + 0.3 * np.sin(90 * a * b)
        return x, np.where((f > 0.9) & (a < 0.15), 2, f > 0)

    model, (new, truth) = Classifier(class_weight="balanced").fit(*rows(0, 8000)), rows(1, 10000)
    right = model.predict(new) == truth
    assert min(right[truth == label].mean() for label in range(3)) > 0.65


def test_ranks_change_nothing_for_classes(lab):
    x = uniform(0, 6700, 2)
    problem = lab.table(x, tiles(x, 2), train=6500, task="classification")
    alone = lab.run(study := {"problem": problem, "learners": "auto"})
    assert_same_bits(alone, lab.run(study, "--ranks-per-trial", 2, ranks=2))
    assert [own.flat[-1] for name, own in alone.items() if name.endswith("support_vectors")] == [
        6500
    ]


def test_plan_expects_patches_or_few_centres_except_in_a_series(lab):
    """These are too large for pilot runs, so the ratios are those of the operation counts."""

    def over_greedy(name):
        learners = ["auto", {"name": "auto", "max_steps": 2000}]
        study = {"problem": {"name": name, "samples": 10**6}, "learners": learners}
        lines = kernsieve("plan", lab.study(study)).stdout.splitlines()[1:3]
        units = {"s": 1, "min": 60, "h": 3600, "MB": 1, "GB": 1000}
        words = [line.split() for line in lines]
        return np.divide(*([float(own[i]) * units[own[i + 1]] for i in (-4, -2)] for own in words))

    seconds, memory = over_greedy("peaks")
    assert seconds < 0.2 and 1 <= memory < 1.25
    assert_array_equal(over_greedy("dodd_series"), 1)


def test_a_warped_target_keeps_its_mean():
    x = uniform(0, 12000, 2)
    y = np.exp(0.5 * rough(3 * x) + 0.05 * normal(1, 12000))
    model = Regressor().fit(x[:9000], y[:9000])
    assert model.choice_.startswith("patches") and "warp of the target" in model.choice_
    assert model.predict(x[9000:]).mean() == pytest.approx(y[9000:].mean(), rel=0.03)


def test_export_names_the_setting_for_a_smaller_model(lab):
    x, path = uniform(0, 300000, 2), lab.path(".h5")
    Regressor("patches", patch_size=32).fit(x, wave(x)).save(path)
    assert "max_steps" in complaint(kernsieve("export", path, "-o", lab.path(".c"), status=2))


@pytest.mark.parametrize(
    ("name", "value"),
    [("members", 500), ("members", -1), ("cuts", 3), ("cuts", 0), ("patch_size", 0)],
)
def test_a_damaged_model_is_refused(lab, name, value):
    x = uniform(0, 500, 2)
    path = fit(lab, table := columns_file(lab, **named("x", x), y=wave(x)), learner="patches")
    with h5py.File(path, "r+") as file:
        file[name][0] = value
    assert name in complaint(kernsieve("predict", path, table, status=2))
