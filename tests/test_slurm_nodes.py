"""Jobs that take whole nodes, and threads in their ranks."""

import re
import subprocess

import h5py
import pytest
from cluster import Submitted, wait_for
from harness import ROOT, assert_same_bits, complaint, kernsieve, read

MIXED = {
    "trials": 6,
    "problem": {"name": "friedman", "samples": 1500},
    "learners": ["klms", {"name": "greedy", "max_steps": 60}],
}
# Too large for pilot runs. Each run needs about 2 GB, and takes hours.
HUGE = {
    "trials": 2000,
    "problem": {"name": "friedman", "samples": 10**7, "test_samples": 1},
    "learners": "klms",
    "record": {"every": 10**7},
}
SHARDED = HUGE | {"learners": {"name": "greedy", "max_steps": 2000}}  # 170 GB
NODES = {"cores_per_node": 128, "memory_per_node": "240G"}


def dry_run(lab, study, site, status=0):
    """What is said, and the options of each array."""
    out, site = lab.path(), lab.study(site) if isinstance(site, dict) else site
    done = kernsieve(
        "submit", lab.study(study), "-o", out, "--dry-run", "--site", site, status=status
    )
    return done.stderr, {
        path.stem: dict(re.findall(r"^#SBATCH --([\w-]+)=?(.*)", path.read_text(), re.M))
        for path in out.glob("slurm/*.sh")
        if path.stem != "merge"
    }


def test_both_kinds_of_run_share_a_node(lab):
    said, scripts = dry_run(lab, MIXED | {"trials": 200}, ROOT / "slurm" / "whole-nodes.yaml")
    wanted = {"nodes": "1", "ntasks": "128", "exclusive": "", "mem": "240G", "array": "0-0"}
    assert scripts.keys() == {"nodes"} and wanted.items() <= scripts["nodes"].items()
    assert "warning" not in said
    subprocess.run(["shellcheck", "-S", "warning", *lab.folder.rglob("*.sh")], check=True)


def test_an_array_takes_only_the_nodes_that_it_fills(lab):
    large = NODES | {"memory_per_node": "1T"}
    for trials, array in [(100, "0-0"), (400, "0-2"), (2000, "0-3")]:
        assert dry_run(lab, HUGE | {"trials": trials}, large)[1]["array"]["array"] == array
    assert "only 10 of its 128" in dry_run(lab, HUGE | {"trials": 10}, large)[0]


def test_memory_limits_the_runs_on_a_node(lab):
    small = NODES | {"memory_per_node": "60G"}
    said, scripts = dry_run(lab, HUGE, small)
    ranks = int(scripts["array"]["ntasks"])
    amount = re.search(r"memory per rank: (.*) GB", kernsieve("plan", lab.study(HUGE)).stdout)[1]
    assert 0.75 < ranks * float(amount) * 1e9 / (60 * 2**30) < 0.95
    assert int(scripts["array"]["cpus-per-task"]) == 128 // ranks
    assert f"holds {ranks} of its 128" in said
    assert dry_run(lab, HUGE, small | {"memory": "4G"})[1]["array"]["ntasks"] == "15"

    said, scripts = dry_run(lab, HUGE, {"cores_per_node": 128})
    assert "set memory_per_node" in said and scripts["array"]["mem"] == "0M"


@pytest.mark.parametrize(("more", "ranks"), [({}, "120"), ({"ranks_per_trial": 32}, "96")])
def test_what_memory_leaves_still_divides_into_teams(lab, more, ranks):
    site = NODES | {"memory": "1930M"} | more
    assert dry_run(lab, SHARDED, site)[1]["shards"]["ntasks"] == ranks


def test_a_few_large_runs_leave_the_node_full(lab):
    problems = [HUGE["problem"], *({"name": "peaks", "samples": n} for n in range(20, 90))]
    study = {"trials": 4, "problems": problems, "learners": "lms", "record": HUGE["record"]}
    assert dry_run(lab, study, NODES | {"memory_per_node": "30G"})[1]["array"]["ntasks"] == "128"


