"""fit, predict and stream."""

import io
import signal
import subprocess

import h5py
import numpy as np
import oracles
import pytest
import schema
from harness import (
    IS_SANITIZED,
    command,
    complaint,
    environment,
    kernsieve,
    learner_names,
    sets,
    small_settings,
    stream_learner_names,
)
from numpy.testing import assert_allclose, assert_array_equal
from table_files import fit, predict, write

X, Y = oracles.wavy(0, 400)
HEADER = "a,b,größe %,y\n"
LINES = [",".join(map(repr, row)) + "\n" for row in np.column_stack([X, Y + 5]).tolist()]
SIGNS = [
    line.rsplit(",", 1)[0] + f",{1 if y > 0 else -1}\n" for line, y in zip(LINES, Y, strict=True)
]


@pytest.mark.parametrize("name", learner_names())
def test_a_reloaded_model_predicts_the_bits_of_a_run(lab, name):
    is_classifier = "pegasos" in name
    lines, task = (SIGNS, "classification") if is_classifier else (LINES, "regression")
    train, test = write(lab, HEADER + "".join(lines[:300])), HEADER + "".join(lines[300:])
    model = fit(lab, train, learner=name, task=task, shuffle=True, **small_settings(name))
    schema.check(model, "model")
    problem = {
        "name": "table",
        "file": train.name,
        "test_file": write(lab, test).name,
        "task": task,
    }
    expected = lab.learn(
        problem, {"name": name, **small_settings(name)}, every=10000, snapshot=True
    )["snapshots/config_0/predictions"]
    assert_array_equal(
        np.array(predict(lab, model, test), float), np.sign(expected) if is_classifier else expected
    )


@pytest.mark.parametrize("name", stream_learner_names())
@pytest.mark.parametrize("series", [{}, {"embed": 3, "horizon": 2}])
def test_a_save_and_a_load_change_no_bit(lab, name, series):
    is_classifier = "pegasos" in name
    lines = SIGNS if is_classifier else LINES
    words = sets(
        {"learner": name, **small_settings(name), **series}
        | ({"task": "classification"} if is_classifier else {})
    )
    whole, split = lab.path(".h5"), lab.path(".h5")
    expected = kernsieve("stream", "-o", whole, *words, input=HEADER + "".join(lines)).stdout
    found = kernsieve("stream", "-o", split, *words, input=HEADER + "".join(lines[:277])).stdout
    found += kernsieve("stream", "--model", split, "-o", split, input="".join(lines[277:])).stdout
    assert found == expected
    assert len(found.splitlines()) == 400
    with h5py.File(whole) as first, h5py.File(split) as second:
        weights = "state.experts/weights" if name == "online_auto" else "weights"
        assert first[weights][()].tobytes() == second[weights][()].tobytes()


def test_stream_is_klms(lab):
    done = kernsieve(
        "stream",
        "--set",
        "learner=klms",
        "--set",
        "sigma=1",
        input="".join(LINES).replace(",", ";").replace(".", ","),
    )
    _, errors = oracles.klms(oracles.gram("gaussian", 1, X, X), Y + 5, 0.2)
    assert_allclose(np.loadtxt(io.StringIO(done.stdout)), Y + 5 - errors, atol=1e-12)


def test_stream_answers_each_row_as_it_arrives_and_saves_at_a_signal(lab):
    model = lab.path(".h5")
    with subprocess.Popen(
        command("stream", "--set", "sigma=1", "-o", model),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    ) as process:
        process.stdin.write(HEADER)
        answers = []
        for line in [LINES[0], "1,1,1,\n", "1,1,1,\n"]:
            process.stdin.write(line)
            answers.append(process.stdout.readline())
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 75
    assert answers[0] == "0\n"
    assert answers[1] == answers[2] == predict(lab, model, "1,1,1\n")[0] + "\n"


@pytest.mark.parametrize(
    ("learner", "row", "status", "cause"),
    [
        ({}, "1,oops,3,4\n", 2, "line 52, column 2"),
        ({}, "1,2\n", 2, "line 52"),
        (
            {"learner": "relaxed_online", "epsilon": 0.01},
            LINES[0].rsplit(",", 1)[0] + ",99\n",
            1,
            "line 52",
        ),
    ],
)
def test_a_bad_row_loses_nothing(lab, learner, row, status, cause):
    good, broken, words = lab.path(".h5"), lab.path(".h5"), sets({"sigma": 1, **learner})
    text = HEADER + "".join(LINES[:50])
    kernsieve("stream", "-o", good, *words, input=text)
    assert cause in complaint(
        kernsieve("stream", "-o", broken, *words, input=text + row + LINES[51], status=status)
    )
    first, second = (
        kernsieve("stream", "--model", model, input="".join(LINES[50:])).stdout
        for model in (good, broken)
    )
    assert first == second


