"""Plug-ins that work in steps, and problems with several outputs and changing test sets."""

import numpy as np
import oracles
import pytest
from harness import CONVERGED, DIVERGED, FINISHED, assert_same_bits, complaint, kernsieve
from numpy.testing import assert_allclose
from plugin_files import KLMS_IN_C, RULE_IN_C, RULE_IN_PYTHON, assert_resumes, printed, write

RULES = ["greedy", "rule", "c_rule"]
X, Y = oracles.wavy(1, 160)


@pytest.fixture
def rules(lab):
    write(lab.folder, rule_c=RULE_IN_C, rule_py=RULE_IN_PYTHON)
    return {"plugins": ["rule.c", "rule.py"]}


@pytest.mark.parametrize(
    "problem",
    [
        {"name": "peaks", "samples": 100, "gradients": True},
        {"name": "poisson", "interior": 250, "boundary": 50},
    ],
    ids=["derivatives", "Laplacians"],
)
def test_the_rules_match_greedy(lab, rules, problem):
    shared = {"kernel": "matern52", "sigma": 1, "max_steps": 40}
    learners = [
        {"name": "greedy", "rule": "f_times_p"} | shared,
        {"name": RULES[1:], "gamma": 1} | shared,
    ]
    results = lab.run(
        rules
        | {
            "problem": problem,
            "learners": learners,
            "record": {"metrics": ["all", "max_power"], "every": 5},
        }
    )
    for metric in (
        "test_mse",
        "train_max_error",
        "rkhs_norm",
        "support_vectors",
        "updates",
        "max_power",
    ):
        assert_allclose(results[metric][1:], results[metric][[0, 0]], 1e-7)


def test_a_rule_against_direct_solves(lab, rules):
    learners = {"name": RULES[1:], "sigma": 1, "max_steps": 25}
    results = lab.run(rules | {"problem": lab.table(X, Y, train=120), "learners": learners})
    k, rows, values, power = oracles.gram("matern12", 1, X, X), [], np.zeros(160), np.ones(160)
    for step in range(25):
        rows.append((abs(Y - values) * abs(power) ** 0.25)[:120].argmax())
        cardinal = np.linalg.solve(k[np.ix_(rows, rows)], k[rows])
        values, power = Y[rows] @ cardinal, 1 - (cardinal * k[rows]).sum(0)
        assert_allclose(results["test_mse"][:, 0, step], np.mean((Y - values)[120:] ** 2), 1e-9)


def test_how_steps_end(lab, rules):
    learners = [
        {"name": "greedy", "epsilon": 0.3},
        {"name": RULES[1:], "gamma": 0, "epsilon": [0.3, 0]},
    ]
    results = lab.run(rules | {"problem": lab.table(X, Y, train=40), "learners": learners})
    is_tolerant = results["epsilon"] > 0
    assert (results["status"][:, 0] == np.where(is_tolerant, CONVERGED, FINISHED)).all()
    assert (
        results["last_step"][:, 0] == np.where(is_tolerant, results["last_step"][0, 0], 40)
    ).all()
    assert results["last_step"][0, 0] < 40


def test_the_manual_s_study(lab, rules):
    results = lab.run(printed("rule.yaml"))
    assert_allclose(results["test_mse"][0], results["test_mse"][2], 1e-6)


@pytest.mark.parametrize(("file", "name"), [("rule.c", "c_rule"), ("rule.py", "rule")])
def test_a_rule_conforms_and_is_tuned_fitted_and_saved(lab, rules, file, name):
    plugin = lab.folder / file
    report = kernsieve("check", plugin, "--set", "max_steps=30").stdout
    assert "it takes 30 steps" in report and "with derivative rows" in report
    problem = lab.table(X, Y, train=120)
    learner = {"name": name, "max_steps": 15, "tune": {"gamma": [0, 1]}}
    results = lab.run(
        rules
        | {"problem": problem, "learners": learner, "record": {"models": True, "snapshot": True}}
    )
    table, model = lab.folder / problem["file"], lab.path(".h5")
    kernsieve(
        "fit",
        table,
        "--set",
        f"learner={name}",
        "--set",
        "epsilon=0.3",
        "--plugin",
        plugin,
        "-o",
        model,
    )

    def predictions(path):
        return np.loadtxt(
            kernsieve("predict", path, table, "--plugin", plugin).stdout.splitlines()[1:]
        )

    assert abs(predictions(model) - Y).max() <= 0.3
    assert_allclose(
        predictions(lab.out / "models" / "config_0.h5")[120:],
        results["snapshots/config_0/predictions"],
        1e-9,
    )


DESCENT = """import numpy as np
class Descent:
    def __init__(self, rate=0.3, epsilon=1):
        self.rate = rate * epsilon
    def fit_steps(self, X, y):
        self.w = np.zeros(X.shape[1])
        while True:
            self.w = self.w + self.rate * X.T @ (y - X @ self.w) / len(y)
            yield
    def predict(self, X):
        return X @ self.w
LEARNERS = {"descent": Descent}
"""


