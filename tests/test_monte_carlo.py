"""Several problems, fresh data from tables, the field's signals, and what a run keeps."""

import io
import shutil

import numpy as np
import pytest
import schema
from harness import EXPERIMENTS, ROOT, assert_same_bits, complaint, kernsieve, read
from kernsieve import load
from scipy import stats
from table_files import answers, columns_file, fit

SINE, PEAKS = {"name": "drifting_sine", "samples": 40}, {"name": "peaks", "samples": 30}
NOTHING = {"name": "lms", "step_size": 1e-99, "normalized": False}  # its errors are the targets


def test_several_problems_are_their_own_runs_and_labels_are_no_identity(lab):
    learners = ["klms", {"name": "rff_klms", "features": [5, 9]}]
    study = {"problems": [SINE, PEAKS | {"samples": [30, 20]}], "learners": learners}
    both, out = lab.run(study), lab.out
    assert both["label"][4] == b"rff_klms features=5 problem=peaks problem.samples=30"
    alone = lab.learn(PEAKS, *learners)
    assert both["config_key"][3:6].tolist() == alone["config_key"].tolist()
    assert both["test_mse"][3:6, :, -1].tobytes() == alone["test_mse"][..., -1].tobytes()
    study["problems"][0], learners[1]["label"] = SINE | {"label": "Sinus é"}, "Größe: 1"
    labelled = lab.run(study, "--set", "problem.noise=gaussian", out=out)
    assert "Computing 0 of 9" in lab.done.stderr
    assert "Größe: 1 features=9 problem=Sinus é" in lab.done.stdout
    assert_same_bits(both, labelled, but=("label", "learner_label", "problem_label", "study"))
    kernsieve("verify", out)
    assert_same_bits(labelled, lab.run(out / "results.h5"))
    assert lab.run(study, "--set", "problem.switch_at=7")["problem_switch_at"][0] == 7


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        (
            {"learners": [{"name": ["klms", "krls"], "label": "a"}]},
            "two learners have the label 'a'",
        ),
        ({"learners": ["klms", {"name": "krls", "label": "klms"}]}, "have the label 'klms'"),
        ({"problems": [SINE | {"label": "a"}, PEAKS | {"label": "a"}]}, "two problems"),
        ({"problems": [SINE | {"label": "a"}, SINE | {"label": "b"}]}, "are the same"),
        ({"problems": [SINE | {"label": "a\nb"}]}, "one line"),
        ({"problems": []}, "empty"),
        ({"problem": SINE}, "not both"),
    ],
)
def test_bad_lists(lab, changes, hint):
    assert hint in lab.refusal({"problems": [SINE], "learners": "klms"} | changes)


def trials_of(lab, problem, **study):
    """The mean and the largest of each trial's squared test targets, and its training targets."""
    results = lab.run({"problem": problem, "learners": [NOTHING], "record": {"every": 1}} | study)
    return (
        results["test_mse"][0, :, -1],
        results["test_max_error"][0, :, -1],
        results["online_mse"][0] ** 0.5,
    )


@pytest.mark.parametrize("shuffle", [False, True])
def test_folds_test_every_row_once(lab, shuffle):
    y = 2.0 ** np.arange(11)  # a sum of squares then names its rows
    problem = lab.table(np.ones(11), y, folds=3, shuffle=shuffle)
    means, _, learnt = trials_of(lab, problem, trials=6)
    sums = np.round(means * [3, 4, 4, 3, 4, 4]).astype(int)
    assert sums[:3].sum() == sums[3:].sum() == (y**2).sum()
    assert (sums[:3].tolist() != sums[3:].tolist()) == shuffle
    for tested, targets in zip(sums, learnt, strict=True):
        assert len(set(targets)) == 7 and not tested & int((targets**2).sum())
    assert len(trials_of(lab, problem)[0]) == 3


