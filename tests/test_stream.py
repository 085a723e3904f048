"""A stream that is given no settings."""

import json
import re
import subprocess
import time
import unicodedata

import numpy as np
import oracles
import pytest
import schema
from harness import command, complaint, kernsieve, read, sets
from numpy.testing import assert_allclose


def text_of(*columns):
    return "".join(
        ",".join("NA" if np.isnan(v) else repr(v) for v in row) + "\n"
        for row in np.column_stack(columns).tolist()
    )


def stream(text, *words, **settings):
    done = kernsieve("stream", *words, *sets(settings), input=text)
    claimed = re.search(r"learnt: (\S+)\. Predicting .* gives (\S+)", done.stderr)
    return np.array(done.stdout.replace(",", " ").split(), float), claimed and [
        float(claimed[1]),
        float(claimed[2]),
    ]


def rmse(a, b):
    return np.sqrt(np.nanmean((a - b) ** 2))


def temperatures(count):
    random, t = np.random.default_rng(0), np.arange(count)
    return 290 + 5 * np.sin(2 * np.pi * t / 24) + np.cumsum(0.3 * random.normal(size=count))


def baselines(x, y):
    """The mean so far, the last value, and NLMS with a bias."""
    weights, linear = np.zeros(x.shape[1] + 1), []
    for row, target in zip(np.c_[x, np.ones(len(y))], y, strict=True):
        linear.append(weights @ row)
        weights += 0.3 * (target - linear[-1]) * row / (row @ row)
    return np.r_[0, np.cumsum(y)[:-1] / np.arange(1, len(y))], np.r_[0, y[:-1]], np.array(linear)


@pytest.mark.parametrize("learner", ["online_auto", "rff_klms"])
def test_a_table_in_any_units_is_learnt(learner):
    x, y = oracles.wavy(0, 2500, inputs=4)
    x, y = x * [1e4, 1, 1e-3, 50] + 7e5, 300 * y + 1e4
    x[1500::50, 1] = np.nan
    answers, (own, _) = stream("a,b,c,d,y\n" + text_of(x, y), learner=learner)
    assert rmse(answers[1500:], y[1500:]) < 0.2 * y.std()
    assert own == pytest.approx(rmse(answers[1:], y[1:]), rel=1e-5)


def test_a_kernel_learner_begins_with_the_mean():
    x, y = oracles.wavy(0, 40)
    assert_allclose(stream(text_of(x, y), learner="rff_klms")[0][:32], baselines(x, y)[0][:32])


@pytest.mark.parametrize(("best", "name"), [(0, "the mean"), (1, "the last value"), (2, "NLMS")])
def test_the_summary_names_the_best_baseline(best, name):
    x, noise = np.split(np.random.default_rng(0).normal(size=(600, 3)), [2], axis=1)
    y = [noise[:, 0], np.cumsum(noise), x @ [5, 5] + noise[:, 0]][best]
    assert f"{name} gives" in kernsieve("stream", input=text_of(x, y)).stderr
    expected = rmse(baselines(x, y)[best][1:], y[1:])
    assert stream(text_of(x, y))[1][1] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("bends", [False, True])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("change", ["level", "offset", "scale", "wakes", "outlier"])
def test_it_is_back_at_the_noise_soon_after_a_shift(change, column, bends):
    random, late = np.random.default_rng(7), np.arange(3200) >= 1500
    x = random.normal(size=(3200, 2))
    x[:, column] *= {"scale": 1 + 19 * late, "wakes": late}.get(change, 1)
    a = x[:, 0] / (1 + 19 * late * ((change, column) == ("scale", 0)))
    y = (2 * np.sin(2 * a) if bends else a) + 3 * x[:, 1] + 0.1 * random.normal(size=3200)
    x[:, column] += 50 * late * (change == "offset")
    y += [10, 1000][column] * late * (change == "level")
    [y, x[:, 1]][column][1500] -= 9999 * (change == "outlier")
    assert rmse(stream(text_of(x, y))[0][3000:], y[3000:]) < 0.2


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 27, 34])
def test_a_linear_law_is_followed_through_the_shift_itself(seed):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, 3000))
    b = np.r_[b[:1500], b[1500:] + 50 if seed % 2 else b[1500:] * 20]
    x, y = np.c_[a, b], a + 3 * b + 0.1 * noise
    best = min(rmse(guesses[500:], y[500:]) for guesses in baselines(x, y))
    assert rmse(stream(text_of(x, y))[0][500:], y[500:]) < 1.02 * best


