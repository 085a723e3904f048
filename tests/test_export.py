"""Gradients and exported C, for every kind of model; and what `info` says."""

import ctypes
import shutil
import subprocess

import numpy as np
import oracles
import pytest
from harness import ROOT, complaint, kernsieve, learner_names, read, small_settings
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, columns_file, fit, named

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
RELEASED = ROOT / "tests" / "released" / "0.1.0"


class Exported:
    def __init__(self, lab, model):
        source, library = lab.path(".c"), lab.path(".so")
        kernsieve("export", model, "-o", source)
        assert source.read_bytes().isascii()
        subprocess.run(
            ["cc", *STRICT, "-shared", "-fPIC", source, "-o", library, "-lm"], check=True
        )
        self.library = ctypes.CDLL(library)
        self.library.model_code.restype = ctypes.c_double
        self.inputs, self.outputs = self.texts("input_names"), self.texts("output_names")

    def texts(self, name):
        first = ctypes.pointer(ctypes.c_char_p.in_dll(self.library, f"model_{name}"))
        texts = []
        while (text := first[len(texts)]) is not None:
            texts.append(text.decode())
        return texts

    def codes(self, column, cells):
        return [self.library.model_code(column, str(cell).encode()) for cell in cells]

    def __call__(self, x):
        x, y = np.array(x, float, order="C"), np.zeros((len(x), len(self.outputs)))
        for row, out in zip(x, y, strict=True):
            self.library.model_predict(*map(np.ctypeslib.as_ctypes, (row, out)))
        return y


def skewed(seed, rows):
    """Inputs in units far from 1, which call for warps, and a positive target."""
    u, y = oracles.wavy(seed, rows, noise=0.01)
    return np.column_stack([np.exp(2 * u[:, 0]), 1e4 * u[:, 1] + 5e4, 1e-3 * u[:, 2]]), y + 3


def check_model(lab, x, y, new, **settings):
    model = fit(lab, columns_file(lab, **named("x", x), **named("y", y)), **settings)
    count, inputs = new.shape
    steps = 1e-5 * np.diag(x.std(0))
    rows = np.vstack([new, *(new + step for step in steps), *(new - step for step in steps)])
    found = answers(lab, model, columns_file(lab, **named("x", rows)), "--gradient")
    exported = Exported(lab, model)(new)
    for k, name in enumerate(named("y", y)):
        values = found[name if y.shape[1] > 1 else "prediction"]
        assert_allclose(exported[:, k], values[:count], atol=1e-7 * y[:, k].std(), rtol=0)
        above, below = values[count:].reshape(2, inputs, count)
        prefix = f"{name}:" if y.shape[1] > 1 else ""
        slopes = np.array([found[f"{prefix}d:{each}"][:count] for each in named("x", x)])
        changes = slopes * x.std(0)[:, None]
        assert np.abs(changes).max() > 1e-3 * y[:, k].std()
        assert_allclose(changes, (above - below) / 2e-5, atol=2e-4 * np.abs(changes).max())
    return model


@pytest.mark.parametrize("learner", [name for name in learner_names() if "pegasos" not in name])
def test_every_learner(lab, learner):
    x, y = skewed(0, 60)
    check_model(lab, x, y[:, None], skewed(1, 8)[0], learner=learner, **small_settings(learner))


@pytest.mark.parametrize("kernel", [*oracles.PROFILES, "wendland0", "wendland2", "wendland4"])
@pytest.mark.parametrize("learner", ["auto", "greedy", "qklms"])
def test_every_kernel_with_logarithms_and_several_outputs(lab, learner, kernel):
    x, y = skewed(0, 80)
    settings = {"targets": "y*", "log": "[x1, y2]", "learner": learner, "kernel": kernel}
    check_model(lab, x, np.column_stack([1e3 * y, y**2]), skewed(1, 8)[0], **settings)


@pytest.mark.parametrize("degree", [1, 4])
def test_the_polynomial_kernel(lab, degree):
    x, y = skewed(0, 80)
    settings = {"learner": "greedy", "kernel": "polynomial", "degree": degree, "refit_ridge": 0.1}
    check_model(lab, x, y[:, None], skewed(1, 8)[0], **settings)


