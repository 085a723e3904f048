"""The site that docs/build.sh leaves, held against the library and the sources."""

import html
import re
import subprocess

import kernsieve
from harness import BUILD, ROOT
from kernsieve import _core

SITE = BUILD / "site"


def page(name):
    return html.unescape((SITE / "reference" / f"{name}.html").read_text())


def sections(name):
    """The names in code under each heading, by the heading's text."""
    parts = re.split(r"<h\d>(.*?)<a ", page(name))[1:]
    return {
        title: set(re.findall(r'<span class="pre">([^<]*)</span>', body))
        for title, body in zip(parts[::2], parts[1::2], strict=True)
    }


def sources(pattern):
    return {path.stem: path.read_text() for path in ROOT.glob(pattern)}


def test_every_learner_has_its_paper_and_parameters():
    found, text = sections("learners"), " ".join(page("learners").split())
    for name, _, keys in _core.learners():
        assert set(keys) <= found[name], name
        listing = subprocess.check_output([BUILD / "kernsieve", "list", name], text=True)
        opening = text.partition(f"<h3>{name}<")[2].partition("</p>")[0]
        assert re.search("Paper: (.*)", listing)[1] in opening, name


def test_every_kernel_problem_key_and_metric_is_there():
    kernels = re.findall(r"kernel_type ksv_(\w+)_kernel =", str(sources("src/kernels/*.c")))
    assert kernels and set(kernels) <= sections("learners")["Kernels"]
    found = sections("parameters")
    problems = re.findall(r"problem_type ksv_(\w+)_problem =", str(sources("src/problems/*.c")))
    assert set(problems) - found.keys() == {"table"}
    assert set(_core.table_keys()) <= found["Tables"]
    metrics = re.findall(r'METRIC\(\s*"(\w+)"', (ROOT / "src/trial/metrics.c").read_text())
    assert metrics and set(metrics) <= found["Metrics"]
    study = re.search(r"study_keys\[\] = {(.*?)}", sources("src/study/*.c")["study_file"], re.S)
    assert set(re.findall(r'"(\w+)"', study[1])) <= found["Studies"]
    for file, title in [("study/recording.c", "Record"), ("cluster/site.c", "Site files")]:
        keys = re.findall(
            r'ksv_param \w+ = {\s*\.name = "(\w+)"', (ROOT / "src" / file).read_text()
        )
        assert keys and set(keys) <= found[title]


def test_every_command_has_its_options():
    found = sections("commands")
    for name in [*sources("drivers/cli/commands/*.c"), "report", "compare"]:
        described = subprocess.check_output([BUILD / "kernsieve", name, "--help"], text=True)
        options = set(re.findall(r"^  (?:-\w\S*(?: \w+)?, )?(--[\w-]+)", described, re.MULTILINE))
        assert options - {"--help", "--plugin"} <= found[name], name


def test_every_public_call_is_there():
    symbols = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", BUILD / "src" / "libkernsieve.so"], text=True
    )
    calls = set(re.findall(r" T (ksv_\w+)", symbols))
    assert calls and calls <= set(re.findall(r'id="c\.(\w+)"', page("c")))
    names = set(re.findall(r'id="(?:module-)?kernsieve\.([\w.]+)"', page("python")))
    assert {*kernsieve.__all__, *(f"plot.{name}" for name in kernsieve.plot.__all__)} <= names
    for estimator in (kernsieve.Regressor, kernsieve.Classifier):
        for owner in [it for it in estimator.__mro__ if it.__module__.startswith("kernsieve")]:
            own = {name for name in vars(owner) if not re.match("_|[gs]et_|class_weight", name)}
            assert {f"{estimator.__name__}.{name}" for name in own} <= names


def test_nothing_is_loaded_from_another_host():
    loads = r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//"""
    files = [*SITE.rglob("*.html"), *SITE.rglob("*.css")]
    assert files and not [path for path in files if re.search(loads, path.read_text())]
