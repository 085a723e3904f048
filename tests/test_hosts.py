"""Ranks on two hosts, which are network namespaces."""

import contextlib
import json
import os
import shutil

import pytest
from cluster import Host
from harness import LOCAL_MPI, PROGRAM, assert_same_bits, launcher, read

NEAR, FAR = "10.77.0.1", "10.77.0.2"


@pytest.fixture
def hosts(require):
    require(os.geteuid() == 0 and shutil.which("ip"), "root and iproute2")
    with contextlib.ExitStack() as stack:
        near, far = Host(stack), Host(stack)
        near.run(
            "ip", "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", far.pid
        )
        for address, host in [(NEAR, near), (FAR, far)]:
            host.run("ip", "address", "add", f"{address}/24", "dev", "wire")
            host.run("ip", "link", "set", "wire", "up")
        yield near, far


def run_on(hosts, lab, counts, *words, far_memory=None, status=0):
    near, far = hosts
    setup = "hostname far"
    if far_memory:  # control groups of both versions, in the far host's own mounts
        setup += "; mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir memory"
        setup += f"; echo {far_memory} | tee memory.max >memory/memory.limit_in_bytes"
    agent = lab.path()  # stands in for ssh
    agent.write_text(
        f'#!/bin/sh\nwhile [ "$1" != {FAR} ]; do shift; done\nshift\n'
        f'exec {" ".join(far.prefix)} unshare --uts --mount sh -c "{setup}; $*"\n'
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
    places = f"{NEAR}:{counts[0]},{FAR}:{counts[1]}"
    return near.run(*launcher(sum(counts)), "--host", places, PROGRAM, "run", *words, status=status)


def test_shards_over_tcp(hosts, lab):
    study, out = (
        lab.study("""
trials: 3
problem: {name: friedman, samples: 2000}
learners: [klms, rff_klms, {name: greedy, max_steps: 120}]
"""),
        lab.path(),
    )
    run_on(hosts, lab, (1, 2), study, "-o", out, "--ranks-per-trial", 3)
    (link,) = json.loads(hosts[1].run("ip", "-json", "-stats", "link", "show", "wire").stdout)
    assert link["stats64"]["rx"]["packets"] > 3 * 120
    assert_same_bits(read(out), lab.run(study))


@pytest.mark.parametrize(("counts", "status"), [((5, 1), 0), ((1, 5), 2)])
def test_each_node_divides_its_own_memory(hosts, lab, counts, status):
    """The far node has room for one run, as Slurm grants it for one rank."""
    study = lab.study("{trials: 6, problem: {name: friedman, samples: 1000000}, learners: lms}")
    done = run_on(hosts, lab, counts, study, "-o", lab.path(), far_memory=300 << 20, status=status)
    assert ("of memory a rank" in done.stderr) == (status == 2)
