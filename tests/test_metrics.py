"""The metrics that a study must name, and those of plug-ins, against direct NumPy."""

import h5py
import numpy as np
import oracles
import pytest
import schema
from harness import FINISHED, assert_same_bits, complaint, kernsieve
from numpy.testing import assert_allclose
from plugin_files import KLMS_IN_C, METRICS_IN_PYTHON, RULE_IN_C, assert_resumes, write
from scipy.spatial.distance import cdist

X, Y = oracles.wavy(0, 400)
TRAIN = 300
KERNEL = {"kernel": "matern32", "sigma": 0.8}


def gram(a, b):
    return oracles.gram("matern32", 0.8, a, b)


def final(results, name):
    return results[name][0, 0, -1]


def test_all_means_what_it_did(lab):
    study = {"problem": {"name": "channel_equalization", "samples": 200}, "learners": "klms"}
    usual = lab.run(study)
    more = lab.run(study | {"record": {"metrics": ["all", "bit_error_rate"], "snapshot": True}})
    assert {name for name, array in more.items() if np.ndim(array) == 3} - usual.keys() == {
        "bit_error_rate"
    }
    assert not {"regret", "normalised_mse", "max_power", "disagreement"} & usual.keys()
    assert usual["config_key"] == more["config_key"]
    targets, values = (
        more[f"snapshots/config_0/{name}"] for name in ("test_targets", "predictions")
    )
    assert 0 < final(more, "bit_error_rate") == np.mean(np.sign(values) != targets)


def test_normalised_mse_follows_the_test_set_in_force(lab):
    results = lab.learn(
        "drifting_sine", "klms", metrics=["test_mse", "normalised_mse"], every=250, snapshot=True
    )
    x = results["snapshots/config_0/test_inputs"]
    variances = [np.sin(10 * x).var(), np.sin(12 * x).var()]
    assert_allclose(results["normalised_mse"], results["test_mse"] / variances, 1e-12)


def test_a_metric_without_a_value_fails_no_run(lab):
    problem = lab.table(X[:20], [*Y[:17], 0.1, 0.1, 0.1], train=17)
    results = lab.learn(problem, "klms", metrics=["all", "normalised_mse"])
    assert results["status"] == FINISHED and np.isnan(results["normalised_mse"]).all()


def test_excess_mse_leaves_the_noise_out(lab):
    """With no noise it is online_mse. With noise, the centres give the inputs and the errors."""
    learner, record = (
        {"name": "klms", "sigma": 0.1},
        {"metrics": ["all", "excess_mse"], "every": 100},
    )
    for name in (
        "friedman",
        "peaks",
        "richard_system",
        "switching_channel",
        "dodd_series",
        "mackey_glass",
    ):
        clean = lab.learn({"name": name, "samples": 300, "noise_variance": 0}, learner, **record)
        assert clean["excess_mse"].tobytes() == clean["online_mse"].tobytes()
    results = lab.learn("drifting_sine", learner, **record, models=True, snapshot=True)
    x = results["snapshots/config_0/centres"]
    with h5py.File(lab.out / "models" / "config_0.h5") as model:
        values = np.tril(oracles.gram("gaussian", 0.1, x, x), -1) @ model["weights"][()]
    truth = np.sin(np.where(np.arange(500) < 250, 10, 12) * x[:, 0])
    assert_allclose(
        results["excess_mse"][0, 0], ((values - truth) ** 2).reshape(5, 100).mean(1), 1e-9
    )


@pytest.mark.parametrize("name", ["klms", "lms"])
def test_regret(lab, name):
    learner = {"name": name, "step_size": 0.2} | (KERNEL if name == "klms" else {})
    results = lab.learn(
        lab.table(X, Y, train=TRAIN),
        learner,
        metrics=["regret", "train_mse"],
        every=70,
        regret_ridge=0.3,
    )
    k = gram(X, X) if name == "klms" else X @ X.T
    errors = oracles.klms(k[:TRAIN, :TRAIN], Y[:TRAIN], 0.2)[1]
    for t, regret, mse in zip(
        results["step"], results["regret"][0, 0], results["train_mse"][0, 0], strict=True
    ):
        best = k[:t, :t] @ np.linalg.solve(k[:t, :t] + 0.3 * np.eye(t), Y[:t])
        loss = (errors[:t] ** 2).sum() if name == "klms" else t * mse
        assert regret == pytest.approx(loss - ((Y[:t] - best) ** 2).sum(), 1e-9)


