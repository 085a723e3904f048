"""A rank holds only its own rows, and that changes no bit."""

import subprocess

import h5py
import numpy as np
import oracles
import pytest
from harness import (
    IS_SANITIZED,
    PROGRAM,
    assert_same_bits,
    command,
    complaint,
    environment,
    kernsieve,
    launcher,
    read,
)

SHARDED = [
    {"name": "greedy", "max_steps": 60, "refit_ridge": ["none", 0.1]},
    {"name": "rff_ridge", "features": 300},
    {"name": "relaxed_greedy", "epsilon": 0.3, "max_steps": 40},
]
PAGED_BYTES = 16 << 20


def assert_same_in_a_team(lab, problem, learners, ranks=3, **record):
    study = {"problem": problem, "learners": learners, "record": {"snapshot": True, **record}}
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", ranks, ranks=ranks))
    assert f"teams of {ranks}" in lab.done.stderr
    assert sorted(path.name for path in lab.out.iterdir()) == [".lock", ".plan.h5", "results.h5"]


def write_untidy(path, rows, padding=""):
    """Numbers with gaps and a wild value, a category, a constant, two targets and a class."""
    x, y = oracles.wavy(1, rows)
    x[rows // 2, 0] = 1e9
    lines = ["a,b,c,kind,same,y,z,class"]
    for i, ((a, b, c), target) in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
        cells = [a, "" if i % 97 == 5 else b, c, "uvw"[i % 3], f"7.{padding}", target, target * c]
        lines.append(",".join(map(str, [*cells, "pqr"[int(abs(target) * 4) % 3]])))
    path.write_text("\n".join(lines) + "\n")
    return path.name


@pytest.mark.parametrize(
    "problem",
    [
        {"name": "peaks", "samples": 1500},
        {"name": "mackey_glass", "samples": 1500},
        {"name": "channel_equalization", "samples": 1500},
    ],
    ids=lambda problem: problem["name"],
)
def test_generated_problems(lab, problem):
    assert_same_in_a_team(lab, problem, SHARDED)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "y", "ignore": ["z"]},
        {"target": "y", "missing": "drop", "scale": "none", "shuffle": False, "ignore": ["a"]},
        {"targets": ["y", "z"]},
        {"target": "class"},
        {"target": "y", "embed": 4, "exogenous": ["c"], "noise_variance": 0.01},
    ],
    ids=["plain", "unscaled", "outputs", "classes", "series"],
)
def test_tables(lab, settings):
    problem = {"name": "table", "file": write_untidy(lab.path(".csv"), 2000), **settings}
    assert_same_in_a_team(lab, problem, SHARDED[:2])


def test_a_test_file_and_timed_predictions(lab):
    files = {key: write_untidy(lab.path(".csv"), 1300) for key in ("file", "test_file")}
    problem = {"name": "table", "target": "y", **files}
    assert_same_in_a_team(lab, problem, SHARDED, metrics=["test_mse", "test_seconds"])


@pytest.mark.parametrize(
    "learner",
    [
        {"name": "auto", "max_steps": 200},
        {"name": "greedy", "max_steps": 40, "tune": True},
        {"name": "greedy", "epsilon": 0.4, "prune": True},
        {"name": "relaxed", "epsilon": 0.4},
    ],
    ids=["auto", "tuned", "pruned", "relaxed"],
)
def test_learners_that_look_at_all_rows(lab, learner):
    x, y = oracles.wavy(2, 1200)
    problem = lab.table(np.vstack([x, x[:90]]), np.append(y, y[:90] + 0.01), shuffle=True)
    assert_same_in_a_team(lab, problem | {"scale": "standard"}, learner)


def test_a_large_text_table_stays_on_disk(lab):
    path = lab.path(".csv")
    problem = {"name": "table", "file": write_untidy(path, 70000, "0" * 150), "target": "y"}
    assert path.stat().st_size > PAGED_BYTES
    assert_same_in_a_team(lab, problem, [SHARDED[0] | {"max_steps": 20}, "lms"], ranks=2)


@pytest.mark.parametrize(("early", "late"), [("1,{}", "3,5"), ("1.{}", "3,5"), ("{}.5", "3,5")])
def test_the_decimal_mark_of_a_large_table_is_that_of_the_whole(lab, early, late):
    path, padding = lab.path(".tsv"), "z" * 900
    cells = [early.format(100 + i % 800) if i < 19990 else late for i in range(20000)]
    path.write_text(
        "a\tb\tp\ty\n"
        + "".join(f"{a}\t{i % 11}\t{padding}\t{i % 50}\n" for i, a in enumerate(cells))
    )
    study = lab.study(
        {"problem": {"name": "table", "file": path.name, "ignore": ["p"]}, "learners": "lms"}
    )
    alone, shared = (
        subprocess.run(
            command("run", study, "-o", out, ranks=ranks),
            env=environment(ranks),
            capture_output=True,
            text=True,
        )
        for out, ranks in [(lab.folder / "alone", 0), (lab.folder / "shared", 2)]
    )
    assert alone.returncode == shared.returncode
    assert alone.stderr.splitlines()[0] == shared.stderr.splitlines()[0]
    if alone.returncode == 0:
        assert_same_bits(read(lab.folder / "alone"), read(lab.folder / "shared"))