def test_test_and_offset_take_a_stretch(lab):
    series = lab.table(np.zeros(32), np.arange(32), embed=2, train=10, test=5)
    _, last, learnt = trials_of(lab, series | {"offset": 3})
    assert learnt[0].tolist() == list(range(5, 15)) and last == [19]
    _, last, learnt = trials_of(lab, series | {"offset": "random"}, trials=200)
    assert set(learnt[:, 0]) == set(range(2, 18)) and (last == learnt[:, -1] + 5).all()
    assert trials_of(lab, lab.table(np.ones(32), np.arange(32), test=5))[2].shape == (1, 27)


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"folds": 33}, "33 folds"),
        ({"folds": 3, "embed": 2}, "offset: random"),
        ({"folds": 3, "train": 5}, "cannot go with"),
        ({"train": 30, "test": 3}, "more than the 32"),
        ({"offset": "random", "embed": 2}, "needs train and test"),
        ({"offset": "rnd"}, "or random"),
        ({"offset": 32, "test": 1}, "usable rows"),
        ({"offset": 1, "shuffle": True}, "remove shuffle"),
        ({"exogenous": ["x1"]}, "needs embed"),
        ({"exogenous": ["y"], "embed": 2, "target": "y"}, "is the target"),
        ({"noise": "laplace"}, "needs noise_variance"),
        ({"noise_variance": 1, "task": "classification"}, "regression"),
    ],
)
def test_bad_splits(lab, settings, hint):
    problem = lab.table(np.arange(32), np.arange(32) % 2, **settings)
    assert hint in lab.refusal({"problem": problem, "learners": "klms"})


NARROW = np.sqrt(1 / 5.95)
LAWS = {
    "gaussian": stats.norm().cdf,
    "laplace": stats.laplace(scale=np.sqrt(0.5)).cdf,
    "uniform": stats.uniform(-np.sqrt(3), np.sqrt(12)).cdf,
    "impulsive": lambda x: (
        0.95 * stats.norm.cdf(x / NARROW) + 0.05 * stats.norm.cdf(x / NARROW / 10)
    ),
}


@pytest.mark.parametrize("noise", LAWS)
def test_noise_has_its_law_and_spares_the_test_targets(lab, noise):
    problem = lab.table(np.zeros(4000), np.full(4000, 100), noise=noise, noise_variance=4)
    means, _, learnt = trials_of(lab, problem, trials=2)
    assert means.tolist() == [1e4] * 2 and abs(np.corrcoef(learnt)[0, 1]) < 0.1
    assert stats.kstest((learnt.ravel() - 100) / 2, LAWS[noise]).pvalue > 0.001
    generated = {"name": "friedman", "samples": 3000, "noise": noise}
    noisy, clean = (trials_of(lab, generated | {"noise_variance": v})[2][0] for v in (1e-4, 0))
    assert stats.kstest(100 * (noisy - clean), LAWS[noise]).pvalue > 0.001


def test_a_series_shows_each_noisy_value_alike(lab):
    problem = lab.table(np.zeros(60), np.full(60, 100), embed=3, noise_variance=1, train=40)
    results = lab.learn(problem, NOTHING, "klms", every=1, snapshot=True)
    centres, tests = (results[f"snapshots/config_1/{name}"] for name in ("centres", "test_inputs"))
    inputs = np.vstack([centres, tests])
    assert np.array_equal(inputs[1:, :-1], inputs[:-1, 1:]) and inputs.std() > 0.5
    assert inputs[1:41, -1] == pytest.approx(results["online_mse"][0, 0] ** 0.5, rel=1e-14)


@pytest.mark.parametrize(
    ("settings", "lags"),
    [
        ({}, [2, 1]),
        ({"exogenous_lags": 3, "exogenous_delay": 0}, [2, 1, 0]),
        ({"exogenous_delay": 4}, [5, 4]),
    ],
)
def test_exogenous_inputs_are_the_table_that_one_would_write(lab, settings, lags):
    u, w, y = np.random.default_rng(0).normal(size=(3, 80))
    u[[30, 62]] = y[40] = np.nan
    keys = {"learner": "krls", "sigma": 2, "shuffle": False}
    series = columns_file(lab, u=u[:50], y=y[:50], other=w[:50], w=w[:50])
    model = fit(lab, series, target="y", embed=2, exogenous="[w, u]", **settings, **keys)

    def past(values, lag):
        return np.append(np.full(lag, np.nan), values[: 80 - lag])

    columns = {f"{name}{lag}": past(v, lag) for name, v in (("u", u), ("w", w)) for lag in lags}
    columns |= {"y2": past(y, 2), "y1": past(y, 1), "y": y}
    early, late = (
        {name: v[part] for name, v in columns.items()} for part in (slice(50), slice(50, 80))
    )
    plain = fit(lab, columns_file(lab, **early), missing="drop", **keys)
    whole = answers(lab, model, columns_file(lab, u=u, y=y, w=w))["prediction"]
    assert np.array_equal(
        whole, answers(lab, plain, columns_file(lab, **columns))["prediction"], True
    )
    rest = columns_file(lab, u=u[50:], y=y[50:], w=w[50:]), columns_file(lab, **late)
    streamed = [
        kernsieve("stream", "--model", m, input=t.read_text()).stdout
        for m, t in zip((model, plain), rest, strict=True)
    ]
    assert (
        streamed[0] == streamed[1] and np.isfinite(np.loadtxt(io.StringIO(streamed[0]))).sum() > 20
    )