def test_the_regret_of_random_features_is_against_their_span(lab):
    learner = {"name": "rff_klms", "features": 20, "sigma": 1}
    results = lab.learn(
        lab.table(X, Y, train=TRAIN), learner, metrics=["regret", "train_mse"], models=True
    )
    with h5py.File(lab.out / "models" / "config_0.h5") as model:
        frequencies, phases = model["frequencies"][()], model["phases"][()]
    psi = np.sqrt(2 / 20) * np.cos(X[:TRAIN] @ frequencies + phases)
    best = psi @ np.linalg.solve(psi.T @ psi + np.eye(20), psi.T @ Y[:TRAIN])
    expected = TRAIN * final(results, "train_mse") - ((Y[:TRAIN] - best) ** 2).sum()
    assert final(results, "regret") == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize(
    "learner",
    [
        {"name": "greedy", "max_steps": 70},
        {"name": "greedy", "rule": "p", "max_steps": 40},
        {"name": "budget_klms", "budget": 35},
        {"name": "qklms"},
    ],
    ids=["f", "p", "centres leave", "stream"],
)
def test_power_and_fill_distance(lab, learner):
    results = lab.learn(
        lab.table(X, Y, train=TRAIN),
        learner | KERNEL,
        metrics=["max_power", "fill_distance"],
        every=9,
        snapshot=True,
    )
    centres = results["snapshots/config_0/centres"]
    counts = results["step"] if learner["name"] == "greedy" else [len(centres)]
    for index, count in enumerate(counts, -len(counts)):
        own = centres[:count]
        k = gram(own, X)
        power = np.sqrt((1 - (k * np.linalg.solve(gram(own, own), k)).sum(0)).max())
        assert results["max_power"][0, 0, index] == pytest.approx(power, 1e-8)
        assert results["fill_distance"][0, 0, index] == pytest.approx(
            cdist(X, own).min(1).max(), 1e-12
        )


@pytest.mark.parametrize(
    ("metric", "problem", "learner", "cause"),
    [
        ("regret", "peaks", "greedy", "a stream learner"),
        ("max_power", "peaks", "rff_klms", "kernel centres"),
        ("bit_error_rate", "peaks", "klms", "symbols"),
        ("excess_mse", "channel_equalization", "klms", "noise to its targets"),
        ("regrets", "peaks", "klms", "regret"),
    ],
)
def test_a_metric_that_applies_nowhere_is_refused(lab, metric, problem, learner, cause):
    assert cause in lab.refusal(
        {"problem": problem, "learners": learner, "record": {"metrics": ["all", metric]}}
    )


OWN = """import numpy as np
def seen(y, predictions, X, step, size, sample_weight):
    "what it was given"
    return X[:, 1] @ y + 1000 * step + size + (sample_weight is not None)
METRICS = {"seen": seen, "unused": max, "void": lambda y, predictions: np.inf}
"""


def test_the_metrics_of_plug_ins(lab):
    write(lab.folder, rule_c=RULE_IN_C, theirs_py=METRICS_IN_PYTHON, own_py=OWN)
    names = ["worst_outside", "test_mae", "median_error", "seen", "void"]
    study = {
        "plugins": ["rule.c", "theirs.py", "own.py"],
        "problem": lab.table(5 + 3 * X, 7 + 2 * Y, train=TRAIN, scale="standard"),
        "learners": {"name": "greedy", "max_steps": 20},
        "record": {"metrics": names, "every": 10, "snapshot": True},
    }
    results = lab.run(study)
    x, y = 5 + 3 * X[TRAIN:], 7 + 2 * Y[TRAIN:]
    errors = abs(results["snapshots/config_0/predictions"] - y)
    expected = [errors.max(), errors.mean(), np.median(errors), x[:, 1] @ y + 20020, np.nan]
    assert_allclose([final(results, name) for name in names], expected, 1e-12)
    assert results["status"] == FINISHED and "unused" not in results
    schema.check(lab.out / "results.h5", "results")
    with h5py.File(lab.out / "results.h5") as file:
        assert file["seen"].attrs["long_name"] == b"what it was given"


