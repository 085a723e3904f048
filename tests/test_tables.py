"""Tables as people save them, and the settings that deal with their cells."""

import csv
import gzip
import io

import h5py
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_files import rows_after_the_first, study, written

NAMES = ["a", "b c", "y"]
VALUES = np.column_stack(oracles.wavy(0, 24, inputs=2)).round(5)
ROWS = [[f"{value:.5f}" for value in row] for row in VALUES]


CLEAN = written([NAMES, *ROWS])
COMMAS = [[cell.replace(".", ",") for cell in row] for row in ROWS]
NUMBERED = [[i + 1, *row] for i, row in enumerate(ROWS)]
FORMS = {
    "clean": CLEAN,
    "tabs": written([NAMES, *ROWS], delimiter="\t"),
    "semicolons": written([NAMES, *ROWS], delimiter=";"),
    "spaces": written([NAMES, *ROWS], delimiter=" "),
    "aligned": "".join(f"{a:>12} {b:>12}\t{y} \n" for a, b, y in [["a", "b", "y"], *ROWS]),
    "typeset minus signs": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": written([NAMES, *COMMAS], delimiter=";"),
    "decimal commas and spaces": written(COMMAS, delimiter=" "),
    "quoted decimal commas": written([NAMES, *COMMAS]),
    "quotes": written([NAMES, *ROWS], quoting=csv.QUOTE_ALL),
    "a line break in a name": written([["a", 'b\n"c"', "y"], *ROWS]),
    "byte-order mark": "\ufeff" + written(ROWS),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "no header": written(ROWS),
    "comments": "# made, by: hand\n" + written([NAMES, *ROWS[:5], ["# 1", 2, 3], *ROWS[5:]]),
    "commented header": "# " + CLEAN,
    "title": "Results of 2020\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN + ",,\n\n",
    "separator hint": "sep=;\n" + written([NAMES, *ROWS], delimiter=";"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters": written([NAMES, *([*row, ""] for row in ROWS)]),
    "pandas index": written([["", *NAMES], *NUMBERED]),
    "pandas index, read again": written([["Unnamed: 0", *NAMES], *NUMBERED]),
    "pandas default names": written([["", 0, 1, 2], *NUMBERED]),
    "pandas default names, no index": written([[0, 1, 2], *ROWS]),
    "ARFF": "% a note\n@RELATION r\n@attribute a real\n@attribute 'b c'\tnumeric\n"
    "@attribute y real\n\n@data\n" + written(ROWS),
    "LIBSVM from 1": "".join(f"{y} 1:{a} 2:{b} # note\n" for a, b, y in ROWS),
    "LIBSVM from 0": "".join(f"{y} 0:{a} 1:{b}\n" for a, b, y in ROWS),
    "pandas index, saved twice": written(
        [["", "Unnamed: 0", *NAMES], *([row[0], *row] for row in NUMBERED)]
    ),
    "pandas index with no label": written([NAMES, *([i, *row] for i, row in enumerate(ROWS))]),
    "years": written([[2021, 2020, 2019], *ROWS]),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "units": written([NAMES, ["m", "kg/s", "%"], *ROWS]),
    "one unit": written([NAMES, ["", "", "K"], *ROWS]),
    "a logger's rows": written(
        [["TOA5", "site 7"], NAMES, ["m", "m", "K"], ["", "Avg", "Avg"], *ROWS]
    ),
    "ARFF with remarks": "@relation r\n@attribute a real % first\n@attribute 'b\\'s' real\n"
    "@attribute y real\n@data\n" + written(ROWS).replace("\n", " % it's, a remark\n"),
    "LIBSVM with queries": "".join(f"{y} qid:{i // 5} 1:{a} 2:{b}\n" for i, a, b, y in NUMBERED),
    "numbered inputs": written([[0, 1, "target"], *ROWS]),
    "R row names": '"a" "b" "y"\n' + "".join(f'"{i}" {a} {b} {y}\n' for i, a, b, y in NUMBERED),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_one(lab, form):
    assert_array_equal(rows_after_the_first(lab, FORMS[form]), VALUES[1:])
    assert "24 rows, 3 columns" in lab.done.stderr


def test_gzip(lab):
    packed = gzip.compress(CLEAN.encode())
    assert_array_equal(rows_after_the_first(lab, packed), VALUES[1:])
    assert "unexpected end" in lab.refusal(study(lab, packed[:-30]))


@pytest.mark.parametrize(
    "arrays",
    [
        {"group/table": VALUES},
        {"X": VALUES[:, :2], "a_target": VALUES[:, 2]},
        {"one": VALUES, "other": VALUES},
    ],
)
def test_hdf5(lab, arrays):
    out = io.BytesIO()
    with h5py.File(out, "w") as file:
        file.update(arrays)
    if "other" in arrays:
        assert "ambiguous" in lab.refusal(study(lab, out.getvalue()))
    else:
        assert_array_equal(rows_after_the_first(lab, out.getvalue()), VALUES[1:])


@pytest.mark.parametrize(
    ("name", "settings", "rows", "inputs", "last_row"),
    [
        ("winequality-white.csv", {}, 4898, 11, [6, 0.21, 6]),
        ("airfoil_self_noise.dat", {}, 1503, 5, [6300, 15.6, 104.204]),
        ("abalone.arff", {"categorical": "Sex"}, 4177, 10, [0, 0, 12]),
        ("cpusmall.txt", {}, 8192, 12, None),
        ("heart_scale", {}, 270, 13, None),
        ("AirQualityUCI.csv", {"ignore": ["Date", "Time"]}, 9357, 12, [2.2, 1071, 0.5028]),
        (
            "AirQualityUCI.csv",
            {"ignore": ["Date", "Time"], "missing_value": -200, "missing": "drop"},
            827,
            12,
            None,
        ),
    ],
)
def test_files_as_their_users_saved_them(
    lab, data, require, name, settings, rows, inputs, last_row
):
    path = data.parent / "inputs" / name
    require(path.exists(), "the folder inputs beside KERNSIEVE_DATA")
    found = rows_after_the_first(lab, path.read_bytes(), **settings)
    assert found.shape == (rows - 1, inputs + 1)
    if last_row:
        assert_array_equal(found[-1, [0, 1, -1]], last_row)
    elif not settings:
        target, *pairs = path.read_text().splitlines()[-1].split()
        expected = {
            int(index): float(value) for index, value in (pair.split(":") for pair in pairs)
        }
        assert_array_equal(
            found[-1], [*(expected.get(i + 1, 0) for i in range(inputs)), float(target)]
        )


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (
            "x;y\n1,5;1\n2,5;-99,9\n3,5;4\n",
            {"missing_value": "-99,9", "missing": "drop"},
            [[3.5, 4]],
        ),
        (",0\n0,7.0\n1,8.5\n2,9.0\n", {"embed": 1}, [[8.5, 9]]),
        ('y\n1\n2\n""\n4\n5\n', {"embed": 1, "missing": "drop"}, [[4, 5]]),
        ("country,2019,2020\na,0.5,1.5\nb,1,2\n", {"ignore": 1}, [[1, 2]]),
        ("400.5,401.5,402.5,fat\n1,3,2,4\n5,7,6,8\n", {}, [[5, 7, 6, 8]]),
        ("-,5\n3,4\n", {"missing_value": "-", "missing": "mean"}, [[3, 4]]),
        ("x,tags,y\n1,a|b,2\n3,c|d,4\n5,e,6\n", {"ignore": "tags"}, [[3, 4], [5, 6]]),
        ('x,tags,y\n1,"a;b",2\n3,"c;d",4\n', {"ignore": "tags"}, [[3, 4]]),
        ("colour,x,y\nred,1,2\n#00ff00,3,4\n", {"ignore": 1}, [[3, 4]]),
    ],
)
def test_awkward_tables(lab, text, settings, expected):
    assert_array_equal(rows_after_the_first(lab, text, **settings), expected)


