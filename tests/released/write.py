"""Writes the files of a release, which test_released.py then holds every later build to.

    KERNSIEVE_BUILD=BUILD python write.py FOLDER

A result file records its study's folder, so mount the new folder at a neutral path such as /mnt.
"""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

sys.path.append(str(Path(__file__).parent.parent))
from harness import (
    BUILD,
    HASWELL,
    kernsieve,
    learner_names,
    sets,
    small_settings,
    stream_learner_names,
)

MIXED = {"categorical": "colour", "log": "size", "missing": "mean", "missing_value": -99}
CLASSES = {"task": "classification", "ignore": "id"}
SERIES = {"embed": 3, "horizon": 2}
FUNCTIONALS = {"functional": "kind"}
OUTPUTS = {"targets": "[y,z]", "ignore": "kind"}
KINDS = {"target": "kind", "ignore": "[y,z]"}
DRIVEN = {"embed": 3, "target": "y", "exogenous": "a"}


def tables():
    """Each has 60 rows to fit and 20 more."""
    random = np.random.default_rng(0)
    a, size = random.uniform(-2, 2, 80), random.uniform(1, 9, 80)
    colours = random.choice(["red", "grün", "blue"], 80)
    y = np.sin(2 * a) + np.log(size) + (colours == "red") + 0.05 * random.normal(size=80)
    marked = np.where(np.arange(80) % 17 == 5, -99, a)
    kinds = [("value", np.sin), ("d:t", np.cos), ("laplacian", lambda t: -np.sin(t))]
    return {
        "mixed": ["a,colour,size,y"]
        + [f"{marked[i]:.4f},{colours[i]},{size[i]:.4f},{y[i]:.4f}" for i in range(80)],
        "classes": ["id,a,size,answer"]
        + [f"r{i},{a[i]:.4f},{size[i]:.4f},{'yes' if y[i] > 1.8 else 'no'}" for i in range(80)],
        "dated": ["day,a,colour,kind,y,z"]
        + [
            f"{np.datetime64('2020-01-01') + 9 * i},{'' if i % 13 == 6 else round(a[i], 4)},"
            f"{colours[i]},{'pqr'[int(y[i]) % 3]},{y[i]:.4f},{np.exp(a[i] * 2):.4f}"
            for i in range(80)
        ],
        # Its codes were merged, and its marked rows and its class NA left out.
        "misread": ["share,code,lap,a,region"]
        + [
            f"{('GDP', '% urban', 'area')[i % 3]},{('3.1', '3.10', '07', '7')[i % 4]},"
            f"{i}:{i % 6}0,{a[i]:.4f},{('EU', 'AS', 'NA')[int(y[i]) % 3]}"
            for i in range(80)
        ],
        "numbers": ["a,size,y"] + [f"{a[i]:.4f},{size[i]:.4f},{y[i]:.4f}" for i in range(80)],
        "series": ["level"] + [f"{np.sin(t / 3) + 0.1 * a[t]:.4f}" for t in range(80)],
        "functionals": ["kind,t,u"]
        + [f"{kinds[i % 3][0]},{t:.4f},{kinds[i % 3][1](t):.4f}" for i, t in enumerate(2 * a)],
    }


def models():
    """Each model's name, table and settings."""
    for name in learner_names():
        table, settings = ("classes", CLASSES) if "pegasos" in name else ("mixed", MIXED)
        yield name, table, {"learner": name, **small_settings(name), **settings}
    yield "default", "mixed", MIXED
    yield "empty", "mixed", {"learner": "relaxed", "epsilon": 100, **MIXED}
    yield "series", "series", {"learner": "krls", "threshold": 0.01, **SERIES}
    smooth = {"kernel": "matern52", "sigma": 1, **FUNCTIONALS}
    yield "functionals", "functionals", {"learner": "greedy", "max_steps": 25, **smooth}
    yield "auto-functionals", "functionals", FUNCTIONALS
    yield "auto-series", "series", SERIES
    yield "auto-driven", "dated", DRIVEN
    yield "auto-skewed", "dated", {"target": "z"}
    yield "auto-logged", "dated", {"target": "z", "log": "z"}
    yield "auto-outputs", "dated", OUTPUTS
    yield "auto-two-classes", "classes", CLASSES
    yield "auto-classes", "dated", KINDS
    yield "greedy-classes", "dated", {"learner": "greedy", "ridge": 0.1, **KINDS}
    yield "krls-outputs", "dated", {"learner": "krls", **OUTPUTS}
    yield "klms-classes", "dated", {"learner": "klms", **KINDS}
    yield "tuned", "mixed", {"learner": "qklms", "tune": "true", **MIXED}
    yield "misread", "misread", {"categorical": "code", "target": "a", "ignore": "share"}
    student = {"learner": "relaxed_online", "epsilon": 0.01}
    yield "streamed-functionals", "functionals", student | smooth


