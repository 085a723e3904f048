"""Durations, zones, declared dates and the order of a series."""

import numpy as np
import pandas as pd
import pytest
from harness import complaint, kernsieve, sets
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict, rows_after_the_first, study, write

Y = np.arange(60) / 10
SECONDS = np.arange(60) * 3517 % 200003


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def refusal(*words, **options):
    return complaint(kernsieve(*words, status=2, **options))


@pytest.mark.parametrize(
    "spell",
    [
        lambda s: f"{s // 60}:{s % 60:02d}",
        lambda s: f"{s // 3600}:{s // 60 % 60:02d}:{s % 60:02d}.0".removeprefix("0:"),
        lambda s: f"{s // 60}:{s % 60:02d}" if s >= 4000 else str(s),
        lambda s: str(pd.Timedelta(seconds=s)),
        lambda s: str(pd.Timedelta(seconds=s).to_pytimedelta()),
    ],
    ids=["minutes", "hours", "some plain", "pandas", "python"],
)
def test_durations_are_seconds(lab, spell):
    cells = [spell(int(s)) for s in SECONDS]
    found = rows_after_the_first(lab, table(a=cells, y=cells[::-1]))
    assert_array_equal(found, np.c_[SECONDS, SECONDS[::-1]][1:])
    assert "Durations, in seconds: a, y" in lab.done.stderr


def test_a_target_is_no_time_of_day(lab):
    found = rows_after_the_first(lab, table(x=[0, 1, 2], y=["19:31", "2:15:25", "20:00"]))
    assert_array_equal(found[:, -1], [8125, 1200])


def test_a_word_among_durations_is_the_cell_at_fault(lab):
    text = table(a=["41:33", "38:13", "DNF", "N/A", "39:00"], y=range(5))
    assert "'DNF' is not a number" in refusal("fit", write(lab, text), "-o", lab.path())


def test_signs_and_fractions(lab):
    cells = ["0:00", "-1:30", "1:23.25", "-1 days +23:59:00", "2 days"]
    assert rows_after_the_first(lab, table(a=cells, y=0))[:, 0].tolist() == [
        -90,
        83.25,
        -60,
        172800,
    ]


def test_a_model_of_durations_takes_short_ones_as_durations(lab):
    model = fit(lab, table(a=[f"{s // 60}:{s % 60:02d}" for s in SECONDS], y=SECONDS))
    assert_allclose(np.array(predict(lab, model, "a\n12:30\n750\n"), float), 750, rtol=1e-6)
    stray = table(a=["soon", *(f"{s // 60}:{s % 60:02d}" for s in SECONDS[1:])], y=Y)
    assert "line 2" in lab.refusal(study(lab, stray))


ZONED = pd.date_range("2023-01-01", periods=60, freq="7h", tz="America/New_York")


def saved(lab, form, times):
    frame, path = pd.DataFrame({"t": times, "y": Y}), lab.path(".data")
    if form == "csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_hdf(path, key="frame", format=form)
    return path


@pytest.mark.parametrize("form", ["csv", "fixed", "table"])
def test_zoned_and_naive_times_do_not_mix(lab, form):
    for own, other in (ZONED, ZONED.tz_localize(None)), (ZONED.tz_localize(None), ZONED):
        model = fit(lab, saved(lab, form, own), learner="krls")
        same = own.tz_convert("UTC") if own.tz else own
        expected = kernsieve("predict", model, saved(lab, form, own)).stdout
        assert kernsieve("predict", model, saved(lab, "csv", same)).stdout == expected
        assert "offset from UTC" in refusal("predict", model, saved(lab, form, other))


def test_nor_within_one_column(lab):
    cells = [*map(str, ZONED[:59]), "2023-03-01 10:00"]
    assert "line 61" in lab.refusal(study(lab, table(t=cells, y=Y)))


@pytest.mark.parametrize(
    ("pattern", "form"),
    [
        ("yyyyMMdd", "%Y%m%d"),
        ("yyMMddHH", "%y%m%d%H"),
        ("dd/MM/yyyy", "%d/%m/%Y"),
        ("MM/dd/yyyy", "%m/%d/%Y"),
        ("yyyy-MM-dd'T'HH:mm:ss'Z'", "%Y-%m-%dT%H:%M:%SZ"),
        ("EEE d MMM yyyy 'at' hh.mm a", "%a %d %b %Y at %I.%M %p"),
    ],
)
def test_arff_dates_follow_their_declared_format(lab, pattern, form):
    days = pd.to_datetime([f"{2000 + i}-{1 + i % 12}-{1 + i % 11}" for i in range(60)])
    head = f'@relation r\n@attribute t date "{pattern}"\n@attribute y real\n@data\n'
    rows = "".join(f"'{day.strftime(form)}',{y}\n" for day, y in zip(days, Y, strict=True))
    assert_array_equal(
        rows_after_the_first(lab, head + rows), rows_after_the_first(lab, table(t=days, y=Y))
    )
    assert "date format" in lab.refusal(study(lab, f"{head}{rows}20201399,1\n"))


@pytest.mark.filterwarnings("ignore:Period.*B")
@pytest.mark.parametrize(
    "unit", ["Y", "Y-JUN", "Q", "Q-FEB", "M", "W", "W-WED", "B", "D", "2h", "s"]
)
def test_periods_are_their_first_moments(lab, unit):
    periods = pd.Series(pd.period_range("1969-12-20", periods=60, freq=unit)).mask(Y == 0.5)
    expected = rows_after_the_first(lab, table(t=periods.dt.start_time, y=Y))
    for form in "fixed", "table":
        assert_array_equal(rows_after_the_first(lab, saved(lab, form, periods)), expected)


DAYS = pd.date_range("2022-01-01", periods=60)
SERIES = {"embed": 3, "learner": "krls", "sigma": 1}


@pytest.mark.parametrize("order", [np.arange(60)[::-1], np.random.default_rng(0).permutation(60)])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%m/%d/%Y"])
def test_a_series_must_run_from_oldest_to_newest(lab, order, form):
    rising, falling = (table(date=DAYS[at].strftime(form), y=Y[at]) for at in (slice(60), order))
    path = write(lab, falling)
    for said in (
        refusal("fit", path, "-o", lab.path(), *sets(SERIES)),
        refusal("predict", fit(lab, rising, **SERIES), path),
        refusal("stream", *sets(SERIES), input=falling),
        lab.refusal(study(lab, path, embed=3)),
    ):
        assert "'date'" in said and "oldest to newest" in said
    fit(lab, path, ignore="date", **SERIES)


def test_so_must_its_index(lab):
    rising = pd.Series(Y, DAYS, name="y")
    path = write(lab, rising[::-1].to_csv())
    model = fit(lab, rising.to_csv(), **SERIES)
    for said in (
        refusal("fit", path, "-o", lab.path(), *sets(SERIES)),
        refusal("predict", model, path),
    ):
        assert "the index" in said and "oldest to newest" in said


@pytest.mark.parametrize(
    "columns",
    [
        {"date": np.tile(DAYS[:20], 3)},
        {"clock": [f"{23 - i % 24}:00" for i in range(60)]},
        {"born": DAYS[::-1], "date": DAYS},
    ],
    ids=["three series in turn", "no dates", "another column rises"],
)
def test_dates_that_do_not_show_a_wrong_order(lab, columns):
    text = table(**columns, y=Y)
    model = fit(lab, text, **SERIES)
    assert predict(lab, model, text) == predict(lab, model, table(y=Y))
