"""Figures from Python and under a style, the best learner for its cost, and rates."""

import csv
import re
import shutil
from types import SimpleNamespace

import h5py
import matplotlib
import numpy as np
import pytest
from harness import DIVERGED, ROOT, Lab, read
from kernsieve import open_results, plot
from kernsieve.report import across, costs, main
from kernsieve.report.figures import canvas
from matplotlib.figure import Figure
from scipy import stats

SIZES = [4, 16, 64]
STUDY = {
    "trials": 8,
    "problems": [
        {"name": "drifting_sine", "label": "Sine", "samples": 40},
        {"name": "dodd_series", "label": "Dodd", "samples": 80},
    ],
    "learners": [
        {"name": "rff_klms", "features": SIZES},
        {"name": "norma", "window": SIZES},
        {"name": "klms"},
    ],
    "record": {"every": 4, "metrics": ["test_mse", "train_seconds"], "snapshot": True},
}
OPERATIONS = np.array([40, 160, 640, 50, 200, 800, 2000])  # for a sample


def add_metric(path, name, values):
    with h5py.File(path, "r+") as file:
        file[name] = np.broadcast_to(values, file["test_mse"].shape).astype(float)
        for axis, scale in zip(file[name].dims, ("config", "trial", "step"), strict=True):
            axis.attach_scale(file[scale])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("study"))
    lab.run(STUDY)
    return lab.out / "results.h5"


@pytest.fixture
def path(original, tmp_path):
    """A copy with round counts of operations."""
    path = shutil.copy(original, tmp_path / "results.h5")
    steps = np.minimum(read(original)["step"], np.repeat([40, 80], 7)[:, None])
    with h5py.File(path, "r+") as file:
        file["operations"][:] = (np.tile(OPERATIONS, 2)[:, None] * steps)[:, None]
    return path


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Returns a reader of its CSV files, and renders nothing."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    out = tmp_path / "report"

    def table(name):
        with (out / f"{name}.csv").open() as file:
            return list(csv.DictReader(file))

    def run(source, *words, status=0):
        assert main.run("report", [str(source), "-o", str(out), *map(str, words)]) == status
        return table

    return run


def new():
    return Figure().add_subplot()


def names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_figure_takes_results_and_an_ax(path):
    results = open_results(path)
    sine, stored = results.sel(problem="Sine"), read(path)["test_mse"]
    for draw, source, options in [
        (plot.curves, sine, {"db": True}),
        (plot.sweep, sine, {"parameter": "window"}),
        (plot.frontier, sine, {"cost": "time"}),
        (plot.ranks, path, {"budget": 700, "over": "20:40"}),
        (plot.ranks, results, {}),
        (plot.comparison, results, {"baseline": "klms", "margin": "1dB", "db": True}),
        (plot.fit, sine.sel(learner="klms"), {}),
    ]:
        assert draw(source, ax := new(), **options) is ax and ax.lines
    texts = [text.get_text() for text in plot.ranks(path, new(), budget=700).texts]
    assert "Budget: 700 in operations per sample" in texts
    whole = plot.curves(results.sel(problem="Dodd"), new())
    part = results.sel(problem="Dodd", learner="klms", trial=[1, 2], step=slice(0, 40))
    [line, _] = plot.curves(part, new()).lines
    assert line.get_ydata() == pytest.approx(stored[13, 1:3, :10].mean(axis=0))
    assert line.get_color() == whole.lines[6].get_color() != whole.lines[0].get_color()
    assert names(whole)[5:7] == ["norma window=64", "klms"]


def test_files_that_were_opened_together(path, lab):
    lab.run({**STUDY, "trials": 2, "learners": "qklms"})
    ax = plot.curves(
        open_results(path, lab.out).sel(problem="Sine", learner=["klms", "qklms"]), new()
    )
    assert names(ax)[:2] == ax.get_legend_handles_labels()[1][:2] == ["klms", "qklms"]
    assert ax.lines[1].get_ydata() == pytest.approx(
        read(lab.out)["test_mse"][0, :, :10].mean(axis=0)
    )


def test_bad_calls(path):
    results = open_results(path)
    for error, hint, call in [
        (ValueError, "'Sine', 'Dodd'", lambda: plot.curves(results, new())),
        (ValueError, "do not average", lambda: plot.curves(results.mean("trial"), new())),
        (ValueError, "features, window", lambda: plot.sweep(results, new())),
        (ValueError, "no batch learner", lambda: plot.convergence(results, new())),
        (ValueError, "no metric 'x'", lambda: plot.ranks(results, new(), metric="x")),
        (TypeError, "unknown option", lambda: plot.ranks(results, new(), metrik="x")),
    ]:
        with pytest.raises(error, match=hint):
            call()


