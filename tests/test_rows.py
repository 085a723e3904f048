"""Every row of a text is read as it was meant, and gets one answer."""

import subprocess
import sys

import numpy as np
import oracles
import pytest
from harness import IS_SANITIZED, command, complaint, kernsieve, sets
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict, rows_after_the_first, study, write, written

VALUES = np.column_stack(oracles.wavy(0, 60, inputs=2)).round(4)
ROWS = VALUES.tolist()
TRAIN = written([["a", "b", "y"], *ROWS])
NEW = [row[:2] for row in ROWS[:5]]
SERIES = [f"{np.sin(i / 3):.4f}" for i in range(60)]


def both_answers(lab, model, text, **settings):
    """From predict, having checked that stream gives as many. No row may have a target."""
    predicted = predict(lab, model, text, **settings)
    streamed = kernsieve("stream", "--model", model, *sets(settings), input=text).stdout.split()
    assert_allclose(np.array(streamed, float), np.array(predicted, float), rtol=1e-12)
    return predicted


@pytest.fixture
def model(lab):
    return fit(lab, TRAIN, learner="krls", missing="drop")


@pytest.fixture
def expected(lab, model):
    return predict(lab, model, written([["a", "b"], *NEW]))


@pytest.mark.parametrize("header", [[["a", "b"]], []])
@pytest.mark.parametrize("place", [0, 2, 5])
def test_an_empty_row_gets_its_line(lab, model, expected, header, place):
    text = written([*header, *NEW[:place], ["", ""], *NEW[place:]])
    assert both_answers(lab, model, text) == [*expected[:place], "NaN", *expected[place:]]


@pytest.mark.parametrize(
    "ids", [["A1", "#2", "A3", "%4", "#x"], ["#1", "#2", "#3", "#4", "#5"], [1, 2, "#3", 4, 5]]
)
def test_an_id_may_begin_like_a_comment(lab, model, expected, ids):
    rows = [[name, *row] for name, row in zip(ids, NEW, strict=True)]
    text = written([["order", "a", "b"], *rows[:2], ["# checked", " by Ann", " twice"], *rows[2:]])
    assert both_answers(lab, model, text) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["% urban", "% of all the people", "GDP", "% GDP"],
        ["GDP", "# of rooms"],
        ["# 1", "# 2", "# 3"],
        ["% urban", "% rural"],
    ],
)
def test_a_mark_and_a_space_begin_a_row_too(lab, cells):
    rows = [[cells[i % len(cells)], *row] for i, row in enumerate(ROWS)]
    text = "# by Ann, in May\n" + written([["k", "a", "b", "y"], *rows, ["% the end"]])
    found = rows_after_the_first(lab, text)
    assert found.shape[1] == len(cells) + 3
    assert_array_equal(found[:, -3:], VALUES[1:])
    model = fit(lab, text, learner="krls")
    assert len(both_answers(lab, model, written(row[:3] for row in rows[:7]))) == 7


@pytest.mark.parametrize("first", ["S{}", "{}", "red"])
def test_a_row_that_was_commented_out_with_a_space(lab, first):
    lines = [written([[first.format(i), *row]]) for i, row in enumerate(ROWS)]
    text = "".join(["id,a,b,y\n", *lines[:9], "# ", *lines[9:]])
    found = rows_after_the_first(lab, text, ignore=["id"])
    assert_array_equal(found, np.delete(VALUES, [0, 9], 0))
    assert_array_equal(rows_after_the_first(lab, text, ignore=["id"], comments=False), VALUES[1:])


def test_every_marked_line_is_a_comment_on_request(lab):
    rows = [["% urban" if i == 9 else "GDP", *row] for i, row in enumerate(ROWS)]
    text = written([["k", "a", "b", "y"], *rows])
    found = rows_after_the_first(lab, text, ignore=["k"], comments=True)
    assert_array_equal(found, np.delete(VALUES, [0, 9], 0))


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        (0, ["# Generated on 3 May, 2021, at 9, 15"]),
        (len(ROWS), ["# mean,1,2,3", "# count,60,60,60"]),
        (5, ["% S10,1,2,999"]),
    ],
    ids=["a sentence with numbers", "footers", "an id"],
)
def test_comments_as_wide_as_rows(lab, place, lines):
    rows = [[f"S{i}", *row] for i, row in enumerate(ROWS)]
    rows[place:place] = [line.split(",") for line in lines]
    assert_array_equal(
        rows_after_the_first(lab, written([["k", "a", "b", "y"], *rows])), VALUES[1:]
    )


