"""The printed error and the intervals, beside what new rows of each kind show."""

import warnings
from collections.abc import Callable, Iterator

import kernsieve
import numpy as np
import pandas as pd
import simulators
import spatial
from bench import row, table
from peers import Array
from scipy.interpolate import RBFInterpolator

Case = tuple[pd.DataFrame, pd.DataFrame]  # rows to learn, and new ones
SEEDS = range(9)


def frame(x: Array, y: Array) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def grids() -> Iterator[Case]:
    """Of 200 to 800 runs."""
    for function, inputs in simulators.SMOOTH.values():
        if inputs <= 5:
            levels = round(400 ** (1 / inputs))
            x = np.indices([levels] * inputs).reshape(inputs, -1) / (levels - 1)
            new = np.random.default_rng(0).uniform(size=(inputs, 2000))
            yield frame(x.T, function(x)), frame(new.T, function(new))


def subjects(count: int, each: int, random: np.random.Generator) -> pd.DataFrame:
    own = np.repeat(random.normal(size=(count, 4)), each, 0)
    dose, noise = random.normal(size=(2, len(own)))
    return frame(np.c_[own[:, :3], dose], 2 * own[:, 0] + 3 * own[:, 3] + dose + 0.3 * noise)


def groups(count: int) -> Iterator[Case]:
    for random in map(np.random.default_rng, SEEDS):
        yield subjects(count, 20, random), subjects(1000, 2, random)


def walks() -> Iterator[Case]:
    for random in map(np.random.default_rng, SEEDS):
        x, steps = random.normal(size=(2, 990))
        rows = frame(x, 2 * x + steps.cumsum()).assign(date=pd.date_range("2020", periods=990))
        yield rows[:900], rows[900:]


def holes() -> Iterator[Case]:
    for name, train, test, _ in spatial.tasks():
        if name.startswith("Heaton"):
            yield frame(train[:, :2], train[:, 2]), frame(test[:, :2], test[:, 2])


def outcome(train: pd.DataFrame, new: pd.DataFrame) -> tuple[float, float, float]:
    """The true error, that over the printed one, and the share that 90% intervals hold."""
    model = kernsieve.Regressor(target="y").fit(train)
    low, high = model.predict_interval(new)
    error = float(np.sqrt(np.mean((model.predict(new) - new.y) ** 2)))
    return error, error / (model.held_out_error_ or 0), np.mean((low <= new.y) & (new.y <= high))


def main() -> None:
    warnings.simplefilter("ignore", kernsieve.ExtrapolationWarning)
    table("New rows", "Tables", "True over printed: median", "Greatest", "Held: median", "Least")
    kinds: dict[str, Callable[[], Iterator[Case]]] = {
        "Between the levels of a grid": grids,
        "New subjects, from 60": lambda: groups(60),
        "New subjects, from 12": lambda: groups(12),
        "The next tenth of a random walk": walks,
        "Heaton's holes": holes,
    }
    errors = {}
    for name, cases in kinds.items():
        if found := [outcome(*case) for case in cases()]:
            errors[name], ratios, shares = np.transpose(found)
            held = f"{np.median(shares):.0%}", f"{min(shares):.0%}"
            row(name, len(found), np.median(ratios), max(ratios), *held)
    peers = [
        np.sqrt(np.mean((RBFInterpolator(a.iloc[:, :-1], a.y)(b.iloc[:, :-1]) - b.y) ** 2))
        for a, b in grids()
    ]
    ratios = errors["Between the levels of a grid"] / peers
    print(
        f"\nOver SciPy's error on grids: median {np.median(ratios):.2g}, at most {max(ratios):.2g}."
    )