@pytest.mark.parametrize("inputs", [2, 10])
@pytest.mark.parametrize("factor", [10, 100])
def test_a_target_that_changes_its_scale_is_followed_sooner_than_by_nlms(factor, inputs):
    x, noise = np.split(np.random.default_rng(1).normal(size=(3000, inputs + 1)), [inputs], axis=1)
    y = (x[:, 0] + 3 * x[:, 1] + 0.1 * noise[:, 0]) * np.repeat([1, factor], 1500)
    assert rmse(stream(text_of(x, y))[0][500:], y[500:]) < rmse(baselines(x, y)[2][500:], y[500:])


@pytest.mark.parametrize("lasts", [True, False])
def test_it_learns_whether_surprises_last(lasts):
    x, noise = np.split(np.random.default_rng(0).normal(size=(5000, 3)), [2], axis=1)
    jumps = 1000 * (np.arange(5000) % 500 == 499)
    y = x[:, 0] + 0.1 * noise[:, 0] + (np.cumsum(jumps) if lasts else jumps)
    errors = (stream(text_of(x, y))[0] - y)[2000::500]  # on the row after each later surprise
    assert np.sqrt(np.mean(errors**2)) < 0.3 * 1000


@pytest.mark.parametrize("marker", [-9999, 1e9, 9.97e36])
def test_a_bad_first_row_is_forgotten(marker):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2000))
    y = a + np.sin(b) + 0.1 * noise
    a[0], y[0] = np.nan, marker
    assert rmse(stream(text_of(a + 1e4, b, y))[0][1500:], y[1500:]) < 0.2


TARGETS = {
    "noise": lambda x, e: e,
    "walk": lambda x, e: np.cumsum(e),
    "rare": lambda x, e: (e > 1.9) * e**2,
    "skewed": lambda x, e: np.exp(1.5 * e),
    "steps": lambda x, e: np.repeat(e[:50], 100),
    "switches": lambda x, e: np.repeat(np.arange(25) % 2, 200) + 0.003 * e,
    "exact": lambda x, e: x.sum(axis=1) + 1e-4 * e,
    "drift": lambda x, e: (x * np.cumsum(0.05 * x[::-1], axis=0)).sum(axis=1) + 0.1 * e,
}


@pytest.mark.parametrize(
    ("kind", "inputs"), [*((kind, 5) for kind in TARGETS), ("noise", 300), ("drift", 300)]
)
def test_it_keeps_up_with_the_best_baseline(kind, inputs):
    random = np.random.default_rng(3)
    x = random.normal(size=(5000, inputs)).round(3)
    y = TARGETS[kind](x, random.normal(size=5000))
    best = min(rmse(guesses[500:], y[500:]) for guesses in baselines(x, y))
    assert rmse(stream(text_of(x, y))[0][500:], y[500:]) < 1.02 * best


def test_a_forecast_for_several_steps_knows_only_the_past():
    """No forecast of a random walk beats its last value, and no later value may change one."""
    walk = np.cumsum(np.random.default_rng(0).normal(size=3000))
    _, (own, baseline) = stream("v\n" + text_of(walk), embed=3, horizon=12)
    assert baseline == pytest.approx(rmse(walk[2:-12], walk[14:]), rel=1e-5)
    assert 0.97 * baseline < own < 1.02 * baseline
    walks = walk, walk + 100 * (np.arange(3000) >= 2000)
    before, after = (
        stream("v\n" + text_of(each), "--interval", 0.9, embed=3, horizon=12)[0].reshape(-1, 3)
        for each in walks
    )
    assert np.flatnonzero((before != after).any(axis=1)[100:])[0] + 100 == 2012


@pytest.mark.parametrize("settings", [{}, {"embed": 4}], ids=str)
@pytest.mark.parametrize("rows", [[700], [700, 702]], ids=str)
def test_intervals_forget_outliers(rows, settings):
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    y[rows] = 1e30
    _, low, high = stream(text_of(x, y), "--interval", 0.9, **settings)[0].reshape(-1, 3).T
    assert np.median((high - low)[800:]) < 2 * np.median((high - low)[500:700])


def test_intervals_come_back_after_a_flat_spell():
    x, y = np.random.default_rng(0).normal(size=(2, 4400))
    y[1:4000] = 0
    _, low, high = stream(text_of(x, y), "--interval", 0.9)[0].reshape(-1, 3).T
    assert 0.8 < ((low <= y) & (y <= high))[4100:].mean() < 0.98


@pytest.mark.parametrize("level", [0.5, 0.7, 0.9, 0.99])
@pytest.mark.parametrize("learner", ["online_auto", "rff_klms"])
def test_intervals_hold_their_share_as_the_noise_changes(learner, level):
    random = np.random.default_rng(0)
    x = random.normal(size=(6000, 2))
    y = x[:, 0] + np.repeat([0.1, 3, 0.3], 2000) * random.standard_t(3, 6000)
    answers, _ = stream(text_of(x, y), "--interval", level, learner=learner)
    _, low, high = answers.reshape(-1, 3).T
    held = ((low <= y) & (y <= high)).reshape(3, -1)[:, 100:].mean(axis=1)
    assert_allclose(held, level, atol=0.07 * np.sqrt(level * (1 - level)))
    assert np.median((high - low)[2000:4000]) > 5 * np.median((high - low)[4000:])


