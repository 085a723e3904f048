"""The plug-ins that the manual prints, and others that the tests share."""

import re

from harness import ROOT, assert_same_bits, kernsieve

GUIDE, REFERENCE = (
    (ROOT / "docs" / part / "plugins.md").read_text() for part in ("guides", "reference")
)


def printed(name):
    """The file that the manual prints under that name, without the line that names it."""
    block = rf"^```\w+\n(?:#|/\*) {re.escape(name)}(?: \*/)?\n(.*?)^```"
    [text] = re.findall(block, GUIDE + REFERENCE, re.DOTALL | re.MULTILINE)
    return text


KLMS_IN_C, KERNELS_IN_C = printed("my_klms.c"), printed("kernels.c")
RULE_IN_PYTHON, METRICS_IN_PYTHON = printed("rule.py"), printed("losses.py")
RULE_IN_C = (ROOT / "drivers" / "examples" / "plugins" / "rule.c").read_text()
KLMS_IN_PYTHON = """import numpy as np

class Klms:
    def __init__(self, sigma=1.0, step_size=0.2):
        self.sigma, self.step_size, self.x, self.weights = sigma, step_size, [], []

    def predict(self, X):
        squares = ((X[:, None] - np.reshape(self.x, (-1, X.shape[1]))) ** 2).sum(2)
        return np.exp(-squares / (2 * self.sigma**2)) @ np.array(self.weights)

    def partial_fit(self, X, y):
        self.weights.append(self.step_size * (y[0] - self.predict(X)[0]))
        self.x.append(X[0])

LEARNERS = {"py_klms": Klms}
"""
TWINS = {
    "plugins": ["klms.c", "klms.py"],
    "trials": 4,
    "problem": {"name": "peaks", "samples": 300},
    "learners": {"name": ["klms", "my_klms", "py_klms"], "sigma": 0.7, "step_size": 0.4},
    "record": {"every": 100},
}


def write(folder, **files):
    """a_c becomes a.c."""
    for name, text in files.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(text)


def write_twins(folder):
    write(folder, klms_c=KLMS_IN_C, klms_py=KLMS_IN_PYTHON)


def assert_twins(results):
    for metric in ("test_mse", "train_mse", "online_mse"):
        built_in, in_c, in_python = results[metric]
        assert built_in.tobytes() == in_c.tobytes()
        assert abs(in_python / built_in - 1).max() < 1e-11


def assert_resumes(lab, study, source, step):
    """The learner in C asks its own program to stop within that step, once the run is old enough
    to be worth a checkpoint."""
    stop = f'if (self->step == {step} && getenv("STOP")) usleep(200000), raise(SIGUSR1);'
    source = re.sub(r"( (learn|step)\(ksv_context.*\{)", rf"\1 {stop}", source)
    headers = "".join(f"#include <{name}.h>\n" for name in ("signal", "stdlib", "unistd"))
    write(lab.folder, stops_c=headers + source)
    path, out = lab.study(study | {"plugins": [*study.get("plugins", []), "stops.c"]}), lab.path()
    kernsieve("run", path, "-o", out, env={"STOP": "1"}, status=75)
    resumed = lab.run(path, out=out)
    assert "Resuming" in lab.done.stderr
    assert_same_bits(resumed, lab.run(path))
