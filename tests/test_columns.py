"""Columns type themselves, and gaps are filled."""

import unicodedata

import numpy as np
import oracles
import pandas as pd
import pytest
from harness import complaint, kernsieve
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict, rows_after_the_first, study, write

COUNT = 48
X, Y = (values.round(4) for values in oracles.wavy(0, COUNT, inputs=2))
WORDS = np.array(["oak", "elm", "fir tree"] * 16)
ONE_HOT = WORDS[:, None] == np.unique(WORDS)
STAMPS = pd.Timestamp("2019-01-03") + pd.to_timedelta(np.arange(COUNT) * 12661, "min")


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def assert_reads(lab, text, *columns, **settings):
    assert_array_equal(rows_after_the_first(lab, text, **settings), np.column_stack(columns)[1:])


def test_text_with_few_values_is_categorical(lab):
    assert_reads(lab, table(tree=WORDS, a=X[:, 0], y=Y), ONE_HOT, X[:, 0], Y)
    assert "Categories: tree" in lab.done.stderr


def arff(declaration, values, target="real", y=Y):
    head = f"@relation r\n@attribute a real\n@attribute {declaration}\n@attribute y {target}\n"
    return head + "@data\n" + table(a=X[:, 0], k=values, y=y).partition("\n")[2]


@pytest.mark.parametrize("name", ["k ", "k", "'k {'\t", "'k'"])
@pytest.mark.parametrize("last", ["7", "more"])
def test_nominal_numbers_are_categories(lab, name, last):
    values = np.array(["2", "3", last] * 16)
    text = arff(f"{name}{{2, 3, {last}}}", values)
    assert_reads(lab, text, X[:, 0], values[:, None] == np.unique(values), Y)


def test_only_a_declaration_makes_them_so_and_use_overrules_it(lab):
    values = np.arange(COUNT) % 3
    assert_reads(lab, arff("'k {' real % {0,1,2}", values), X[:, 0], values, Y)
    text = arff("k {0,1,2}", values)
    assert_reads(lab, text, X[:, 0], values, Y, use=["k"])


@pytest.mark.parametrize(
    ("kind", "values"),
    [("{0,1,2}", np.arange(COUNT) % 3), ("string", [f"t{i}" for i in range(COUNT)])],
)
def test_each_choice_of_use_has_its_own_key(lab, kind, values):
    names = ["a long name that differs only at its end " + end for end in "12"]
    text = "@relation r\n" + "".join(f"@attribute '{name}' {kind}\n" for name in names)
    text += "@attribute a real\n@attribute y real\n@data\n"
    text += table(j=values, k=values[::-1], a=X[:, 0], y=Y).partition("\n")[2]
    choices = [{}, {"use": names[:1]}, {"use": names[1:]}, {"use": names}]
    assert len({lab.run(study(lab, text, **more))["config_key"][0] for more in choices}) == 4


def test_nominal_numbers_that_never_repeat_are_identifiers(lab):
    values = np.arange(COUNT)
    assert_reads(lab, arff(f"k {{{','.join(map(str, values))}}}", values), X[:, 0], Y)


def test_a_nominal_target_of_numbers_is_classes(lab):
    classes = np.digitize(X[:, 0], [-0.3, 0.3]) + 1
    text = arff("k real", X[:, 1], "{1,2,3}", classes)

    def answers(**settings):
        return set(
            kernsieve("predict", fit(lab, text, **settings), write(lab, text)).stdout.split()
        )

    assert answers() == {"prediction", "1", "2", "3"}
    assert len(answers(task="regression")) > 4


def test_versions_are_no_prices(lab):
    assert rows_after_the_first(lab, table(port=["USB 2.0", "USB 3.0"] * 24, y=Y)).shape[1] == 3


def test_composed_and_decomposed_spellings_are_one_category(lab):
    composed, decomposed = (unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD"))
    cities = [composed, "Bern", decomposed] * 16
    assert rows_after_the_first(lab, table(city=cities, y=Y)).shape == (COUNT - 1, 3)
    model = fit(lab, table(city=[composed, "Bern"] * 24, y=Y), learner="rff_ridge")
    first, second, other = predict(lab, model, table(city=[composed, decomposed, "Bern"]))
    assert first == second != other


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Id", range(COUNT)),
        ("customer_id", range(900, 900 - COUNT, -1)),
        ("PassengerId", range(COUNT)),
        ("remark", [f"seen on day {i} again" for i in range(COUNT)]),
    ],
)
def test_identifiers_are_left_out_unless_used(lab, name, values):
    text = table(**{name: values}, a=X[:, 0], y=Y)
    assert_reads(lab, text, X[:, 0], Y)
    assert f"identifiers, unless listed under use: {name}" in lab.done.stderr
    assert rows_after_the_first(lab, text, use=[name]).shape[1] > 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", np.arange(COUNT)),
        ("acid", np.arange(COUNT)),
        ("id", np.arange(COUNT) % 5),
        ("Id", X[:, 1]),
    ],
)
def test_other_numbers_stay(lab, name, values):
    assert_reads(lab, table(**{name: values}, y=Y), values, Y)