def test_steps_with_a_model_of_its_own(lab):
    write(lab.folder, descent_py=DESCENT)
    learners = {"name": "descent", "max_steps": 6, "epsilon_": [0.5, 1e90]}
    results = lab.run(
        {"plugins": ["descent.py"], "problem": lab.table(X, Y, train=120), "learners": learners}
    )
    x, y = X[:120], Y[:120]
    best, shrink = np.linalg.lstsq(x, y)[0], np.eye(3) - 0.15 * x.T @ x / 120
    weights = [best - np.linalg.matrix_power(shrink, t) @ best for t in range(1, 7)]
    assert_allclose(results["test_mse"][0, 0], ((weights @ X[120:].T - Y[120:]) ** 2).mean(1), 1e-9)
    assert list(results["status"][:, 0]) == [FINISHED, DIVERGED]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (
            "a.py",
            DESCENT.replace("return X @ self.w", "self.w = self.w / 2\n        return X @ self.w"),
            "change nothing",
        ),
        (
            "a.py",
            DESCENT.replace("yield", "self.is_fresh = True; yield").replace(
                "return X @ self.w", "self.rate *= 0.9\n        return X @ self.w"
            ),
            "FAILED  any split",
        ),
        (
            "a.c",
            RULE_IN_C.replace(
                "    pivots[m] =",
                "static int n; n = m ? n + 1 : 1; coefficient /= n; pivots[m] =",
            ),
            "ksv->array",
        ),
        (
            "a.c",
            RULE_IN_C.replace(
                "ksv->column(self, x + best * self->inputs)",
                "ksv->column(self, (double[]){x[3 * best], x[3 * best + 1], x[3 * best + 2]})",
            ),
            "FAILED  learns",
        ),
        (
            "a.py",
            RULE_IN_PYTHON.replace("kernel(best)", "kernel(700)"),
            "row numbers from 0 to 699",
        ),
        ("a.py", RULE_IN_PYTHON.replace("yield rows,", "yield [-1],"), "row numbers from 0 to 699"),
        ("a.py", RULE_IN_PYTHON.replace("yield rows,", "yield [0, 1],"), "one weight for each"),
        (
            "a.py",
            RULE_IN_PYTHON.replace("yield rows,", "return rows,"),
            "must yield after each step",
        ),
    ],
    ids=["predict", "between", "static", "copies", "column", "centre", "weights", "no yield"],
)
def test_check_finds_faults_in_steps(lab, file, text, cause):
    (lab.folder / file).write_text(text)
    assert cause in kernsieve("check", lab.folder / file, "--set", "max_steps=8", status=1).stdout


READER = r"""#include <kernsieve/plugin.h>
/* The value of the kernel at a centre, three ways; and the kinds of the rows. */
static void fit(ksv_context *self, const double *x, const double *y, size_t rows) {
    for (size_t i = 0; i < rows; i++) {
        if (ksv->functional(self, x + 2 * i) != (int)(i % 3))
            ksv->fail(self, "another functional");
        ksv->add_centre(self, x + 2 * i, y[i]);
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < rows; j++) {
            double k = ksv->column(self, x + 2 * i)[j];
            if (k != ksv->terms(self, x + 2 * i)[j] ||
                k != ksv->kernel(self, x + 2 * i, ksv->centre(self, j)))
                ksv->fail(self, "another kernel");
        }
}
KSV_PLUGIN(KSV_LEARNERS({.name = "reader", .fit = fit, .takes_functionals = 1}));
"""


def test_every_function_knows_the_functionals(lab):
    study = {
        "plugins": ["a.c"],
        "problem": {"name": "peaks", "samples": 5, "gradients": True},
        "learners": "reader",
    }
    write(lab.folder, a_c=READER)
    assert lab.run(study)["support_vectors"] == 15
    write(lab.folder, a_c=READER.replace("functionals = 1", "functionals = 0"))
    assert "takes only values" in lab.refusal(study)


