"""A category or a class is its text, through every reader."""

import h5py
import numpy as np
import pandas as pd
import pytest
from harness import complaint, kernsieve, sets
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict, rows_after_the_first, study, write, written
from test_export import Exported

LONG = [str(9007199254740993000 + step) for step in (0, 10, 100)]  # all one double
CODES = pytest.mark.parametrize(
    "codes",
    [["3.1", "3.10", "3.2"], ["07", "7", "+7"], ["1", "1.0", "1e0"], LONG, ["0", "-0", "00"]],
    ids=lambda codes: codes[1],
)
KINDS = np.arange(90) % 3
EXACT = {"learner": "interpolation", "sigma": 1, "ridge": 1e-9}
CLASSES = {"learner": "greedy", "max_steps": 3, "sigma": 0.5}


def as_csv(*columns, names=("k", "y"), **dialect):
    return written([names[: len(columns)], *zip(*columns, strict=True)], **dialect)


def as_arff(declarations, *columns):
    head = "".join(f"@attribute {declaration}\n" for declaration in declarations)
    return f"@relation r\n{head}@data\n" + written(zip(*columns, strict=True))


def numbers(lines):
    return np.array(lines, float)


@CODES
@pytest.mark.parametrize("form", ["csv", "quoted", "arff", "libsvm"])
def test_codes_stay_apart(lab, codes, form):
    def text(kinds):
        cells, y = np.array(codes)[kinds], 10 * kinds
        return {
            "csv": as_csv(cells, y),
            "quoted": as_csv(cells, y, quoting=1, delimiter=";"),
            "arff": as_arff([f"k {{{','.join(codes)}}}", "y real"], cells, y),
            "libsvm": "".join(f"{b} 1:{a} 2:1\n" for a, b in zip(cells, y, strict=True)),
        }[form]

    model = fit(lab, text(KINDS), **EXACT, **({} if form == "arff" else {"categorical": 1}))
    assert_allclose(numbers(predict(lab, model, text(KINDS[:3]))), [0, 10, 20], atol=1e-6)


@CODES
def test_the_export_and_a_test_file_keep_them_apart(lab, codes):
    train = write(lab, as_csv(np.array(codes)[KINDS], 10 * KINDS))
    exported = Exported(lab, fit(lab, train, categorical="k", **EXACT))
    assert_allclose(exported(np.c_[exported.codes(0, codes)])[:, 0], [0, 10, 20], atol=1e-6)
    test = write(lab, as_csv([0, 10, 20], codes, names=["y", "k"]))
    problem = {"name": "table", "file": train.name, "test_file": test.name, "categorical": ["k"]}
    learner = {"name": "interpolation", "sigma": 1, "ridge": 1e-9}
    assert lab.learn(problem, learner)["test_max_error"].max() < 1e-6


def test_numbers_that_differ_are_their_own_codes_in_the_export(lab):
    model = fit(lab, as_csv(np.array(["07", "2.50", "9"])[KINDS], KINDS), categorical="k", **EXACT)
    assert Exported(lab, model).codes(0, ["07", "2.50", "9"]) == [7, 2.5, 9]


@CODES
@pytest.mark.parametrize("form", ["{1},{0}\n", "{0} 1:{1}\n"], ids=["csv", "libsvm"])
def test_classes_are_printed_as_they_were_written(lab, codes, form):
    text = "".join(form.format(codes[kind], kind + 1) for kind in KINDS)
    model = fit(lab, text, task="classification", **CLASSES)
    assert predict(lab, model, text) == [codes[kind] for kind in KINDS]
    assert sorted(Exported(lab, model).texts("labels")) == sorted(codes)


@pytest.mark.parametrize("codes", [["3.1", "3.10", "3.2"], ["EU", "NA", "AS"]])
def test_a_stream_keeps_them_apart(lab, codes):
    text, model = as_csv(KINDS, np.array(codes)[KINDS]), lab.path(".h5")
    settings = sets({"learner": "krls", "sigma": 0.3, "labels": f"[{','.join(codes)}]"})
    for words in ([*settings, "-o", model], ["--model", model]):
        done = kernsieve("stream", *words, input=text)
        assert done.stdout.split()[-3:] == codes and "on 89 rows" in done.stderr