def test_a_singular_model_still_predicts(lab):
    model, words = (
        lab.path(".h5"),
        sets({"learner": "relaxed_online", "kernel": "gaussian", "sigma": 1, "epsilon": 0.1}),
    )
    kernsieve("stream", "-o", model, *words, input="x,y\n0,1\n1e-9,0\n", status=1)
    done = kernsieve("stream", "--model", model, input="0,\n5,1\n", status=1)
    assert float(done.stdout) == pytest.approx(0.9)
    assert "line 2" in complaint(done)


@pytest.mark.parametrize(
    ("text", "settings", "answers"),
    [
        ("0,1,2\n0.5,3,4\n", {}, 1),
        ("0,1,2\n5,3,4\n", {"categorical": "none", "train": "auto", "shuffle": "no"}, 2),
        ('note,x,y\nok,1,2\n"1,2",1,2\nok,2.5,3\n', {"ignore": "note"}, 3),
        ("id,x,y\na,NA,\nb,1,2\n", {"ignore": "id", "missing": "drop"}, 2),
    ],
)
def test_stream_finds_the_first_row(text, settings, answers):
    assert (
        len(kernsieve("stream", *sets({"sigma": 1, **settings}), input=text).stdout.split())
        == answers
    )


def test_a_series_goes_on_from_where_fit_left_it(lab):
    values = [f"{np.sin(t / 3):.6f}\n" for t in range(203)]
    model = fit(lab, "".join(values[:200]), learner="krls", embed=4, threshold=1e-6)
    streamed = kernsieve("stream", "--model", model, input="".join(values[200:])).stdout.split()
    assert_allclose(np.array(streamed, float), np.array(values[200:], float), atol=1e-3)
    predicted = predict(lab, model, "".join(values[195:200]) + "NA\n")
    assert predicted[:4] == ["NaN"] * 4
    assert_allclose(float(predicted[5]), float(streamed[0]), rtol=1e-9)


def test_predict_matches_columns_by_name(lab):
    model = fit(lab, HEADER + "".join(LINES), max_steps=50)
    expected = predict(lab, model, HEADER + "1,2,0.5,9\n")
    for text in ["note;größe %;a;b\nx;0,5;1;2\n", "1,2,0.5\n", "1 2 0.5 7\n", "3 1:1 2:2 3:0.5\n"]:
        assert predict(lab, model, text) == expected
    assert "lacks the column 'b'" in complaint(
        kernsieve("predict", model, write(lab, "a,c,größe %\n1,2,3\n"), status=2)
    )


def test_libsvm_files_may_omit_their_last_columns(lab):
    model = fit(lab, "1 1:1 3:2\n2 2:1\n4 1:2 2:3\n")
    assert predict(lab, model, "0 1:1\n") == predict(lab, model, "0 1:1 2:0 3:0\n")
    assert "from 0" in complaint(kernsieve("predict", model, write(lab, "0 0:1 1:1\n"), status=2))


def test_a_classifier_prints_its_labels_as_text(lab):
    table = (
        'x,colour,class\n0,red,"=no, thanks"\n0.1,red,"=no, thanks"\n1,blue,oui é\n0.9,blue,oui é\n'
    )
    model = fit(lab, table, task="classification", categorical="colour", missing="error")
    assert predict(lab, model, "colour,x\nred,0\nblue,1\n") == ['"\'=no, thanks"', "oui é"]
    assert "line 2" in complaint(
        kernsieve("predict", model, write(lab, "colour,x\ngreen,0\n"), status=2)
    )


def test_a_dropped_row_keeps_its_place(lab):
    model = fit(lab, HEADER + "".join(LINES), missing="drop", max_steps=9)
    assert [
        value == "NaN" for value in predict(lab, model, HEADER + "1,2,3,\n1,,3,4\n1,2,3,4\n")
    ] == [False, True, False]