def test_autos_warps_map_and_warped_target(lab):
    random = np.random.default_rng(0)
    u = random.normal(size=(1508, 4))
    y = np.exp(2 * np.sin(u @ [1, -1, 0.8, 0.6]) + 0.1 * random.normal(size=len(u)))
    x = np.column_stack([np.exp(u[:, 0]), u[:, 1:]])
    stored = read(check_model(lab, x[8:], y[8:, None], x[:8]))
    assert {"geometry/map", "link"} <= stored.keys()
    assert stored["geometry/warps"][:, 1].any() or stored["geometry/warps"][:, 12:].any()


@pytest.mark.parametrize("kernel", ["gaussian", "matern52", "inverse_multiquadric"])
def test_a_model_of_derivatives_and_laplacians(lab, kernel):
    x = np.random.default_rng(0).uniform(-1, 1, (46, 2))
    a, b = x[6:].T
    kinds = np.arange(40) % 4
    y = np.choose(kinds, [a * a * b, 2 * a * b, a * a, 2 * b])
    words = np.array(["value", "d:x1", "d:x2", "laplacian"])[kinds]
    table = columns_file(lab, x1=a, x2=b, kind=words, y=y)
    settings = {"learner": "interpolation", "ridge": 1e-8, "sigma": 1.5, "functional": "kind"}
    model = fit(lab, table, kernel=kernel, **settings)
    found = answers(lab, model, columns_file(lab, **named("x", x[:6])), "--gradient")
    assert_allclose(Exported(lab, model)(x[:6])[:, 0], found["prediction"], atol=1e-8)
    for name in ("d:x1", "d:x2"):
        asked = columns_file(lab, **named("x", x[:6]), kind=[name] * 6)
        assert_allclose(found[name], answers(lab, model, asked)["prediction"], atol=1e-8)


def test_the_gradient_of_matern12_at_a_centre_is_the_mean_of_both_sides(lab):
    x, y = oracles.wavy(0, 20)
    settings = {"learner": "interpolation", "kernel": "matern12"}
    check_model(lab, x, y[:, None], x[:5], **settings)


def test_a_series_has_a_gradient_for_each_lag(lab):
    v = np.sin(np.arange(200) / 3) + np.arange(200) / 50
    table = columns_file(lab, v=v)
    model = fit(lab, table, embed=3)
    found, exported = answers(lab, model, table, "--gradient"), Exported(lab, model)
    assert list(found) == ["prediction", "d:v[t-3]", "d:v[t-2]", "d:v[t-1]"]
    assert exported.inputs == ["v[t-3]", "v[t-2]", "v[t-1]"]
    past = np.lib.stride_tricks.sliding_window_view(v[:-1], 3)[20:-20]
    assert_allclose(exported(past)[:, 0], found["prediction"][23:-20], atol=1e-7)
    step = np.array([0, 0, 1e-4])
    change = (exported(past + step) - exported(past - step))[:, 0] / 2e-4
    assert_allclose(found["d:v[t-1]"][23:-20], change, rtol=1e-3)


AWKWARD = ['a "b" */ c', "größe\\", "??/ %s @ $", "#include <x>\nint"]


def mixed_columns(rows):
    x, y = oracles.wavy(0, rows)
    words = np.array(AWKWARD[:3])[np.arange(rows) % 3]
    times = np.datetime64("2020-01-01T00:00:00") + np.arange(rows) * 7 * 3600
    holed = np.where(np.arange(rows) % 9 == 0, np.nan, x[:, 2])
    columns = dict(zip(AWKWARD, [x[:, 0], holed, words, times.astype(str)], strict=True))
    return columns, times.astype(float), y + (np.arange(rows) % 3)


@pytest.mark.parametrize("learner", ["auto", "klms"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_text_dates_and_gaps_are_exported_and_names_stay_text(lab, learner, classes):
    columns, seconds, y = mixed_columns(120)
    labels = np.array(AWKWARD[:classes])
    target = labels[(y > 0.5).astype(int) + (y > 1.5) * (classes - 2)] if classes else y
    table = columns_file(lab, **columns, target=target)
    model = fit(lab, table, learner=learner)
    exported, expected = Exported(lab, model), answers(lab, model, table)["prediction"]
    assert exported.inputs == AWKWARD
    first, holed, words, _ = columns.values()
    found = exported(np.column_stack([first, holed, exported.codes(2, words), seconds]))[:, 0]
    if classes:
        assert_array_equal(np.array(exported.texts("labels"))[found.astype(int)], expected)
    else:
        assert_allclose(found, expected, atol=1e-7)
        slopes = answers(lab, model, table, "--gradient")
        assert list(slopes) == ["prediction", *(f"d:{name}" for name in AWKWARD[:2])]
        assert_array_equal(np.isnan(slopes[f"d:{AWKWARD[1]}"]), np.isnan(holed))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("models/*.h5")), ids=lambda path: path.stem)
