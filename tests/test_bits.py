"""A learner's bits change only with its numerics version.

bits.json has a digest for each learner and version. After raising a version or adding a learner,
`python tests/test_bits.py` adds the missing digests; it never replaces one.
"""

import hashlib
import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import (
    COMPLEX_LEARNERS,
    HASWELL,
    ROOT,
    Lab,
    kernsieve,
    learner_names,
    numerics_version,
    sets,
    small_settings,
)

DIGESTS = ROOT / "tests" / "bits.json"
STORED = ["status", "last_step", "sigma_used", "test_mse", "test_max_error", "train_mse"]
STORED += ["train_max_error", "support_vectors", "stored_samples", "updates", "rkhs_norm"]
VARIATIONS = [
    {},
    {"sigma": "auto"},
    {"kernel": ["matern32", "matern52", "inverse_multiquadric"]},
    {"map": ["pairs", "orthogonal", "quasi"]},
    {"loss": ["hinge", "logistic", "huber", "epsilon_insensitive"]},
    {"rule": ["p", "f_times_p", "f_over_p"]},
    {"refit_ridge": 0.1, "ridge": [0, 0.01]},
    {"ridge": 0.003},
    {"forget": True},
    {"forgetting": 1},
    {"normalized": False},
    {"adaptive": True},
    {"max_norm": 2},
]
OWN = {"kapa": {"normalized": True}, "kapsm": {"loss": ["huber", "epsilon_insensitive"]}}


# A case is a learner, and perhaps a setting that selects other arithmetic.
CASES = [
    *learner_names(),
    *COMPLEX_LEARNERS,
    "klms step_decay=0.3",
    "rff_rls forgetting_rule=exponential",
]


AUTO_TABLES = ["regression", "series", "large"]


def key_of(case):
    return f"{case} {numerics_version(case.split()[0])}"


def digest_of(lab, case):
    """Over 1700 rows, which reach the blocked paths, and every choice that the learner has."""
    name, *settings = case.split()
    i = np.arange(1800)
    x = np.column_stack([i * step % 1801 for step in (701, 1021, 313)]) / 600 - 1.5
    y = np.where(x[:, 0] * x[:, 1] > x[:, 2] / 3, 1, -1)
    keys = set(re.findall(r"^  (\w+) \(", kernsieve("list", name).stdout, re.MULTILINE))
    base = {"name": name, **small_settings(name)}
    base |= {"max_steps": 150} if "max_steps" in keys else {}
    base |= {"epsilon": 0.9} if "epsilon" in base else {}
    variations = [{k: OWN.get(name, {}).get(k, v) for k, v in each.items()} for each in VARIATIONS]
    base |= {"forgetting_rule": "to_prior"} if "forgetting_rule" in keys else {}
    base |= dict(setting.split("=") for setting in settings)
    study = {
        "problem": lab.table(x, y, task="classification", train=1700),
        "learners": [base | variation for variation in variations if variation.keys() <= keys],
        "record": {"every": 100},
    }
    if name in COMPLEX_LEARNERS:
        study["problem"] = {"name": "complex_channel", "samples": 600, "test_samples": 50}
    results = lab.run(study, env=HASWELL)
    stored = b"".join(results[key].tobytes() for key in STORED if key in results)
    return hashlib.sha256(stored).hexdigest()[:32]


@pytest.mark.usefixtures("recorded_blas")
@pytest.mark.parametrize("case", CASES)
def test_a_change_of_bits_is_announced(lab, case):
    name = case.split()[0]
    version = numerics_version(name)
    recorded = json.loads(DIGESTS.read_text()).get(key_of(case))
    assert recorded, "run `python tests/test_bits.py` to record this version"
    assert digest_of(lab, case) == recorded, "raise the learner's numerics_version, or undo it"
    if version > 1:
        assert f"`{name}` has numerics version {version}" in (ROOT / "CHANGELOG.md").read_text()


def table_for_auto(kind):
    """From whole numbers, so that it is the same on every machine."""
    i = np.arange({"regression": 1500, "series": 700, "large": 36000}[kind])
    a, b, c, noise = (i * step % 36007 / 36007 for step in (7919, 104729, 1299709, 15485863))
    if kind == "series":
        return {"y": abs(i % 29 - 14) + abs(i % 11 - 5) * (i % 29) / 20 + noise}, {"embed": 4}
    y = (1 + a * b + abs(c - 0.4) + noise / 5) * (1 + 9 * a * a * a * a)
    return {"a": a, "b": 1 / (b + 0.05), "c": c, "y": y}, {
        "max_steps": 200
    } if kind == "large" else {}


def digest_of_auto(lab, kind):
    columns, settings = table_for_auto(kind)
    table, model = lab.path(".csv"), lab.path(".h5")
    pd.DataFrame(columns).to_csv(table, index=False)
    texts = [kernsieve("fit", table, "-o", model, *sets(settings), env=HASWELL).stdout]
    pd.DataFrame(columns)[:100].to_csv(table, index=False)
    texts += [
        kernsieve("predict", model, table, "--interval", 0.9, "--gradient", env=HASWELL).stdout
    ]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:32]


@pytest.mark.usefixtures("recorded_blas")
@pytest.mark.parametrize("kind", AUTO_TABLES)
def test_so_is_a_change_in_what_auto_fits(lab, kind):
    assert digest_of_auto(lab, kind) == json.loads(DIGESTS.read_text())[key_of(f"auto {kind}")]


if __name__ == "__main__":
    digests = json.loads(DIGESTS.read_text())
    with tempfile.TemporaryDirectory() as folder:
        own = Lab(Path(folder))
        for each in CASES:
            digests[key_of(each)] = digests.get(key_of(each)) or digest_of(own, each)
        for table in AUTO_TABLES:
            key = key_of(f"auto {table}")
            digests[key] = digests.get(key) or digest_of_auto(own, table)
    DIGESTS.write_text(json.dumps(digests, indent=1, sort_keys=True) + "\n")