def test_a_model_of_functionals_predicts_them(lab):
    kinds = [
        ("value", np.sin),
        ("d:t", lambda t: np.cos(t) / 10),
        ("laplacian", lambda t: -np.sin(t) / 100),
    ]
    table = "kind,t,u\n" + "".join(
        f"{kind},{10 * t},{f(t)}\n" for t in np.linspace(0, 6, 15) for kind, f in kinds
    )
    model = fit(lab, table, learner="greedy", kernel="gaussian", functional="kind")
    found = predict(lab, model, "t,kind\n" + "".join(f"25,{kind}\n" for kind, _ in kinds))
    assert_allclose(np.array(found, float), [f(2.5) for _, f in kinds], rtol=1e-4)
    assert predict(lab, model, "t\n25\n") == found[:1]


@pytest.mark.parametrize(
    "name",
    [
        "574_house_16H.tsv.gz",
        "573_cpu_act.tsv.gz",
        "../inputs/winequality-white.csv",
        "../inputs/airfoil_self_noise.dat",
    ],
)
def test_fit_with_no_settings_beats_the_mean(lab, data, require, name):
    if IS_SANITIZED and name.endswith(".gz"):
        pytest.skip("the smaller tables run the same code")
    require((data / name).exists(), name)
    rows = np.random.default_rng(0).permutation(
        np.loadtxt(data / name, skiprows=1, delimiter=";" if "wine" in name else None)
    )
    train, test = lab.path(), lab.path()
    held = rows[: len(rows) // 4]
    np.savetxt(train, rows[len(held) :])
    np.savetxt(test, held[:, :-1])
    values = np.loadtxt(io.StringIO(kernsieve("predict", fit(lab, train), test).stdout), skiprows=1)
    assert np.sqrt(np.mean((values - held[:, -1]) ** 2)) <= 0.8 * held[:, -1].std()


def test_damaged_and_newer_models_are_refused(lab):
    model, table = fit(lab, HEADER + "".join(LINES), learner="krls"), write(lab, LINES[0])
    original, expected = model.read_bytes(), kernsieve("predict", model, table).stdout
    refused = 0
    for place in np.random.default_rng(0).integers(len(original), size=60):
        model.write_bytes(original[:place] + bytes([original[place] ^ 16]) + original[place + 1 :])
        done = subprocess.run(
            command("predict", model, table),
            capture_output=True,
            text=True,
            env=environment(env={"ASAN_OPTIONS": "detect_leaks=0"}),
        )  # HDF5 leaks on errors
        assert (done.returncode, done.stdout) in [(0, expected), (2, "")], done.stderr
        refused += done.returncode == 2
    assert refused > 30
    model.write_bytes(original)
    with h5py.File(model, "r+") as file:
        file.attrs["format_version"] += 1
    assert "newer" in complaint(kernsieve("predict", model, table, status=2))


def test_fit_replaces_only_models(lab):
    table = write(lab, HEADER + "".join(LINES[:20]))
    assert "will not replace" in complaint(kernsieve("fit", table, "-o", table, status=2))
    assert table.read_text().startswith(HEADER)
    kernsieve("fit", table, "-o", fit(lab, table))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"functional": 1}, "sigma"),
        ({"learner": "auto"}, "cannot stream"),
        ({"train": 0.5}, "look ahead"),
        ({"sigma": 1, "learner": "greedy"}, "cannot stream"),
        ({"sigma": 1, "scale": "standard"}, "look ahead"),
        ({"sigma": 1, "shuffle": "yes"}, "shuffle=true"),
        ({"sigma": 1, "shuffle": "True"}, "shuffle=true"),
        ({"sigma": 1, "missing": '"mean"'}, "missing=mean"),
        ({"sigma": 1, "scale": "'standard'"}, "scale=standard"),
        ({"sigma": 1, "train": 0.5}, "train=0.5"),
        ({"sigma": 1, "labels": "[0,1]", "task": "regression"}, "task=classification"),
        ({"sigma": 1, "missing": "fill"}, "missing=fill"),
        ({"sigme": 1}, "nearest is 'sigma'"),
    ],
)
def test_stream_refusals(settings, cause):
    assert cause in complaint(kernsieve("stream", *sets(settings), input="1,2\n", status=2))


def test_train_auto_holds_a_quarter_out(lab):
    fit(lab, HEADER + "".join(LINES), train="auto")
    assert "100 held-out rows" in lab.done.stdout
