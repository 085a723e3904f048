"""`kernsieve compare`, against SciPy, simulation and the reference means of the drifting sine."""

import itertools
import json
import shutil
import sys

import h5py
import numpy as np
import pytest
from harness import DIVERGED, EXPERIMENTS, MISSING, Lab, complaint, kernsieve, read
from kernsieve.report import main, ratio, statistics
from scipy import stats

# Student's sleep data, shifted so that a ratio means something.
FIRST = 8 + np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = 8 + np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
KLMS = {"name": "klms", "sigma": 0.1, "step_size": 0.1}
FEATURES = {**KLMS, "name": "rff_klms"}


def flipping_p(differences, alternative):
    test = stats.permutation_test(
        [differences], np.sum, permutation_type="samples", alternative=alternative
    )
    return test.pvalue


def test_p_values_are_those_of_scipys_sign_flips():
    second = SECOND + np.linspace(-1.9, 0.1, 10)
    found = ratio.paired_difference(second, FIRST, 0.1, 0.95)
    assert found.relative == pytest.approx(second.mean() / FIRST.mean() - 1, rel=1e-12)
    assert found.p == pytest.approx(flipping_p(second - FIRST, "two-sided"))
    sides = flipping_p(second - 0.9 * FIRST, "greater"), flipping_p(second - 1.1 * FIRST, "less")
    assert found.p_equivalence == pytest.approx(max(sides))


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
def test_the_interval_ends_where_that_test_begins_to_reject(confidence):
    found = ratio.paired_difference(SECOND, FIRST, 0.05, confidence)
    for end, outwards in (found.low, -1e-9), (found.high, 1e-9):
        inside, outside = (
            flipping_p(SECOND - (1 + end + step) * FIRST, "two-sided")
            for step in (-outwards, outwards)
        )
        assert outside <= 1 - confidence < inside


@pytest.mark.parametrize("trials", [2, 5, 10, 20, 300])
def test_no_verdict_contradicts_the_means(trials):
    random = np.random.default_rng(trials)
    for _ in range(150):
        pair = np.exp(random.normal(size=(2, trials)) * random.uniform(0, 4, (2, 1)))
        pair *= random.random((2, trials)) < random.choice([0.3, 1])
        found = ratio.paired_difference(*pair, 0.05, 0.95, random.choice([0, 0.25]))
        if pair[1].any():
            assert -1 <= found.low <= found.relative <= found.high
            assert found.p_equivalence <= 0.025 or found.verdict(0.05) != "equivalent"


def test_heavy_tails_do_not_hide_a_clear_win():
    values = np.random.default_rng(0).uniform(1, 2, 20)
    baseline = values * np.append(np.linspace(1.5, 4, 19), 300)
    assert ratio.paired_difference(values, baseline, 0.05, 0.95).verdict(0.05) == "better"
    assert ratio.paired_difference(baseline, values, 0.05, 0.95).verdict(0.05) == "worse"
    values[0] = 1e4  # 19 wins, and a far worse mean
    assert ratio.paired_difference(values, baseline, 0.05, 0.95).verdict(0.05) == "inconclusive"


@pytest.mark.parametrize(
    ("trials", "wins", "test", "interval_test"),
    [(8, 8, "t", "sign-flip"), (8, 7, "sign-flip", "sign-flip"), (4, 3, "sign-flip", "t")],
)
def test_each_test_is_named(trials, wins, test, interval_test):
    baseline = FIRST[:trials]
    values = baseline * np.where(np.arange(trials) < wins, np.linspace(0.7, 0.8, trials), 1.1)
    found = ratio.paired_difference(values, baseline, 0.05, 0.95)
    assert (found.test, found.interval_test) == (test, interval_test)
    flipping = flipping_p(values - baseline, "two-sided")
    assert found.p < flipping if test == "t" else found.p == pytest.approx(flipping)


def test_overlap_gives_nadeau_and_bengios_interval():
    random = np.random.default_rng(2)
    values, baseline = 100 + random.normal(size=(2, 60))
    found = ratio.paired_difference(values, baseline, 0.05, 0.95, overlap=0.25)
    error = np.sqrt((1 / 60 + 1 / 3) * np.var(values - baseline, ddof=1)) / 100
    assert (found.high - found.low) / 2 == pytest.approx(stats.t.ppf(0.975, 59) * error, rel=0.03)


