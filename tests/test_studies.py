"""Study files: sweeps, overrides, and bad input."""

import numpy as np
import pytest
from harness import assert_same_bits
from numpy.testing import assert_array_equal

SINE = "problem: {name: drifting_sine, samples: 40}\n"
KLMS = SINE + "learners:\n  - name: klms\n"


def texts(values):
    return [value.decode() for value in values]


def test_sweeps_expand_in_file_order_with_the_problem_slowest(lab):
    results = lab.run("""
problem: {name: drifting_sine, samples: [20, 300]}
learners:
  - {name: rff_klms, features: [5, 9], sigma: [auto, 0.25]}
  - klms
""")
    learners = [
        f"rff_klms sigma={sigma} features={features}"
        for features in (5, 9)
        for sigma in ("auto", 0.25)
    ]
    assert texts(results["label"]) == [
        f"{learner} problem.samples={samples}"
        for samples in (20, 300)
        for learner in [*learners, "klms"]
    ]
    assert_array_equal(results["features"], [5, 5, 9, 9, np.nan] * 2)
    assert_array_equal(results["problem_noise_variance"], 0.5)
    assert_array_equal(results["step"], [*range(1, 21), *range(25, 301, 5)])
    short, long = results["test_mse"][[0, 5], 0]
    assert_array_equal(short[19:], short[19])
    assert_array_equal(np.isnan(long), results["step"] % 5 != 0)


def test_set_reaches_every_learner_with_the_parameter(lab):
    sets = [
        "trials=1e1",
        "problem.samples=30",
        "learners.features=[3,4]",
        "learners.sigma=2",
        "title=a: b",
    ]
    results = lab.run(
        SINE + "learners: [klms, rff_klms]", *(word for s in sets for word in ("--set", s))
    )
    assert results["test_mse"].shape == (3, 10, 30)
    assert_array_equal(results["sigma"], 2)


def test_the_stored_study_runs_again(lab):
    first = lab.run(
        'title: "Größe: $(x) \\"q\\""\nseed: 18446744073709551615\n'
        + SINE
        + "learners: [&a {name: klms, sigma: [1, 2]}, {<<: *a, name: rff_klms}]"
    )
    assert len(first["label"]) == 4
    assert_same_bits(first, lab.run(first["study"].decode()))


def test_seeds_and_trials_differ(lab):
    mse = [
        lab.run(KLMS, "--set", f"seed={seed}", "--set", "trials=2")["test_mse"][0, :, -1]
        for seed in (1, 2)
    ]
    assert len(set(np.ravel(mse))) == 4


@pytest.mark.parametrize(
    ("study", "causes"),
    [
        (KLMS + "    step_sise: 1", ["line 4", "step_sise", "nearest is 'step_size'"]),
        (KLMS + "trails: 3", ["line 4", "nearest is 'trials'"]),
        (KLMS + "record: {evry: 3}", ["line 4", "nearest is 'every'"]),
        (KLMS + "record: {metrics: [test_msr]}", ["nearest is 'test_mse'"]),
        (KLMS + "record: {every: [1, 2]}", ["single value"]),
        (KLMS + "record: {snapshot: flase}", ["true or false"]),
        (KLMS + "    kernel: gausian", ["nearest is 'gaussian'"]),
        (KLMS + "    sigma: 1\n    sigma: 2", ["line 5", "duplicate key 'sigma'"]),
        (KLMS + "    step_size: 2.5", ["line 4", "step_size", "< 2"]),
        (KLMS + "    sigma: 0,5", ["line 4", "decimal point"]),
        (KLMS + "    sigma: .nan", ["sigma"]),
        (KLMS + "    sigma: 0x10", ["sigma"]),
        (KLMS + "    sigma:", ["no value"]),
        (KLMS + "    sigma: []", ["empty list"]),
        (KLMS + "    sigma: [1, 1.0]", ["are the same"]),
        (KLMS + "\tsigma: 1", ["line 4", "tab"]),
        (KLMS + "seed: -1", ["seed"]),
        (KLMS + "trials: 2.5", ["whole number"]),
        (KLMS + "---\ntrials: 2", ["second document"]),
        (KLMS + "title: &a [*a]", ["alias"]),
        (KLMS + "title: " + "[" * 100000, ["line 4"]),
        (SINE + "learners: [{name: klms, sigma: 0,5}]", ["line 2", "decimal point"]),
        (SINE + "learners: [{name: rff_klms, features: 0}]", ["features", ">= 1"]),
        (SINE + "learners: [klsm]", ["nearest is"]),
        (SINE + "learners: []", ["empty"]),
        (SINE, ["no 'learners'"]),
        ("", ["empty"]),
        ("{problem: {name: table, file: absent.csv}, learners: klms}", ["absent.csv"]),
        ("{problem: {name: table}, learners: klms}", ["needs 'file'"]),
        (
            "{problem: {name: friedman, samples: 1e7}, learners: {name: greedy, max_steps: 1e6}}",
            ["memory"],
        ),
        ("{problem: {name: friedman, samples: 1e10, inputs: 1e5}, learners: klms}", ["memory"]),
        (KLMS + "    sigma: [1, 2, 3]\ntrials: 1e7", ["limit"]),
        (
            KLMS
            + f"    sigma: {list(range(1, 1000))}\n"
            + f"    step_size: {[i / 1000 for i in range(1, 1000)]}",
            ["limit"],
        ),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_bad_study(lab, study, causes):
    message = lab.refusal(study)
    assert all(cause in message for cause in causes), message


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("trials", "KEY=VALUE"),
        ("sigma=1", "learners.KEY"),
        ("learners.features=5", "features"),
        ("problem.sample=5", "'samples'"),
    ],
)
def test_bad_override(lab, assignment, cause):
    assert cause in lab.refusal(KLMS, "--set", assignment)