def test_ids_like_comments_are_learnt_too(lab):
    rows = [[f"#{i}" if i % 2 else f"A{i}", *row] for i, row in enumerate(ROWS)]
    text = written([["order", "a", "b", "y"], *rows])
    assert_array_equal(rows_after_the_first(lab, text), VALUES[1:])


def test_a_row_that_was_commented_out_stays_out(lab, model, expected):
    text = written([["a", "b"], ["#1.5", 2], *NEW[:2], ["#3", 2], *NEW[2:]])
    assert both_answers(lab, model, text) == expected


@pytest.mark.parametrize("first", [["red", "blue"] * 30, [f"{1950 + i}-01-31" for i in range(60)]])
def test_so_does_one_that_began_with_a_category_or_a_date(lab, first):
    lines = written([[cell, *row] for cell, row in zip(first, ROWS, strict=True)]).splitlines(
        keepends=True
    )
    text = "".join(["k,a,b,y\n", *lines[:9], "#", *lines[9:]])
    assert_array_equal(rows_after_the_first(lab, text, ignore=["k"]), np.delete(VALUES, [0, 9], 0))


@pytest.mark.parametrize("names", [["b", "# rooms"], ["B", "ROOMS"], ["# b", "rooms"]])
def test_names_match_in_other_spellings(lab, expected, names):
    model = fit(lab, TRAIN.replace("a,", "# rooms,", 1), learner="krls")
    assert both_answers(lab, model, written([names, *(row[::-1] for row in NEW)])) == expected


def test_names_that_differ_only_in_case_stay_apart(lab, expected):
    model = fit(lab, TRAIN.replace("b,", "A,", 1), learner="krls")
    assert predict(lab, model, written([["A", "a"], *(row[::-1] for row in NEW)])) == expected


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("% a    b    T (K)  ", "T (K)"),
        ("# a b T [deg C]", "T [deg C]"),
        ("% a   b   von Mises", "von Mises"),
    ],
)
def test_a_commented_header_with_units(lab, expected, header, target):
    model = fit(lab, f"% Model: plate\n{header}\n" + written(ROWS, delimiter=" "), learner="krls")
    assert f"predicts '{target}'" in lab.done.stderr
    assert predict(lab, model, written([["b", "a"], *(row[::-1] for row in NEW)])) == expected


def test_an_empty_last_column_shifts_nothing(lab):
    model = fit(lab, written(ROWS), learner="krls", target=1)
    alone = predict(lab, model, "0.5,0.25,\n")
    assert (
        alone == predict(lab, model, "0.5,0.25,\n0,1,1\n")[:1] == predict(lab, model, "0.25,NA\n")
    )


def test_a_first_row_without_numbers_is_a_row(lab):
    rows = [[a, "red" if b > 0 else "blue", y] for a, b, y in ROWS]
    model = fit(lab, written([["a", "colour", "y"], *rows]), learner="krls")
    assert both_answers(lab, model, "NA,red\n1,blue\n") == predict(
        lab, model, "a,colour\nNA,red\n1,blue\n"
    )
    assert len(rows_after_the_first(lab, "x,u,no\nx,v,yes\nz,u,no\nz,v,yes\n")) == 3


@pytest.mark.parametrize(
    "above",
    [
        "Results,,\n,,\na,colour,b\n",
        "Results\n\na,colour,b\n",
        "sep=,\na,colour,b\n",
        "Values,,\na,colour,b\n",
        "a,colour,b\n-,-,$\n",
    ],
)
def test_clutter_is_no_data_for_a_model_that_takes_text(lab, above):
    rows = [[a, "dark\nred" if b > 0 else "blue", b, y] for a, b, y in ROWS]
    model = fit(lab, written([["a", "colour", "b", "y"], *rows]), learner="krls")
    new = '1,"dark\nred",2\n2,blue,1\n'
    assert both_answers(lab, model, above + new) == predict(lab, model, new)
    assert len(both_answers(lab, model, "a,colour,b\n,,\n")) == 1