def test_ranks_are_scipys():
    scores = np.random.default_rng(0).integers(5, size=(14, 4)) + np.array([0, 0, 1, 2])
    found, expected = statistics.rank(scores, 0.95), stats.friedmanchisquare(*scores.T)
    assert (found.statistic, found.p) == pytest.approx(tuple(expected))
    assert found.critical_difference == pytest.approx(1.25, abs=0.005)  # Demšar's example


@pytest.mark.parametrize("learners", [2, 5, 30])
def test_ranks_with_ties_are_scipys(learners):
    scores = np.random.default_rng(learners).choice([0, 1, 2, np.inf], (8, learners))
    found = statistics.rank(scores, 0.99)
    assert found.mean_ranks == pytest.approx(stats.rankdata(scores, axis=1).mean(axis=0))
    quantile = stats.studentized_range.ppf(0.99, learners, np.inf)
    assert found.critical_difference == pytest.approx(
        quantile * (learners * (learners + 1) / 96) ** 0.5
    )


def test_means_gathered_in_pieces_have_scipys_intervals():
    values = 1e8 + np.random.default_rng(1).normal(size=(30, 4))  # sums of squares would cancel
    values[:12, 1] = values[::3, 2] = np.nan
    first, second = (statistics.Moments.of(part, axis=0) for part in (values[:12], values[12:]))
    found = (first + second).estimate(0.9)
    for column, mean, radius in zip(values.T, found.mean, found.radius, strict=True):
        sample = column[~np.isnan(column)] - 1e8
        low, high = stats.ttest_1samp(sample, 0).confidence_interval(0.9)
        assert (mean - 1e8, radius) == pytest.approx((sample.mean(), (high - low) / 2), abs=1e-7)


@pytest.mark.parametrize(("trials", "spread"), [(3, 0), (10, 0), (10, 1), (10, 2), (100, 1)])
def test_intervals_cover_at_the_stated_rate(trials, spread):
    """Normal errors, or log-normal ones whose logarithms have this spread."""
    repeats = 3000 if trials < 20 else 500
    noise = np.random.default_rng(trials).normal(size=(3, repeats, trials))
    values, baseline = 15 + 2 * noise[0] + 2 * noise[1], 10 + 2 * noise[0] + noise[2]
    if spread:
        values, baseline = np.exp(spread * (noise[0] + noise[1:]) / np.sqrt(2)) * [[[1.5]], [[1]]]
    found = [
        ratio.paired_difference(*pair, 0.05, 0.95) for pair in zip(values, baseline, strict=True)
    ]
    hits = sum(d.low <= 0.5 <= d.high for d in found)
    assert stats.binomtest(int(hits), repeats, 0.95).pvalue > 0.001


def test_holm_by_hand():
    adjusted = statistics.holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005, 0.6, 0.7]))
    np.testing.assert_allclose(adjusted, [0.05, np.nan, 0.12, 0.12, 0.03, 1, 1])


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (-0.3, -0.06, "better"),
        (0.06, 0.3, "worse"),
        (0.01, 0.04, "equivalent"),
        (0.01, 0.3, "inconclusive"),
        (-0.3, -0.04, "inconclusive"),
        (-np.inf, np.inf, "inconclusive"),
        (np.nan, np.nan, "inconclusive"),
    ],
)
def test_verdicts(low, high, verdict):
    assert ratio.Difference(0, low, high).verdict(0.05) == verdict


@pytest.fixture
def compare(capsys):
    """The rows of `compare --json`. In this process, since starting Python takes a second."""

    def run(results, *words, baseline="klms"):
        status = main.run("compare", [str(results), *words, "--json", "--baseline", baseline])
        output = capsys.readouterr()
        assert (status, output.err) == (0, "")
        return json.loads(output.out, parse_constant=pytest.fail)["comparisons"]

    return run


