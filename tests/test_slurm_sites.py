"""Slurm and launchers as sites and their users set them up."""

import os
import shlex
import shutil
import subprocess

import pytest
from cluster import Submitted
from harness import IS_SANITIZED, PROGRAM, complaint, kernsieve, status

SMALL = {
    "trials": 2,
    "problem": {"name": "friedman", "samples": 1500},
    "learners": ["klms", {"name": "greedy", "max_steps": 20}],
}
ENDLESS = {
    "trials": 1000000,
    "problem": "drifting_sine",
    "learners": "klms",
    "record": {"every": 500},
}


@pytest.mark.parametrize(
    "within",
    [
        ["salloc", "--mem=1G"],
        ["srun", "--mpi=pmix", "--mem=1G"],
        ["sh", "-c", 'sbatch --mem=1G -o /dev/null --wrap "$*"', "sh"],
    ],
    ids=["salloc", "pmix", "batch"],
)
def test_submit_from_inside_a_job(slurm, lab, within):
    Submitted(slurm, lab, SMALL, within=within, tasks=1, ranks_per_trial=3).wait_until_complete()


@pytest.mark.parametrize("options", ["-n 3", "--mpi=pmi2", "--mpi=pmix", "-n 2 --mpi=pmix"])
def test_a_plain_run_in_an_interactive_shell(slurm, lab, options):
    out = lab.path()
    line = shlex.join(map(str, [PROGRAM, "run", lab.study(SMALL), "-o", out]))
    shell = f"srun {options} --pty bash --norc -i"
    said = slurm.run("script", "-qec", shell, "/dev/null", input=f"{line}; exit\n").stdout
    assert "disregarding --pty" not in said
    assert status(out)["state"] == "complete"


def test_several_tasks_still_join_or_are_refused(slurm, lab):
    words = [PROGRAM, "run", lab.study(SMALL), "-o", lab.path()]
    assert "--mpi=pmix" in complaint(slurm.run("srun", "-n", 2, "--mpi=none", *words, status=2))
    assert "on 2 ranks" in slurm.run("srun", "-n", 2, "--mpi=pmix", *words).stderr


def test_the_launcher_of_another_mpi_is_refused(lab, require):
    require(shutil.which("mpiexec.hydra"), "MPICH's mpiexec.hydra")
    out = lab.path()
    hydra = ["mpiexec.hydra", "-launcher", "fork", "-localhost", "127.0.0.1", "-n", "3"]
    done = subprocess.run(
        [*hydra, PROGRAM, "run", lab.study(SMALL), "-o", out],
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0
    assert "another MPI" in complaint(done)
    assert not out.exists()


@pytest.mark.parametrize(
    ("site", "requests"),
    [
        ({"memory": "2G"}, ["--mem-per-cpu=2G"]),
        ({"memory": "none"}, []),
        ({"memory": "2.0G", "memory_option": "mem"}, ["--mem=6G"]),
        ({"sbatch_options": ["--mem=3G"]}, ["--mem=3G"]),
    ],
)
def test_memory_requests(slurm, lab, site, requests):
    study = SMALL | {"learners": SMALL["learners"][1]}
    job = Submitted(slurm, lab, study, ranks_per_trial=3, **site)
    lines = (job.out / "slurm" / "shards.sh").read_text().splitlines()
    assert [line.split()[1] for line in lines if line.startswith("#SBATCH --mem")] == requests
    job.wait_until_complete()


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        (["--job-name=mine"], []),
        ([], ["SQUEUE_PARTITION=high", "SQUEUE_STATES=FAILED", "SCANCEL_PARTITION=high"]),
    ],
    ids=["name", "filters"],
)
def test_jobs_are_found_by_their_ids(slurm, lab, options, variables):
    within = ["env", *variables]
    job = Submitted(slurm, lab, ENDLESS, within=within, tasks=1, sbatch_options=options)
    assert "PENDING" in slurm.run(*within, PROGRAM, "status", job.out).stdout
    assert "still has jobs" in slurm.run(*within, *job.words, status=2).stderr
    slurm.run(*within, PROGRAM, "cancel", job.out)
    job.wait_until_ended()


