"""Lags of a series, given and found, and the error bars of forecasts that build on forecasts."""

import io
import pickle
import re

import numpy as np
import pytest
from fits import normal, rmse
from harness import complaint, kernsieve, sets
from kernsieve import Regressor, datasets, load
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import norm
from table_files import answers, columns_file, fit, rows_after_the_first, study

pytestmark = pytest.mark.filterwarnings("ignore::kernsieve.ExtrapolationWarning")
KRLS = {"learner": "krls", "sigma": 2}


def past(values, lag):
    return np.append(np.full(lag, np.nan), values[: len(values) - lag])


def ahead(values, steps):
    return np.append(values, np.full(steps, np.nan))


def weeks(count, seed=0):
    """Hours, with a shape for the day, another for the week, and noise that lasts for hours."""
    cycles = np.resize(normal(1, 24), 168 * count) + np.resize(normal(2, 168), 168 * count) / 2
    return cycles + lfilter([0.2], [1, -0.7], normal(seed + 3, 168 * count))


def lags_in(text):
    return [int(lag) for lag in re.search(r"Lags: ([\d, ]*\d)", text)[1].split(",")]


def found_lags(values, **settings):
    return lags_in("\n".join(Regressor("lms", embed="auto", **settings).fit(values).notes_))


def test_a_study_takes_the_rows_at_the_lags_and_a_gap_between_them_costs_none(lab):
    y = normal(0, 60)
    y[[20, 41]] = np.nan
    rows = np.column_stack([past(y, 12), past(y, 3), past(y, 2), y])
    found = rows_after_the_first(lab, columns_file(lab, y=y), lags=[3, 12, 2, 3])
    assert_array_equal(found, rows[~np.isnan(rows).any(axis=1)][1:])


@pytest.mark.parametrize(
    ("settings", "lags"),
    [({}, [7, 2]), ({"exogenous_delay": 0}, [5, 0]), ({"exogenous_lags": 3}, [4, 3, 2])],
)
def test_exogenous_columns_follow_the_lags(lab, settings, lags):
    u, y = normal(0, 2, 40)
    table = columns_file(lab, u=u, y=y)
    found = rows_after_the_first(lab, table, lags=[2, 7], exogenous=["u"], **settings)
    columns = [*(past(u, lag) for lag in lags), past(y, 7), past(y, 2), y]
    assert_array_equal(found, np.column_stack(columns)[8:])


def test_lags_in_turn_are_embed_and_horizon_in_a_fit_and_in_a_stream(lab):
    table = columns_file(lab, y=weeks(1))
    ways = {"lags": "[2,3,4]"}, {"embed": 3, "horizon": 2}
    assert_array_equal(*(answers(lab, fit(lab, table, **way), table)["prediction"] for way in ways))
    first, second = (kernsieve("stream", *sets(way), input=table.read_text()) for way in ways)
    assert first.stdout == second.stdout


def test_a_stream_repeats_a_season_that_its_lags_reach():
    y = np.resize(normal(0, 30), 900)
    text = "y\n" + "\n".join(map(str, y))
    done = kernsieve("stream", *sets({"lags": "[1,30]", "learner": "rls"}), input=text)
    assert_allclose(np.loadtxt(io.StringIO(done.stdout))[-100:], y[-100:], atol=0.01)