def test_released_models_are_described_and_exported(lab, path):
    described = kernsieve("info", path).stdout
    assert all(f"  {name}" in described for name in Exported(lab, path).outputs)


def test_export_replaces_only_an_export(lab):
    table = columns_file(lab, x=[1, 2, 3], y=[2, 1, 4])
    model, source = fit(lab, table, learner="greedy"), lab.path(".c")
    for _ in range(2):
        kernsieve("export", model, "-o", source, "--name", "drag")
    assert "void drag_predict(" in source.read_text()
    for other in (table, model):
        before = other.read_bytes()
        assert "not replace" in complaint(kernsieve("export", model, "-o", other, status=2))
        assert other.read_bytes() == before
    assert "name" in complaint(kernsieve("export", model, "-o", source, "--name", "a;b", status=2))


def test_the_fortran_example(lab, require):
    require(shutil.which("gfortran"), "gfortran")
    x, y = oracles.wavy(0, 60)
    table = columns_file(lab, **named("x", x), y1=y, y2=x[:, 1] * y)
    model = fit(lab, table, targets="y*")
    kernsieve("export", model, "-o", lab.folder / "model.c")
    example = ROOT / "drivers" / "examples" / "use_export.f90"
    subprocess.run(["gfortran", example, "model.c", "-o", "use"], cwd=lab.folder, check=True)
    rows = "".join(" ".join(map(repr, row)) + "\n" for row in x.tolist())
    output = subprocess.check_output([lab.folder / "use"], input=rows, text=True)
    expected = np.column_stack(list(answers(lab, model, table).values()))
    assert_allclose(np.loadtxt(output.splitlines()), expected, atol=1e-7)


def test_info_shows_what_fit_learnt(lab):
    x, y = oracles.wavy(0, 100)
    table = columns_file(lab, u=x[:, 0], v=np.arange(100) % 7 - 2.5, w=["p", "q"] * 50, y=y)
    model = fit(lab, table, learner="greedy", max_steps=12, train=0.8, refit_ridge=0.5)
    error = lab.done.stdout.split(": ")[1].strip()
    lines = kernsieve("info", model).stdout.splitlines()
    assert lines[0] == "Learner: greedy"
    assert {"max_steps=12", "refit_ridge=0.5", "train=0.8"} <= set(lines[1].split())
    assert {"  v: -2.5 to 3.5", "  w: one of p, q", "  y"} <= set(lines)
    assert any(line.startswith("Size: 12 centres") for line in lines)
    assert any(f"RMSE {error} on 20 held-out rows" in line for line in lines)
    answers(lab, model, columns_file(lab, u=[0, 0, 9, 0], v=[-2.5, 3.6, 9, 3.5], w=["p"] * 4))
    assert "outside the ranges that the model learnt: 2 of 4" in lab.done.stderr


def test_a_new_streams_categories_and_a_series(lab):
    random = np.random.default_rng(0)
    x, towns = random.normal(size=300), random.choice(["Bern", "Zürich", "Chur"], 300)
    y = np.cumsum(0.1 * random.normal(size=300)) + np.sin(2 * x) + (towns == "Chur")
    table, model = columns_file(lab, town=towns, x=x, y=y), lab.path(".h5")
    kernsieve("stream", "-o", model, input=table.read_text())
    exported = Exported(lab, model)
    found = exported(np.column_stack([exported.codes(0, towns), x]))
    assert_allclose(found[:, 0], answers(lab, model, table)["prediction"], atol=1e-9)

    kernsieve("stream", "--set", "embed=2", "-o", model, input=table.read_text())
    found = Exported(lab, model)(np.column_stack([y[:-2], y[1:-1]]))
    assert_allclose(found[:, 0], answers(lab, model, table)["prediction"][2:], atol=1e-9)
