"""A private Slurm, and pairs of hosts, in network namespaces of their own."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PROGRAM

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock,cred_expire=10
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
MailProg=/bin/true
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=low Nodes={host} Default=YES PriorityTier=1 GraceTime=5
PartitionName=high Nodes={host} PriorityTier=2 PreemptMode=OFF
"""


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Host:
    """A network namespace that has only loopback, held open by a process."""

    def __init__(self, stack):
        self.stack, self.env = stack, dict(os.environ)
        self.prefix = []
        holder = self.start("unshare", "--net", "sleep", "infinity")
        wait_for(
            lambda: os.readlink(f"/proc/{holder.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        )
        self.pid, self.prefix = holder.pid, ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        self.run("ip", "link", "set", "lo", "up")

    def start(self, *words):
        process = subprocess.Popen(
            [*self.prefix, *map(str, words)],
            env=self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def run(self, *words, status=0, **options):
        done = subprocess.run(
            [*self.prefix, *map(str, words)],
            env=self.env,
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done


@contextlib.contextmanager
def private_slurm(env):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, for the socket
        host, name = Host(stack), socket.gethostname().split(".")[0]
        host.settings = {**env, "SLURM_CONF": str(folder / "slurm.conf")}
        host.env |= host.settings
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=name, folder=folder))
        (folder / "key").write_bytes(os.urandom(128))
        host.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        host.start(
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge.sock",
            f"--key-file={folder}/key",
            f"--pid-file={folder}/munge.pid",
            f"--seed-file={folder}/seed",
        )
        wait_for((folder / "munge.sock").exists)
        host.start("slurmctld", "-D", "-c")
        host.start("slurmd", "-D", "-N", name)
        wait_for(lambda: "idle\n" in host.run("sinfo", "-h", "-o", "%t").stdout)
        try:
            yield host
        finally:
            host.run("scancel", "--me")
            wait_for(lambda: not host.run("squeue", "-h").stdout)


class Submitted:
    def __init__(self, slurm, lab, study, out=None, program=PROGRAM, within=(), **site):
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
        slurm.run(*within, *self.words)
        self.ids = wait_for(self.stored_ids)

    def stored_ids(self):
        path = self.out / "slurm" / "jobs"
        return path.exists() and path.read_text().split()

    def status(self):
        return json.loads(self.slurm.run(PROGRAM, "status", self.out, "--json").stdout)

    def logs(self):
        return "".join(path.read_text() for path in self.out.glob("slurm/logs/*.log"))

    def wait_until_complete(self):
        self.wait_until_ended()
        assert self.status()["state"] == "complete", self.logs()

    def wait_until_computing(self):
        wait_for(lambda: "Computing" in self.logs())

    def wait_until_ended(self):
        wait_for(lambda: not self.slurm.run("squeue", "-h").stdout)