@pytest.mark.parametrize("settings", [{"lags": [1, 2, 24]}, {"embed": "auto"}])
def test_python_and_the_command_save_the_same_forecaster(lab, settings):
    y = weeks(2)
    expected = Regressor(**KRLS, **settings).fit(y)
    loaded = load(fit(lab, columns_file(lab, y=y), **KRLS, **settings))
    assert settings.items() <= loaded.get_params().items()
    forecasts = expected.predict(ahead(y, 30))
    assert np.isfinite(forecasts[-30:]).all()
    for model in (loaded, pickle.loads(pickle.dumps(expected))):
        assert_array_equal(model.predict(ahead(y, 30)), forecasts)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lags": "[0,1]"}, "lags is '0', but must be a list of numbers >= 1"),
        ({"lags": "[1,week]"}, "lags is 'week'"),
        ({"lags": "[1,2.5]"}, "lags lists 2.5, but steps are whole numbers"),
        ({"lags": "[1,500]"}, "too few for embed and horizon, or for lags"),
        ({"lags": 1, "embed": 2}, "either embed or lags"),
        ({"lags": 1, "embed": "auto"}, "either embed or lags"),
        ({"lags": 1, "horizon": 2}, "lags cannot go with horizon"),
        ({"lags": 1, "folds": 2}, "folds cannot go with lags"),
        ({"lags": 1, "shuffle": True}, "never shuffled"),
        ({"embed": "all"}, "<= 10000, auto, or none"),
    ],
)
def test_bad_lags_are_refused(lab, settings, words):
    table = columns_file(lab, y=weeks(1))
    done = kernsieve("fit", table, "-o", lab.path(".h5"), *sets(settings), status=2)
    assert words in complaint(done)


def test_a_new_stream_cannot_find_its_lags_but_a_fitted_one_goes_on(lab):
    done = kernsieve("stream", "--set", "embed=auto", input="1\n2\n3\n", status=2)
    assert "leave out embed=auto" in complaint(done)
    y = weeks(3)
    with pytest.raises(ValueError, match="leave out embed=auto"):
        Regressor("krls", embed="auto").partial_fit(y)
    model = Regressor("rls", embed="auto").fit(y[:400])
    before = model.predict(y)[-1]
    assert model.partial_fit(y[400:]).predict(y)[-1] != before


def test_auto_finds_the_week_and_beats_repeating_it(lab):
    y = weeks(15)
    model = fit(lab, columns_file(lab, y=y[:-168]), embed="auto")
    assert 168 in lags_in(lab.done.stderr)
    forecasts = answers(lab, model, columns_file(lab, y=ahead(y[:-168], 168)))["prediction"]
    assert rmse(forecasts[-168:], y[-168:]) < 0.95 * rmse(y[-336:-168], y[-168:])


def plain_recursion(model, y, steps):
    """The first forecast after a reading is the model's own."""
    for _ in range(steps):
        y = np.append(y, model.predict(ahead(y, 1))[-1])
    return y[-steps:]


def months(count, seed=0):
    return 10 + np.resize(normal(1, 12), count) + 0.3 * normal(seed + 2, count)


@pytest.mark.parametrize("is_logged", [False, True])
def test_a_model_that_forecasts_badly_gives_way_to_the_repeat(is_logged):
    y = 50 + (np.cumsum(normal(0, 20, 12), axis=0) + 10 * normal(1, 12)).ravel()
    model = Regressor("lms", step_size=1e-6, embed="auto", log=["1"] if is_logged else None).fit(y)
    own, repeat = plain_recursion(model, y, 30), np.resize(y[-12:], 30)
    assert rmse(model.predict(ahead(y, 30))[-29:], repeat[1:]) < 0.3 * rmse(own[1:], repeat[1:])


def test_a_model_that_forecasts_well_keeps_its_forecasts():
    y = months(240) + 0.5 * np.arange(240)
    model = Regressor(embed="auto").fit(y)
    own, repeat = plain_recursion(model, y, 12), y[-12:]
    shares = (model.predict(ahead(y, 12))[-12:] - own) / (repeat - own)
    assert_allclose(shares[0], 0, atol=1e-9)
    assert ((shares[1:] > 0) & (shares[1:] < 0.02)).all()


@pytest.mark.parametrize("settings", [{"embed": 12}, {"lags": [1, 12]}])
def test_given_lags_are_not_averaged_with_the_repeat(settings):
    y = months(120)
    model = Regressor(**KRLS, **settings).fit(y)
    assert_allclose(model.predict(ahead(y, 14))[-14:], plain_recursion(model, y, 14))


