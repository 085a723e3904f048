"""Classes that follow scikit-learn, held to what they give when they are called directly."""

import os
import signal
import time

import h5py
import numpy as np
import pytest
import schema
from cluster import wait_for
from harness import assert_same_bits, complaint, kernsieve, sets, start, status
from plugin_files import KLMS_IN_PYTHON, printed, write
from sklearn.linear_model import LogisticRegression, SGDRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

BASELINES = """from sklearn import ensemble, linear_model, neighbors, pipeline, preprocessing, svm

def scaled(C=1.0):
    return pipeline.make_pipeline(preprocessing.MinMaxScaler(), svm.SVR(C=C))

LEARNERS = {
    "svr": svm.SVR, "knn": neighbors.KNeighborsRegressor, "sgd": linear_model.SGDRegressor,
    "forest": ensemble.RandomForestRegressor, "scaled": scaled,
    "logistic": linear_model.LogisticRegression, "perceptron": linear_model.Perceptron,
}
RANGES = {"knn": {"n_neighbors": (1, 30)}}
"""
# Its parameters have names that mean something in our own learners, or in tables.
NAMESAKE = """import numpy as np

class Line:
    def __init__(self, scale=1.0, epsilon=0.0, sigma="auto", kernel="a: {b, c}", prune="no",
                 max_steps="all", use=0, skip=0, shape=(1, 2), features="some"):
        self.given = dict(locals())
        self.scale, self.use = scale, use
        print("a learner that talks")

    def fit(self, X, y):
        self.w = np.linalg.lstsq(X, y, rcond=None)[0]

    def predict(self, X):
        assert self.given["kernel"] in ("a: {b, c}", "%20") and type(self.given["shape"]) is tuple
        return (self.scale * X @ self.w + self.use)[:, None]

    def get_state(self):
        return {"file": self.w, "note": np.array(["text"])}

    def set_state(self, state):
        self.w = state["file"]

LEARNERS = {"line": Line}
"""
X = np.random.default_rng(0).normal(size=(200, 3))
Y = np.sin(X[:, 0]) + X[:, 1]


def test_scikit_learn_models_are_baselines(lab):
    write(lab.folder, theirs_py=BASELINES, random_py="raise SystemExit")
    learners = [
        {"name": "svr", "C": 3, "epsilon": 0.05, "kernel": "poly", "gamma": "auto"},
        {"name": "knn", "tune": {"n_neighbors": True, "weights": ["uniform", "distance"]}},
        {"name": "sgd", "shuffle": False, "eta0": 0.05},
        {"name": "forest", "n_estimators": 3, "max_features": ["sqrt", 1, 1.0], "max_depth": None},
        {"name": "scaled", "C": 2},
        {"name": "greedy", "tune": ["kernel"]},
    ]
    problem = lab.table(X, Y, train=150)
    study = {"plugins": "theirs.py", "trials": 2, "problem": problem, "learners": learners}
    study["record"] = {"every": 150, "models": True}
    results = lab.run(study, cwd=lab.folder)
    errors = results["test_mse"][..., -1]
    stream = SGDRegressor(shuffle=False, eta0=0.05)
    for i in range(150):
        stream.partial_fit(X[i : i + 1], Y[i : i + 1])
    chosen = KNeighborsRegressor(
        int(results["n_neighbors_used"][1, 0]),
        weights=["uniform", "distance"][int(results["knn_weights_used"][1, 0])],
    )
    direct = [SVR(C=3, epsilon=0.05, kernel="poly", gamma="auto"), chosen]
    direct = [*(model.fit(X[:150], Y[:150]) for model in direct), stream]
    expected = [np.mean((model.predict(X[150:]) - Y[150:]) ** 2) for model in direct]
    assert errors[:3, 0] == pytest.approx(expected, rel=1e-12)
    assert errors[3, 0] == errors[4, 0] != errors[5, 0] != errors[5, 1]
    assert np.isnan(results["support_vectors"][:7]).all()
    assert [path.name for path in (lab.out / "models").iterdir()] == ["config_7.h5"]
    schema.check(lab.out / "results.h5", "results")
    kernsieve("report", lab.out, "-o", lab.folder / "report", "--baseline", "svr")
    assert "weights=distance" in (lab.folder / "report" / "tuning.csv").read_text()
    assert_same_bits(results, lab.run(study, ranks=2))
    assert "'C' parameter" in lab.refusal(study | {"learners": {"name": "svr", "C": -1}})


