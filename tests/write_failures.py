"""Has strace fail a command's writes."""

import itertools
import shutil
import subprocess

from harness import command, environment

CALLS = ["write", "pwrite64", "ftruncate", "fsync", "rename", "mkdir"]


def each_failure(lab, prepare, words_for, statuses=(0, 1, 2), **options):
    """Runs a command on a fresh folder with each of its writes failing in turn."""
    count = 0
    for call in CALLS:
        for nth in itertools.count(1):
            folder, log = lab.path(), lab.folder / "trace"
            prepare(folder)
            injection = ["-e", f"trace={call}", "-e", f"inject={call}:error=ENOSPC:when={nth}"]
            done = subprocess.run(
                ["strace", "-o", log, *injection, *command(*words_for(folder))],
                env=environment(env={"ASAN_OPTIONS": "detect_leaks=0"}),  # it cannot be traced
                capture_output=True,
                text=True,
                **options,
            )
            if "(INJECTED)" not in log.read_text():
                break
            assert done.returncode in statuses, (call, nth, done.stderr)
            assert done.returncode in (0, 75) or "No space left" in done.stderr, (
                call,
                nth,
                done.stderr,
            )
            assert not list(folder.rglob("*.draft"))
            count += done.returncode != 0
            yield folder, done
            shutil.rmtree(folder, ignore_errors=True)
    assert count >= 3
