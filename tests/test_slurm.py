"""Job scripts, and studies on a real Slurm."""

import contextlib
import json
import os
import shutil
import subprocess

import h5py
import pytest
from cluster import Host, private_slurm, wait_for
from harness import (
    BUILD,
    IS_SANITIZED,
    LOCAL_MPI,
    PROGRAM,
    ROOT,
    assert_same_bits,
    complaint,
    kernsieve,
    launcher,
    read,
)
from plugin_files import TWINS, assert_twins, write_twins

HOSTILE = "a 'b' \"c\" $(touch pwned) `touch pwned` ; %j é\n#SBATCH --hold"
MIXED = {
    "title": HOSTILE,
    "trials": 3,
    "problem": {"name": "friedman", "samples": 2000},
    "learners": ["klms", "rff_klms", {"name": "greedy", "max_steps": 120}],
}
LONG = {
    "trials": 40 if IS_SANITIZED else 350,  # about ten seconds
    "problem": {"name": "friedman", "samples": 8000, "test_samples": 10},
    "learners": "klms",
}
UNENDING = {"problem": {"name": "friedman", "samples": 2000000}, "learners": "klms"}


def test_a_dry_run_needs_no_slurm(lab):
    study, out, env = lab.study(MIXED), lab.folder / HOSTILE, {"PATH": "/nonexistent"}
    assert "no sbatch" in complaint(kernsieve("submit", study, "-o", out, status=1, env=env))
    assert not out.exists()
    done = kernsieve(
        "submit", study, "-o", out, "--dry-run", "--site", ROOT / "slurm" / "site.yaml", env=env
    )
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["sbatch"] * 3
    script = (out / "slurm" / "shards.sh").read_text()
    assert all(
        line in script.splitlines()
        for line in ["#SBATCH --time=240", "#SBATCH --ntasks=32", "module load hdf5 || exit"]
    )
    assert "#SBATCH --hold" not in script.splitlines()
    for path in out.glob("slurm/*.sh"):
        subprocess.run(["shellcheck", "--severity=warning", path], check=True)


def test_a_run_too_long_for_the_limit_is_warned_of(lab):
    done = kernsieve(
        "submit", lab.study(UNENDING), "-o", lab.path(), "--dry-run", "--site", lab.study("time: 5")
    )
    assert "abandoned" in complaint(done)


@pytest.mark.parametrize(
    ("site", "cause"),
    [
        ("partiton: x", "'partition'"),
        ('account: "a\\nb"', "one word"),
        ("time: soon", "such as"),
        ("time: '1:'", "such as"),
        ("sbatch_options: [x]", "--"),
    ],
)
def test_a_bad_site_file(lab, site, cause):
    assert cause in complaint(
        kernsieve(
            "submit",
            lab.study(MIXED),
            "-o",
            lab.path(),
            "--dry-run",
            "--site",
            lab.study(site),
            status=2,
        )
    )


@pytest.fixture(scope="module")
def slurm(require):
    require(
        os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"])),
        "root, Slurm, munge and iproute2",
    )
    with private_slurm(LOCAL_MPI) as host:
        yield host


class Submitted:
    def __init__(self, slurm, lab, study, out=None, program=PROGRAM, **site):
        self.slurm, self.out = slurm, out or lab.path()
        self.words = [
            program,
            "submit",
            lab.study(study),
            "-o",
            self.out,
            "--site",
            lab.study({"ranks": 3, **site}),
        ]
        self.ids = [line.split()[0] for line in slurm.run(*self.words).stdout.splitlines()]

    def status(self):
        return json.loads(self.slurm.run(PROGRAM, "status", self.out, "--json").stdout)

    def logs(self):
        return "".join(path.read_text() for path in self.out.glob("slurm/logs/*.log"))

    def wait_until_computing(self):
        wait_for(lambda: "Computing" in self.logs())

    def wait_until_ended(self):
        wait_for(lambda: not self.slurm.run("squeue", "-h").stdout)


@pytest.mark.parametrize("folder", [HOSTILE, "a\\b %j"], ids=["hostile", "backslash"])
def test_an_array_and_shards_equal_a_plain_run(slurm, lab, folder):
    job = Submitted(slurm, lab, MIXED, lab.folder / folder, tasks=3, ranks_per_trial=3)
    job.wait_until_ended()
    assert job.status()["state"] == "complete", job.logs()
    assert HOSTILE in job.logs()
    assert not list(lab.folder.rglob("pwned"))
    with h5py.File(job.out / "results.h5") as file:
        assert set(file.attrs["ranks_per_trial"].decode().split("; ")) == {"1", "3"}
        assert set(file.attrs["job_ids"].decode().split("; ")) == set(job.ids[:2])
    assert_same_bits(read(job.out), lab.run(MIXED))


