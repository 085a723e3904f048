"""Tables to try things on: the public sets of `kernsieve fetch`, and a few synthetic ones."""

import os
import re
import subprocess

import numpy as np
import pandas as pd

from ._command import NOT_COMPILED, PROGRAM

__all__ = ["demand", "houses", "load", "names", "terrain"]


def _output(*words: str) -> str:
    if not os.path.exists(PROGRAM):
        raise ImportError(NOT_COMPILED)
    done = subprocess.run([PROGRAM, *words], capture_output=True, errors="replace", check=False)
    if done.returncode:
        message = done.stderr.strip().rpartition("\n")[2].removeprefix("kernsieve: ")
        raise (ValueError if done.returncode == 2 else RuntimeError)(message)
    return done.stdout


def names() -> list[str]:
    """The public sets that `load` takes. `kernsieve list` shows their credits and terms."""
    return re.findall(r"^  (\S+)", _output("list").partition("\nData sets")[2], re.MULTILINE)


def load(name: str) -> pd.DataFrame:
    """A public set, whose last column is `target`. Unnamed inputs are `x1`, `x2` and so on.

    It comes from the folder $KERNSIEVE_DATA, or else from the cache of `kernsieve fetch`, which
    downloads it if need be. Either way its SHA-256 is checked. An unknown name raises ValueError,
    and a failed download RuntimeError.
    """
    header, *lines = _output("fetch", "--csv", "--", name).splitlines()
    return pd.DataFrame(np.loadtxt(lines, delimiter=",", ndmin=2), columns=header.split(","))


def houses(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Synthetic sales of houses, with numbers, text, dates and gaps. The target is `price`.

    The price, in thousands, grows with the `area` and falls with the `distance` from the centre.
    It depends on the `kind`, is lowest at an `age` of 50 years, and rises by 4% for each year of
    the date `sold`. The colour of the `door` has no effect. The noise is 5% of the price, and 3% of
    the ages are missing.
    """
    random = np.random.default_rng(seed)
    kind = random.choice(3, rows, p=[0.4, 0.35, 0.25])
    area = np.round(np.array([65, 100, 150])[kind] * random.lognormal(0, 0.25, rows))
    distance, age = random.uniform(0.5, 20, rows).round(1), random.integers(0, 101, rows)
    days = random.integers(0, 4 * 365, rows)
    price = 7 * area**0.8 * np.array([0.9, 1, 1.2])[kind] * (0.7 + np.exp(-distance / 5))
    price *= (1 - 0.25 * np.exp(-(((age - 50) / 25) ** 2))) * 1.04 ** (days / 365)
    return pd.DataFrame(
        {
            "area": area,
            "kind": np.array(["flat", "terraced", "detached"])[kind],
            "distance": distance,
            "age": np.where(random.random(rows) < 0.03, np.nan, age),
            "door": random.choice(["red", "green", "blue"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "price": np.round(price * random.lognormal(0, 0.05, rows), 1),
        }
    )


def terrain(rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """A synthetic survey of hills: the `height` in metres at random places `east` and `north`.

    The places lie in a square of 10 km, and the noise is 1 m. Every seed surveys the same hills,
    which are a sum of waves from 700 m to 12 km long.
    """
    hills = np.random.default_rng(0)
    lengths = np.geomspace(0.7, 12, 120)
    angles, phases = hills.uniform(0, 2 * np.pi, (2, len(lengths)))
    waves = 2 * np.pi / lengths * np.array([np.cos(angles), np.sin(angles)])
    random = np.random.default_rng([seed, 1])
    places = random.uniform(0, 10, (rows, 2)).round(3)
    height = 600 + np.cos(places @ waves + phases) @ (1.5 * lengths**1.3)
    height += random.normal(0, 1, rows)
    return pd.DataFrame({"east": places[:, 0], "north": places[:, 1], "height": height.round(1)})


def demand(days: int = 70, seed: int = 0) -> pd.DataFrame:
    """A synthetic town's hourly `demand` for electricity, in MW, with its `time` and `temperature`.

    The demand peaks each morning and evening, is lower at weekends, and rises in the cold. Its
    noise is about 1 MW, and lasts for a few hours.
    """
    random = np.random.default_rng(seed)
    time = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    hour, is_weekday = time.hour.to_numpy(), time.day_of_week.to_numpy() < 5

    def wander(hours: int) -> pd.Series:
        """Noise of unit variance, which forgets its past over so many hours."""
        steps = np.append(0, random.normal(0, np.sqrt(2 * hours - 1), len(time)))
        return pd.Series(steps).ewm(alpha=1 / hours, adjust=False).mean()[1:]

    temperature = 8 - 3 * np.cos(2 * np.pi * (hour - 3) / 24) + 4 * wander(100).to_numpy()
    morning, noon, evening = (np.exp(-(((hour - at) / 3) ** 2)) for at in (8, 13, 18))
    use = 50 + np.where(is_weekday, 25 * morning + 15 * noon, 12 * noon) + 28 * evening
    use += 1.2 * np.logaddexp(0, 14 - temperature) + wander(3).to_numpy()
    return pd.DataFrame({"time": time, "temperature": temperature.round(1), "demand": use.round(1)})
