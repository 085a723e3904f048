"""Costs are compared by processor time, which other work on the machine does not change."""

import csv
import shutil

import h5py
import numpy as np
from harness import kernsieve

SLEEPER = """
import time
import numpy as np

class Sleeper:
    def __init__(self, works=False):
        self.works = works

    def fit(self, X, y):
        end = time.process_time() + 0.3
        while self.works and time.process_time() < end:
            pass
        time.sleep(0 if self.works else 0.6)

    def predict(self, X):
        return np.zeros(len(X))

LEARNERS = {"sleeper": Sleeper}
"""


def test_waiting_is_not_counted_and_a_plug_ins_own_process_is(lab):
    (lab.folder / "sleeper.py").write_text(SLEEPER)
    learner = {"name": "sleeper", "works": [False, True]}
    results = lab.run({"plugins": "sleeper.py", "problem": "peaks", "learners": learner})
    wall, processor = (results[f"train{kind}_seconds"][:, 0, -1] for kind in ("", "_cpu"))
    assert processor[0] <= wall[0] - 0.5 and processor[1] >= 0.29


def test_reports_take_it_unless_some_runs_lack_it(lab):
    learners = [{"name": "klms", "tune": {"sigma": [0.5, 1]}}, "qklms"]
    study = {"trials": 2, "problem": "peaks", "learners": learners}
    results = lab.run(study | {"record": {"time_prediction": True}})
    assert (results["test_cpu_seconds"] >= 0).all() and (results["tune_cpu_seconds"][0] > 0).all()
    path = shutil.copy(lab.out / "results.h5", lab.path(".h5"))
    for processor, expected, title in (9, 7, "Training CPU time"), (np.nan, 5, "Training time"):
        with h5py.File(path, "r+") as file:
            file["train_seconds"][:], file["train_cpu_seconds"][:] = 5, 7
            file["train_seconds"][1] = file["train_cpu_seconds"][1] = 9  # or there is no frontier
            file["train_cpu_seconds"][1, 1] = processor
        words = "--level", "1e9", "--only", "*klms*", "--cost", "time"
        kernsieve("report", path, "-o", out := lab.path(), *words)
        with (out / "reach.csv").open() as reach:
            assert [float(row["seconds"]) for row in csv.DictReader(reach)] == [expected, 9]
        assert f"against t{title[1:]} per sample." in (out / "index.html").read_text()
