"""The default fit of a matrix, through the command."""

import io
import re

import numpy as np
from harness import kernsieve
from table_files import fit


def table_of(lab, x, y):
    return lab.folder / lab.table(x, y)["file"]


def fitted(lab, x, y, **settings):
    model = fit(lab, table_of(lab, x, y), **settings)
    lab.said = lab.done.stderr + lab.done.stdout
    return model


def predictions(lab, model, x):
    output = kernsieve("predict", model, table_of(lab, x, np.zeros(len(x)))).stdout
    return np.loadtxt(io.StringIO(output), skiprows=1)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def claimed_errors(lab):
    found = (
        re.search(r"rows: (\S+)", lab.said.splitlines()[-1]),
        re.search(r"gives (\S+)", lab.said),
    )
    return [float(match[1]) for match in found]


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)