# The steady state in dB with its standard error, and the centres, from a program of other hands.
SIGNALS = {
    "channel-equalization": (100, [(-2.14, 0.02, 0), (-7.40, 0.04, 1000)]),
    "channel-multikernel": (
        500,
        [(-2.42, 0.02, 0), (-3.86, 0.03, 13.5), (-0.27, 0.07, 13.5), (-5.74, 0.05, 13.5)],
    ),
    "switching-channel": (
        500,
        [
            (-8.09, 0.07, 50),
            (-10.29, 0.08, 50),
            (-8.95, 0.08, 1500),
            (-29.20, 0.08, 50),
            (-32.91, 0.07, 50),
            (-22.53, 0.07, 1500),
        ],
    ),
    "dodd-series": (500, [(-19.24, 0.04, 20.9), (-20.21, 0.04, 21.8)]),
    "richard-system": (
        500,
        [(-10.59, 0.07, 5.1), (-10.50, 0.07, 5.1), (-10.51, 0.06, 5.1), (-11.51, 0.05, 8.3)],
    ),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_the_fields_signals_have_their_steady_states(lab, name):
    tail, expected = SIGNALS[name]
    results = lab.run(
        EXPERIMENTS / f"{name}.yaml", "--set", "record.metrics=[test_mse, support_vectors]"
    )
    scores = results["test_mse"][..., -tail // 10 :].mean(axis=(1, 2))
    sizes = results["support_vectors"][..., -1].mean(axis=1)
    for score, size, (level, error, centres) in zip(scores, sizes, expected, strict=True):
        assert abs(10 * np.log10(score) - level) < 3 * np.sqrt(2) * error
        assert size == pytest.approx(centres, rel=0.05)


def test_online_mse_is_the_error_since_the_last_record(lab):
    each, some = (lab.learn(SINE, "klms", "greedy", every=every) for every in (1, 15))
    errors = each["online_mse"][0, 0]
    assert np.cumsum(errors) / np.arange(1, 41) == pytest.approx(each["train_mse"][0, 0])
    assert some["online_mse"][0, 0] == pytest.approx(
        [part.mean() for part in np.split(errors, [15, 30])]
    )
    assert np.isnan(some["online_mse"][1]).all()


@pytest.mark.usefixtures("recorded_blas")
def test_runs_that_lack_online_mse_stay_valid(lab):
    release = ROOT / "tests/released/0.1.0"
    out = shutil.copytree(release / "merged/sine", lab.path())
    errors = lab.run(release / "sine.yaml", "--set", "trials=3", out=out)["online_mse"][0]
    assert np.isnan(errors[:2]).all() and np.isfinite(errors[2, -1])
    kernsieve("verify", out)


def test_kept_models_predict_what_their_runs_did(lab):
    x = np.random.default_rng(0).normal(size=(60, 2))
    table = lab.table(x, 5 + x[:, 0] ** 2, scale="standard")
    learners = [
        {"name": "rff_klms", "tune": {"sigma": [1, 2]}},
        {"name": "greedy", "max_steps": 9},
        "auto",
    ]
    study = {"trials": 2, "problems": [table, PEAKS], "learners": learners}
    study["record"] = {"models": True, "snapshot": True}
    lab.run(study | {"learners": learners[1:]}, "--ranks-per-trial", 2, ranks=2)
    results = lab.run(study, out=(out := lab.out))
    schema.check(out / "results.h5", "results")
    for config in range(6):
        inputs, expected = (
            results[f"snapshots/config_{config}/{name}"] for name in ("test_inputs", "predictions")
        )
        rows = columns_file(lab, x1=inputs[:, 0], x2=inputs[:, 1])
        found = answers(lab, out / f"models/config_{config}.h5", rows)["prediction"]
        assert found == pytest.approx(expected, abs=1e-6)
    assert (load(out / "models/config_1.h5").predict(x, return_std=True)[1] >= 0).all()
    lab.run(study | {"problems": [PEAKS]}, "--drop-stale", out=out)
    assert len(list((out / "models").iterdir())) == 3
    assert (
        read(out)["models/config_0/bytes"].tobytes() == results["models/config_3/bytes"].tobytes()
    )
    lab.run({"problem": PEAKS, "learners": ["klms"]}, "--drop-stale", out=out)
    assert not list((out / "models").iterdir())


def test_a_stream_refuses_what_needs_all_the_rows():
    done = kernsieve("stream", "--set", "folds=3", input="1,2\n3,4\n", status=2)
    assert "leave out folds" in complaint(done)