@pytest.mark.parametrize("label", ["Total", "Gesamt", ""])
def test_a_row_of_totals_is_not_learnt(lab, label):
    values = np.abs(VALUES)
    rows = [["name", "a", "b", "y"], *([f"n{i}", *row] for i, row in enumerate(values))]
    text = written([*rows, [label, *values.sum(0).round(4)]])
    assert_array_equal(rows_after_the_first(lab, text), values[1:])
    assert "totals left out" in lab.done.stderr
    assert len(rows_after_the_first(lab, written([*rows, [label, 70, 80, 90]]))) == 60


def test_a_doubling_series_has_no_totals(lab):
    rows = [[f"run{i}", 2**i, 8 * 2**i, i] for i in range(1, 21)]
    assert len(rows_after_the_first(lab, written([["name", "n", "bytes", "y"], *rows]))) == 19


@pytest.mark.parametrize(
    "first", ["S1,low,high", "x,<LOD,<LOD", "x,n.d.,n.d.", "x,#DIV/0!,#DIV/0!"]
)
def test_words_in_place_of_numbers_are_no_units(lab, model, first):
    done = kernsieve("predict", model, write(lab, f"id,a,b\n{first}\nS2,3,4\nS3,5,6\n"), status=2)
    assert "line 2" in complaint(done)


def test_comments_among_categories(lab):
    lines = [f"{'red' if a > 0 else 'blue'},{b},{y}\n" for a, b, y in ROWS * 5]
    clean = "".join(["c,b,y\n", *lines])
    model = fit(lab, clean, learner="krls")
    text = clean + "#red,1,2\n#taken out by Ann,1,2\n" + lines[0]
    assert len(rows_after_the_first(lab, text)) + 1 == len(predict(lab, model, text)) == 301


def test_bare_categories(lab):
    model = fit(lab, "#ai,1\nred,2\nY,3\n".join(["c,y\n", "", "", ""]), learner="krls")
    for text in ("#ai\n#ai\n", "RED\nY\n", "Y\nred\n"):
        assert len(both_answers(lab, model, text)) == 2
    done = kernsieve(
        "predict", fit(lab, "red,1\nblue,2\n" * 3), write(lab, "pink\nred\n"), status=2
    )
    assert "set header" in complaint(done)


KINDS = ["Type 1", "Type 2", "#3"]


@pytest.mark.parametrize("header", ["size\n", ""])
def test_a_category_keeps_its_space_and_its_mark(lab, header):
    model = fit(
        lab, written([["size", "y"], *[[KINDS[i % 3], i % 3] for i in range(30)]]), learner="krls"
    )
    assert "30 rows" in lab.done.stderr
    answers = both_answers(lab, model, header + "\n".join(KINDS))
    assert_allclose(np.array(answers, float), [0, 1, 2], atol=1e-3)


@pytest.mark.parametrize("header", [[["key", "colour", "a", "y"]], []])
@pytest.mark.parametrize("first", ["s1,Red,", "s1,,", "s1,Pink,", ",Red,NA", "#s,,"])
def test_a_first_row_with_gaps_gets_its_line(lab, header, first):
    rows = [[f"s{i}", "Red" if b > 0 else "Blue", a, y] for i, (a, b, y) in enumerate(ROWS)]
    model = fit(lab, written([*header, *rows]), learner="krls")
    for names in ("", "key,colour,a\n" if header else ""):
        later = "1002,Blue,0.5\n1003,Blue,0.25\n"
        assert both_answers(lab, model, f"{names}{first}\n{later}")[1:] == predict(
            lab, model, later
        )


def test_rows_of_text_alone(lab):
    rows = [["Red" if a > 0 else "Blue", "u" if b > 0 else "v", y] for a, b, y in ROWS]
    for header in ([], [["c", "d", "y"]]):
        model = fit(lab, written([*header, *rows]), learner="krls")
        assert len(both_answers(lab, model, "Red,u\nBlue,v\n")) == 2
    done = kernsieve("predict", model, write(lab, "colour,kind\nRed,u\n"), status=2)
    assert "set header" in complaint(done)