def test_a_large_table_keeps_its_spellings(lab):
    """`k` shows that it is text only after many numbers, so the file is read twice."""
    path = lab.path(".csv")
    kinds = ["3.1", "3.10"] * 3000 + ["a", "b", "c"] * 4700
    rows = (f"{k},{('07', '7')[i % 2]},{'z' * 900},{i % 5}\n" for i, k in enumerate(kinds))
    path.write_text("k,j,p,y\n" + "".join(rows))
    problem = {"name": "table", "file": path.name, "ignore": ["p"], "categorical": ["j"]}
    assert_same_in_a_team(lab, problem, [{"name": "greedy", "max_steps": 5}])
    assert read(lab.out)["snapshots/config_0/centres"].shape == (5, 7)


def test_a_large_table_keeps_its_declared_categories(lab):
    path = lab.path(".arff")
    head = "@relation r\n@attribute k {0,1,2}\n@attribute a real\n@attribute y real\n@data\n"
    rows = (f"{i % 3},{i % 101},{i % 3 % 2} % {'z' * 900}\n" for i in range(20000))
    path.write_text(head + "".join(rows))
    problem = {"name": "table", "file": path.name}
    assert_same_in_a_team(lab, problem, [{"name": "greedy", "max_steps": 5}])
    assert read(lab.out)["snapshots/config_0/centres"].shape == (5, 4)


def test_damaged_pages_are_named_and_made_again(lab):
    problem = {
        "name": "table",
        "file": write_untidy(lab.path(".csv"), 70000, "0" * 150),
        "target": "y",
    }
    study, out = lab.study({"trials": 2, "problem": problem, "learners": "lms"}), lab.path()
    kernsieve("run", study, "-o", out, "--task", "1/2", ranks=2)
    (pages,) = out.glob(".work/*.pages")
    with pages.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(8))
    assert pages.name in complaint(kernsieve("run", study, "-o", out, ranks=2, status=1))
    assert_same_bits(lab.run(study, out=out, ranks=2), lab.run(study))


def test_a_fault_in_a_large_table_is_named_once(lab):
    path = lab.path(".csv")
    write_untidy(path, 70000, "0" * 150)
    path.write_text(path.read_text() + "1,2,3,u,7,1,1,p,extra,cells\n1,2,3,u,7,1,1,p\n")
    study = {"problem": {"name": "table", "file": path.name}, "learners": SHARDED[1]}
    assert lab.refusal(study, ranks=3) == lab.refusal(study)


def peak_bytes(lab, study, ranks):
    """Of the rank that takes the most."""
    log, lab.out = lab.path(), lab.path()
    timed = ["time", "--append", "--output", log, "--format", "%M", PROGRAM]
    words = [*launcher(ranks), *timed, "run", study, "-o", lab.out, "--ranks-per-trial", ranks]
    subprocess.run(list(map(str, words)), env=environment(ranks), check=True)
    return 1024 * max(map(int, log.read_text().split()))


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer holds freed memory")
@pytest.mark.parametrize("source", ["generated", "hdf5"])
def test_a_rank_holds_its_share(lab, source):
    rows, inputs = 300_000, 64
    problem = {"name": "friedman", "samples": rows, "inputs": inputs}
    if source == "hdf5":
        with h5py.File(path := lab.path(".h5"), "w") as file:
            file["rows"] = np.random.default_rng(0).random((rows, inputs + 1))
        problem = {"name": "table", "file": path.name}
    study = lab.study({"problem": problem, "learners": {"name": "greedy", "max_steps": 5}})
    alone = peak_bytes(lab, study, 1)
    expected = lab.run(study, out=lab.out)
    assert alone > 2 * 0.75 * 8 * rows * inputs
    assert peak_bytes(lab, study, 8) < min(0.35 * alone, 0.8 * 8 * rows * inputs)
    assert_same_bits(expected, lab.run(study, out=lab.out))


@pytest.mark.skipif(IS_SANITIZED, reason="64 sanitized ranks take too much memory")
def test_64_ranks(lab):
    problem = {"name": "friedman", "samples": 20000}
    study = {"trials": 2, "problem": problem, "learners": [*SHARDED[1:], "rff_klms", "lms"]}
    study["learners"].append({"name": "greedy", "max_steps": 30, "refit_ridge": 0.1})
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 64, ranks=64))