@pytest.mark.parametrize("stray", ["oops", "1 234", "<5", "12%"])
def test_a_stray_word_is_an_error_with_its_line(lab, stray):
    column = [*X[:7, 0], stray, *X[8:, 0]]
    message = lab.refusal(study(lab, table(a=column, y=Y)))
    assert "line 9" in message and f"'{stray}' is not a number" in message


@pytest.mark.parametrize("form", ["${:.2f}", "{:.1f}%", "{:.3f} kg", "USD {:.2f}"])
def test_dressed_numbers_are_no_identifiers(lab, form):
    text = table(a=[form.format(100 + 50 * x) for x in X[:, 0]], b=X[:, 1], y=Y)
    assert "is not a number" in lab.refusal(study(lab, text))


def test_one_message_lists_every_column_at_fault(lab):
    text = table(p=[*X[:-1, 0], "x"], q=X[:, 1], r=["y", *X[1:, 0]], s=[*X[:-1, 1], 1e200], y=Y)
    message = lab.refusal(study(lab, text))
    assert "('p')" in message and "r (line 2:" in message and "s (line 49:" in message
    assert "q (" not in message


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_a_date_becomes_a_time_and_its_cycles(lab, form):
    rows = rows_after_the_first(lab, table(when=STAMPS.strftime(form), y=Y))
    days = ((STAMPS - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)).to_numpy()[1:]
    angles = [2 * np.pi * days / period for period in (1, 7, 365.2425)]
    cycles = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
    assert_allclose(rows, np.column_stack([days, *cycles, Y[1:]]), rtol=0, atol=1e-9)


def test_an_offset_from_utc_counts(lab):
    local = STAMPS.tz_localize("UTC").tz_convert("America/New_York")
    assert_array_equal(
        rows_after_the_first(lab, table(when=local, y=Y)),
        rows_after_the_first(lab, table(when=STAMPS, y=Y)),
    )


def test_a_cycle_needs_times_that_go_round_it(lab):
    months = pd.date_range("2001-01-01", periods=COUNT, freq="MS")
    assert rows_after_the_first(lab, table(month=months.strftime("%Y-%m"), y=Y)).shape[1] == 4
    assert rows_after_the_first(lab, table(at=STAMPS.strftime("%H:%M"), y=Y)).shape[1] == 4


def test_an_ambiguous_order_is_refused_until_it_is_set_and_then_kept(lab):
    dates = pd.DatetimeIndex([f"2020-{1 + i % 12}-{1 + i // 4}" for i in range(COUNT)])
    text = table(day=dates.strftime("%d/%m/%Y"), y=Y)
    assert "date_order" in lab.refusal(study(lab, text))
    plain = table(day=dates, y=Y)
    assert_array_equal(
        rows_after_the_first(lab, text, date_order="dmy"), rows_after_the_first(lab, plain)
    )
    model = fit(lab, text, date_order="dmy")
    assert predict(lab, model, "day\n01/02/2020\n") == predict(lab, model, "day\n2020-02-01\n")
    for unfit, new in ((model, "02/13/2020"), (fit(lab, plain), "01/02/2020")):
        done = kernsieve("predict", unfit, write(lab, f"day\n{new}\n"), status=2)
        assert new in complaint(done)


def test_gaps_are_filled_from_the_training_rows_with_an_indicator(lab):
    a, y = X[:, 0].copy(), Y.copy()
    a[[3, 40]] = y[44] = np.nan
    rows = rows_after_the_first(lab, table(a=a, b=X[:, 1], y=y), train=30)
    filled = np.where(np.isnan(a), np.nanmean(a[:30]), a)
    expected = np.column_stack([filled, np.isnan(a), X[:, 1], y])[~np.isnan(y)][30:]
    assert_allclose(rows, expected, rtol=1e-14)
    assert "Gaps filled: a" in lab.done.stderr and "missing target: 1" in lab.done.stderr