def test_probabilities_are_near_the_true_ones():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 2))
    odds = np.exp(2 * np.c_[x, 0 * x[:, 0]])
    truth = odds / odds.sum(axis=1, keepdims=True)
    y = (random.uniform(size=(4000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    answers = stream(text_of(x, y), "--probabilities", labels="[0,1,2]")[0].reshape(-1, 4)
    assert_allclose(answers[0, 1:], 1 / 3)
    assert (answers[:, 0] == answers[:, 1:].argmax(axis=1)).all()
    assert (truth * np.log(truth / answers[:, 1:])).sum(axis=1)[2000:].mean() < 0.03


def shop(count):
    random, days = np.random.default_rng(0), np.datetime64("2021-03-01") + np.arange(count)
    towns, x = random.integers(12, size=count), random.normal(size=count)
    y = random.normal(size=12)[towns] + x + 2 * np.sin(2 * np.pi * np.arange(count) / 7)
    y += 0.1 * random.normal(size=count)
    names = [f"Zürich {chr(97 + town)}" for town in towns]
    return [f"{','.join(map(str, row))}\n" for row in zip(days, names, x, y, strict=True)], y


def test_a_new_stream_takes_text_and_dates(lab):
    (lines, y), model = shop(1500), lab.path(".h5")
    answers, _ = stream("day,town,x,y\n" + "".join(lines))
    assert rmse(answers[1000:], y[1000:]) < 0.13
    stream("day,town,x,y\n" + "".join(lines[:700]), "-o", model)
    decomposed = unicodedata.normalize("NFD", "".join(lines[700:]))
    assert stream(decomposed, "--model", model)[0].tobytes() == answers[700:].tobytes()
    assert "any text" in kernsieve("info", model).stdout
    about = json.loads(kernsieve("info", model, "--json").stdout)
    assert {each["name"] for each in about["main_inputs"]} == {"day", "x"}


def test_a_column_of_text_and_numbers_must_be_declared(lab):
    text, model = "x,y\nERR,1\n0.5,2\n", lab.path(".h5")
    assert "began with text" in complaint(kernsieve("stream", input=text, status=2))
    other = ("--set", "categorical=[k]")
    assert "began with text" in complaint(
        kernsieve("stream", *other, input="k,x,y\na,ERR,1\nb,0.5,2\n", status=2)
    )
    assert len(stream(text, missing_value="ERR")[0]) == 2
    assert len(stream(text, "-o", model, categorical="[x]")[0]) == 2
    assert json.loads(kernsieve("info", model, "--json").stdout)["main_inputs"] == []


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
    answers, _ = stream("v\n" + text_of(values), embed=24)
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
        {},
        {"embed": 3, "horizon": 7},
        {"targets": "[b,y]"},
        {"features": 50},
        {"embed": 3, "horizon": 2, "learner": "qklms"},
        {"learner": "krls", "log": "y"},
    ],
)
def test_a_save_and_a_load_change_no_bit(lab, settings):
    x, y = oracles.wavy(0, 1100, inputs=2)
    y[5::19] = np.nan
    lines, model = text_of(x, y + 5).splitlines(keepends=True), lab.path(".h5")
    bars = ("--interval", 0.8)
    chooses = "features" in settings or "learner" in settings
    expected, _ = stream("a,b,y\n" + "".join(lines), *bars, **settings)
    found = [stream("a,b,y\n" + "".join(lines[:2]), "-o", model, *bars, **settings)[0]]
    for first, end in [(2, 20), (20, 200), (200, 1095), (1095, 1100)]:
        schema.check(model, "model")
        assert ("state/first_rows_count" in read(model)) == (chooses and first < 1095)
        found.append(stream("".join(lines[first:end]), "--model", model, "-o", model, *bars)[0])
    assert np.concatenate(found).tobytes() == expected.tobytes()


def test_a_learner_that_finds_its_own_step_keeps_it_and_stays_stable():
    x = np.random.default_rng(0).uniform(-1, 1, (6000, 6))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * np.random.default_rng(1).normal(size=6000)
    done = kernsieve("stream", "--set", "learner=l1_klms", input=text_of(x, y))
    assert "step_size" not in done.stderr
    assert rmse(np.array(done.stdout.split(), float)[5000:], y[5000:]) < 0.5 * y.std()


def test_a_given_step_is_held_fixed():
    text = text_of(*oracles.wavy(0, 40))
    assert "step_size" in kernsieve("stream", "--set", "features=50", input=text).stderr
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