def test_roles(lab):
    text = "Target,id,kind,size\n1,a,red,1\n2,b,blue,10\n3,c,red,100\n"
    found = rows_after_the_first(lab, text, ignore=["id"], categorical="kind", log=[4])
    assert_allclose(found, [[1, 0, np.log(10), 2], [0, 1, np.log(100), 3]])


def test_missing_cells(lab):
    text = "a,b,y\n1,2,3\n3,NA,4\n-200,6,5\n7,8,\n,9,6\n1,1,1\n"
    assert_array_equal(
        rows_after_the_first(lab, text, missing="drop", missing_value=-200), [[1, 1, 1]]
    )
    found = rows_after_the_first(lab, text, missing="mean", missing_value=-200, train=3)
    assert_array_equal(found, [[2, 9, 6], [1, 1, 1]])


def test_a_test_file_is_matched_by_name(lab):
    (lab.folder / "test.csv").write_text("y,b c,a\n1,2,3\n")
    assert_array_equal(
        rows_after_the_first(lab, CLEAN, test_file="test.csv", train="auto"), [[3, 2, 1]]
    )


@pytest.mark.parametrize(("train", "rows"), [(0.29, 29), (1.0, 100), (1, 1), ("auto", 75)])
def test_train_is_a_count_or_a_fraction(lab, train, rows):
    assert lab.learn(lab.table(*oracles.wavy(0, 100), train=train), "klms")["train_rows"] == rows


