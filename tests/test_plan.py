"""What `plan` foretells of searches and plug-ins. The plug-ins spend a set processor time."""

import pytest
from harness import IS_SANITIZED, kernsieve

SPENDERS = """
import time

def spend(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass

class Square:
    def __init__(self, width=1.0): pass
    def fit(self, X, y): spend(4e-7 * len(y) ** 2)
    def predict(self, X): return 0 * X[:, 0]

class Steady:
    def partial_fit(self, X, y): spend(5e-4)
    def predict(self, X): return 0 * X[:, 0]

class Lazy:
    def fit(self, X, y): assert len(y) > 100  # which is no fault of the whole run
    def predict(self, X):
        spend(2e-4 * len(X))
        return 0 * X[:, 0]

LEARNERS = {"square": Square, "steady": Steady, "lazy": Lazy}
"""
UNITS = {"ms": 1e-3, "s": 1, "min": 60, "h": 3600, "days": 86400}


def seconds_a_run(lab, study):
    table = kernsieve("plan", lab.study(study)).stdout.split("\n\n")[0]
    rows = [line.split() for line in table.splitlines()[1:]]
    return [float(words[-4]) * UNITS[words[-3]] for words in rows]


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer's time would count")
@pytest.mark.parametrize(
    ("learner", "seconds"),
    [
        ("square", 4e-7 * 4000**2),
        ({"name": "square", "tune": {"width": [1, 2, 3, 4, 5]}}, 4e-7 * (4000**2 + 5 * 3200**2)),
        ("steady", 5e-4 * 4000),
        ("lazy", 2e-4 * (4000 + 20000)),
    ],
)
def test_a_plug_in_is_foretold_within_a_factor_of_two(lab, learner, seconds):
    (lab.folder / "mine.py").write_text(SPENDERS)
    problem = {"name": "friedman", "samples": 4000, "test_samples": 20000}
    study = {"plugins": ["mine.py"], "problem": problem, "learners": [learner]}
    (foretold,) = seconds_a_run(lab, study | {"record": {"every": 4000}})
    assert 0.5 < foretold / seconds < 2


def test_a_limit_on_the_size_bounds_the_search(lab):
    """These are too large for pilot runs, so the ratios are those of the operation counts."""
    learners = [{"name": "krls", "tune": True, "max_size": size} for size in (400, 4000)]
    problem = {"name": "friedman", "samples": 10**7}
    small, large = seconds_a_run(lab, {"problem": problem, "learners": learners})
    assert 50 < large / small < 110  # the work on a row is quadratic in the size