def test_a_studys_model_forecasts_as_that_of_fit(lab):
    y = months(200)
    table = columns_file(lab, y=y)
    problem = {"name": "table", "file": table.name, "embed": "auto", "train": 0.9}
    lab.run({"problem": problem, "learners": "rls", "record": {"models": True}})
    (kept,) = table.parent.rglob("config_0.h5")
    fitted = fit(lab, table, learner="rls", embed="auto", train=0.9)
    assert_allclose(*(load(path).predict(ahead(y, 20))[-20:] for path in (kept, fitted)))


def test_intervals_allow_for_errors_that_last():
    """A smooth level is easy one step ahead, and its errors are far from independent."""
    level = lfilter([0.002], np.poly([0.95] * 3), normal(0, 6000))
    y = 30 * np.resize(normal(1, 24), 6000) + level + 0.05 * normal(2, 6000)
    model = Regressor("rls", embed="auto").fit(y[:2000])
    held = []
    for origin in range(2000, 5900, 100):
        low, high = model.predict_interval(ahead(y[:origin], 24), 0.9)
        held.append(low[-1] <= y[origin + 23] <= high[-1])
    assert np.mean(held) > 0.8


@pytest.mark.filterwarnings("ignore:Rows left out for an outlier")
@pytest.mark.parametrize("place", [100, 250])
def test_a_spike_hides_no_season(place):
    y = months(330)
    y[place] = 1e6
    model = Regressor(embed="auto").fit(y[:-12])
    assert rmse(model.predict(ahead(y[:-12], 12))[-12:], y[-12:]) < 0.6
    low, high = model.predict_interval(ahead(y[:-12], 12), 0.9)
    assert (high - low)[-12:].max() < 10


def test_the_repeat_stays_where_nothing_can_beat_it():
    walks = np.cumsum(normal(0, 60, 12), axis=0) + 10 * normal(1, 12)
    assert found_lags(walks.ravel()) == [12]


def test_lags_that_reach_a_season_never_give_the_last_value_alone():
    walks = np.cumsum(normal(0, 5, 300), axis=1)
    for lags, may in (([1, 2], True), ([1, 24], False)):
        assert any("last value" in Regressor(lags=lags).fit(y).choice_ for y in walks) == may


def test_a_chance_echo_does_not_replace_the_latest_values():
    x = np.tile([1.0, 1, 20], (1500, 1))
    for t in range(1, len(x)):  # Lorenz's system
        a, b, c = x[t - 1]
        x[t] = x[t - 1] + 0.015 * np.array([10 * (b - a), a * (28 - c) - b, a * b - 8 / 3 * c])
    assert found_lags(x[:, 0])[:2] == [1, 2]


def test_a_series_without_seasons_gets_its_latest_values():
    lags = found_lags(lfilter([1], [1, -1.2, 0.35], normal(0, 3000)))
    assert lags == list(range(1, len(lags) + 1))


def test_a_week_is_found_where_a_wandering_level_makes_the_day_the_better_repeat():
    y = datasets.demand(seed=0).demand.to_numpy()[:-168]
    assert np.var(y[24:] - y[:-24]) < np.var(y[168:] - y[:-168])
    assert any(lag % 168 == 0 for lag in found_lags(y))


def test_found_lags_respect_the_horizon_and_survive_gaps():
    y = weeks(12)
    y[np.random.default_rng(0).random(len(y)) < 0.05] = np.nan
    lags = found_lags(y, horizon=30)
    assert min(lags) >= 30
    assert any(lag % 168 == 0 for lag in lags)


@pytest.mark.parametrize("values", [[1.0, 2, 4], [3.0] * 50], ids=["short", "constant"])
def test_a_series_that_shows_nothing_gets_one_lag(values):
    assert found_lags(np.array(values), scale="none") == [1]


