"""A stream that is given no settings."""

import re
import subprocess
import time

import numpy as np
import oracles
import pytest
import schema
from harness import command, kernsieve, read, sets
from numpy.testing import assert_allclose


def text_of(*columns):
    return "".join(
        ",".join("NA" if np.isnan(v) else repr(v) for v in row) + "\n"
        for row in np.column_stack(columns).tolist()
    )


def stream(text, *words, **settings):
    done = kernsieve("stream", *words, *sets(settings), input=text)
    claimed = re.search(r"learnt: (\S+)\. Predicting .* gives (\S+)", done.stderr)
    return np.array(done.stdout.split(), float), claimed and [float(claimed[1]), float(claimed[2])]


def rmse(a, b):
    return np.sqrt(np.nanmean((a - b) ** 2))


def temperatures(count):
    random, t = np.random.default_rng(0), np.arange(count)
    return 290 + 5 * np.sin(2 * np.pi * t / 24) + np.cumsum(0.3 * random.normal(size=count))


def test_a_table_in_any_units_is_learnt():
    x, y = oracles.wavy(0, 2500, inputs=4)
    x, y = x * [1e4, 1, 1e-3, 50] + 7e5, 300 * y + 1e4
    x[1500::50, 1] = np.nan
    answers, (own, baseline) = stream("a,b,c,d,y\n" + text_of(x, y))
    means = np.r_[0, np.cumsum(y)[:-1] / np.arange(1, len(y))]
    assert_allclose(answers[:32], means[:32])
    assert rmse(answers[1500:], y[1500:]) < 0.2 * y.std()
    assert [own, baseline] == pytest.approx(
        [rmse(answers[1:], y[1:]), rmse(means[1:], y[1:])], rel=1e-5
    )


def test_noise_gets_about_the_mean():
    random = np.random.default_rng(0)
    _, (own, baseline) = stream(text_of(random.normal(size=(1500, 4))))
    assert own < 1.03 * baseline


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_series_beats_its_last_value_and_rides_through_gaps(gaps):
    truth = temperatures(3000)
    values = np.where(np.random.default_rng(1).uniform(size=3000) < gaps, np.nan, truth)
    answers, (own, baseline) = stream("t\n" + text_of(values), embed=24)
    assert np.isfinite(answers[1:]).all()
    assert_allclose(answers[1:3], values[:2])
    assert rmse(answers[1:], truth[1:]) < 0.5 * rmse(truth[:-1], truth[1:])
    assert own < 0.5 * baseline


@pytest.mark.parametrize("change", ["drift", "jump", "marker"])
def test_it_recovers_from_what_its_first_rows_did_not_show(change):
    t = np.arange(3000)
    values = 5 * np.sin(2 * np.pi * t / 24) + 0.2 * np.random.default_rng(0).normal(size=3000)
    values += {
        "drift": 0.02 * np.maximum(t - 1500, 0),
        "jump": 40 * (t > 1500),
        "marker": -9999 * (t == 1500),
    }[change]
    answers, _ = stream("v\n" + text_of(values), embed=24, features=100)
    assert rmse(answers[1700:], values[1700:]) < 0.8 * rmse(values[1699:-1], values[1700:])


def test_the_air_quality_temperatures(data):
    text = (data / "../inputs/AirQualityUCI.csv").read_text()
    _, (own, baseline) = stream(text, embed=24, target="T", missing_value=-200)
    assert own < 0.8 * baseline
    assert own < 1.2


def test_a_classifier_adapts():
    x = np.random.default_rng(0).normal(size=(1500, 2))
    _, (own, baseline) = stream(text_of(1000 * x, np.hypot(*x.T) > 1.2), labels="[0,1]")
    assert own < 0.3 * baseline


@pytest.mark.parametrize(
    "settings",
    [
        {"features": 50},
        {"embed": 3, "horizon": 2, "learner": "qklms"},
        {"learner": "krls", "log": "y"},
    ],
)
def test_a_save_and_a_load_change_no_bit(lab, settings):
    x, y = oracles.wavy(0, 1100, inputs=2)
    y[5::19] = np.nan
    lines, model = text_of(x, y + 5).splitlines(keepends=True), lab.path(".h5")
    expected, _ = stream("a,b,y\n" + "".join(lines), **settings)
    found = [stream("a,b,y\n" + "".join(lines[:2]), "-o", model, **settings)[0]]
    for first, end in [(2, 20), (20, 200), (200, 1095), (1095, 1100)]:
        schema.check(model, "model")
        assert ("state/first_rows_count" in read(model)) == (first < 1095)
        found.append(stream("".join(lines[first:end]), "--model", model, "-o", model)[0])
    assert np.concatenate(found).tobytes() == expected.tobytes()


def test_a_given_step_is_held_fixed():
    text = text_of(*oracles.wavy(0, 40))
    assert "step_size" in kernsieve("stream", input=text).stderr
    assert "step_size" not in kernsieve("stream", "--set", "step_size=0.4", input=text).stderr


def test_it_saves_while_it_waits_and_so_survives_a_kill(lab):
    model, text = lab.path(".h5"), text_of(*oracles.wavy(0, 60))
    with subprocess.Popen(
        command("stream", "-o", model), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as process:
        process.stdin.write(text)
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not model.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    assert read(model)["state/steps"] == 60