def test_classifiers_are_scored_by_their_confidence(lab):
    write(lab.folder, theirs_py=BASELINES)
    labels = X.argmax(1)
    problem = lab.table(X, labels, train=150, task="classification")
    study = {"plugins": "theirs.py", "problem": problem, "record": {"every": 150}}
    rates = lab.run(study | {"learners": ["logistic", "perceptron"]})["test_error_rate"][:, 0, -1]
    each = [LogisticRegression().fit(X[:150], labels[:150] == k) for k in range(3)]
    chosen = np.argmax([model.decision_function(X[150:]) for model in each], 0)
    assert rates[0] == np.mean(chosen != labels[150:]) and rates[1] < 0.3


def test_the_manuals_baselines_and_problem(lab):
    theirs, problem = printed("theirs.py"), printed("wave.py")
    write(lab.folder, theirs_py=theirs, wave_py=problem)
    assert (lab.run(printed("theirs.yaml"))["test_mse"][..., -1] < 1).all()
    problem = {"name": "wave", "samples": [50, 400]}
    study = {"plugins": "wave.py", "trials": 8, "problem": problem, "learners": ["lms", "krls"]}
    results = lab.run(study, "--set=learners.sigma=0.1")
    assert list(results["train_rows"]) == [50, 50, 400, 400]
    assert results["test_mse"][3, :, -1].max() < 0.02
    assert "inconclusive" not in kernsieve("compare", lab.out, "--baseline=lms").stdout
    write(lab.folder, wave_py=printed("wave.py").replace("rng(random_state", "rng(0"))
    lab.run(study | {"learners": ["lms", "rff_klms"]}, "--set=learners.sigma=0.1")
    assert "inconclusive" in kernsieve("compare", lab.out, "--baseline=lms").stdout


def test_its_names_mean_what_it_likes(lab):
    write(lab.folder, line_py=NAMESAKE)
    problem, plugin = lab.table(X, Y, train=150), f"--plugin={lab.folder}/line.py"
    learners = [{"name": "line", "use": [0, 1], "tune": {"scale": [0.5, 1]}}, "greedy", "rff_klms"]
    results = lab.run({"problem": problem, "learners": learners}, plugin)
    assert list(results["scale_used"][:2, 0]) == [1, 1]
    kernsieve("compare", lab.out, "--baseline=greedy")
    path, model = lab.folder / problem["file"], lab.path(".h5")
    settings = {"learner": "line", "scale": 0.5, "table.scale": "none", "epsilon": 1, "skip": 9}
    kernsieve(
        "fit", path, "-o", model, plugin, *sets(settings | {"kernel": "%20", "shape": "(3, 4)"})
    )
    schema.check(model, "model")
    answers = np.loadtxt(kernsieve("predict", model, path, plugin).stdout.splitlines()[-200:])
    assert answers == pytest.approx(X @ np.linalg.lstsq(X, Y, rcond=None)[0] / 2, abs=1e-12)
    assert "table.scale=none" in kernsieve("info", model, plugin).stdout