@pytest.fixture(scope="module")
def sine(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("sine"))
    lab.run(EXPERIMENTS / "drifting-sine.yaml", "--set", "trials=30")
    return lab.out / "results.h5"


def test_100_features_are_worse_by_over_1_percent_and_under_10(lab, compare):
    lab.run(
        {
            "seed": 2012,
            "trials": 2000,
            "problem": {"name": "drifting_sine"},
            "learners": [KLMS, {**FEATURES, "features": 100}],
            "record": {"every": 1, "metrics": ["test_mse"]},
        }
    )
    [strict] = compare(lab.out, "--over", "mean", "--margin", "1%")
    [loose] = compare(lab.out, "--over", "mean", "--margin", "0.1")
    assert (strict["verdict"], loose["verdict"]) == ("worse", "equivalent")
    assert strict["low"] < 0.1027 / 0.0976 - 1 < strict["high"]  # from 4000 trials in NumPy


@pytest.mark.parametrize(
    ("metric", "over"), [("test_mse", "last"), ("test_mse", "mean"), ("online_mse", "tail:100")]
)
def test_rows_follow_from_the_file(sine, compare, metric, over):
    curves = read(sine)[metric]
    base, *others = curves[..., {"last": -1, "mean": 0, "tail:100": -100}[over] :].mean(axis=2)
    rows = compare(sine, "--metric", metric, "--over", over)
    for row, values in zip(rows, others, strict=True):
        assert row["relative_difference"] == pytest.approx(values.mean() / base.mean() - 1)
        assert row["p"] == pytest.approx(ratio.paired_difference(values, base, 0.05, 0.95).p)
    assert min(row["p_holm"] for row in rows) == pytest.approx(
        min(1, 4 * min(r["p"] for r in rows))
    )


def test_a_window_of_steps(sine, compare):
    assert compare(sine, "--over", "300:500") == compare(sine, "--over", "tail:200")
    means = [row["mean"] for row in compare(sine, "--over", "100:250")]
    assert means == pytest.approx(read(sine)["test_mse"][1:, :, 100:250].mean(axis=(1, 2)))


def test_a_margin_in_decibels_and_the_note_on_a_real_difference(sine, compare):
    words, note = ("--over", "mean", "--only", "*=10", "--only", "klms"), "the difference is real"
    [row] = compare(sine, *words)
    low, high = (10 * np.log10(1 + row[end]) for end in ("low", "high"))
    assert low > 0.1
    cases = {low - 0.01: "worse", (low + high) / 2: "inconclusive", high + 0.01: "equivalent"}
    for margin, verdict in cases.items():  # and the same, seen from the other side
        for baseline, own in ("klms", verdict), (row["label"], verdict.replace("worse", "better")):
            [found] = compare(sine, *words, f"--margin={margin}dB", baseline=baseline)
            assert found["verdict"] == own
            assert (note in "".join(found["notes"])) == (own == "inconclusive")
    [unsure] = compare(sine, "--only", "*=500", "--margin", "0%", "--confidence", "99.9999%")
    assert unsure["low"] < 0 < unsure["high"] and not unsure["notes"]


@pytest.mark.parametrize("seed", range(5))
def test_negative_scores_get_the_sign_flip_test_of_their_differences(seed):
    baseline, gain = np.random.default_rng(seed).normal([[-3], [0.3]], 1, (2, 9))
    found = ratio.paired_difference(baseline + gain, baseline, 0.05, 0.9)
    unit = abs(baseline.mean())

    def p(shift):
        test = stats.permutation_test([gain - shift * unit], np.mean, permutation_type="samples")
        return test.pvalue

    assert found.relative == pytest.approx(gain.mean() / unit) and found.p == pytest.approx(p(0))
    assert p(found.low + 1e-6) > 0.1 >= p(found.low - 1e-6)
    assert p(found.high - 1e-6) > 0.1 >= p(found.high + 1e-6)


def test_simultaneous_intervals_share_the_risk(sine, compare):
    together, apart = compare(sine, "--simultaneous"), compare(sine, "--confidence", "98.75%")
    assert [row["low"] for row in together] == pytest.approx([row["low"] for row in apart])


