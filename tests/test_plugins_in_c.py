"""The table of functions, through plug-ins that are twins of built-in learners."""

import subprocess

import numpy as np
import pytest
import schema
from harness import command, complaint, kernsieve, sets
from plugin_files import KLMS_IN_C, write

SOURCE = """#include <kernsieve/plugin.h>

static void features(ksv_context *self, const double *x, double y, double f) {
    ksv->move_weights(self, x, self->params[0] * (y - f));
}
static void decaying(ksv_context *self, const double *x, double y, double f) {
    ksv->shrink(self, self->params[0] * 0.01);
    ksv->add_centre(self, x, self->params[0] * (y - f));
}
static void windowed(ksv_context *self, const double *x, double y, double f) {
    decaying(self, x, y, f);
    if (ksv->size(self) > 50)
        ksv->remove_centre(self, 0);
}
static void twice(ksv_context *self, const double *x, double y, double f) {
    for (int i = 0; i < 2; i++)
        ksv->add_centre(self, x, self->params[0] * (y - f) / 2);
}
static void copied(ksv_context *self, const double *x, double y, double f) {
    double *copy = ksv->array(self, 3, self->inputs);
    for (size_t k = 0; k < self->inputs; k++)
        copy[k] = x[k];
    ksv->add_centre(self, copy, self->params[0] * (y - f));
}
static double by_hand(ksv_context *self, const double *x) {
    double sum = 0;
    for (size_t j = 0; j < ksv->size(self); j++)
        sum += ksv->weights(self)[j] * ksv->kernel(self, x, ksv->centre(self, j));
    return sum;
}
static void linear(ksv_context *self, const double *x, double y, double f) {
    double *w = ksv->array(self, 0, self->inputs);
    for (size_t k = 0; k < self->inputs; k++)
        w[k] += self->params[0] * (y - f) * x[k];
}
static double dot(ksv_context *self, const double *x) {
    double sum = 0, *w = ksv->array(self, 0, self->inputs);
    for (size_t k = 0; k < self->inputs; k++)
        sum += w[k] * x[k];
    return sum;
}
static void noisy(ksv_context *self, const double *x, double y, double f) {
    if (ksv->uniform(self) < 0.5)
        ksv->add_centre(self, x, self->params[0] * (y - f + 0.01 * ksv->normal(self)));
}
static void ridge(ksv_context *self, const double *x, const double *y, size_t n) {
    double *a = ksv->array(self, 0, n * n);
    for (size_t i = 0; i < n; i++) {
        ksv->report(self, (double)i / (double)n);
        ksv->add_centre(self, x + i * self->inputs, y[i]);
        const double *k = ksv->terms(self, x + i * self->inputs);
        for (size_t j = 0; j <= i; j++)
            a[i * n + j] = k[j] + (i == j) * self->params[0];
    }
    if (!ksv->solve(self, a, n, ksv->weights(self)))
        ksv->fail(self, "the matrix is singular");
}
static const char *small(const double *params) {
    return params[0] > 5 ? "the ridge is too large" : NULL;
}
static void wave(ksv_context *self, double *x, double *y, size_t train, size_t test) {
    for (size_t i = 0; i < train + test; i++) {
        x[i] = ksv->uniform(self);
        y[i] = ksv->sin(self->params[0] * x[i]) + ksv->log(ksv->exp(ksv->cos(0)));
    }
}

static const ksv_param step[] = {{.name = "step_size", .fallback = "0.2"}, {0}};
static const ksv_param penalty[] = {{.name = "ridge", .fallback = "0.1", .min = -1}, {0}};
static const ksv_param rate[] = {{.name = "file", .fallback = "3"}, {0}};
KSV_PLUGIN(
    KSV_LEARNERS(
        {"features", .params = step, .model = KSV_SUM_OF_FEATURES, .learn = features},
        {"decaying", .params = step, .only_appends = 1, .learn = decaying},
        {"windowed", .params = step, .forgets = 1, .learn = windowed},
        {"twice", .params = step, .learn = twice},
        {"copied", .params = step, .learn = copied, .predict = by_hand},
        {"linear", .params = step, .model = KSV_OWN_MODEL, .learn = linear, .predict = dot},
        {"noisy", .params = step, .learn = noisy},
        {"ridge", .params = penalty, .fit = ridge, .check = small}),
    KSV_PROBLEMS({"wave", .params = rate, .inputs = 1, .make = wave}));
"""
TWINS = [
    ({"name": "features", "sigma": 1}, {"name": "rff_klms", "sigma": 1}),
    ({"name": "decaying"}, {"name": "norma", "ridge": 0.01}),
    ({"name": "windowed"}, {"name": "norma", "ridge": 0.01, "window": 50}),
    ({"name": "twice"}, {"name": "klms"}),
    ({"name": "copied"}, {"name": "klms"}),
    ({"name": "linear", "step_size": 0.01}, {"name": "lms", "normalized": False}),
    ({"name": "ridge"}, {"name": "interpolation", "kernel": "gaussian", "ridge": 0.1}),
]


@pytest.fixture
def plugin(lab):
    write(lab.folder, all_c=SOURCE)
    return lab.folder / "all.c"


def table(lab, outputs=1):
    x = np.random.default_rng(0).normal(size=(300, 3))
    path = lab.path(".csv")
    y = [np.sin(x[:, k]) + x[:, 2] for k in range(outputs)]
    header = ",".join(["a", "b", "c", "y", "z"][: 3 + outputs])
    np.savetxt(path, np.column_stack([x, *y]), "%.17g", ",", header=header, comments="")
    return path