def test_a_stream_goes_on_from_its_arrays(lab):
    kernsieve("new", lab.folder / "mine.py")
    write(lab.folder, klms_py=KLMS_IN_PYTHON)
    path, model = lab.folder / lab.table(X, Y)["file"], lab.path(".h5")
    header, *rows = path.read_text().splitlines(keepends=True)
    words = ["stream", f"--plugin={lab.folder}/mine.py", f"--plugin={lab.folder}/klms.py"]
    whole = kernsieve(*words, "--set=learner=mine", input=path.read_text()).stdout
    kernsieve(*words, "--set=learner=mine", "-o", model, input="".join([header, *rows[:99]]))
    rest = kernsieve(*words, "--model", model, input="".join([header, *rows[99:]])).stdout
    assert whole.splitlines()[-101:] == rest.splitlines()[-101:]
    unsaved = [*words[1:], "--set=learner=py_klms"]
    kernsieve("stream", *unsaved, input=path.read_text())
    for command in (["stream"], ["fit", path]):
        done = kernsieve(*command, *unsaved, "-o", model, input=path.read_text(), status=2)
        assert "get_state" in complaint(done) and not done.stdout


def test_values_arrive_as_the_class_means_them(lab):
    many = ", ".join(f"p{i}=None" for i in range(150))  # CatBoost has over a hundred
    source = f"""class A:
    def __init__(self, flag=False, code: str = "a", count=1, depth=None, {many},
                 random_seed=None, random_state=None):
        print(repr((flag, code, count, depth, random_seed, random_state is None)))
    def fit(self, X, y): pass
    def predict(self, X): return X[:, 0]
LEARNERS, RANGES = {{"a": A}}, {{"a": {{"depth": (2, 8)}}}}
"""
    write(lab.folder, a_py=source)
    study = "plugins: a.py\nproblem: peaks\nlearners: {name: a, depth: [none, 3], "
    lab.run(study + "flag: off, code: '007', count: 1e2, random_seed: 4}")
    assert "(False, '007', 100, None, 4, True)" in lab.done.stderr
    kernsieve("verify", lab.out, "--plugin", lab.folder / "a.py")
    assert "true or false" in lab.refusal(study + "flag: flase}")


def test_the_users_other_modules_are_hashed_or_refused(lab):
    (lab.folder / "lib").mkdir()
    write(lab.folder / "lib", model_py=KLMS_IN_PYTHON, late_py="")
    lead = f"import sys; sys.path.insert(0, {str(lab.folder / 'lib')!r})\n"
    write(lab.folder, a_py=lead + "from model import LEARNERS")
    study = lab.study({"plugins": "a.py", "problem": "dodd_series", "learners": "py_klms"})
    words = ["run", study, "-o", lab.folder / "out", "--set=problem.samples=20"]
    kernsieve(*words)
    write(lab.folder / "lib", model_py=KLMS_IN_PYTHON + "1 / 0")
    assert "model.py, line 16" in complaint(kernsieve(*words, status=2))
    write(
        lab.folder / "lib",
        model_py=KLMS_IN_PYTHON.replace("self.x.append(", "import late; self.x.append("),
    )
    assert "a.py has changed" in complaint(kernsieve(*words, status=2))
    assert "late.py at the top" in complaint(kernsieve(*words, "--drop-stale", status=1))