def test_a_style_sets_fonts_limits_smoothing_and_bands(path, tmp_path, report):
    (style := tmp_path / "paper.mplstyle").write_text(
        "font.family: DejaVu Serif\n"
        "axes.prop_cycle: cycler(color=['r', 'g', 'b'], marker=['x', '+', 'D'])\n"
        "kernsieve.limits.test_mse: -20, 0  # dB\nkernsieve.limits.step: 10, auto\n"
        "kernsieve.smoothing: 3\nkernsieve.bands: none\n"
    )
    before = matplotlib.rcParams["font.family"]
    with plot.style(style):
        ax = plot.curves(path, new(), only="klms*Sine", db=True)
    assert matplotlib.rcParams["font.family"] == before
    runs = read(path)["test_mse"][6, :, :10]
    smooth = np.array([runs[:, max(0, i - 2) : i + 1].mean(axis=1) for i in range(10)])
    assert ax.lines[0].get_ydata() == pytest.approx(smooth.mean(axis=1)) and not ax.collections
    assert ax.get_ylim() == pytest.approx((0.01, 1)) and ax.get_xlim()[0] == 10
    assert ax.xaxis.label.get_family() == ["DejaVu Serif"] and ax.lines[0].get_marker() == "D"
    rows = report(path, "--style", style, "--only", "klms*Sine")("curve-test_mse")[:10]
    assert [float(row["x"]) for row in rows] == list(range(4, 41, 4))
    radii = [float(row["high"]) - float(row["mean"]) for row in rows]
    assert radii == pytest.approx(stats.t.ppf(0.975, 7) * stats.sem(smooth, axis=1))


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("font.sise: 9", "line 1: 'font.sise'"),
        ("font.size: big", "font.size"),
        ("kernsieve.smoothing: 0", "whole number"),
        ("kernsieve.limits.step: 5, 1", "a lower and a higher"),
        ("kernsieve.limits.step: 500, auto", "nothing to draw"),
        ("kernsieve.band: none", "kernsieve.bands"),
        ("text.usetex: True", "run labels as LaTeX"),
    ],
)
def test_bad_styles(original, tmp_path, report, capsys, line, hint):
    (style := tmp_path / "style").write_text(line)
    report(original, "--style", style, "--only", "klms*", status=2)
    assert hint in capsys.readouterr().err


def test_the_frontier_and_the_best_at_each_budget(path, report):
    table = report(path, "--budgets", "10,45,300,1e4")
    scores = read(path)["test_mse"][..., -1].reshape(2, 7, 8)
    for problem, means in zip(("Sine", "Dodd"), scores.mean(axis=2), strict=True):
        rows = [r for r in table("frontier") if (r["panel"], r["line"]) == (problem, "frontier")]
        points = sorted(zip(OPERATIONS, means, strict=True))
        front = [(c, e) for c, e in points if not any(d < c and f <= e for d, f in points)]
        np.testing.assert_allclose([(float(r["x"]), float(r["mean"])) for r in rows], front)

    def honest(runs, settings, budget):
        runs = runs[[i for i in settings if OPERATIONS[i] <= budget]]
        picks = (np.delete(runs, t, axis=1).sum(axis=1).argmin() for t in range(8))
        return np.mean([runs[k, t] for t, k in enumerate(picks)]) if len(runs) else np.inf

    kinds = {"rff_klms": [0, 1, 2], "norma": [3, 4, 5], "klms": [6]}
    expected = np.array(
        [
            [[honest(runs, own, b) for own in kinds.values()] for b in (45, 300, 1e4)]
            for runs in scores
        ]
    )
    rows = table("budgets")
    assert [row["best"] for row in rows] == [list(kinds)[k] for k in expected.argmin(axis=2).flat]
    assert [float(row["mean"]) for row in rows] == pytest.approx(expected.min(axis=2).ravel())
    ranks = {row["learner"]: float(row["mean_rank"]) for row in table("ranks-300")}
    assert [ranks.pop(name) for name in list(kinds)[:2]] == list(
        stats.rankdata(expected[:, 1, :2], axis=1).mean(axis=0)
    )
    assert not ranks  # klms is beyond that budget


def test_ties_failures_and_learners_that_count_no_operations(path, report, capsys):
    with h5py.File(path, "r+") as file:
        noise = np.random.default_rng(0).uniform(0, 0.01, (14, 8))
        file["test_mse"][..., -1] = np.tile([1, 1, 1, 0.1, 2, 0.5, 0.5], 2)[:, None] + noise
        file["test_mse"][6, :, -1] = file["test_mse"][5, :, -1][::-1] + 1e-9
        file["status"][3, 0] = DIVERGED
    sine, dodd = report(path, "--budgets", "1e4")("budgets")
    assert (sine["setting"], sine["tied"]) == ("norma window=64", "klms")
    assert (dodd["setting"], dodd["tied"]) == ("norma window=4", "")
    with h5py.File(path, "r+") as file:
        file["operations"][6] = np.nan
    only = "--only", "*Sine"
    assert max(float(row["budget"]) for row in report(path, *only)("budgets")) < 1  # seconds
    assert "klms counts no operations" in capsys.readouterr().err
    rows = report(path, *only, "--cost", "operations")("budgets")
    assert [float(row["budget"]) for row in rows] == [100, 300, 1000] and rows[-1]["tied"] == ""