def test_failures_are_counted_and_earn_no_verdict(sine, compare, tmp_path):
    path = shutil.copy(sine, tmp_path)
    with h5py.File(path, "r+") as file:
        for config, trial, status in (1, 0, DIVERGED), (4, 1, DIVERGED), (3, 2, MISSING):
            file["status"][config, trial] = status
            file["test_mse"][config, trial, 100 * (status == DIVERGED) :] = np.nan
    words = "--over", "mean", "--margin", "20%"
    assert [r["verdict"] for r in compare(sine, *words)][::3] == ["worse", "equivalent"]
    worse, _, partial, flattered = compare(path, *words)
    assert (worse["verdict"], worse["failed"], worse["pairs"]) == ("worse", 1, 29)
    assert (partial["verdict"], partial["missing"], partial["pairs"]) == ("equivalent", 1, 29)
    assert (flattered["verdict"], flattered["notes"][0]) == ("inconclusive", "1 run failed")
    klms = compare(path, *words, baseline="rff_klms features=10")[0]
    assert (klms["verdict"], klms["baseline_failed"]) == ("better", 1)
    ten = compare(path, *words, "--only", "klms", "--only", "*=10")
    assert [row["label"] for row in ten] == ["rff_klms features=10"]


def test_singular_runs_count_and_are_named(lab, compare):
    lab.learn({"name": "drifting_sine"}, KLMS, {"name": "greedy", "kernel": "gaussian"})
    [row] = compare(lab.out)
    assert (row["pairs"], row["failed"]) == (1, 0) and "1 run ended singular" in row["notes"]


def test_a_baseline_of_zero_has_no_ratio(lab, compare):
    lab.run({"trials": 3, "problem": "drifting_sine", "learners": ["lms", KLMS, FEATURES]})
    rows = compare(lab.out, "--metric", "stored_samples", baseline="lms")
    assert (rows[0]["relative_difference"], rows[0]["verdict"]) == (None, "inconclusive")
    assert (rows[1]["relative_difference"], rows[1]["verdict"]) == (0, "equivalent")
    assert compare(lab.out, "--metric", "support_vectors")[1]["mean"] == 500  # features


def test_the_online_error_is_weighed_by_samples(lab, compare):
    study = {"trials": 3, "learners": ["klms", "knlms"]}
    study["problem"] = {"name": "switching_channel", "samples": 210, "switch_at": 100}
    outs = []
    for every in (100, 1):
        lab.run(study | {"record": {"every": every}})
        outs.append(lab.out)
    for over in ("mean", "tail:110"):
        coarse, fine = (compare(out, "--metric", "online_mse", "--over", over)[0] for out in outs)
        assert coarse["mean"] == pytest.approx(fine["mean"]) and not coarse["notes"]
    options = "--metric", "online_mse", "--over", "tail:50"
    assert "within a record" in compare(outs[0], *options)[0]["notes"][-1]
    assert compare(outs[0], str(outs[1]), *options) == compare(outs[1], *options)


def test_trials_that_share_their_data_prove_nothing_about_it(lab, compare):
    (series := lab.path(".csv")).write_text(
        "".join(f"{v}\n" for v in np.sin(np.arange(3004) ** 1.02 / 9))
    )
    table = {"name": "table", "file": series.name, "embed": 4, "train": 400, "test": 100}
    x = np.random.default_rng(0).normal(size=(400, 2))
    rows = lab.table(x, np.sin(x[:, 0]))
    problems = {
        "same": (table, 1),
        "noisy": (table | {"noise_variance": 0.01}, 0),
        "faint": (table | {"noise_variance": 1e-20}, 1),
        "moving": (table | {"offset": "random"}, None),
        "split": (rows | {"shuffle": True}, 0.25),
        "folds": (rows | {"folds": 5}, 0.2),
        "held": (rows | {"shuffle": True, "test_file": rows["file"]}, 1),
    }
    listed = [problem | {"label": label} for label, (problem, _) in problems.items()]
    lab.run(
        {
            "trials": 10,
            "problems": listed,
            "learners": ["klms", {"name": "krls", "threshold": 1e-3}],
        }
    )
    starts = np.arange(0, 2501, 5)
    shared = np.mean([max(0, 1 - abs(a - b) / 100) for a, b in itertools.product(starts, starts)])
    cases = zip(compare(lab.out), compare(lab.out, "--given-data"), problems.values(), strict=True)
    for row, given, (_, overlap) in cases:
        assert row["overlap"] == pytest.approx(shared if overlap is None else overlap, rel=0.01)
        assert given["verdict"] == "better" and given["overlap"] == 0
        if overlap == 1:
            assert (row["verdict"], row["low"], row["p"]) == ("inconclusive", None, None)
            assert "share their data" in row["notes"][0]
        else:
            assert (row["low"] < given["low"]) == (overlap != 0)


