"""The time and memory of a report on 100,000 runs. Usage: report_scale.py PROGRAM FOLDER"""

import os
import subprocess
import sys
import time
from pathlib import Path

# 50 configurations of 2000 trials, with 100 records of each metric: a file of about 0.7 GB.
STUDY = """\
title: A report on 100,000 runs
trials: 2000
problem: {name: drifting_sine}
learners:
  - {name: klms, sigma: [0.05, 0.1], step_size: [0.02, 0.05, 0.1, 0.2, 0.5]}
  - name: rff_klms
    sigma: [0.05, 0.1]
    step_size: [0.02, 0.05, 0.1, 0.2, 0.5]
    features: [10, 20, 50, 100]
record: {snapshot: true}
"""
BASELINE = "klms sigma=0.1 step_size=0.1"


def measure(program: Path, folder: Path) -> tuple[float, float]:
    """Seconds and peak bytes of the report alone. The study is run first, or resumed."""
    folder.mkdir(parents=True, exist_ok=True)
    study, results = folder / "report-scale.yaml", folder / "report-scale"
    study.write_text(STUDY)
    subprocess.run([program, "run", study, "-o", results], check=True, stdout=subprocess.DEVNULL)

    words = [program, "report", results, "-o", results / "report", "--baseline", BASELINE]
    command = [str(word) for word in words]
    start = time.perf_counter()
    # wait4 gives this child's peak; getrusage would give the largest of all children so far.
    _, status, usage = os.wait4(os.posix_spawn(program, command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return seconds, 1024.0 * usage.ru_maxrss


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    elapsed, peak = measure(Path(sys.argv[1]), Path(sys.argv[2]))
    print(f"{elapsed:.1f} s, {peak / 1e6:.0f} MB")
