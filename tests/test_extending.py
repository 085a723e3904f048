"""The library as others use and extend it, and the layout that keeps that easy."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, read

RELEASE = ROOT / "tests" / "released" / "0.1.0"

# Learners in a file that exists already. Their `window` is a choice, where others have a number.
MORE_LEARNERS = """
static const ksv_param window = {.name = "window", .type = KSV_CHOICE, .fallback = "hann",
                                 .help = "a shape", KSV_CHOICES("hann", "flat")};
""" + "".join(
    f"""
const ksv_learner_type ksv_extra{i}_learner = {{
    .about = {{.name = "extra{i}", .summary = "A twin", .paper = "None", .params =
        KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param, &window)}},
    .numerics_version = 1, KSV_BY_DESCENT(ksv_lms_rule)}};
"""
    for i in range(70)
)


def run(*words, status=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture
def checkout(tmp_path):
    for name in ("cmake", "docs", "drivers", "experiments", "hdf5_schemas", "slurm", "src"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("CMakeLists.txt", "pyproject.toml", "LICENSE", "README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def build(checkout, target, *options):
    if options:
        run("cmake", "-S", checkout, "-B", checkout / "build", "-DCMAKE_BUILD_TYPE=None", *options)
    words = "--build", checkout / "build", "--parallel", os.cpu_count(), "--target", *target
    run("cmake", *words, env=os.environ | {"CCACHE_BASEDIR": str(checkout)})
    return checkout / "build"


@pytest.mark.parametrize("name", ["default", "rff_rls", "pegasos"])
def test_a_c_program_predicts_from_a_model_file(name):
    model = RELEASE / "models" / f"{name}.h5"
    answers = json.loads((model.parent / "answers.json").read_text())[name]
    header, first, *_ = (
        line.split(",") for line in (RELEASE / answers["rows"]).read_text().split()
    )
    names = run(BUILD / "use_model", model).stdout.split()
    found = run(BUILD / "use_model", model, *(first[header.index(name)] for name in names)).stdout
    expected = answers["predict"].split()[1]
    assert found.strip() == expected or float(found) == pytest.approx(float(expected), rel=1e-12)


def test_the_library_prints_nothing_of_a_damaged_file(lab):
    model = lab.path(".h5")
    model.write_bytes((RELEASE / "models" / "klms.h5").read_bytes()[:9000])
    done = run(BUILD / "use_model", model, status=2)
    assert done.stderr.startswith(f"{model} is damaged")
    assert done.stderr.count("\n") == 1


def test_a_library_without_hdf5_saves_to_bytes(checkout):
    folder = build(checkout, ["fit_table", "use_model"], "-DKERNSIEVE_PROGRAM=OFF")
    assert "libhdf5" not in run("ldd", folder / "use_model").stdout
    assert float(run(folder / "fit_table").stdout.split()[-1]) == pytest.approx(1001.7, abs=2e-4)
    done = run(folder / "use_model", RELEASE / "models" / "klms.h5", status=1)
    assert "without HDF5" in done.stderr


def test_a_changed_build_finds_new_learners_and_metrics_and_refuses_to_mix(checkout, lab):
    def edit(name, old, new):
        path = checkout / "src" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    program = build(checkout, ["kernsieve"], "-DBUILD_TESTING=OFF") / "kernsieve"
    study = lab.study("{problem: drifting_sine, learners: [klms, qklms]}")
    before, out = lab.run(study), lab.out
    with Path.open(checkout / "src/learners/klms.c", "a") as file:
        file.write(MORE_LEARNERS)
    edit("learners/filter.c", "sigma / 4", "sigma / 5")
    edit("trial/run.h", "    KSV_METRICS,\n", "    KSV_ANSWER,\n    KSV_METRICS,\n")
    table = "static const ksv_metric_type built_in[KSV_METRICS] = {"
    measure = "static double answer(const ksv_run_state *at) { (void)at; return 42; }"
    entry = '[KSV_ANSWER] = METRIC("answer", "42", .measure = answer),'
    edit("trial/metrics.c", table, measure + table + entry)
    build(checkout, ["kernsieve"])

    assert "a shape" in run(program, "list", "extra69").stdout
    wider = lab.study(
        "{problem: drifting_sine, learners: [window_krls, extra69], record: {metrics: answer}}"
    )
    run(program, "run", wider, "-o", lab.folder / "wider")
    results = read(lab.folder / "wider")
    assert results["window"].tolist() == [b"300", b"hann"]
    assert np.all(results["answer"] == 42)

    more = ["run", study, "-o", out, "--set", "trials=2"]
    assert "stale runs of qklms" in run(program, *more, status=2).stderr
    assert "Computing 3 of 4" in run(program, *more, "--drop-stale").stderr
    assert read(out)["train_seconds"][0, 0].tobytes() == before["train_seconds"][0, 0].tobytes()


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("src/kernels/new.c", "learners/learner.h"),
        ("src/store/new.h", "cli/options.h"),
        ("src/new/new.c", "base/text.h"),
        ("src/base/new.c", "../study/study.h"),
    ],
)
def test_a_folder_includes_only_folders_above_it(checkout, path, header):
    run(ROOT / ".ci" / "layers", checkout)
    (checkout / path).parent.mkdir(exist_ok=True)
    (checkout / path).write_text(f'#include "{header}"\n')
    assert path in run(ROOT / ".ci" / "layers", checkout, status=1).stderr