def test_shuffling_permutes_the_rows(lab):
    found = rows_after_the_first(lab, CLEAN, shuffle=True)
    assert len({tuple(row) for row in found} & {tuple(row) for row in VALUES}) == 23
    assert not np.array_equal(found, VALUES[1:])


@pytest.mark.parametrize(
    ("text", "settings", "causes"),
    [
        ("a,b,y\n1,2,3\n4,5\n6,7,8\n", {}, ["line 3", "ragged"]),
        ("a,b,y\n1,2\n4,5,6\n6,7,8\n", {}, ["line 2", "ragged"]),
        ("1,2\n4,5,6\n6,7,8\n", {}, ["line 1", "ragged"]),
        ("a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n", {}, ["line 3", "ragged"]),
        ("a,y\n1.5,2,3\n4.5,5,6\n", {}, ["line 2", "ragged"]),
        ("a,y\n1,5,2,5\n3,5,4,5\n", {}, ["line 2", "decimals"]),
        ("a,y\n1,2\n0,3\n", {"log": ["a"]}, ["line 3", "'a'", "logarithm of 0"]),
        ("a,y\n1,2\nx,3\n4,5\n", {}, ["line 3, column 1", "ignore", "categorical"]),
        ("1,x,2\n3,4,5\n6,7,8\n", {}, ["line 1, column 2"]),
        ("a,y\n1,2\n,3\n", {"missing": "error"}, ["line 3, column 1", "missing"]),
        ("a,y\n1,2\n#N/A,3\n", {"missing": "error"}, ["line 3", "missing"]),
        ("a,y\n1,2\ninf,3\n", {}, ["line 3", "'inf'"]),
        ("a,y\n1,2\n1e200,3\n", {}, ["line 3", "1e100"]),
        ("a;y\n1,234;2\n5,678;3\n", {}, ["line 2", "thousands"]),
        ('a,y\n1,2\n"3,4\n5,6\n', {}, ["line 3", "quote"]),
        ("a,a,y\n1,2,3\n", {}, ["two columns"]),
        ("a,y\n", {}, ["no rows"]),
        ("0\n100.5\n101.0\n", {"embed": 1}, ["line 1", "pandas"]),
        ("1.5,inf\n3,4\n5,6\n", {}, ["line 1", "'inf'"]),
        ("1,5\n2,25\n3,75\n", {"embed": 1}, ["decimal commas"]),
        ("ppm,abs\n1,2,5\n2,4,25\n", {}, ["line 2", "ragged"]),
        ("b a y (kg)\n2 1 3\n", {}, ["line 2", "title"]),
        ("x,y,z\n1,2,3\n3,4\n5,6\n", {}, ["line 3", "ragged"]),
        (CLEAN, {"embed": 30}, ["embed"]),
        ("a,y\nred,1\nRed,2\n", {"categorical": "a"}, ["'Red' and 'red'"]),
        ("", {}, ["no rows"]),
        ("y\n1\n2\n", {}, ["embed"]),
        (CLEAN.encode("utf-16"), {}, ["UTF-8"]),
        (CLEAN, {"target": "yy"}, ["nearest is 'y'"]),
        (CLEAN, {"target": 4}, ["1 to 3"]),
        (CLEAN, {"log": ["y"]}, ["logarithm of -"]),
        (CLEAN, {"train": 25}, ["24 usable rows"]),
        (gzip.compress(b"1" * 20_000_000), {}, ["line longer"]),
        ("1," * 200_000, {}, ["columns"]),
        ("1 1:2\n1 99999999999:1\n", {}, ["line 2", "limit"]),
        ("1 99999:1\n" * 6000, {}, ["limit", "cells"]),
        ("1 1:2 3:4\n1 3:1 2:1\n", {}, ["line 2", "rising"]),
        ("1 10:30 5\n2 11:45 6\n", {}, ["ambiguous", "times"]),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n", {}, ["line 4", "sparse"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_bad_table(lab, text, settings, causes):
    message = lab.refusal(study(lab, text, **settings))
    assert all(cause in message for cause in causes), message