def test_list_and_check_know_the_metrics_of_plug_ins(lab):
    counting = "import itertools\nc = itertools.count()\nMETRICS = {'calls': lambda y, p: next(c)}"
    write(lab.folder, own_py=OWN.replace(' "unused": max,', ""), counting_py=counting)
    own = lab.folder / "own.py"
    assert "what it was given" in kernsieve("list", "--plugin", own).stdout
    assert "seen: what it was given" in kernsieve("list", "seen", "--plugin", own).stdout
    assert kernsieve("check", own).stdout.count("ok ") == 2
    assert "values differ" in kernsieve("check", lab.folder / "counting.py", status=1).stdout


def test_an_edited_metric_changes_the_keys(lab):
    write(lab.folder, own_py=OWN)
    study = {"plugins": ["own.py"], "problem": {"name": "peaks", "samples": 50}, "learners": "klms"}
    assert lab.run(study)["config_key"] == lab.run(study | {"plugins": []})["config_key"]
    study = lab.study(study | {"record": {"metrics": ["seen"], "every": 25}})
    before, out = lab.run(study), lab.out
    assert "--plugin" in complaint(kernsieve("verify", out, status=2))
    kernsieve("verify", out, "--plugin", lab.folder / "own.py")
    write(lab.folder, own_py=OWN.replace("1000", "2000"))
    assert "own.py has changed" in complaint(kernsieve("run", study, "-o", out, status=2))
    after = lab.run(study, "--drop-stale", out=out)
    assert after["config_key"] != before["config_key"]
    assert_allclose(after["seen"] - before["seen"], [[[25000, 50000]]])
    assert (
        "seen at step 25"
        in kernsieve("verify", tampered(out), "--plugin", lab.folder / "own.py", status=1).stdout
    )


def tampered(out):
    with h5py.File(out / "results.h5", "r+") as file:
        file["seen"][0, 0, 0] = 1
    return out


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("regret", "use that name"),
        ("status", "use that name"),
        ("all", "use that name"),
        ("a b", "ASCII letters"),
        ("sigma", "both a metric and a parameter"),
    ],
)
def test_a_metric_needs_a_free_name(lab, name, cause):
    write(lab.folder, own_py=f"METRICS = {{{name!r}: max}}")
    assert cause in lab.refusal(
        {
            "plugins": ["own.py"],
            "problem": "peaks",
            "learners": "klms",
            "record": {"metrics": [name]},
        }
    )


def test_a_metric_must_be_one_number(lab):
    write(lab.folder, own_py="METRICS = {'each': lambda y, predictions: y - predictions}")
    study = lab.study(
        {
            "plugins": ["own.py"],
            "problem": "peaks",
            "learners": "klms",
            "record": {"metrics": ["each"]},
        }
    )
    assert "each must return one number" in complaint(
        kernsieve("run", study, "-o", lab.path(), status=1)
    )


def test_a_parameter_may_keep_the_name_of_a_later_metric(lab):
    write(lab.folder, rule_c=RULE_IN_C.replace('"gamma"', '"max_power"'))
    study = {
        "plugins": ["rule.c"],
        "problem": {"name": "peaks", "samples": 30},
        "learners": "c_rule",
    }
    assert lab.run(study)["max_power"] == [0.5]


NAMED = ["all", "normalised_mse", "max_power", "fill_distance", "test_mae"]


def test_a_team_gives_the_same_bits(lab):
    write(lab.folder, rule_c=RULE_IN_C)
    study = {
        "plugins": ["rule.c"],
        "problems": [
            {
                "name": "friedman",
                "samples": 900,
                "test_samples": 300,
                "snr_db": 10,
                "noise": "alpha_stable",
            },
            {"name": "poisson", "interior": 600, "boundary": 99},
        ],
        "learners": {"name": "greedy", "kernel": "matern52", "max_steps": 50},
        "record": {"metrics": NAMED, "every": 7},
    }
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


@pytest.mark.parametrize(
    ("learner", "source", "more"),
    [
        ("my_klms", KLMS_IN_C, ["regret", "excess_mse"]),
        ({"name": "c_rule", "max_steps": 60}, RULE_IN_C, ["test_mae"]),
    ],
    ids=["stream", "steps"],
)
def test_checkpoints_change_nothing(lab, learner, source, more):
    study = {
        "problem": "drifting_sine",
        "learners": learner,
        "record": {"metrics": NAMED[:-1] + more, "every": 7},
    }
    assert_resumes(lab, study, source, 30)