def test_a_pickle_is_neither_saved_nor_loaded(lab):
    write(lab.folder, line_py=NAMESAKE, bad_py=NAMESAKE.replace('np.array(["text"])', "self"))
    path, model = lab.folder / lab.table(X, Y)["file"], lab.path(".h5")
    words = ["fit", path, "-o", model, "--set=learner=line", "--plugin"]
    assert "bad.py, line 17" in complaint(kernsieve(*words, lab.folder / "bad.py", status=1))
    kernsieve(*words, lab.folder / "line.py")
    np.savez(lab.folder / "state.npz", w=np.array([{}], object))
    state = (lab.folder / "state.npz").read_bytes()
    with h5py.File(model, "r+") as file:
        del file["state/npz"]
        file["state/npz"] = np.frombuffer(
            len(state).to_bytes(8, "little") + state + bytes(-len(state) % 8), np.uint64
        )
    done = kernsieve("predict", model, path, "--plugin", lab.folder / "line.py", status=1)
    assert "allow_pickle=False" in complaint(done)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "return np.exp",
            "return np.zeros((len(X), 2))  #",
            "line 7, `def predict(self, X):`: predict returned the shape (1, 2)",
        ),
        ("return np.exp", "return [0.0]  #", "must return (256,)"),
        ("return np.exp", "return ['a']  #", "real numbers"),
        ("self.x.append(X[0])", "1 / 0", "line 13, `1 / 0`: ZeroDivisionError"),
        ("self.x.append(X[0])", "import os; os.abort()", "ended by signal 6"),
    ],
)
def test_a_fault_names_its_line(lab, old, new, cause):
    write(lab.folder, a_py=KLMS_IN_PYTHON.replace(old, new).replace("self.predict(X)[0]", "0"))
    study = lab.study({"plugins": "a.py", "problem": "peaks", "learners": "py_klms"})
    assert cause in complaint(kernsieve("run", study, "-o", lab.path(), status=1))


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        ({"sigma": "wide"}, "needs a number"),
        ({"sigmas": 1}, "'sigma'"),
        ({"tune": True}, "a range to search"),
        ({"tune": {"sigma": [1, 2]}, "max_size": 5}, "does not tell its size"),
    ],
)
def test_bad_settings_are_refused_before_any_work(lab, learner, cause):
    write(lab.folder, a_py=KLMS_IN_PYTHON)
    study = {"plugins": "a.py", "problem": "peaks", "learners": {"name": "py_klms", **learner}}
    assert cause in lab.refusal(study)


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        ("return [1], [1]", 2, "X, y, X_test, y_test"),
        ("return [1, 2], [1], [1], [1]", 2, "the shapes (2,), (1,), (1,), (1,)"),
        ("return [1], [float('nan')], [1], [1]", 1, "not finite"),
        ("n = random_state % 999 + 1; return [1] * n, [1] * n, [1], [1]", 1, "same shapes"),
    ],
)
def test_a_bad_problem(lab, body, code, cause):
    write(lab.folder, a_py=f"def f(random_state):\n    {body}\nPROBLEMS = {{'f': f}}")
    study = lab.study({"plugins": "a.py", "trials": 2, "problem": "f", "learners": "lms"})
    assert cause in complaint(kernsieve("run", study, "-o", lab.path(), status=code))


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("self.step_size *", "np.random.default_rng().uniform() *", "identical results again"),
        ("/ 2) @ self.weights)\n\n", "/ 2) @ self.weights) + x.mean()\n\n", "its row alone"),
        ('state["weights"]', 'state["weights"] / 2', "a save and a load"),
    ],
)
def test_check_finds_a_fault(lab, old, new, rule):
    path = lab.folder / "mine.py"
    kernsieve("new", path)
    path.write_text(path.read_text().replace(old, new))
    assert rule in kernsieve("check", path, status=1).stdout.partition("FAILED")[2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_long_fit_ends_with_the_program(lab, number):
    note = lab.folder / "process"
    wait = f"import os, time; open({str(note)!r}, 'w').write(str(os.getpid())); "
    wait += "time.sleep(500); self.w ="
    write(lab.folder, line_py=NAMESAKE.replace("self.w =", wait, 1))
    study = lab.study({"plugins": "line.py", "problem": "peaks", "learners": "line"})
    with start(study, lab.folder / "out") as process:
        child = int(wait_for(lambda: note.exists() and note.read_text()))
        os.kill(child, signal.SIGTERM)  # as Slurm does, to every process of the job
        time.sleep(0.1)
        process.send_signal(number)
        assert process.wait(60) == (75 if number == signal.SIGTERM else -number)
    wait_for(lambda: not os.path.exists(f"/proc/{child}/exe"), 60)
    assert status(lab.folder / "out")["state"] == "stopped"