@pytest.mark.parametrize(("name", "settings"), [("", {}), ("ticket", {"ignore": ["ticket"]})])
def test_marked_numbers_in_a_column_that_is_not_learnt(lab, name, settings):
    rows = [[f"#{i}" if i % 2 else i, *row] for i, row in enumerate(ROWS)]
    text = written([[name, "a", "b", "y"], *rows])
    assert_array_equal(rows_after_the_first(lab, text, **settings), VALUES[1:])


def test_units_are_passed_over_as_they_arrive(lab, model, expected):
    assert both_answers(lab, model, written([["a", "b"], ["m", "kg"], *NEW])) == expected


@pytest.mark.parametrize("first", ["1,oops,3", "n.a.,n.a.,n.a.", "err,,"])
def test_a_first_row_of_stray_words_is_no_units(lab, first):
    text = f"a,b,y\n{first}\n1,n.a.,2\n" + written(ROWS)
    assert "line 2" in lab.refusal(study(lab, text))


@pytest.mark.parametrize("header", ["v\n", ""])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_blank_line_in_a_series_is_a_gap(lab, header, ending):
    def text(gap):
        lines = header + "\n".join([*SERIES[:20], gap, *SERIES[21:]]) + "\n\n\n"
        return lines.replace("\n", ending)

    rows = rows_after_the_first(lab, text(""), embed=3)
    assert len(rows) == 60 - 3 - 4 - 1
    assert_array_equal(rows, rows_after_the_first(lab, text("NA"), embed=3))
    model = fit(lab, text("NA"), embed=3, learner="krls")
    assert predict(lab, model, text("")) == predict(lab, model, text("NA"))
    streamed = [kernsieve("stream", "--model", model, input=text(gap)).stdout for gap in ("", "NA")]
    assert streamed[0] == streamed[1] and len(streamed[0].split()) == 60


def test_a_live_stream_answers_a_blank_line(lab):
    model = fit(lab, "\n".join(SERIES), embed=3, learner="krls")
    with subprocess.Popen(
        command("stream", "--model", model),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as process:
        answers = []
        for line in (b"0.5\n", b"\n"):
            process.stdin.write(line)
            answers.append(float(process.stdout.readline()))
    assert np.isfinite(answers).all()


RENTS = "area;rent\n44;409\n167;1.498\n60;553\n177;1.582\n"


def test_a_point_that_may_group_thousands_is_refused(lab):
    assert "set decimal" in lab.refusal(study(lab, RENTS))
    assert rows_after_the_first(lab, RENTS, decimal="comma")[:, 1].tolist() == [1498, 553, 1582]
    assert rows_after_the_first(lab, RENTS, decimal="point")[:, 1].tolist() == [1.498, 553, 1.582]


@pytest.mark.parametrize(
    "text",
    [
        "a;y\n1;2,5\n0,5;1.498\n1;-1.234.567,25\n",
        'a,y\n1,2\n0.5,"1,498"\n1,"-1,234,567.25"\n',
        "a\ty\n1\t2\n0.5\t1,498\n1\t-1,234,567.25\n",
    ],
)
def test_other_cells_settle_the_thousands(lab, text):
    assert rows_after_the_first(lab, text).tolist() == [[0.5, 1498], [1, -1234567.25]]


def test_one_column_settles_no_thousands_in_another(lab, model):
    text = 'lat,answers,y\n45.840,"1,2",10.977\n46.120,3,11.373\n'
    assert "set decimal" in lab.refusal(study(lab, text, ignore=["answers"]))
    assert rows_after_the_first(lab, text, ignore=["answers"], decimal="point").tolist() == [
        [46.12, 11.373]
    ]
    done = kernsieve("stream", "--model", model, input="a\tb\n1.498\t1\n0,5\t1\n", status=2)
    assert "set decimal" in complaint(done)


def test_a_model_of_decimal_commas_doubts_points(lab):
    model = fit(lab, "x;y\n0,5;1\n1.498;2\n900;3\n")
    assert "set decimal" in complaint(
        kernsieve("predict", model, write(lab, "x\n1.498\n"), status=2)
    )
    assert predict(lab, model, "x\n1.498\n", decimal="comma") == predict(lab, model, "x\n1498\n")


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (written([[7, 3, 5], *ROWS]), {"header": True}),
        (written([["a", "b", "y"], *ROWS], delimiter=":"), {"delimiter": ":"}),
        (written(ROWS, delimiter="\t"), {"delimiter": "tab", "header": False}),
        ('1,2,3\n4,5,6\n"open\n' + TRAIN, {"skip": 3}),
        (TRAIN, {"skip": 1, "header": False}),
        ("A title\n" + written([[7, 3, 5], *ROWS]), {"header": True}),
    ],
)
def test_settings_override_the_guesses(lab, text, settings):
    assert_array_equal(rows_after_the_first(lab, text, **settings), VALUES[1:])