@pytest.mark.parametrize("split", [{"train": 0.25}, {"train": 300}, {"test": 900}])
def test_the_test_rows_have_no_say_in_the_lags(split):
    early, late = np.resize(normal(0, 7), 300), 10 * np.resize(normal(1, 11), 900)
    y = np.append(early, late) + 0.1 * normal(2, 1200)
    assert found_lags(y, **split) == found_lags(y[:300]) != found_lags(y)


def test_a_study_sweeps_over_auto_and_names_its_lags(lab):
    table = columns_file(lab, y=weeks(3))
    lab.run(study(lab, table, embed="auto", train=0.9))
    lags = lags_in(lab.done.stderr)
    errors = [
        lab.run(study(lab, table, train=0.9, **keys))["test_mse"][:, 0, -1]
        for keys in ({"embed": [2, "auto"]}, {"embed": 2}, {"lags": lags})
    ]
    assert_array_equal(errors[0], np.concatenate(errors[1:]))


@pytest.mark.parametrize("is_logged", [False, True])
def test_intervals_widen_as_those_of_a_linear_autoregression(is_logged):
    """The variance after h steps is that of one, times Σ ψ² over the impulse response."""
    poles = np.r_[1, -0.6, np.zeros(4), -0.3]
    y = lfilter([0.1], poles, normal(0, 3000))
    there, back = (np.exp, np.log) if is_logged else (np.array, np.array)
    model = Regressor(lags=[1, 6], log=["1"] if is_logged else None).fit(there(y))
    expected = 0.1 * np.sqrt(np.cumsum(lfilter([1], poles, np.eye(30)[0]) ** 2))
    for level in (0.5, 0.9):
        low, high = back(model.predict_interval(there(ahead(y, 30)), level))[:, -30:]
        assert_allclose((high - low) / 2, norm.ppf((1 + level) / 2) * expected, rtol=0.12)


def test_a_streams_forecasts_of_a_random_walk_widen_as_the_root_of_the_steps():
    y = np.cumsum(normal(0, 2000))
    low, high = Regressor("online_auto", embed=2).partial_fit(y).predict_interval(ahead(y, 16), 0.9)
    widths = (high - low)[-16:]
    assert_allclose(widths, widths[0] * np.sqrt(np.arange(1, 17)), rtol=0.12)


def test_intervals_hold_their_level_at_each_step_of_a_nonlinear_series():
    y = 0.15 * normal(0, 800 + 300 * 6)
    for t in range(1, len(y)):
        y[t] += 1.5 * np.sin(2 * y[t - 1] + 1)
    model = Regressor(embed=1).fit(y[:800])
    truth = y[800:].reshape(-1, 6)
    asked = np.where(np.arange(6) == 0, truth, np.nan)
    low, high = (end.reshape(-1, 6) for end in model.predict_interval(asked.ravel(), 0.9))
    assert_allclose(((low <= truth) & (truth <= high)).mean(axis=0)[1:], 0.9, atol=0.06)


def test_error_bars_depend_only_on_the_rows_that_bear_on_a_forecast(lab):
    y = lfilter([1], [1, -0.8], normal(0, 400))
    model = fit(lab, columns_file(lab, y=y), lags="[1,3]")
    y[100:105] = np.nan
    whole, end = (
        answers(lab, model, columns_file(lab, y=ahead(part, 8)), "--interval", 0.9, "--std")
        for part in (y, y[-3:])
    )
    for name in ("prediction", "low", "high", "std"):
        assert_allclose(whole[name][-8:], end[name][-8:], rtol=1e-9, equal_nan=False)
    assert end["std"][-1] > 1 > end["std"][-8]  # it inherits the earlier noise


def test_a_study_does_not_call_a_trend_without_centres_empty(lab):
    table = columns_file(lab, y=months(120))
    problem = {"name": "table", "file": table.name, "lags": [12, 24]}
    results = lab.run({"problem": problem, "learners": "auto"})
    assert results["support_vectors"][0, 0, -1] == 0
    assert "empty" not in lab.done.stdout
