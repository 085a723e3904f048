"""Plug-ins in studies: their identity, their ranks, and the files that name them."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys

import h5py
import pytest
import schema
from harness import BUILD, ROOT, assert_same_bits, complaint, kernsieve, read
from plugin_files import GUIDE, KLMS_IN_C, KLMS_IN_PYTHON, TWINS, assert_twins, write, write_twins


def test_klms_in_either_language_gives_the_built_in_curve_at_any_rank_count(lab):
    write_twins(lab.folder)
    alone = lab.run(TWINS)
    assert_twins(alone)
    for metric in ("rkhs_norm", "support_vectors", "updates"):
        assert alone[metric][0].tobytes() == alone[metric][1].tobytes()
    schema.check(lab.out / "results.h5", "results")
    checksum = hashlib.sha256(KLMS_IN_C.encode()).hexdigest()
    assert list(alone["plugin"][:2]) == [b"", f"klms.c:{checksum}".encode()]
    assert_same_bits(alone, lab.run(TWINS, ranks=3))


@pytest.mark.parametrize("file", ["mine.c", "mine.py"])
def test_the_manual_from_new_to_a_latex_table(tmp_path, file):
    _, first, second = re.findall(r"^```sh\n(.*?)^```", GUIDE.replace("mine.c", file), re.S | re.M)
    if file == "mine.py":
        first = first.replace("-o out ", "-o out --set problem.samples=40 --set record.every=20 ")
        second = second.replace("verify out", "verify --sample 4 out")
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    output = subprocess.check_output(
        ["bash", "-ec", first + second], cwd=tmp_path, env=env, text=True
    )
    assert "mine" in output.partition("\\midrule")[2].partition("\\bottomrule")[0]
    assert "bitwise identical" in output
    assert "step_size=" in (tmp_path / "out/report/tuning.csv").read_text().splitlines()[1]


def test_the_examples_are_qklms(lab):
    for name in ("a.c", "b.py"):
        kernsieve("new", lab.folder / name)
    study = {"plugins": ["a.c", "b.py"], "problem": {"name": "peaks", "samples": 600}}
    results = lab.run(study | {"learners": {"name": ["qklms", "a", "b"], "sigma": 0.8}})
    for metric in ("test_mse", "support_vectors"):
        assert results[metric][1:] == pytest.approx(results[metric][[0, 0]], rel=1e-11)


def test_new_overwrites_nothing_and_finds_free_names(tmp_path):
    assert "my_klms" in kernsieve("new", tmp_path / "klms.c").stdout
    assert "klms-py.yaml" in kernsieve("new", tmp_path / "klms.py").stdout
    (tmp_path / "klms.c").write_text("mine")
    assert "exists" in complaint(kernsieve("new", tmp_path / "klms.c", status=2))
    assert (tmp_path / "klms.c").read_text() == "mine"
    assert "mine.py" in complaint(kernsieve("new", tmp_path / "klms", status=2))


@pytest.mark.parametrize("name", ["-o $(touch pwned); 'é\".c", "@a b.py"])
def test_paths_stay_text(tmp_path, name):
    kernsieve("new", "--", name, cwd=tmp_path)
    (study,) = tmp_path.glob("*.yaml")
    words = ["--set=trials=1", "--set=problem.samples=20", "--set=record.every=20"]
    kernsieve("run", study, "-o", "out", *words, cwd=tmp_path)
    assert "--plugin" in complaint(kernsieve("verify", "out", cwd=tmp_path, status=2))
    kernsieve("verify", "out", f"--plugin={name}", cwd=tmp_path)
    kernsieve("submit", study, "-o", "jobs", "--dry-run", *words, cwd=tmp_path)
    subprocess.run(["bash", "jobs/slurm/merge.sh"], cwd=tmp_path, capture_output=True)
    assert not list(tmp_path.rglob("pwned"))


def test_many_ranks_compile_once_and_then_need_no_compiler(lab):
    write(lab.folder, klms_c=KLMS_IN_C, cc_sh=f'echo >> {lab.folder}/calls\nexec cc "$@"')
    study = {"plugins": "klms.c", "trials": 8, "problem": "peaks", "learners": "my_klms"}
    env = {"XDG_CACHE_HOME": str(lab.folder / "cache"), "CC": f"sh {lab.folder}/cc.sh"}
    assert "needs a C compiler" in lab.refusal(study, env=env | {"CC": "/nonexistent"})
    together = lab.run(study, ranks=8, env=env)
    assert (lab.folder / "calls").read_text() == "\n"
    nothing = {"PATH": "/nonexistent", "KERNSIEVE_PYTHON": "/nonexistent", "CC": ""}
    assert_same_bits(together, lab.run(study, env=env | nothing))


@pytest.mark.parametrize(
    ("edited", "named", "index"),
    [
        ("klms.c", "klms.c", 1),
        ("rate.h", "klms.c", 1),
        ("klms.py", "klms.py", 2),
        ("rate.py", "klms.py", 2),
    ],
)
def test_an_edit_makes_only_that_file_stale(lab, edited, named, index):
    write(
        lab.folder,
        klms_c='#include "rate.h"\n' + KLMS_IN_C.replace("x, self", "x, 1.0 * RATE * self"),
        rate_h="#define RATE 1.0\n",
        klms_py="from rate import RATE\n"
        + KLMS_IN_PYTHON.replace("append(self.", "append(RATE * 1.0 * self."),
        rate_py="RATE = 1.0\n",
    )
    study = lab.study(TWINS | {"trials": 1})
    before = lab.run(study)
    path = lab.folder / edited
    path.write_text("0.5".join(path.read_text().rsplit("1.0", 1)))
    assert f"{named} has changed" in complaint(kernsieve("run", study, "-o", lab.out, status=2))
    both = [f"--plugin={lab.folder}/klms.{suffix}" for suffix in ("c", "py")]
    assert "is not the one" in complaint(kernsieve("verify", lab.out, *both, status=2))
    after = lab.run(study, "--drop-stale", out=lab.out)
    assert "Computing 1 of 3" in lab.done.stderr
    assert list((before["test_mse"] != after["test_mse"]).any((1, 2))) == [
        i == index for i in range(3)
    ]


def test_stored_files_never_run_code(lab):
    trace = lab.folder / "loaded"
    plugin = lab.folder / "mine.py"
    kernsieve("new", plugin)
    plugin.write_text(plugin.read_text() + f"open({str(trace)!r}, 'w').close()\n")
    study = {"plugins": "mine.py", "trials": 3, "problem": {"name": "peaks", "samples": 50}}
    first = lab.run(study | {"learners": ["mine", "klms"], "record": {"models": True}})
    results, model = lab.out / "results.h5", lab.out / "models" / "config_0.h5"
    write(lab.folder, rows_csv="0.1,0.2\n")
    trace.unlink()
    needy = [
        ("verify", results),
        ("plan", results),
        ("run", results, "-o", lab.folder / "again"),
        ("predict", model, lab.folder / "rows.csv"),
        ("info", model),
    ]
    for words in needy:
        assert "--plugin" in complaint(kernsieve(*words, status=2))
    assert "--plugin" in complaint(kernsieve(*needy[1], "--set=plugins=mine.py", status=2))
    kernsieve("status", lab.out)
    kernsieve("diff", results, results)
    kernsieve("compare", results, "--baseline", "klms", "--plugin", plugin)
    assert "merge with --plugin" in kernsieve("merge", lab.out).stderr
    assert model.exists()
    forged = shutil.copy(results, lab.folder / "forged.h5")
    with h5py.File(forged, "r+") as file:
        file.attrs.modify("data_checksums", b"")
    assert "unknown learner" in complaint(kernsieve("verify", forged, status=2))
    assert not trace.exists()
    renamed = shutil.copy(plugin, lab.folder / "copy.py")
    for words in needy:
        kernsieve(*words, "--plugin", renamed)
    assert trace.exists()
    assert_same_bits(
        first, read(lab.folder / "again"), but=["plugin", "study", "models/config_0/bytes"]
    )


def test_a_failure_on_every_rank_is_shown_once_and_saved_runs_remain(lab):
    fragile = "assert self.sigma < 2 or len(self.x) < 9, 'too wide'\n        self.x.append"
    write(lab.folder, klms_py=KLMS_IN_PYTHON.replace("self.x.append", fragile))
    study = TWINS | {"plugins": "klms.py", "learners": {"name": "py_klms", "sigma": 1}}
    lab.run(study)
    wider = ["--set", "learners.sigma=[1,3]"]
    done = kernsieve("run", lab.study(study), "-o", lab.out, *wider, ranks=4, status=1)
    assert "klms.py, line 13, `assert self.sigma < 2" in complaint(done)
    assert complaint(done).endswith("AssertionError: too wide")
    assert json.loads(kernsieve("status", lab.out, "--json").stdout)["stored"] == 4
    assert "too wide" in complaint(kernsieve("plan", lab.study(study), *wider, status=1))


def test_a_compile_error_is_shown_once(lab):
    write(lab.folder, klms_c=KLMS_IN_C.replace("prediction));", "forecast));"))
    message = lab.refusal(TWINS | {"plugins": "klms.c"}, ranks=3)
    assert "klms.c:4:" in message and "forecast" in message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_c": KLMS_IN_C.replace("my_klms", "klms")}, "taken by a built-in"),
        ({"a_c": KLMS_IN_C.replace("my_klms", "peaks")}, "taken by a built-in"),
        ({"a_c": KLMS_IN_C, "b_py": KLMS_IN_PYTHON.replace("py_", "my_")}, "taken by a.c"),
        ({"a_c": KLMS_IN_C.replace("my_klms", "my klms")}, "ASCII letters"),
        ({"a_c": KLMS_IN_C.replace("step_size", "sigma")}, "'sigma' is taken"),
        ({"a_c": KLMS_IN_C.replace("step_size", "test_mse")}, "'test_mse' is taken"),
        ({"a_c": KLMS_IN_C.replace('"0.2"', '"fast"')}, "must be a number"),
        ({"a_c": KLMS_IN_C.replace('"0.2"', '"1", .search = {KSV_PLAIN_RANGE}')}, "above 0"),
        ({"a_c": KLMS_IN_C.replace(".learn = learn", ".model = 0")}, "`learn` or `fit`"),
        ({"a_c": KLMS_IN_C.replace(".only_appends = 1", ".model = KSV_OWN_MODEL")}, "`predict`"),
        ({"a_c": "int nothing;"}, "no KSV_PLUGIN"),
        ({"a_c": "int f(void); int g(void) { return f(); }"}, "undefined"),
        ({"a_so": "text"}, "cannot load"),
        ({"a_txt": ""}, ".c, .py or .so"),
        ({"a_py": ""}, "lists no learners"),
        ({"a_py": "\nif\n"}, "a.py, line 2"),
        ({"a_py": "import absent_module"}, sys.executable),
        ({"a_py": "raise SystemExit(0)"}, "SystemExit"),
        ({"a_py": "import os; os._exit(3)"}, "ended with status 3"),
        ({"a_py": "LEARNERS = [1]"}, "must be a dict"),
        ({"a_py": "class A: pass\nLEARNERS = {'a': A}"}, "needs predict"),
        ({"a_py": KLMS_IN_PYTHON.replace(": Klms}", ": Klms()}")}, "not yet called"),
        ({"a_py": KLMS_IN_PYTHON + "RANGES = {'py_klms': {'width': (1, 2)}}"}, "no keyword"),
        ({"a_py": KLMS_IN_PYTHON + "RANGES = {'py_klms': {'sigma': (0, 2)}}"}, "above 0"),
    ],
)
def test_a_bad_plug_in_is_refused(lab, files, cause):
    write(lab.folder, **files)
    plugins = [name.replace("_", ".") for name in files]
    assert cause in lab.refusal({"plugins": plugins, "problem": "peaks", "learners": "klms"})


def test_a_missing_file_or_python_is_named(lab):
    study = {"plugins": "klms.py", "problem": "peaks", "learners": "klms"}
    assert "line 1: cannot open the plug-in" in lab.refusal(study)
    write_twins(lab.folder)
    assert "KERNSIEVE_PYTHON" in lab.refusal(study, env={"KERNSIEVE_PYTHON": "/nonexistent"})


def test_a_shared_object_must_be_for_this_table(lab):
    def built(source):
        path = lab.path(".so")
        words = ["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", "-xc", "-", "-o", path]
        subprocess.run(words, input=source, text=True, check=True)
        return path

    assert "my_klms" in kernsieve("check", built(KLMS_IN_C)).stdout
    other = KLMS_IN_C.replace(
        "KSV_PLUGIN(", "#undef KSV_PLUGIN_VERSION\n#define KSV_PLUGIN_VERSION 1\nKSV_PLUGIN("
    )
    assert "for version 1" in complaint(kernsieve("list", "--plugin", built(other), status=2))
    longer = KLMS_IN_C.replace("KSV_PLUGIN(", "KSV_PLUGIN(.table_size = 9999, ")
    assert "later version" in complaint(kernsieve("list", "--plugin", built(longer), status=2))


def test_no_parameter_can_take_a_datasets_name(lab):
    layout = json.loads((ROOT / "hdf5_schemas" / "results-2.json").read_text())
    names = [name for rule in layout["datasets"] for name in rule["names"]] + layout["scales"]
    names = [name for name in names if not name.startswith("problem") and name != "sigma_used"]
    arguments = ", ".join(f"{name}=1" for name in [*names, "models", "snapshots"])
    write(lab.folder, a_py=KLMS_IN_PYTHON.replace("step_size=0.2", f"step_size=0.2, {arguments}"))
    results = lab.run(
        TWINS | {"plugins": "a.py", "trials": 1, "learners": {"name": "py_klms", "step_": 3}}
    )
    schema.check(lab.out / "results.h5", "results")
    assert results["step_"] == 3