def test_a_reused_id_is_not_our_job(slurm, lab):
    job = Submitted(slurm, lab, SMALL, tasks=1)
    job.wait_until_complete()
    other = slurm.run("sbatch", "--parsable", "--hold", "-o", "/dev/null", "--wrap", "true").stdout
    (job.out / "slurm" / "jobs").write_text(other)
    assert job.status()["jobs"] == []
    slurm.run(PROGRAM, "cancel", job.out)
    assert slurm.run("squeue", "-h", "-o", "%i").stdout == other
    slurm.run("scancel", other.strip())


def test_jobs_on_another_cluster(lab):
    """Stand-ins, since several clusters need a database."""
    out, log = lab.path(), lab.folder / "log"
    answers = {"sbatch": "7;far", "squeue": f"CLUSTER: far\n7_0 RUNNING {out}", "scancel": ""}
    env = stand_ins(lab, **{name: f'echo "{answer}"' for name, answer in answers.items()})
    site = lab.study({"sbatch_options": ["--clusters=far,farther"]})
    kernsieve("submit", lab.study(SMALL), "-o", out, "--site", site, env=env)
    assert "7_0 RUNNING" in kernsieve("status", out, env=env).stdout
    kernsieve("cancel", out, env=env)
    _, first, *later = log.read_text().splitlines()
    assert "--clusters=far,farther" in first
    assert {line.split()[0] for line in later} == answers.keys()
    for line in later:
        assert [word for word in line.split() if "--clusters" in word][-1] == "--clusters=far"
        assert "7;far" not in line
    (lab.folder / "squeue").write_text("#!/bin/sh\nexit 1\n")
    done = kernsieve("submit", lab.study(SMALL), "-o", out, env=env, status=1)
    assert "squeue failed" in complaint(done)


def stand_ins(lab, **scripts):
    """Each notes its call in the file `log`."""
    for name, script in scripts.items():
        (lab.folder / name).write_text(
            f'#!/bin/sh\necho {name} "$@" >>{lab.folder}/log\n{script}\n'
        )
        (lab.folder / name).chmod(0o755)
    return {"PATH": f"{lab.folder}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    "answer",
    [
        "Welcome!\n2027 is here\n77",
        "77\n12 hours are left",
        "sbatch: ok\nSubmitted batch job 77 ",
        " 77 ",
        "77\nHours left:\n5000",
        "\033[1mWelcome\n\033[0m77",
    ],
)
def test_a_banner_beside_the_id(lab, answer):
    out = lab.path()
    env = stand_ins(lab, sbatch=f"echo '{answer}'", squeue=f"echo 77_0 PENDING {out}")
    kernsieve("submit", lab.study(SMALL), "-o", out, env=env)
    assert (out / "slurm" / "jobs").read_text() == "77\n" * 3
    assert "still has jobs" in complaint(
        kernsieve("submit", lab.study(SMALL), "-o", out, env=env, status=2)
    )


def test_no_id_is_not_called_a_refusal(lab):
    env = stand_ins(lab, sbatch="echo Welcome", squeue="")
    done = kernsieve("submit", lab.study(SMALL), "-o", lab.path(), env=env, status=1)
    assert "may be in the queue" in complaint(done)


