"""Tables whose rows were gathered in groups, over time, on a grid, or around holes."""

import numpy as np
import pandas as pd


def frame(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def beam(x):
    return (1 + 4 * x[:, 0]) * (2 + 4 * x[:, 1]) ** 3 / (2 + 4 * x[:, 2]) ** 3


def wave(x):
    return np.exp(2 * x[:, 0] - 1) * np.cos(2 * x[:, 1] - 1) + 1 / (1 + 4 * x[:, 2])


def kink(x):
    return abs(x[:, 0] - 0.43) + 2 * np.maximum(x[:, 1] - 0.6, 0)


def grid(*levels):
    return np.indices(levels).reshape(len(levels), -1).T / (np.array(levels) - 1)


def subjects(seed, count, each, own=3.0):
    """Three inputs and an offset belong to the subject, and the dose to the row."""
    random = np.random.default_rng(seed)
    traits, offsets = random.normal(size=(count, 3)), random.normal(0, own, count)
    who, dose = np.repeat(np.arange(count), each), random.normal(size=count * each)
    y = 2 * traits[who, 0] + dose + offsets[who] + 0.3 * random.normal(size=len(who))
    table = pd.DataFrame(traits[who], columns=["age", "height", "mass"])
    return table.assign(dose=dose, y=y), who


def walk(seed, days):
    random = np.random.default_rng(seed)
    x = random.normal(size=days)
    y = 100 + np.cumsum(random.normal(size=days)) + 2 * x
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=days), "x": x, "y": y})


def field(seed, rows):
    """A rough surface, and for each point whether it lies in one of some round holes."""
    random = np.random.default_rng(seed)
    x, centres = random.uniform(size=(rows, 2)), random.uniform(0.1, 0.9, (12, 2))
    waves = random.standard_t(2, (300, 2)) * 8
    y = np.cos(x @ waves.T + random.uniform(0, 7, 300)).sum(1) / 12
    return frame(x, y), (np.linalg.norm(x[:, None] - centres, axis=2) < 0.08).any(1)