def test_budgets_that_cannot_be_used_are_refused(path, report, capsys):
    report(path, "--budgets", "100", "--only", "norma*", status=2)
    assert "two learners" in capsys.readouterr().err
    with h5py.File(path, "r+") as file:
        for name in "operations", "train_seconds", "train_cpu_seconds":
            file[name][:] = np.nan
    report(path, "--budgets", "100", status=2)
    assert "add train_seconds" in capsys.readouterr().err


def test_many_settings_earn_nothing_by_luck_and_the_best_is_seldom_ruled_out():
    runs = np.random.default_rng(0).lognormal(0, 0.3, (400, 10, 6))  # all alike
    truth = np.exp(0.3**2 / 2)
    assert runs.mean(axis=2).min(axis=1).mean() < 0.85 * truth
    assert np.mean([costs.held_out(each)[0] for each in runs]) == pytest.approx(truth, rel=0.03)
    assert np.mean([across.p_against_best(each, np.zeros(10))[0] < 0.05 for each in runs]) <= 0.05


@pytest.mark.parametrize(("gap", "least", "most"), [(0, 0, 0.05), (0.3, 0.9, 1)])
def test_a_budget_seldom_rules_out_an_equal_learner(gap, least, most):
    """Each problem is a study of two learners with three sizes. The first is worse by the gap."""
    studies = 200
    logs = np.random.default_rng(1).normal(0, 0.1, (studies, 2, 3, 10))
    logs[:, 0] += gap
    summary = SimpleNamespace(
        results=SimpleNamespace(words=[(name,) for name in "aaabbb"] * studies, trials=10),
        configs=range(6 * studies),
        by_problem=lambda: np.arange(6 * studies).reshape(-1, 6).tolist(),
        scores=np.exp(logs).reshape(-1, 10),
        overlap=lambda _: 0,
        confidence=0.95,
    )
    found = costs.within(summary, costs.Cost("", "", np.ones(6 * studies), []), 1)
    assert least <= np.mean([found.is_worse(study, 0) for study in range(studies)]) <= most


def test_thirty_learners_leave_only_the_frontier_named(lab):
    learners = [{"name": "rff_klms", "label": f"L{n}", "features": n} for n in range(1, 31)]
    data = lab.run({"problem": {"name": "dodd_series", "samples": 20}, "learners": learners})
    errors = data["test_mse"][:, 0, -1]
    front = [f"L{i + 1}" for i in range(30) if errors[i] == errors[: i + 1].min()]
    ax = plot.frontier(lab.out, new(), cost="size")
    assert names(ax)[: len(front) + 2] == [*front, "frontier", "off the frontier"]
    assert len(ax.lines[len(front) + 1].get_xdata()) == 30 - len(front)
    traits = "color", "marker", "markerfacecolor"
    assert len({tuple(map(canvas.look(i).get, traits)) for i in range(49)}) == 49


def test_a_learner_has_its_marker_in_curves_and_frontier(lab):
    learners = [{"name": "klms", "label": "_ours"}, {"name": "rff_klms", "features": [4, 8]}]
    lab.run({"problem": {"name": "dodd_series", "samples": 20}, "learners": learners})
    curves, points = plot.curves(lab.out, new()), plot.frontier(lab.out, new())
    markers = {line.get_label().strip(): line.get_marker() for line in points.lines}
    assert [line.get_marker() for line in curves.lines[:3]] == ["o", "s", "s"]
    assert (markers["_ours"], markers["rff_klms"]) == ("o", "s")
    assert len({line.get_color() for line in curves.lines[:3]}) == 3
    curves.legend()
    assert names(curves)[0].strip() == "_ours"


def test_a_frontier_repeats_no_colour_and_needs_unequal_costs(lab):
    learners = [{"name": "rff_klms", "label": f"L{n}", "features": n} for n in range(1, 13)]
    lab.run({"problem": {"name": "dodd_series", "samples": 20}, "learners": learners})
    with h5py.File(path := shutil.copy(lab.out / "results.h5", lab.path(".h5")), "r+") as file:
        file["test_mse"][:] = 1 / np.arange(1, 13)[:, None, None]  # all are on the frontier
    lines, usual = plot.frontier(path, new()).lines[:12], list(map(canvas.look, range(12)))
    assert len({line.get_color() for line in lines}) == 12
    assert [line.get_color() for line in lines[:7]] == [look["color"] for look in usual[:7]]
    assert [line.get_marker() for line in lines] == [look["marker"] for look in usual]
    with h5py.File(path, "r+") as file:
        file["operations"][:] = 100
    with pytest.raises(ValueError, match="unequal costs"):
        plot.frontier(path, new())