def test_numbers_among_text_keep_their_spelling(lab):
    codes = np.array(["3.1", "3.10", "alpha", "beta", "gamma"])
    cells = codes[np.arange(50) // 10]
    found = rows_after_the_first(lab, as_csv(cells, np.arange(50)))
    assert_array_equal(found[:, :-1], cells[1:, None] == codes)


def test_another_spelling_finds_the_only_category_with_its_value(lab):
    codes = np.array(["1", "2.0", "2.00", LONG[0]])
    kinds = np.arange(40) % 4
    model = fit(lab, as_csv(codes[kinds], kinds), categorical="k", missing="drop", **EXACT)
    asked = ["1.0", "01", "2.00", "2", f"{LONG[0]}.0", LONG[1]]
    expected = [0, 0, 2, np.nan, 3, np.nan]
    assert_allclose(numbers(predict(lab, model, as_csv(asked))), expected, atol=1e-6)


def test_long_ids_that_share_doubles_are_identifiers(lab):
    ids = [str(9007199254740993000 + i) for i in range(40)]
    text = as_csv(ids, KINDS[:40], KINDS[:40], names=["user_id", "a", "y"])
    assert rows_after_the_first(lab, text).shape == (39, 2)


@pytest.mark.parametrize("form", ["i8", "u8", "category", "S19"])
def test_whole_numbers_in_hdf5_are_exact(lab, form):
    path, cells = lab.path(".h5"), np.array(LONG)[KINDS]
    if form == "category":
        frame = pd.DataFrame({"k": pd.Categorical(cells.astype(int)), "y": 10.0 * KINDS})
        frame.to_hdf(path, key="frame", format="table")
    else:
        with h5py.File(path, "w") as file:
            file.update(k=cells.astype(form), y=10.0 * KINDS)
    model = fit(lab, path, categorical="k", **EXACT)
    assert_allclose(numbers(predict(lab, model, as_csv(LONG))), [0, 10, 20], atol=1e-6)
    model = fit(lab, path, target="k", task="classification", **CLASSES)
    assert kernsieve("predict", model, path).stdout.split()[1:] == cells.tolist()


REGIONS = np.array(["AS", "EU", "NA"])[KINDS]


def as_r_writes(cells, x=KINDS):
    """None is a gap."""
    lines = (f"{a},{'NA' if b is None else repr(str(b))}\n" for a, b in zip(x, cells, strict=True))
    return ('"k","y"\n' + "".join(lines)).replace("'", '"')


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (as_csv(KINDS, REGIONS), {"na": "text"}),
        (as_csv(KINDS, REGIONS), {"labels": "[AS,EU,NA]"}),
        (as_r_writes(REGIONS), {}),
        (as_r_writes([*REGIONS, None, None], [*KINDS, 0, 1]), {}),
        (as_arff(["k real", "y {AS, EU, 'NA'}"], [*KINDS, 0], [*REGIONS, "?"]), {}),
    ],
    ids=["setting", "labels", "quoted", "quoted beside gaps", "declared"],
)
def test_a_class_called_na(lab, text, settings):
    model = fit(lab, text, **CLASSES, **settings)
    assert "trained on 90 rows" in lab.done.stderr
    assert predict(lab, model, "k\n0\n1\n2\n") == ["AS", "EU", "NA"]


