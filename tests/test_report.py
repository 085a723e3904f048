"""`kernsieve report`: what it draws is in the file, and what is wrong with the file is said."""

import csv
import io
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from harness import DIVERGED, MISSING, Lab, kernsieve, read
from kernsieve.report import labels, main, results
from kernsieve.report.figures import canvas, domain, panels
from scipy import stats

KLMS = {"name": "klms", "sigma": 0.1, "step_size": 0.1}
SINE = {
    "trials": 6,
    "problem": {"name": "drifting_sine", "samples": 60},
    "learners": [KLMS, {**KLMS, "name": "rff_klms", "features": [10, 100]}],
    "record": {"snapshot": True, "metrics": ["test_mse", "support_vectors"]},
}
HOSTILE = r'=1+1 <img src="x"> $\nope{$ %#&_^~ [a] \input{x}'


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((folder / "index.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def legend(axes):
    return [" ".join(text.get_text().split()) for text in axes.figure.legends[0].get_texts()]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("sine"))
    lab.run(SINE)
    return lab.out / "results.h5"


@pytest.fixture
def sine(original, tmp_path):
    """A copy, to edit."""
    return shutil.copy(original, tmp_path / "sine.h5")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report"


@pytest.fixture
def report(out, monkeypatch):
    """Reports in this process, and returns the figures' panels. Only with `save` is the slow
    rendering done."""

    def run(source, *words, save=False):
        figures, finish = {}, canvas.finish

        def keep(figure, name, *caption, **data):
            figures[name] = figure.axes
            if not save:
                figure.savefig = lambda *_, **__: None
            return finish(figure, name, *caption, **data)

        with monkeypatch.context() as patch:
            patch.setattr(canvas, "finish", keep)
            assert main.run("report", [str(source), "-o", str(out), *words]) == 0
        return figures

    return run


@pytest.fixture
def refusal(out, capfd):
    def run(source):
        capfd.readouterr()
        assert main.run("report", [str(source), "-o", str(out)]) == 2
        [line] = capfd.readouterr().err.splitlines()
        assert line.startswith("kernsieve: ")
        return line

    return run


def test_the_page_stands_alone_and_every_file_is_there(lab, out):
    lab.run({**SINE, "record": {"metrics": ["test_mse", "test_seconds"], "time_prediction": True}})
    kernsieve("report", lab.out, "-o", out, env={"KERNSIEVE_PYTHON": sys.executable})
    page = Page(out)
    assert all(a["src"].startswith("data:image/png") for _, a in page.tags if "src" in a)
    links = {a["href"] for _, a in page.tags if "href" in a and not re.match("#|data:", a["href"])}
    assert links == {path.name for path in out.glob("[!.]*")} - {"index.html"}
    for name in (
        "curve-test_mse",
        "curve-test_seconds",
        "sweep-features-test_mse",
        "frontier",
    ):
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert {"summary.csv", "summary.tex", "provenance.csv", "provenance.tex"} <= links
    with h5py.File(lab.out / "results.h5") as file:
        assert file.attrs["compiler"].decode() in page.text


@pytest.mark.parametrize("block", [100, 1 << 20])
def test_figures_and_tables_show_the_files_numbers(sine, out, report, monkeypatch, block):
    monkeypatch.setattr(results, "BLOCK_VALUES", block)
    figures, data = report(sine, "--confidence", "90%", "--cost", "size"), read(sine)
    mean = data["test_mse"].mean(axis=1)
    radius = stats.t.ppf(0.95, 5) * stats.sem(data["test_mse"], axis=1)
    [axes] = figures["curve-test_mse"]
    for config, row in enumerate(table(out / "summary.csv")):
        assert float(row["test_mse"]) == pytest.approx(mean[config, -1])
        assert float(row["test_mse_radius"]) == pytest.approx(radius[config, -1])
        np.testing.assert_allclose(axes.lines[config].get_xydata().T, [data["step"], mean[config]])
        x, y = axes.collections[config].get_paths()[0].vertices.T
        assert y[x == 30].max() == pytest.approx(mean[config, 29] + radius[config, 29])
    sweep, level = figures["sweep-features-test_mse"][0].lines
    np.testing.assert_allclose(np.array(sweep.get_data(), float), [[10, 100], mean[1:, -1]])
    assert level.get_ydata()[0] == pytest.approx(mean[0, -1])
    assert [list(line.get_xdata()) for line in figures["frontier"][0].lines[:2]] == [
        [10, 100],
        [60],
    ]
    _, fit, rug = figures["fit"][0].lines
    assert sorted(fit.get_ydata()) == sorted(data["snapshots/config_0/predictions"])
    assert sorted(rug.get_xdata()) == sorted(data["snapshots/config_0/centres"][:, 0])


def test_failed_and_missing_runs_are_in_plain_sight(sine, out, report, capsys):
    with h5py.File(sine, "r+") as file:
        file["status"][1, 2], file["last_step"][1, 2] = DIVERGED, 41
        file["test_mse"][1, 2] = [1e9] * 40 + [np.nan] * 20
        file["status"][2], file["test_mse"][2], file["last_step"][2] = MISSING, np.nan, np.nan
        survivors = np.delete(file["test_mse"][1], 2, axis=0)
    [axes] = report(sine, "--baseline", "klms")["curve-test_mse"]
    assert legend(axes)[1:3] == [
        "rff_klms features=10 (1 of 6 failed)",
        "rff_klms features=100 (6 of 6 missing)",
    ]
    np.testing.assert_allclose(axes.lines[1].get_ydata(), survivors.mean(axis=0))
    for said in Page(out).text.partition("Summary")[0], capsys.readouterr().err:
        assert "1 of 18 runs failed" in said and "6 of 18 runs missing" in said
    rows = [(r["runs"], r["failed"], r["missing"]) for r in table(out / "summary.csv")]
    assert rows == [("6", "0", "0"), ("5", "1", "0"), ("0", "0", "6")]
    assert float(table(out / "outcomes.csv")[0]["failed_at_step"]) == 41


def test_a_study_in_which_every_run_diverges(lab, out, report):
    learner = {**KLMS, "name": "rff_klms", "features": 1, "step_size": [1.98, 1.99], "sigma": 1e3}
    problem = {"name": "drifting_sine", "samples": 2000}
    for seed in range(50):  # a single feature diverges only if its phase makes it long
        data = lab.run({"seed": seed, "problem": problem, "learners": [learner]})
        if (data["status"] == DIVERGED).all():
            break
    assert report(lab.out, "--baseline", "rff_klms step_size=1.98") == {}
    assert "2 of 2 runs failed" in Page(out).text
    assert [row["test_mse"] for row in table(out / "summary.csv")] == ["", ""]


def test_one_trial_of_one_step(lab, out, report):
    data = lab.learn({"name": "drifting_sine", "samples": 1}, KLMS)
    [axes] = report(lab.out, save=True)["curve-test_mse"]
    assert axes.lines[0].get_marker() == "o"
    assert axes.lines[0].get_xydata().tolist() == [[1, data["test_mse"].item()]]
    assert table(out / "summary.csv")[0]["test_mse_radius"] == ""
    assert "no intervals" in Page(out).text


def test_a_curve_has_only_its_own_steps_and_ends_with_its_run(lab, report):
    problem = {"name": "drifting_sine", "samples": 300, "noise_variance": 0, "switch_at": 300}
    greedy = {
        "name": "greedy",
        "kernel": "gaussian",
        "sigma": 0.2,
        "epsilon": 0.01,
        "max_steps": 99,
    }
    data = lab.learn(problem, KLMS, greedy, metrics=["test_mse"])
    stream, pool, _ = report(lab.out)["curve-test_mse"][0].lines
    assert list(stream.get_xdata()) == list(range(5, 301, 5))
    assert list(pool.get_xdata()) == list(range(1, int(data["last_step"][1, 0]) + 1))


def test_words_among_a_parameters_values(lab, report):
    data = lab.learn(SINE["problem"], {**KLMS, "sigma": ["auto", 0.3, 0.1]}, metrics=["test_mse"])
    [axes] = report(lab.out)["sweep-sigma-test_mse"]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["0.1", "0.3", "auto"]
    assert list(axes.lines[0].get_ydata()) == list(data["test_mse"][::-1, 0, -1])


def test_a_parameter_that_follows_another_does_not_break_the_line(lab, report):
    learner = {"name": "relaxed_online", "epsilon": [3, 1, 2]}  # delta defaults to epsilon
    data = lab.learn(SINE["problem"], learner, metrics=["test_mse"])
    [axes] = report(lab.out)["sweep-epsilon-test_mse"]
    assert legend(axes) == ["relaxed_online"]
    assert list(axes.lines[0].get_ydata()) == list(data["test_mse"][[1, 2, 0], 0, -1])


def test_a_wild_panel_does_not_flatten_the_rest(lab, report):
    learner = {**KLMS, "sigma": [0.1, 0.2, 0.3, 0.4], "step_size": [0.1, 0.2, 0.3]}
    lab.learn(SINE["problem"], learner, metrics=["test_mse"])
    with h5py.File(lab.out / "results.h5", "r+") as file:
        file["test_mse"][11] *= 1e9
    first, second, wild = report(lab.out)["curve-test_mse"]
    assert first.get_ylim() == second.get_ylim() and first.get_ylim()[1] < 10
    assert wild.get_ylim()[1] > 1e8 and wild.get_title("left").split()[-2:] == ["(own", "scale)"]


def test_sixty_lines_can_each_be_told_apart():
    words = [
        labels.split(f'{name} a={a} b={b} problem.file="x y={c}"')
        for c in range(2)
        for name in ("klms", "qklms")
        for a in range(3)
        for b in range(5)
    ]
    dealt = panels.deal(range(60), words, lambda _: "units")
    assert sorted(i for panel in dealt for i in panel.members) == list(range(60))
    assert len(dealt) == 12
    for panel in dealt:
        for trait in "color", "linestyle", "marker":
            assert len({canvas.look(i)[trait] for i in range(len(panel.names))}) == len(panel.names)
        for member, name in zip(panel.members, panel.names, strict=True):
            assert sorted(labels.split(f"{panel.title} {name}")) == sorted(
                labels.split(labels.title(words[member]))
            )


SHAPES = {  # the signed distance from the domain, and its area
    "L": (lambda x, y: np.minimum(x, -y), 3),
    "disc": (lambda x, y: np.hypot(x, y) - 1, np.pi),
    "ring": (lambda x, y: abs(np.hypot(x, y) - 0.7) - 0.3, 0.84 * np.pi),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("is_grid", [False, True])
def test_only_the_domain_is_painted(shape, is_grid):
    distance, area = SHAPES[shape]
    grid = np.mgrid[-30:31, -30:31].reshape(2, -1).T / 30
    points = grid if is_grid else np.random.default_rng(0).uniform(-1, 1, grid.shape)
    points = points[distance(*points.T) <= 0]
    corners = points[domain.triangles(points)]
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    # A chord between points inside may cut a concave rim, but by less than their spacing.
    assert distance(*middles.T).max() <= (0 if is_grid and shape != "ring" else 0.5 / 30)
    assert abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2 > 0.85 * area


@pytest.mark.parametrize(("train", "is_line"), [(100, False), (100, True), (400, False)])
def test_two_inputs(lab, report, train, is_line):
    x = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    x[:, 1] = x[:, 0 if is_line else 1]
    problem = lab.table(x, np.sin(3 * x[:, 0]) + x[:, 1], train=train)
    data = lab.learn(
        problem, {"name": "greedy", "max_steps": 9}, snapshot=True, metrics=["updates"]
    )
    figure = {axes.get_title("left"): axes for axes in report(lab.out, save=True)["fit-0"]}
    centres = figure["(b) Fit, 9 centres"].collections[-1].get_offsets()
    np.testing.assert_array_equal(centres, data["snapshots/config_0/centres"])
    if train < len(x):
        error = data["snapshots/config_0/predictions"] - data["snapshots/config_0/test_targets"]
        assert sorted(figure["(c) Fit minus target"].collections[0].get_array()) == sorted(error)


def test_text_stays_text(sine, out, report, require):
    with h5py.File(sine, "r+") as file:
        file.attrs["title"] = np.bytes_(f"</title><script>é\n{HOSTILE}".encode())
        del file["label"]
        file["label"] = np.array([HOSTILE, "_hidden", "[x]--*"], "S")
        file["label"].dims[0].attach_scale(file["config"])
    figures = report(sine, "--baseline", "_hidden", save=True)
    assert legend(figures["curve-test_mse"][0])[:2] == [HOSTILE, "_hidden"]
    page = Page(out)
    assert f"</title><script>é {HOSTILE}" in page.text
    assert not any(tag == "script" or a.get("src") == "x" for tag, a in page.tags)
    assert table(out / "summary.csv")[0]["label"] == f"'{HOSTILE}"

    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "pdflatex and pdftotext")
    (out / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=90cm\begin{document}"
        r"\input{summary}\par\input{comparison}\par\input{provenance}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=out, check=True, input=b"")
    printed = subprocess.check_output(["pdftotext", out / "paper.pdf", "-"], text=True)
    for text in r"$\nope{$ %#&", r"[a] \input{x}", '<img src="x">', "[x]--*":
        assert text in printed


def test_files_that_are_not_ours(sine, tmp_path, refusal, out):
    other = tmp_path / "other.h5"
    assert "does not exist" in refusal(other)
    assert "holds no results.h5" in refusal(tmp_path)
    other.write_text("a,b\n")
    assert "is not a kernsieve results file" in refusal(other)
    h5py.File(other, "w").close()
    assert "is not a kernsieve results file" in refusal(other)
    with h5py.File(sine, "r+") as file:
        file.attrs["format_version"] += 1
    assert "newer" in refusal(sine)
    assert not out.exists()


@pytest.mark.parametrize("damage", ["cut", "value", "header", "absent", "status"])
def test_damaged_files(sine, refusal, out, damage):
    with h5py.File(sine, "r+") as file:
        places = {
            "value": file["test_mse"].id.get_chunk_info(0).byte_offset,
            "header": h5py.h5o.get_info(file["sigma"].id).addr,
        }
        if damage == "absent":
            del file["last_step"]
        if damage == "status":
            file["status"][0, 0] = 9
    content = bytearray(sine.read_bytes())
    if damage in places:
        content[places[damage] + 20] ^= 1
    sine.write_bytes(content[:-999] if damage == "cut" else content)
    assert "is damaged" in refusal(sine)
    assert not out.exists()


def test_only_its_own_files_are_replaced(sine, out, report, refusal):
    out.mkdir()
    for name in "summary.csv", "curve-mine.png":
        (out / name).write_text("mine")
    assert "summary.csv is not from an earlier report" in refusal(sine)
    assert {path.read_text() for path in out.iterdir()} == {"mine"}
    (out / "summary.csv").unlink()
    report(sine)
    assert (out / "sweep-features-test_mse.png").exists()
    with (out / ".kernsieve-report").open("a") as manifest:
        manifest.write(f"../sine.h5\n{sine}\n")
    report(sine, "--only", "klms")
    assert not (out / "sweep-features-test_mse.png").exists()
    assert (out / "curve-mine.png").read_text() == "mine" and sine.exists()