def test_a_team_spans_nodes_where_one_is_too_small(lab):
    small = NODES | {"memory_per_node": "120G", "threads": 8}
    assert "raise `nodes`" in dry_run(lab, SHARDED, small, status=2)[0]
    wanted = {"nodes": "2", "ntasks": "32", "ntasks-per-node": "16", "cpus-per-task": "8"}
    options = dry_run(lab, SHARDED, small | {"nodes": 2})[1]["shards"]
    assert (wanted | {"array": "0-1"}).items() <= options.items()


def test_threads_on_shared_nodes_divide_a_ranks_memory(lab):
    scripts = dry_run(lab, MIXED, {"threads": 4, "memory": "2G"})[1]
    assert {"cpus-per-task": "4", "mem-per-cpu": "512M"}.items() <= scripts["shards"].items()
    assert "cpus-per-task" not in scripts["array"] and scripts["array"]["mem-per-cpu"] == "2G"


@pytest.mark.parametrize(
    ("site", "cause"),
    [
        ({"memory_per_node": "240G"}, "needs cores_per_node"),
        ({"nodes": 2}, "needs cores_per_node"),
        (NODES | {"memory_per_node": "lots"}, "such as 500M"),
        (NODES | {"memory_per_node": "1G"}, "use larger nodes"),
        ({"cores_per_node": 4, "threads": 8}, "threads is above"),
        (NODES | {"threads": 2, "ranks_per_trial": 65}, "the 64 ranks"),
    ],
)
def test_a_site_that_cannot_serve(lab, site, cause):
    words = lab.study(HUGE), "-o", lab.path(), "--dry-run", "--site", lab.study(site)
    assert cause in complaint(kernsieve("submit", *words, status=2))


def test_threads_reach_the_ranks(slurm, lab):
    launcher = lab.path()
    launcher.write_text("""#!/bin/sh
exec srun --mpi=pmix /bin/sh -c 'echo "cores: $SLURM_CPUS_PER_TASK $*"; exec "$@"' sh "$@"
""")
    launcher.chmod(0o755)
    job = Submitted(slurm, lab, MIXED, cores_per_node=4, threads=2, launcher=str(launcher))
    job.wait_until_complete()
    seen = "".join(path.read_text() for path in job.out.glob("slurm/logs/*.outcome"))
    assert len(re.findall("cores: 2 .*--runs sharded .*--threads 2", seen)) == 2
    assert len(re.findall("--runs single", seen)) == 4 and seen.count("--threads") == 2
    assert_same_bits(read(job.out), lab.run(MIXED))


GATED = """
import os, time

class Gated:
    def partial_fit(self, X, y):
        if not os.path.exists({gate!r}):
            time.sleep(0.004)

    def predict(self, X):
        return X[:, 0]

LEARNERS = {{"gated": Gated}}
"""


def test_a_pre_empted_node_resumes(slurm, lab):
    """The plug-in crawls until the gate opens, so the job cannot end before it is pre-empted."""
    gate = lab.folder / "gate"
    (lab.folder / "mine.py").write_text(GATED.format(gate=str(gate)))
    study = {
        "plugins": ["mine.py"],
        "trials": 4,
        "problem": {"name": "friedman", "samples": 8000, "test_samples": 50},
        "learners": ["gated", "rff_klms", {"name": "greedy", "max_steps": 30}],
        "record": {"every": 4000},
    }
    job = Submitted(slurm, lab, study, cores_per_node=4, memory_per_node="15G", ranks_per_trial=2)
    wait_for(lambda: job.status()["stored"])  # the teams' runs, which come first
    assert slurm.run("squeue", "-h", "-t", "R", "-o", "%C %m").stdout == "8 15G\n"
    slurm.run("sbatch", "-p", "high", "-o", "/dev/null", "--wrap", "true")
    wait_for(lambda: "stopped by a signal" in job.logs())
    gate.touch()
    job.wait_until_complete()
    first, second = map(int, re.findall(r"Computing (\d+) of 12 runs on 4 ranks", job.logs()))
    assert first == 12 and 0 < second < 12
    with h5py.File(job.out / "results.h5") as file:
        assert "2" in file.attrs["ranks_per_trial"].decode().split("; ")
    assert_same_bits(read(job.out), lab.run(study))
