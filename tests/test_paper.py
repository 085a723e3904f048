"""What a report gives to a paper: tables and figures that fit, across problems."""

import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import Lab, read
from kernsieve.report import latex, main
from kernsieve.report.figures import canvas, ranks
from kernsieve.report.tables import Column, Table
from scipy import stats

HOSTILE = r"=1+1 <b>μ $\nope{$ %#&_^~ [a]"
TUNED = {"name": "klms", "label": HOSTILE, "tune": {"sigma": [0.1, 1], "kernel": ["gaussian"]}}
STUDY = {
    "trials": 3,
    "problems": [
        {"name": "drifting_sine", "samples": 60, "label": "@sine <i>"},
        {"name": "peaks", "samples": 60},
        {
            "name": "friedman",
            "samples": 60,
            "test_samples": 50,
            "label": "A_Very_LongLabelWithoutAnyBreakInIt",
        },
        {"name": "dodd_series", "samples": 60, "test_samples": 1},
    ],
    "learners": [TUNED, {"name": "rff_klms", "features": 20}, {"name": "norma", "step_size": 1e-6}],
    "record": {"metrics": ["test_mse", "support_vectors", "train_seconds"], "snapshot": True},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("study"))
    lab.run(STUDY)
    return lab.out


@pytest.fixture(scope="module", params=["column", "page"])
def report(study, request):
    figures, finish = {}, canvas.finish

    def keep(figure, name, *caption, **data):
        figures[name] = figure
        figure.savefig = lambda *_, **__: None
        return finish(figure, name, *caption, **data)

    out = study / request.param
    words = ["--width", request.param, "--baseline", "norma", "--over", "tail:20", "--db"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(canvas, "finish", keep)
        assert main.run("report", [str(study), "-o", str(out), *words, "--level=-3dB"]) == 0
    return out, figures, {"column": 3.25, "page": 6.75}[request.param]


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def test_the_table_across_problems(study, report):
    out = report[0]
    scores = read(study)["test_mse"][..., -20:].mean(axis=(1, 2)).reshape(4, 3)
    runs = read(study)["test_mse"][..., -20:].mean(axis=2).reshape(4, 3, 3)
    rows = table(out / "across.csv")
    assert [row["label"] for row in rows] == [f"'{HOSTILE}", "rff_klms", "norma"]
    keys = list(rows[0])[1:6]

    def columns(end):
        return np.array([[float(row[key + end] or "nan") for row in rows] for key in keys[:4]])

    deviations = np.std(10 * np.log10(runs), axis=2, ddof=1)
    assert columns("") == pytest.approx(scores)
    assert columns(" db_deviation") == pytest.approx(deviations)
    ranks = [float(row["mean_rank"]) for row in rows]
    assert ranks == pytest.approx(stats.rankdata(scores, axis=1).mean(axis=0))
    page, tex = (out / "index.html").read_text(), (out / "across.tex").read_text()
    for own, spread, p in zip(scores, deviations, columns(" p"), strict=True):
        texts = [f"{10 * np.log10(m):.2f} ± {s:.2f}" for m, s in zip(own, spread, strict=True)]
        assert f"<strong>{texts[own.argmin()]}</strong>" in page
        assert [f"{text}*" in page for text in texts] == list(p < 0.05)
    assert f"p = {stats.friedmanchisquare(*scores.T).pvalue:.2g}" in page
    assert "<b>" not in page and "<i>" not in page
    assert tex.count(r"\textbf") == 5 and tex.count(r"$\pm$") == 1 + 12  # one in the caption
    assert tex.count("$^*$") == (columns(" p") < 0.05).sum() > 0


def test_bars_join_the_learners_that_do_not_differ():
    assert ranks.cliques(np.array([1, 1.5, 2.2, 2.4, 5]), 1) == [(0, 1), (1, 3)]


def test_sizes_flags_levels_and_choices(study, report):
    out, stored = report[0], read(study)
    summary, reach = table(out / "summary.csv"), table(out / "reach.csv")
    assert [row["size"] for row in summary[:2]] == ["60 centres", "20 features"]
    assert "worse than predicting the mean" in summary[8]["notes"] and not summary[6]["notes"]
    for row, curve, seconds in zip(
        reach,
        *(stored[name].mean(axis=1) for name in ("test_mse", "train_cpu_seconds")),
        strict=True,
    ):
        reached = [i for i, v in enumerate(curve) if max(v, curve[i:].mean()) <= 10**-0.3]
        assert row["steps"] == (str(reached[0] + 1) if len(reached) else "")
        assert not len(reached) or float(row["seconds"]) == pytest.approx(seconds[reached[0]])
    usual = np.median(stored["sigma_used"][3])
    assert table(out / "tuning.csv")[1]["choice"] == f"sigma={usual:g}, kernel=gaussian"


def test_figures_fit_and_keep_units_apart(report):
    _, figures, inches = report
    assert {"ranks", "comparison", "frontier", "fit", "fit-3"} <= figures.keys()
    for name, figure in figures.items():
        box = figure.get_tightbbox()
        assert figure.get_figwidth() == inches and figure.get_figheight() <= 8.5, name
        assert box.x0 > -0.01 and box.x1 < inches + 0.01 and box.y0 > -0.01, name
    panels = [a for name, f in figures.items() if name.startswith("curve-test_mse") for a in f.axes]
    assert len({axes.get_ylim() for axes in panels}) == len(panels) == 4
    for band in (band for axes in panels for band in axes.collections):
        assert band.get_paths()[0].vertices[:, 1].min() > 0  # or it would be striped
    tick, text = panels[0].get_yticks()[1], panels[0].get_yticklabels()[1].get_text()
    assert float(text.replace("−", "-")) == pytest.approx(10 * np.log10(tick))


@pytest.mark.parametrize("ends", [(0, 2.2e-4), (-2.2e-4, 0), (1.0001, 1.0002), (-99000, 0)])
@pytest.mark.parametrize("inches", [3.25, 6.75])
def test_long_tick_labels_leave_the_title_on_the_sheet(inches, ends):
    with canvas.style(inches):
        figures, panels = canvas.grid(["a", "b"], [[], []], "Step", "Time (s)")
        canvas.scale(panels, "y", np.array(ends))
        list(canvas.finish_all(figures, "curve"))
        assert figures[0].get_tightbbox().x0 > -0.01


def test_one_legend_lettered_panels_and_one_look_for_a_learner(report):
    _, figures, _ = report
    looks = {}
    for name in "curve-test_mse", "curve-support_vectors", "frontier":
        [legend], panels = figures[name].legends, figures[name].axes
        texts = [text.get_text() for text in legend.get_texts()]
        assert texts[:3] == [HOSTILE, "rff_klms", "norma"] and len(set(texts)) == len(texts)
        titles = [axes.get_title("left") for axes in panels]
        assert titles[:2] == ["(a) @sine <i>", "(b) peaks"]
        for axes in panels:
            assert not axes.texts and not axes.get_legend()
            assert axes.get_tightbbox().y0 > legend.get_window_extent().y1
            assert all(band.zorder < axes.lines[0].zorder for band in axes.collections)
        for text, line in zip(texts[:3], legend.get_lines(), strict=False):
            look = line.get_color(), line.get_marker()
            assert looks.setdefault(text, look) == look
    assert len(set(looks.values())) == 3
    drawn = figures["comparison"].axes[0].lines[-1]
    assert (drawn.get_color(), drawn.get_marker()) == looks["rff_klms"]


def test_latex_tables_fit(report, require):
    out, _, inches = report
    require(shutil.which("pdflatex"), "pdflatex")
    tables = [path.stem for path in out.glob("*.tex")]
    for name in tables:
        assert (out / f"{name}.tex").read_text().count("toprule") == 1
    assert "Mean" in (out / "comparison.tex").read_text().partition("toprule")[2]
    boxes = "".join(rf"\sbox0{{\input{{{name}}}}}\typeout{{WIDTH \the\wd0}}" for name in tables)
    (out / "paper.tex").write_text(
        rf"\documentclass[11pt]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{boxes}\end{{document}}"
    )
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper"], cwd=out, input=b"")
    widths = [float(width) for width in re.findall(rb"WIDTH ([0-9.]+)", log)]
    assert len(widths) == len(tables) == 7 and max(widths) <= 72.27 * inches
    assert b"Overfull" not in log


def test_a_tall_table_goes_on_in_other_files(tmp_path, require):
    rows = [
        {"label": "", "filed": (f"P{i // 20}", f"row{i}x"), "text": "some words " * (i % 9)}
        for i in range(85)
    ]
    tall = Table("tall", "", [Column("label", "Learner"), Column("text", "Text")], rows)
    files = latex.as_latex(tall, 3.25)
    assert list(files) == ["tall", "tall-2", "tall-3"] and "Continued in tall-2." in files["tall"]
    assert re.findall(r"row(\d+)x", "".join(files.values())) == list(map(str, range(85)))
    require(shutil.which("pdflatex"), "pdflatex")
    boxes = "".join(
        rf"\sbox0{{{text}}}\typeout{{TALL \the\dimexpr\ht0+\dp0}}" for text in files.values()
    )
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{boxes}\end{{document}}"
    )
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input=b"")
    heights = [float(height) for height in re.findall(rb"TALL ([0-9.]+)", log)]
    assert len(heights) == 3 and max(heights) <= 72.27 * 8.4