def test_a_new_category_is_a_gap(lab):
    model = fit(lab, table(tree=WORDS, a=X[:, 0], y=Y), learner="greedy")
    new, gap, known, shouted = predict(lab, model, "tree,a\nyew,1\n,1\noak,1\nOAK,1\n")
    assert new == gap != known == shouted and np.isfinite(float(new))
    assert lab.done.stderr.endswith("unknown categories: tree (2)\n")


def test_several_markers(lab):
    marked, plain = ([*X[:5, 0], *gaps, *X[8:, 0]] for gaps in ([-200, "none", -9.5], [""] * 3))
    settings = {"missing_values": [-200, "none"], "missing_value": -9.5, "train": 20}
    assert_array_equal(
        rows_after_the_first(lab, table(a=marked, y=Y), **settings),
        rows_after_the_first(lab, table(a=plain, y=Y), train=20),
    )


def test_a_text_target_means_classification(lab):
    labels = np.where(X[:, 0] > 0, "yes", "no")
    text = table(a=X[:, 0], label=labels)
    assert_reads(lab, text, X[:, 0], np.sign(X[:, 0]))
    assert predict(lab, fit(lab, text), "a\n-0.9\n0.9\n") == ["no", "yes"]


def test_a_logged_target_answers_in_its_own_units(lab):
    new = table(a=X[40:, 0])
    logged = fit(lab, table(a=X[:, 0], y=np.exp(Y)), log="y", train=40, shuffle=False)
    error = float(lab.done.stdout.split()[-1])
    answers = np.array(predict(lab, logged, new), float)
    plain = fit(lab, table(a=X[:, 0], y=Y), train=40, shuffle=False)
    assert_allclose(answers, np.exp(np.array(predict(lab, plain, new), float)), rtol=1e-9)
    assert_allclose(error, np.sqrt(np.mean((answers - np.exp(Y[40:])) ** 2)), rtol=1e-5)


def test_patterns(lab):
    text = table(**{"a[1]": X[:, 0], "y1": WORDS, "y2": X[:, 1], "y*": X[:, 1], "y": Y})
    assert_reads(lab, text, X[:, 0], ONE_HOT, X[:, 1], Y, ignore=["y*"])
    assert_reads(lab, text, X[:, 0], Y, ignore=["Y**"], target="y")
    assert_reads(lab, text, ONE_HOT, X[:, 1], X[:, 1], Y, ignore=["a[*"])
    assert "matches no column" in lab.refusal(study(lab, text, ignore=["?*"]))


def test_a_column_may_be_called_none(lab):
    fit(lab, table(none=X[:, 0], b=X[:, 1], y=Y), ignore="[none]")
    assert "from 1 inputs" in lab.done.stderr


def test_a_series_names_the_columns_that_it_does_not_use(lab):
    fit(lab, table(a=X[:, 0], tree=WORDS, y=Y), embed=2)
    assert "a series takes the target alone: a, tree" in lab.done.stderr


def test_defaults_that_change_no_row_change_no_key(lab):
    path = write(lab, table(Id=range(COUNT), a=X[:, 0], y=Y))

    def key(**settings):
        return lab.run(study(lab, path, **settings))["config_key"][0]

    assert key() == key(missing="error", task="regression") != key(use=["Id"])


def test_any_frame_reads_as_pandas_would_encode_it(lab):
    for seed in range(12):
        random = np.random.default_rng(seed)
        columns, expected = {}, []
        for index in range(random.integers(1, 6)):
            is_text = random.random() < 0.5
            values = (
                random.choice(['a "b"', "c, d", "#e", "%f", "é;"], 40)
                if is_text
                else random.normal(size=40)
            )
            column = pd.Series(values).mask(random.random(40) < random.choice([0, 0.2]))
            encoded = pd.get_dummies(column, dtype=float) if is_text else column.to_frame()
            encoded[column.isna()] = np.nan
            expected.append(encoded.fillna(encoded[:25].mean()))
            expected += [column.isna()] if column.isna().any() else []
            columns[f"c{index}"] = column
        y = random.normal(size=40)
        text = pd.DataFrame(columns | {"y": y}).to_csv(index=seed % 2, sep=",;\t"[seed % 3])
        rows = rows_after_the_first(lab, text, train=25)
        assert_allclose(rows, np.column_stack([*expected, y])[25:], rtol=1e-13, err_msg=str(seed))