@pytest.mark.parametrize(("own", "twin"), TWINS, ids=[own["name"] for own, _ in TWINS])
def test_a_twin_gives_the_built_in_curve_and_model(lab, plugin, own, twin):
    study = {"plugins": "all.c", "problem": {"name": "peaks", "samples": 700}}
    record = {"every": 350, "snapshot": True}
    results = lab.run(study | {"learners": [own, twin], "record": record})
    has_norm = own["name"] not in ("copied", "linear", "ridge")
    for metric in ["test_mse", "train_mse", *["rkhs_norm"] * has_norm]:
        assert results[metric][0] == pytest.approx(results[metric][1], rel=1e-9)
    path, answers = table(lab, 2), []
    for settings in (own, twin):
        settings = {"learner" if key == "name" else key: value for key, value in settings.items()}
        model = lab.path(".h5")
        kernsieve(
            "fit", path, "-o", model, "--plugin", plugin, *sets(settings), "--set=targets=[y,z]"
        )
        schema.check(model, "model")
        lines = kernsieve("predict", model, path, "--plugin", plugin).stdout.splitlines()
        answers.append(np.loadtxt(lines[1:], delimiter=","))
    assert answers[0] == pytest.approx(answers[1], abs=1e-9)


def test_all_conform(plugin):
    assert kernsieve("check", plugin).stdout.count("  ok  ") == 8 * 5 + 1


@pytest.mark.parametrize("learner", ["noisy", "linear", "features"])
def test_a_stream_goes_on_from_its_model(lab, plugin, learner):
    header, *rows = table(lab).read_text().splitlines(keepends=True)
    words, model = ["stream", "--plugin", plugin], lab.path(".h5")
    settings = sets({"learner": learner, "step_size": 0.1})
    whole = kernsieve(*words, *settings, input="".join([header, *rows])).stdout
    first = kernsieve(*words, *settings, "-o", model, input="".join([header, *rows[:99]])).stdout
    rest = kernsieve(*words, "--model", model, input="".join([header, *rows[99:]])).stdout
    assert whole.splitlines()[-201:] == rest.splitlines()[-201:]
    assert whole.startswith(first)


def test_only_our_sums_have_gradients_and_exports(lab, plugin):
    path, model = table(lab), lab.path(".h5")
    for learner, status in [("twice", 0), ("copied", 2)]:
        kernsieve("fit", path, "-o", model, "--plugin", plugin, f"--set=learner={learner}")
        for words in (
            ["predict", model, path, "--gradient"],
            ["suggest", model, path],
            ["export", model, "-o", lab.path(".c")],
        ):
            done = kernsieve(*words, "--plugin", plugin, status=status)
            assert ("its own code" in done.stderr) == bool(status)


def test_a_problem_and_the_random_streams(lab, plugin):
    problem = {"name": "wave", "file": 7, "samples": 2000}
    study = {"plugins": "all.c", "trials": 2, "problem": problem, "learners": "noisy"}
    results = lab.run(study | {"record": {"snapshot": True}})
    x = results["snapshots/config_0/test_inputs"][:, 0]
    assert results["snapshots/config_0/test_targets"] == pytest.approx(np.sin(7 * x) + 1)
    sizes = results["support_vectors"][0, :, -1]
    assert sizes[0] != sizes[1] and abs(sizes - 1000).max() < 100


def test_its_own_objections(lab, plugin):
    study = {"plugins": "all.c", "problem": "peaks"}
    assert "too large" in lab.refusal(study | {"learners": {"name": "ridge", "ridge": 6}})
    assert "a range to search" in lab.refusal(
        study | {"learners": {"name": "linear", "tune": True}}
    )
    singular = lab.study(study | {"learners": {"name": "ridge", "ridge": -1}})
    assert "all.c, ridge: the matrix" in complaint(
        kernsieve("run", singular, "-o", lab.path(), status=1)
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("static int calls; y += calls++ > 700;", "keep nothing between runs"),
        ("*(double *)x = 0;", "left as they are"),
        ("y = 0.0 / 0.0;", "diverged"),
        (
            "if (self->step > 1"
            " && ksv->kernel(self, ksv->centre(self, 0), ksv->centre(self, 1)) < 1)"
            ' ksv->fail(self, "two centres differ");',
            "two centres differ",
        ),
        ("ksv->weights(self);", "only by add_centre and shrink"),
        ("ksv->remove_centre(self, 5);", "past the last"),
        ("ksv->centre(self, 5);", "past the last"),
        ("ksv->array(self, 16, 1);", "KSV_PLUGIN_ARRAYS"),
        ("ksv->add_centre(self, (double[3]){0}, 1);", "very pointer"),
    ],
)
def test_check_finds_a_fault(lab, line, cause):
    write(lab.folder, a_c=KLMS_IN_C.replace("    ksv->add", f"    {line}\n    ksv->add"))
    output = kernsieve("check", lab.folder / "a.c", status=1).stdout
    assert cause in output.partition("FAILED")[2]


def test_a_crash_names_the_plug_in(lab):
    write(
        lab.folder,
        a_c=KLMS_IN_C.replace("    ksv->add", "    *(volatile int *)8 = 0;\n    ksv->add"),
    )
    done = subprocess.run(command("check", lab.folder / "a.c"), capture_output=True, text=True)
    assert done.returncode != 0 and "probably in a.c" in done.stderr