@pytest.mark.parametrize(
    ("text", "settings", "rows"),
    [
        (as_csv(KINDS, REGIONS), {"na": "gap"}, 60),
        (as_csv(KINDS, REGIONS), {"missing_value": "NA"}, 60),
        (as_r_writes([None if cell == "NA" else cell for cell in REGIONS]), {}, 60),
        (as_csv([*KINDS, "NA"], [*REGIONS, "EU"]), {}, 61),
        (as_csv([*KINDS, 1, 1], [*["AS", "EU", "EU"] * 30, "NA", "NA"]), {}, 90),
        (as_arff(["k real", "y {AS, EU}"], KINDS, REGIONS), {}, 60),
        (as_r_writes(["NaN" if cell == "NA" else cell for cell in REGIONS]), {}, 60),
        (as_r_writes(REGIONS), {"na": "gap"}, 60),
    ],
    ids=[
        "setting",
        "marker",
        "bare among quotes",
        "among numbers too",
        "few",
        "not declared",
        "quoted NaN",
        "setting over quotes",
    ],
)
def test_na_as_a_gap(lab, text, settings, rows):
    fit(lab, text, **CLASSES, **settings)
    assert "Classes: AS and EU" in lab.done.stderr and f"on {rows} rows" in lab.done.stderr


@pytest.mark.parametrize("quoting", [0, 1])
def test_na_that_could_be_either_is_refused(lab, quoting):
    text = as_csv(KINDS, REGIONS, quoting=quoting)
    said = complaint(kernsieve("fit", write(lab, text), "-o", lab.path(), status=2))
    assert "30 of 90 rows" in said and "set na to" in said
    assert "set na to" in lab.refusal(study(lab, text))


def test_a_category_called_na_is_a_gap_in_other_columns(lab):
    text = as_csv(REGIONS, KINDS % 2, 10 * KINDS, names=["k", "a", "y"])
    model = fit(lab, text, na="text", missing="drop", **EXACT)
    found = predict(lab, model, "k,a\nNA,0\nEU,NA\n")
    assert_allclose(numbers(found), [20, np.nan], atol=1e-6)
    quoted = '"k","a"\n"NA",0\nNA,0\n'
    assert_allclose(numbers(predict(lab, model, quoted)), [20, 20], atol=1e-6)
    text = as_csv(REGIONS, KINDS % 2, 10 * KINDS, names=["k", "a", "y"], quoting=2)
    model = fit(lab, text, missing="drop", **EXACT)
    assert_allclose(numbers(predict(lab, model, quoted)), [20, np.nan], atol=1e-6)


def test_a_cell_that_needs_its_quotes_says_nothing_of_na(lab):
    model = fit(lab, as_csv(REGIONS, 10 * KINDS), na="text", **EXACT)
    assert_allclose(numbers(predict(lab, model, 'who,k\n"Doe, J",NA\n')), [20], atol=1e-6)


def test_a_test_file_has_the_categories_of_the_training_table(lab):
    quoted = write(lab, as_csv(REGIONS, 10 * KINDS, quoting=2))
    problem = {"name": "table", "file": str(quoted)}
    problem["test_file"] = str(write(lab, as_csv(REGIONS, 10 * KINDS)))
    results = lab.learn(problem, {"name": "greedy", "sigma": 1})
    assert results["test_mse"][0, 0, -1] < 1e-12


def test_na_among_dates_is_a_gap_like_any_other(lab):
    days = pd.date_range("2020-01-01", periods=90).astype(str).to_numpy()
    fit(lab, as_csv(np.where(KINDS == 2, "NA", days), KINDS), na="text", learner="rff_ridge")
    assert "Gaps filled: k" in lab.done.stderr


@pytest.mark.parametrize("seed", range(5))
def test_any_spellings_encode_as_pandas_encodes_their_texts(lab, seed):
    random = np.random.default_rng(seed)
    forms = ["{}", "0{}", "{}.0", "{}.50", "{}.5", "{}e0", "900719925474099300{}", "x{}"]
    cells = [random.choice(forms).format(random.integers(3)) for _ in range(200)]
    found = rows_after_the_first(lab, as_csv(cells, range(200)), categorical=["k"])[:, :-1]
    expected = pd.get_dummies(cells).to_numpy(float)[1:]
    assert sorted(map(tuple, found.T)) == sorted(map(tuple, expected.T))