@pytest.mark.parametrize("draw", [plot.curves, plot.frontier])
def test_predicting_the_mean_sets_the_range_only_if_it_is_near(path, draw):
    level = draw(path, new(), only="*Sine").lines[-1].get_ydata()[0]
    for share, is_shown in (0.8, True), (0.1, False):
        with h5py.File(path, "r+") as file:
            file["test_mse"][:] = share * level * np.linspace(0.9, 1, 14)[:, None, None]
        ax = draw(path, new(), only="*Sine")
        assert (ax.get_ylim()[1] > level) == ("predicting the mean" in names(ax)) == is_shown


def test_sizes_that_tuning_keeps_within_are_one_word(lab, report):
    learners = [{"name": "qklms", "tune": ["radius", "sigma"], "max_size": n} for n in (4, 8)]
    lab.run(
        {
            "problem": {"name": "dodd_series", "samples": 30},
            "learners": learners,
            "record": {"metrics": "test_mse"},
        }
    )
    table = report(lab.out, "--baseline", "qklms max_size=4")
    assert [float(row["x"]) for row in table("sweep-max_size-test_mse")[:2]] == [4, 8]


def test_rates_of_convergence(lab, report, tmp_path):
    learner = {"name": "greedy", "rule": ["f", "p"], "max_steps": 40}
    record = {"every": 2, "metrics": ["test_mse", "support_vectors"]}
    data = lab.run({"trials": 3, "problem": "peaks", "learners": learner, "record": record})
    path, n = shutil.copy(lab.out / "results.h5", lab.path(".h5")), data["step"]
    add_metric(path, "max_power", 3 * n ** np.array([-1.5, -0.5])[:, None, None])
    rows = report(path)("rates")
    slopes = [
        [stats.linregress(np.log(n[5:]), np.log(run[5:])).slope for run in runs]
        for runs in data["test_mse"]
    ]
    assert [float(row["rate"]) for row in rows] == pytest.approx(
        [np.mean(slopes[0]), -1.5, np.mean(slopes[1]), -0.5]
    )
    assert (rows[0]["first"], rows[0]["last"]) == ("12.0", "40.0")
    assert "& 12 to 40 " in (tmp_path / "report/rates.tex").read_text()  # one column, kept or not
    radius = stats.t.ppf(0.975, 2) * stats.sem(slopes[0])
    assert float(rows[0]["rate_radius"]) == pytest.approx(radius)
    ax = plot.convergence(path, new(), metric="max_power", over="4:20")
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlabel()) == ("log", "log", "Centres")
    assert names(ax)[0] == "greedy rule=f, rate −1.50"
    np.testing.assert_allclose(ax.lines[2].get_xydata(), [[6, 3 * 6**-1.5], [20, 3 * 20**-1.5]])


def test_any_metric_is_judged_and_drawn(path, report):
    errors = read(path)["test_mse"]
    for name, values in {"regret": errors - 5, "My $core": errors, "my_core": 2 * errors}.items():
        add_metric(path, name, values)
    table = report(path, "--metric", "regret", "--baseline", "klms", "--db", "--only", "*klms*Sine")
    gain = errors[0, :, -1].mean() - errors[6, :, -1].mean()
    row = table("comparison")[0]
    assert float(row["relative_difference"]) == pytest.approx(gain / (5 - errors[6, :, -1].mean()))
    assert float(row["low"]) < float(row["relative_difference"]) < float(row["high"])
    first = [float(table(f"curve-{n}")[0]["mean"]) for n in ("regret", "my_core", "my_core_")]
    assert first == pytest.approx(
        [errors[0, :, 0].mean() * k + c for k, c in [(1, -5), (1, 0), (2, 0)]]
    )
    results = open_results(path, metrics=["My $core"])
    assert "regret" not in results
    assert plot.curves(results.sel(problem="Sine"), new()).get_ylabel() == "My $core"


def test_the_manuals_style_and_code_work(tmp_path, monkeypatch):
    page = (ROOT / "docs/guides/figures.md").read_text()
    [style], [code] = (
        re.findall(rf"^```{kind}\n(.*?)^```", page, re.S | re.M) for kind in ("yaml", "python")
    )
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    (tmp_path / "paper.mplstyle").write_text(style)
    exec(code.replace("plot.style()", "plot.style('paper.mplstyle')"), found := {})
    assert found["left"].get_ylim() == pytest.approx((10**-2.5, 1))
    assert (tmp_path / "sine.pdf").read_bytes().startswith(b"%PDF")