# Two outputs. After row 100 the targets change, and after row 200 the test inputs too.
SWITCH_IN_PYTHON = """import numpy as np
def targets(x, sign):
    return sign * np.column_stack([np.sin(3 * x), np.cos(2 * x)])[:, :OUTPUTS]
def switch():
    x, test = np.arange(300) * 0.618 % 1 * 2 - 1, np.arange(300) / 300 - 0.7
    y = np.vstack([targets(x[:100], 1), targets(x[100:], -1)])
    changes = {200: (test / 2, targets(test / 2, -1)), 100: (test, targets(test, -1))}
    return x, y, test, targets(test, 1), changes
switch.has_symbols = True
PROBLEMS = {"switch": switch}
"""
SWITCH_IN_C = """#include <kernsieve/plugin.h>
#include <math.h>
static void fill(const double *x, double *y, size_t rows, double sign) {
    for (size_t i = 0; i < rows * OUTPUTS; i++)
        y[i] = sign * (i % OUTPUTS ? cos(2 * x[i / OUTPUTS]) : sin(3 * x[i / OUTPUTS]));
}
static void make(ksv_context *self, double *x, double *y, size_t train, size_t test) {
    double *later = ksv->array(self, 0, OUTPUTS * test), *moved = ksv->array(self, 1, test);
    for (size_t i = 0; i < train; i++)
        x[i] = fmod(i * 0.618, 1) * 2 - 1;
    for (size_t i = 0; i < test; i++)
        moved[i] = (x[train + i] = i / 300.0 - 0.7) / 2;
    fill(x, y, train + test, 1);
    fill(x + 100, y + 100 * OUTPUTS, train - 100, -1);
    fill(x + train, later, test, -1);
    ksv->change_test(self, 100, x + train, later);
    fill(moved, later, test, -1);
    ksv->change_test(self, 200, moved, later);
}
KSV_PLUGIN(KSV_PROBLEMS({.name = "switch", .inputs = 1, .outputs = OUTPUTS,
                         .has_symbols = 1, .make = make}));
"""
SWITCHES = {
    "a.py": (SWITCH_IN_PYTHON, {"name": "switch"}),
    "a.c": (SWITCH_IN_C, {"name": "switch", "samples": 300, "test_samples": 300}),
}


def switch_study(lab, file, outputs, learners, edit=("", "")):
    text, problem = SWITCHES[file]
    (lab.folder / file).write_text(text.replace(*edit).replace("OUTPUTS", str(outputs)))
    record = {"metrics": ["all", "bit_error_rate", "normalised_mse"], "every": 50, "snapshot": True}
    return {"plugins": [file], "problem": problem, "learners": learners, "record": record}


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("file", SWITCHES)
def test_outputs_and_a_changing_test_set(lab, file, outputs):
    learners = [{"name": "klms", "sigma": 0.3}, {"name": "qklms", "sigma": 0.3, "radius": 1e-9}]
    results = lab.run(switch_study(lab, file, outputs, learners))
    exec(SWITCH_IN_PYTHON, names := {"OUTPUTS": outputs})
    x, y, *first, changes = names["switch"]()
    k = oracles.gram("gaussian", 0.3, x[:, None], x[:, None])
    weights = np.column_stack([oracles.klms(k, own, 0.2)[0] for own in y.T])
    for index, t in enumerate(results["step"]):
        test, truth = first if t <= 100 else changes[100 if t <= 200 else 200]
        values = oracles.gram("gaussian", 0.3, test[:, None], x[:t, None]) @ weights[:t]
        mse = ((values - truth) ** 2).mean(0)
        assert_allclose(results["test_mse"][:, 0, index], mse.mean(), 1e-9)
        assert_allclose(
            results["normalised_mse"][:, 0, index], mse.mean() / truth.var(0).mean(), 1e-9
        )
        assert_allclose(
            results["bit_error_rate"][:, 0, index], np.mean((values > 0) != (truth > 0))
        )
    assert_allclose(results["snapshots/config_0/test_inputs"][:, 0], test)
    assert_allclose(results["snapshots/config_0/predictions"].reshape(values.shape), values, 1e-9)
    if outputs > 1:
        assert_allclose(results["output_test_mse"][0, 0], mse, 1e-9)
    kernsieve("check", lab.folder / file, *(["--set", "test_samples=300"] if file == "a.c" else []))


def test_a_checkpoint_after_the_test_set_has_changed(lab):
    study = switch_study(lab, "a.c", 1, "my_klms")
    study["record"]["every"] = 13
    assert_resumes(lab, study, KLMS_IN_C, 250)


def test_a_team_on_a_changing_test_set(lab):
    study = switch_study(
        lab, "a.c", 2, [{"name": "greedy", "max_steps": 30}, {"name": "auto", "max_steps": 20}]
    )
    results = lab.run(study)
    assert_same_bits(results, lab.run(study, "--ranks-per-trial", 2, ranks=2))
    for config in range(2):
        errors = np.subtract(
            *(
                results[f"snapshots/config_{config}/{name}"]
                for name in ("predictions", "test_targets")
            )
        )
        assert results["test_mse"][config, 0, -1] == pytest.approx(np.mean(errors**2))


@pytest.mark.parametrize(
    ("file", "edit", "cause"),
    [
        ("a.c", ("self, 200", "self, 50"), "the steps must rise"),
        ("a.py", ("200: (test / 2,", "200: (test[1:],"), "after step 200"),
        ("a.py", ("200: (", "2.5: ("), "must be a dict"),
        ("a.py", ("200: (test / 2,", "200: (test * np.nan,"), "not finite"),
    ],
)
def test_a_bad_change_is_named(lab, file, edit, cause):
    study = lab.study(switch_study(lab, file, 2, "klms", edit))
    assert cause in complaint(kernsieve("run", study, "-o", lab.path(), status=None))