def test_the_other_overrides(lab):
    counting = "0,1,2\n" + written(ROWS)
    assert len(rows_after_the_first(lab, counting, header=False)) == 60
    series = "1,5\n2,25\n3,5\n4,75\n"
    assert rows_after_the_first(lab, series, embed=1, decimal="comma").tolist() == [
        [2.25, 3.5],
        [3.5, 4.75],
    ]
    assert rows_after_the_first(lab, series, embed=1, delimiter="comma").tolist() == [
        [25, 5],
        [5, 75],
    ]
    assert "delimiter must be" in lab.refusal(study(lab, TRAIN, delimiter="ab"))


def test_a_model_takes_only_the_reading_keys(lab, model, expected):
    assert both_answers(lab, model, "9,9\n" + written(NEW), skip=1) == expected
    done = kernsieve("predict", model, write(lab, TRAIN), "--set", "sigma=1", status=2)
    assert "keeps its own settings" in complaint(done)


def test_arff_escapes(lab):
    text = (
        "@relation r\n@attribute k {'it\\'s','a, b'}\n@attribute y real\n@data\n"
        "'it\\'s',1\n'a, b',2 % b\n\"it's\",3\n'a\\, b' ,4\n"
    )
    assert rows_after_the_first(lab, text).tolist() == [[1, 0, 2], [0, 1, 3], [1, 0, 4]]


def peak_megabytes(*words):
    """Through a small parent, since a child's peak starts from its parent's."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *command(*words)])) / 1024


def test_rows_keep_their_answers_across_blocks(lab):
    """The text is longer than the first window, and its windows end within quotes."""
    rows = [
        [f'row {i},\n"{"x" * 50}"\nend', "red" if b > 0 else "blue", a, y]
        for i, (a, b, y) in enumerate(ROWS)
    ]
    names = ["note", "colour", "a", "y"]
    model = fit(lab, written([names, *rows]), learner="krls")
    few = predict(lab, model, written([names, *rows]))
    assert predict(lab, model, written([names]) + written(rows) * 2500) == few * 2500


def test_a_series_goes_on_across_blocks(lab):
    model = fit(lab, "\n".join(SERIES * 8), embed=200, learner="knlms")
    answers = predict(lab, model, "\n".join(SERIES * 100))
    assert answers[:200] == ["NaN"] * 200 and "NaN" not in answers[200:]
    assert answers[240:] == answers[240:300] * 96


def test_sparse_rows_keep_their_answers_as_columns_appear(lab):
    lines = [f"{y} 1:{a}\n" for a, _, y in ROWS]
    wide = "1 1:0.5 3000:1\n"
    model = fit(lab, "".join(lines) + wide, learner="krls")
    few = predict(lab, model, "".join(lines) + wide)
    assert predict(lab, model, "".join(lines) * 10 + wide) == few[:-1] * 10 + few[-1:]


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer holds freed memory")
def test_memory_is_flat_in_predict(lab):
    model, block = fit(lab, TRAIN, learner="lms"), written(ROWS)
    short, long = (
        peak_megabytes("predict", model, write(lab, block * count)) for count in (10000, 40000)
    )
    assert long < short + 10


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer has memory of its own")
def test_lags_are_counted_before_they_are_made(lab):
    series = write(lab, "\n".join(SERIES * 5000))
    small, wide = (
        peak_megabytes("plan", lab.study(study(lab, series, embed=embed, train=0.75)))
        for embed in (2, 500)
    )
    assert wide < small + 20
    series = write(lab, "1\n2\n" * 10**7)
    done = kernsieve("fit", series, "-o", lab.path(".h5"), "--set", "embed=10000", status=2)
    assert "would need about" in complaint(done)