def test_plug_ins_of_an_installed_program_under_slurm_and_mpirun(slurm, lab):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", lab.folder / "usr"], check=True)
    program = lab.folder / "usr" / "bin" / "kernsieve"
    write_twins(lab.folder)
    job = Submitted(slurm, lab, TWINS, program=program, tasks=3)
    job.wait_until_ended()
    assert job.status()["state"] == "complete", job.logs()
    assert_twins(read(job.out))
    slurm.run(*launcher(3), program, "run", lab.study(TWINS), "-o", lab.folder / "ranks")
    assert_same_bits(read(job.out), read(lab.folder / "ranks"))


def test_a_pre_empted_job_requeues_itself(slurm, lab):
    job = Submitted(slurm, lab, LONG, tasks=1)
    job.wait_until_computing()
    slurm.run("sbatch", "-p", "high", "-n", "8", "-o", "/dev/null", "--wrap", "true")
    job.wait_until_ended()
    assert "stopped by a signal" in job.logs()
    assert job.logs().count("Computing") == 2
    assert_same_bits(read(job.out), lab.run(LONG))


def test_time_outs_requeue_a_bounded_number_of_times(slurm, lab):
    job = Submitted(slurm, lab, {**LONG, "trials": 100000}, tasks=1, max_requeues=1)
    stored = 0
    for attempt in (1, 2):
        wait_for(
            lambda a=attempt, s=stored: (
                job.logs().count("Computing") == a and job.status()["stored"] > s
            )
        )
        slurm.run("scancel", "--batch", "--signal", "USR1", job.ids[0])
        wait_for(lambda a=attempt: job.logs().count("stopped by the time limit") == a)
        stored = job.status()["stored"]
    job.wait_until_ended()
    assert "max_requeues is 1" in job.logs()


def test_a_time_out_that_saved_nothing_is_not_requeued(slurm, lab):
    job = Submitted(slurm, lab, UNENDING)
    job.wait_until_computing()
    slurm.run("scancel", "--signal", "USR1", job.ids[0])
    job.wait_until_ended()
    assert "no run finished" in job.logs()


@pytest.mark.parametrize("by", ["kernsieve", "scancel"])
def test_a_cancelled_job_stays_cancelled(slurm, lab, by):
    job = Submitted(slurm, lab, {**LONG, "trials": 100000}, tasks=2)
    wait_for(lambda: job.logs().count("Computing") == 2 and job.status()["stored"])
    assert {entry["state"] for entry in job.status()["jobs"]} == {"RUNNING", "PENDING"}
    assert "still has jobs" in slurm.run(*job.words, status=2).stderr
    slurm.run(*([PROGRAM, "cancel", job.out] if by == "kernsieve" else ["scancel", job.ids[0]]))
    job.wait_until_ended()
    assert job.logs().count("Computing") == 2
    assert job.status()["state"] == "stopped"


def test_shards_over_tcp_between_two_hosts(require, lab):
    require(os.geteuid() == 0 and shutil.which("ip"), "root and iproute2")
    study, out = lab.study(MIXED), lab.path()
    with contextlib.ExitStack() as stack:
        hosts = {"10.77.0.1": Host(stack), "10.77.0.2": Host(stack)}
        near, far = hosts.values()
        near.run(
            "ip", "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", far.pid
        )
        for address, host in hosts.items():
            host.run("ip", "address", "add", f"{address}/24", "dev", "wire")
            host.run("ip", "link", "set", "wire", "up")
        agent = lab.path()  # stands in for ssh
        agent.write_text(
            '#!/bin/sh\nwhile [ "$1" != 10.77.0.2 ]; do shift; done\nshift\n'
            f'exec {" ".join(far.prefix)} unshare --uts sh -c "hostname far; $*"\n'
        )
        agent.chmod(0o755)
        near.env |= {
            **LOCAL_MPI,
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "wire",
            "OMPI_MCA_oob_tcp_if_include": "wire",
            "OMPI_MCA_plm_rsh_agent": str(agent),
            "PRTE_MCA_plm_ssh_agent": str(agent),  # the same, in Open MPI 5
        }
        near.run(
            *launcher(3),
            "--host",
            "10.77.0.1:1,10.77.0.2:2",
            PROGRAM,
            "run",
            study,
            "-o",
            out,
            "--ranks-per-trial",
            3,
        )
        (link,) = json.loads(far.run("ip", "-json", "-stats", "link", "show", "wire").stdout)
    assert link["stats64"]["rx"]["packets"] > 3 * 120
    assert_same_bits(read(out), lab.run(study))
