"""Stopping, resuming, growing and proving a study."""

import contextlib
import random
import resource
import shutil
import signal
import time

import h5py
import numpy as np
import oracles
import pytest
import schema
from cluster import wait_for
from harness import (
    HASWELL,
    MISSING,
    assert_same_bits,
    complaint,
    kernsieve,
    read,
    start,
    status,
)

STUDY = """
title: first
seed: 3
trials: 4
problem: {name: friedman, samples: 600, test_samples: 50}
learners:
  - {name: rff_klms, features: [20, 40]}
  - {name: greedy, epsilon: 6, max_steps: 45}
record: {snapshot: true}
"""
ENDLESS = "{trials: 1000000, problem: drifting_sine, learners: klms, record: {every: 500}}"


def half_done(lab):
    study, out = lab.study(STUDY), lab.path()
    kernsieve("run", study, "-o", out, "--task", "1/2")
    return study, out


def test_tasks_merge_into_a_handful_of_files(lab):
    study, out = half_done(lab)
    assert status(out)["state"] == "stopped"
    assert "of 12 runs" in complaint(kernsieve("merge", out, status=75))
    kernsieve("merge", out, "--partial")
    schema.check(out / "partial.h5", "results")
    partial = read(out / "partial.h5")
    missing = partial["status"] == MISSING
    assert 0 < missing.sum() == status(out)["missing"] < 12
    assert np.isnan(partial["test_mse"][missing]).all()
    kernsieve("verify", out / "partial.h5")
    kernsieve("run", study, "-o", out, "--task", "2/2", ranks=3)
    assert status(out)["state"] == "unmerged"
    kernsieve("merge", out)
    assert sorted(path.name for path in out.iterdir()) == [".lock", ".plan.h5", "results.h5"]
    assert status(out)["state"] == "complete"
    assert_same_bits(read(out), lab.run(study))


def test_a_study_grows_by_its_new_runs_alone(lab):
    before, out = lab.run(STUDY), lab.out
    for name in (".plan.h5", ".lock"):
        (out / name).unlink()
    grown = STUDY.replace(
        "[20, 40]}", "[40, 30, 20]}\n  - {name: relaxed_greedy, epsilon: 5, max_steps: 33}"
    ).replace("trials: 4", "trials: 5")
    after = lab.run(grown, out=out, ranks=2)
    assert "Computing 13 of 25" in lab.done.stderr
    assert after["train_seconds"][0, 0, -1] == before["train_seconds"][1, 0, -1]
    assert_same_bits(after, lab.run(grown))


def test_a_reworded_study_recomputes_nothing(lab):
    lab.run(STUDY)
    path = lab.out / "results.h5"
    stamp = path.stat().st_mtime_ns
    lab.run("# a comment" + STUDY, out=lab.out)
    assert path.stat().st_mtime_ns == stamp
    lab.run(
        STUDY.replace("first", "second").replace(
            "epsilon: 6, max_steps: 45", "max_steps: 45, rule: f, epsilon: 6.0"
        ),
        out=lab.out,
    )
    assert "Computing 0 of 12" in lab.done.stderr
    with h5py.File(path) as file:
        assert file.attrs["title"] == b"second"


