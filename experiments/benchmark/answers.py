"""What a model gives besides one number: several outputs, intervals and suggested runs."""

import io
from functools import partial

import accuracy
import bench
import numpy as np
import pandas as pd
import simulators
from bench import FOLDER, PROGRAM, row, table

MODEL = FOLDER / "model.h5"
LARGER_TABLE = 4000  # rows


def fit(frame: pd.DataFrame) -> None:
    frame.to_csv(FOLDER / "train.csv", index=False)
    bench.measure(["fit", FOLDER / "train.csv", "-o", MODEL])


def ask(command: str, frame: pd.DataFrame, *options: str) -> pd.DataFrame:
    frame.to_csv(FOLDER / "asked.csv", index=False)
    output = bench.output_of(PROGRAM, command, MODEL, FOLDER / "asked.csv", *options)
    return pd.read_csv(io.StringIO(output))


def oscillator(runs: int, times: int) -> pd.DataFrame:
    """The solution of u'' + 2·damping·u' + (frequency² + damping²)·u = 0 at several times."""
    x = np.random.default_rng(0).uniform([0.1, 1, 0.5, -1], [1, 3, 2, 1], (runs, 4))
    damping, frequency, start, speed = x.T[..., None]
    t = np.linspace(5, 0.1, times)
    swing = (speed + damping * start) / frequency
    u = np.exp(-damping * t) * (start * np.cos(frequency * t) + swing * np.sin(frequency * t))
    return pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(u).add_prefix("y"))


def seconds_to_fit(outputs: int, settings: list[str]) -> float:
    words = [word for setting in ("targets=y*", *settings) for word in ("--set", setting)]
    return bench.measure(["fit", FOLDER / f"{outputs}.csv", "-o", MODEL, *words]).seconds


def outputs() -> None:
    table("`fit` of an oscillator", "Runs", "One output, s", "50 outputs, s", "Ratio")
    for runs, settings in [
        (500, ["learner=auto"]),
        (10000, ["learner=auto"]),
        (10000, ["learner=greedy", "kernel=matern52", "max_steps=1000"]),
        (3000, ["learner=interpolation"]),
    ]:
        for count in (1, 50):
            oscillator(runs, count).to_csv(FOLDER / f"{count}.csv", index=False)
        one, many = bench.alternate(*(partial(seconds_to_fit, n, settings) for n in (1, 50)))
        row(" ".join(settings).removeprefix("learner="), runs, one, many, f"{many / one:.2f}")


def coverage() -> None:
    table("`--interval 0.9`", "Test rows", "Inside")
    for name, train, test in accuracy.public_tables():
        if len(train) + len(test) >= LARGER_TABLE:
            fit(train)
            found, truth = ask("predict", test, "--interval", "0.9"), test["target"].to_numpy()
            row(
                name,
                len(test),
                f"{((found['low'] <= truth) & (truth <= found['high'])).mean():.1%}",
            )


def suggestions() -> None:
    function, _ = simulators.ALL["Franke"]

    def runs_at(x: pd.DataFrame) -> pd.DataFrame:
        return x.assign(target=function(x["x0"].to_numpy(), x["x1"].to_numpy()))

    def error_of(x: pd.DataFrame, new: pd.DataFrame) -> float:
        fit(runs_at(x))
        return accuracy.error_of(ask("predict", new)["prediction"], runs_at(new)["target"])

    errors = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        x, candidates, new = (
            pd.DataFrame(random.uniform(size=(count, 2))).add_prefix("x")
            for count in (100, 2000, 2000)
        )
        fit(runs_at(x[:30]))
        chosen = pd.concat([x[:30], ask("suggest", candidates, "-n", "70")])
        errors.append([error_of(chosen, new), error_of(x, new)])
    table("Franke's function, 20 seeds", "30 and 70 suggested", "100 random", "Seeds won")
    suggested, at_random = np.array(errors).T
    means = (f"{np.exp(np.log(each).mean()):.2g}" for each in (suggested, at_random))
    row("RMSE, geometric mean", *means, int((suggested < at_random).sum()))


def main() -> None:
    outputs()
    coverage()
    suggestions()