@pytest.mark.parametrize(
    ("answer", "requeues"),
    [("echo RUNNING", 2), ("echo COMPLETING", 0), ("echo Invalid job id specified; exit 1", 0)],
)
@pytest.mark.parametrize("failure", ["Socket timed out", "Munge encode failed: Permission denied"])
def test_a_task_asks_again_until_slurm_answers(lab, failure, answer, requeues):
    def after_a_failure(name, script):
        mark = lab.folder / f"{name}.failed"
        return f"[ -e {mark} ] || {{ : >{mark}; echo {failure} >&2; exit 1; }}\n{script}"

    out = lab.path()
    kernsieve("submit", lab.study(SMALL), "-o", out, "--dry-run")
    env = stand_ins(
        lab,
        srun="exit 75",
        sleep="",
        squeue=after_a_failure("squeue", answer),
        scontrol=after_a_failure("scontrol", ""),
    )
    job = {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "0"}
    done = subprocess.run(["bash", out / "slurm/array.sh"], env=os.environ | env | job, timeout=60)
    log = (lab.folder / "log").read_text()
    assert (done.returncode, log.count("squeue"), log.count("requeue 7_0")) == (75, 2, requeues)


@pytest.mark.parametrize(
    ("site", "env", "learners", "status"),
    [
        ({"sbatch_options": ["--exclusive"], "tasks": 128}, {}, "klms", 2),
        ({}, {"SBATCH_EXCLUSIVE": "exclusive"}, "klms", 2),
        ({"sbatch_options": ["--exclusive"], "tasks": 1, "ranks": 1}, {}, "klms", 0),
        ({"sbatch_options": ["--exclusive=user"]}, {}, "klms", 0),
        ({"sbatch_options": ["--exclusive"], "ranks": 128}, {}, "greedy", 0),
    ],
)
def test_one_core_tasks_do_not_take_whole_nodes(lab, site, env, learners, status):
    words = lab.study(SMALL | {"learners": learners}), "--site", lab.study(site), "--dry-run"
    done = kernsieve("submit", *words, "-o", out := lab.path(), env=env, status=status)
    assert ("--exclusive, each" in done.stderr) == (not out.exists()) == (status == 2)


def test_the_site_file_wins_over_variables(slurm, lab):
    within = ["env", "SBATCH_TIMELIMIT=7", "SBATCH_PARTITION=high"]
    job = Submitted(slurm, lab, ENDLESS, within=within, tasks=1, time=30, partition="low")
    assert set(slurm.run("squeue", "-h", "-o", "%P %l").stdout.splitlines()) == {"low 30:00"}
    slurm.run(PROGRAM, "cancel", job.out)
    job.wait_until_ended()


def test_the_modules_reach_the_tasks_without_export(slurm, lab):
    launcher = lab.path()  # it sets variables in the job, as modules do
    launcher.write_text(f"""#!/bin/sh
export FROM_MODULE=yes {" ".join(f"{name}={value}" for name, value in slurm.settings.items())}
exec srun --mpi=pmix /bin/sh -c 'echo "seen: $FROM_MODULE"; exec "$@"' sh "$@"
""")
    launcher.chmod(0o755)
    study = SMALL | {"learners": SMALL["learners"][1]}
    job = Submitted(
        slurm,
        lab,
        study,
        sbatch_options=["--export=NONE"],
        launcher=str(launcher),
        ranks_per_trial=3,
    )
    job.wait_until_complete()
    (outcome,) = job.out.glob("slurm/logs/*.outcome")
    assert outcome.read_text().count("seen: yes") == 3


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer reserves terabytes")
@pytest.mark.parametrize("kilobytes", [150_000, 200_000, 260_000, 400_000])
def test_a_small_address_space(lab, kilobytes):
    def limited(*words):
        words = ["prlimit", f"--as={kilobytes * 1024}", PROGRAM, *words]
        return subprocess.run(words, capture_output=True, text=True, timeout=60)

    study = lab.study(SMALL)
    for words in (["--version"], ["plan", study], ["submit", study, "-o", lab.path(), "--dry-run"]):
        assert limited(*words).returncode == 0
    done = limited("run", study, "-o", lab.path())
    assert done.returncode == 0 or (kilobytes < 400_000 and "out of memory" in complaint(done))