@pytest.mark.parametrize("is_merged", [True, False])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("seed=4", "seed '3'"),
        ("record.every=3", "record"),
        ("trials=1", "trials"),
        ("learners.features=7", "drop"),
        ("problem.samples=9", "drop"),
    ],
)
def test_results_are_never_mixed(lab, change, cause, is_merged):
    study, out = half_done(lab)
    if is_merged:
        lab.run(study, out=out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    message = complaint(kernsieve("run", study, "-o", out, "--set", change, status=2))
    assert cause in message
    assert "new folder" in message
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_other_numerics_and_other_data_are_refused(lab):
    study = lab.study({"problem": lab.table(*oracles.wavy(0, 50)), "learners": "klms"})
    lab.run(study)
    (table,) = lab.folder.glob("*.csv")
    original = table.read_text()
    table.write_text(original + "1,2,3,4\n")
    assert f"{table.name} has changed" in complaint(
        kernsieve("run", study, "-o", lab.out, status=2)
    )
    assert "SHA-256" in complaint(kernsieve("verify", lab.out, status=2))
    table.write_text(original)
    with h5py.File(lab.out / "results.h5", "r+") as file:
        file.attrs["numerics_version"] = np.bytes_("0")
    assert "numerics_version" in complaint(kernsieve("run", study, "-o", lab.out, status=2))


def test_a_study_pins_its_blas_core(lab):
    old = {"OPENBLAS_CORETYPE": "Nehalem"}
    expected = lab.run(STUDY, "--set", "trials=6", env=old)
    assert (
        expected["test_mse"].tobytes() != lab.run(STUDY, "--set", "trials=6")["test_mse"].tobytes()
    )
    lab.run(STUDY, env=old)
    assert_same_bits(expected, lab.run(STUDY, "--set", "trials=6", out=lab.out, ranks=2))
    kernsieve("verify", lab.out)
    with h5py.File(lab.out / "results.h5", "r+") as file:
        file.attrs["blas_core"] = np.bytes_(
            "Excavator"
        )  # needs FMA4, which no current processor has
    assert "cannot run" in complaint(kernsieve("verify", lab.out, status=2))


@pytest.mark.parametrize(
    ("number", "ranks"),
    [(signal.SIGUSR1, 0), (signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGUSR1, 3)],
)
def test_a_signal_saves_and_stops(lab, number, ranks):
    out = lab.path()
    with start(lab.study(ENDLESS), out, ranks=ranks) as process:
        wait_for(lambda: list(out.glob("parts/*.part")))
        before = status(out)
        time.sleep(0.1)
        process.send_signal(number)
        assert process.communicate()[1].count("same command resumes") == 1
    assert process.returncode == 75
    assert before["state"] == "running"
    assert status(out)["stored"] > before["stored"]


@pytest.mark.parametrize(
    "learner",
    [
        "{name: greedy, max_steps: 9000}",
        "{name: relaxed, epsilon: 0.01}",
        "{name: rff_ridge, features: 3000}",
        "interpolation",
        "{name: krls, threshold: 0}",
    ],
)
def test_the_time_limit_abandons_a_long_run(lab, learner):
    study = lab.study(
        f"{{problem: {{name: friedman, samples: 30000}}, learners: [lms, {learner}]}}"
    )
    done = kernsieve(
        "run",
        study,
        "-o",
        lab.path(),
        "--max-time",
        "0.3s",
        "--ranks-per-trial",
        2,
        ranks=2,
        status=75,
    )
    assert "time limit" in complaint(done)


def test_killing_it_at_random_loses_nothing(lab):
    """Most kills fall just after a request to save, or in the merge of a small step of growth."""
    chance, out = random.Random(1), lab.path()
    study = lab.study("{problem: drifting_sine, learners: [klms, rff_klms], record: {every: 5}}")
    started = time.monotonic()
    lab.run(study, "--set", "trials=12", out=out)
    span, trials, stored, kills = time.monotonic() - started, 12, 24, 0
    while kills < 100:
        trials += 8 * (stored == 2 * trials)
        with start(study, out, "--set", f"trials={trials}") as process:
            time.sleep(chance.uniform(0.2, 1.2) * span)
            if chance.random() < 0.5:
                process.send_signal(signal.SIGUSR1)
                time.sleep(chance.uniform(0, 0.005))
            process.kill()
        kills += process.returncode == -signal.SIGKILL
        span *= 0.9 if process.returncode == 0 else 1.02  # follows the load on the machine
        now = status(out)
        assert now["stored"] >= stored
        assert now["damaged_parts"] == 0
        stored = now["stored"]
    assert trials > 12
    assert_same_bits(
        lab.run(study, "--set", f"trials={trials}", out=out),
        lab.run(study, "--set", f"trials={trials}"),
    )
    assert len(list(out.iterdir())) == 3


@pytest.mark.parametrize("damage", ["truncate", "empty", "head", "middle", "tail", "append"])
def test_a_damaged_part_is_named_and_recomputed(lab, damage):
    study, out = half_done(lab)
    (part,) = out.glob("parts/*")
    data = bytearray(part.read_bytes())
    if damage in ("head", "middle", "tail"):
        data[{"head": 9, "middle": 900, "tail": -3}[damage]] ^= 1
    part.write_bytes({"truncate": data[:-8], "empty": b"", "append": data + b"x"}.get(damage, data))
    resumed = lab.run(study, out=out)
    assert part.name in complaint(lab.done)
    assert "Computing 12 of 12" in lab.done.stderr
    assert_same_bits(resumed, lab.run(study))


@pytest.mark.parametrize("limit", [10_000, 45_000, 130_000])  # in the plan, the part and the merge
def test_a_failed_write_is_clear_and_resumable(lab, limit):
    study, out = lab.study(STUDY), lab.path()
    done = kernsieve(
        "run",
        study,
        "-o",
        out,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "File too large" in complaint(done)
    assert not (out / "results.h5").exists()
    assert_same_bits(lab.run(study, out=out), lab.run(study))


def test_two_jobs_on_one_folder_corrupt_nothing(lab):
    study, out = lab.study(STUDY.replace("trials: 4", "trials: 40")), lab.path()
    with contextlib.ExitStack() as stack:
        jobs = [stack.enter_context(start(study, out)) for _ in range(4)]
        assert [job.wait() for job in jobs] == [0] * 4
    assert_same_bits(read(out), lab.run(study))


def test_a_folder_in_use_is_not_taken_over(lab):
    study, out = (
        lab.study("{problem: {name: friedman, samples: 2000000}, learners: klms}"),
        lab.path(),
    )
    with start(study, out) as process:
        process.stderr.readline()
        done = kernsieve("run", study, "-o", out, "--set", "seed=1", status=2)
        process.kill()
    assert "another job" in complaint(done)


def test_verify_and_diff_find_one_changed_bit(lab):
    lab.run(STUDY, ranks=2)
    first = lab.out / "results.h5"
    lab.run(first)
    assert "Provenance differs in ranks" in kernsieve("diff", first, lab.out).stdout
    assert "Recomputed 5 of 12" in kernsieve("verify", first, "--sample", 5).stdout
    for name, index in [
        ("test_mse", (1, 2, 51)),
        ("rkhs_norm", (2, 3, -1)),
        ("sigma_used", (0, 1)),
        ("snapshots/config_2/centres", (0, 0)),
    ]:
        changed = shutil.copy(first, lab.path(".h5"))
        with h5py.File(changed, "r+") as file:
            file[name][index] = np.nextafter(file[name][index], np.inf)
            assert np.isfinite(file[name][index])
        for words in (["verify", changed], ["diff", first, changed], ["diff", changed, first]):
            assert name.split("/")[0] in kernsieve(*words, status=1).stdout
    lab.run(STUDY, "--set", "seed=4")
    assert "differs in seed" in kernsieve("diff", first, lab.out, status=1).stdout
    lab.run(STUDY, "--set", "learners.features=[20,40,50]")
    assert "features=50" in kernsieve("diff", first, lab.out, status=1).stdout


def test_plan_counts_and_writes_nothing(lab):
    study = lab.study(STUDY)
    assert "runs: 300\n" in kernsieve("plan", study, "--set", "trials=100", cwd=lab.folder).stdout
    assert list(lab.folder.iterdir()) == [study]
    assert "limit" in complaint(kernsieve("plan", study, "--set", "trials=1e7", status=2))
    assert "runs: 12000000\n" in kernsieve("plan", study, "--set", "trials=4e6").stdout


def test_a_core_has_one_name_in_any_case(lab):
    expected, out = lab.run(STUDY, "--set", "trials=5", env=HASWELL), lab.path()
    site = lab.path(".yaml")
    site.write_text("blas_core: HASWELL")
    kernsieve("submit", lab.study(STUDY), "-o", out, "--site", site, "--dry-run")
    lab.run(STUDY, out=out)
    with h5py.File(out / "results.h5", "r+") as file:
        assert file.attrs["blas_core"] == b"Haswell"
        file.attrs["blas_core"] = np.bytes_("HASWELL")
    assert_same_bits(expected, lab.run(STUDY, "--set", "trials=5", out=out))