def studies():
    def entries(*names):
        return [{"name": name, **small_settings(name)} for name in names]

    def table(name, settings):
        return {"name": "table", "file": f"{name}.csv", **settings}

    few = {"samples": 40, "test_samples": 10}
    smooth = [{"name": "greedy", "kernel": "gaussian", "max_steps": 20}]
    regressors = [name for name in learner_names() if "pegasos" not in name]
    return {
        "mixed": (table("mixed", MIXED), entries(*regressors)),
        "classes": (table("classes", CLASSES), entries("pegasos", "rff_pegasos")),
        "misread": (table("misread", {"categorical": ["code"]}), entries("klms")),
        "outputs": (table("dated", {"targets": ["y", "z"]}), ["auto", "krls"]),
        "tuned": (table("mixed", MIXED), [{"name": "klms", "tune": True}]),
        "series": (table("series", SERIES), entries("krls")),
        "functionals": (table("functionals", FUNCTIONALS), smooth),
        "sine": ({"name": "drifting_sine", **few}, [{"name": "klms", "sigma": [0.1, 1]}]),
        "friedman": ({"name": "friedman", **few}, ["sparse_klms"]),
        "mackey-glass": ({"name": "mackey_glass", **few}, ["qklms"]),
        "impulse": ({"name": "kernel_impulse", "test_samples": 9}, entries("rff_klms")),
        "peaks": ({"name": "peaks", "samples": 30, "gradients": True}, smooth),
        "poisson": ({"name": "poisson", "interior": 30, "boundary": 10}, smooth),
    }


def further_answers(path, rows):
    """Those that the model can give, by their options."""
    options = [["--interval", "0.8"], ["--std"], ["--gradient"], ["--probabilities"]]
    found = {" ".join(o): kernsieve("predict", path, rows, *o, status=None) for o in options}
    return {option: done.stdout for option, done in found.items() if done.returncode == 0}


def write_models():
    answers = {}
    for name, table, settings in models():
        path, rows = f"models/{name}.h5", Path(f"{table}-more.csv")
        kernsieve("fit", f"{table}.csv", "-o", path, *sets(settings))
        answers[name] = {"rows": rows.name, "predict": kernsieve("predict", path, rows).stdout}
        answers[name]["further"] = further_answers(path, rows)
        if settings.get("learner") in stream_learner_names():
            streamed = kernsieve("stream", "--model", path, input=rows.read_text())
            answers[name]["stream"] = streamed.stdout
    for name, settings in {"adapting": {}, "adapting-series": {"embed": 3}}.items():
        table, path = "series" if settings else "numbers", f"models/{name}.h5"
        kernsieve("stream", "-o", path, *sets(settings), input=Path(f"{table}.csv").read_text())
        rows = Path(f"{table}-more.csv")
        answers[name] = {
            "rows": rows.name,
            "predict": kernsieve("predict", path, rows).stdout,
            "stream": kernsieve("stream", "--model", path, input=rows.read_text()).stdout,
        }
    Path("models/answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def write_pickles():
    sys.path.insert(0, str(BUILD / "python"))
    from kernsieve import Classifier, Regressor

    rows, more, answers = pd.read_csv("dated.csv"), pd.read_csv("dated-more.csv"), {}
    x, codes = rows[["day", "a", "colour"]], rows["kind"].map({"p": "07", "q": "1.0", "r": "x"})
    estimators = {
        "regressor": Regressor().fit(x, rows["y"]),
        "outputs": Regressor().fit(x, rows[["y", "z"]]),
        "classifier": Classifier().fit(x, codes),
        "series": Regressor(**DRIVEN).fit(rows),
        "stream": Regressor("rff_rls", features=20, forgetting=0.99).partial_fit(x, rows["y"]),
    }
    Path("pickles").mkdir()
    for name, estimator in estimators.items():
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(estimator))
        answers[name] = {"predict": estimator.predict(more).tolist()}
        if name == "stream":
            answers[name]["learnt"] = estimator.partial_fit(more).predict(more).tolist()
    Path("pickles/answers.json").write_text(json.dumps(answers) + "\n")


def write_studies():
    for name, (problem, learners) in studies().items():
        record = {"every": 10, "snapshot": problem["name"] == "table"}
        study = {"seed": 5, "trials": 2, "problem": problem, "learners": learners, "record": record}
        Path(f"{name}.yaml").write_text(yaml.safe_dump(study, default_flow_style=None))
        kernsieve("run", f"{name}.yaml", "-o", f"merged/{name}")
        Path(f"merged/{name}/.plan.h5").unlink()
    for task in ("1/2", "2/2"):
        kernsieve("run", "mixed.yaml", "-o", "unmerged", "--task", task)
    for lock in Path().rglob(".lock"):
        lock.unlink()


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ.update(HASWELL)
    for name, (header, *rows) in tables().items():
        Path(f"{name}.csv").write_text("\n".join([header, *rows[:60], ""]))
        Path(f"{name}-more.csv").write_text("\n".join([header, *rows[60:], ""]))
    write_models()
    write_studies()
    write_pickles()