def test_several_files_compare_as_one(lab, compare):
    problems = [{"name": "drifting_sine", "label": "a = b"}, {"name": "peaks", "samples": 50}]
    mine = FEATURES | {"label": "μ=1 problem.x"}
    lab.run({"trials": 8, "problems": problems, "learners": [KLMS, mine]})
    expected, parts = compare(lab.out), []
    for problem, learners, trials in (0, [KLMS], 12), (0, [KLMS, mine], 8), (1, [KLMS, mine], 8):
        lab.run({"trials": trials, "problem": problems[problem], "learners": learners})
        parts.append(str(lab.out))
    assert compare(*parts) == expected
    assert expected[0]["label"] == "μ=1 problem.x problem=a = b"
    assert compare(*parts, baseline="μ=1 problem.x")[1]["label"] == "klms problem=peaks"


def test_one_trial_is_inconclusive(lab, compare):
    lab.learn({"name": "drifting_sine"}, KLMS, {**FEATURES, "features": 2})
    [row] = compare(lab.out)
    assert (row["verdict"], row["low"], row["p_holm"]) == ("inconclusive", None, None)
    assert row["relative_difference"] > 1


def test_each_problem_has_its_own_baseline_and_steps(lab, compare):
    problem = {"name": "drifting_sine", "samples": [30, 300]}
    data = lab.learn(problem, KLMS, FEATURES)
    short, long = compare(lab.out, "--over", "mean")
    assert [short["baseline"], long["baseline"]] == [f"klms problem.samples={n}" for n in (30, 300)]
    assert short["mean"] == pytest.approx(data["test_mse"][1, 0, :30].mean())
    assert long["mean"] == pytest.approx(data["test_mse"][3, 0, data["step"] % 5 == 0].mean())
    across = compare(lab.out, baseline="klms problem.samples=30")
    assert ["the problem settings differ" in row["notes"] for row in across] == [False, True, True]


def test_the_table(sine):
    done = kernsieve(
        "compare", sine, "--baseline", "klms", env={"KERNSIEVE_PYTHON": sys.executable}
    )
    assert done.stdout.splitlines()[-4].split()[:3] == ["rff_klms", "features=10", "30"]
    assert done.stdout.splitlines()[-4].endswith("worse")
    assert " t " in done.stdout.splitlines()[-4] and " Test " in done.stdout
    assert "--baseline" in complaint(kernsieve("compare", sine, status=2))


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["--baseline", "klsm"], "'rff_klms features=10'"),
        (["--metric", "test_error_rate"], "it has test_mse"),
        (["--margin", "5"], "such as 5%"),
        (["--margin", "nan"], "such as 5%"),
        (["--confidence", "5%"], "95%"),
        (["--only", "klms"], "no configuration to compare"),
        (["--over", "median"], "last"),
        (["--over", "500:300"], "300:500"),
        (["--over", "300:501"], "longer than the 500 steps"),
        (["--margin=-1dB"], "0.5dB"),
        (["--margin", "1dB", "--metric", "updates"], "mean squared errors"),
        (["--over", "tail:0"], "tail:500"),
        (["--over", "tail:501"], "longer than the 500 steps"),
    ],
)
def test_bad_usage(sine, capsys, words, hint):
    assert main.run("compare", [str(sine), "--baseline", "klms", *words]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("kernsieve: ") and hint in line
