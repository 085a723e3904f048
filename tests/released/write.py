"""Writes the files of a release, which test_released.py then holds every later build to.

    KERNSIEVE_BUILD=BUILD python write.py FOLDER

A result file records its study's folder, so mount the new folder at a neutral path such as /mnt.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import yaml

sys.path.append(str(Path(__file__).parent.parent))
from harness import HASWELL, kernsieve, learner_names, sets, small_settings, stream_learner_names

MIXED = {"categorical": "colour", "log": "size", "missing": "mean", "missing_value": -99}
CLASSES = {"task": "classification", "ignore": "id"}
SERIES = {"embed": 3, "horizon": 2}
FUNCTIONALS = {"functional": "kind"}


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
        "series": (table("series", SERIES), entries("krls")),
        "functionals": (table("functionals", FUNCTIONALS), smooth),
        "sine": ({"name": "drifting_sine", **few}, [{"name": "klms", "sigma": [0.1, 1]}]),
        "friedman": ({"name": "friedman", **few}, ["sparse_klms"]),
        "mackey-glass": ({"name": "mackey_glass", **few}, ["qklms"]),
        "impulse": ({"name": "kernel_impulse", "test_samples": 9}, entries("rff_klms")),
        "peaks": ({"name": "peaks", "samples": 30, "gradients": True}, smooth),
        "poisson": ({"name": "poisson", "interior": 30, "boundary": 10}, smooth),
    }


def write_models():
    answers = {}
    for name, table, settings in models():
        path, rows = f"models/{name}.h5", Path(f"{table}-more.csv")
        kernsieve("fit", f"{table}.csv", "-o", path, *sets(settings))
        answers[name] = {"rows": rows.name, "predict": kernsieve("predict", path, rows).stdout}
        if settings.get("learner") in stream_learner_names():
            streamed = kernsieve("stream", "--model", path, input=rows.read_text())
            answers[name]["stream"] = streamed.stdout
    Path("models/answers.json").write_text(json.dumps(answers, indent=1) + "\n")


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


def write_nominal_study():
    """Of an ARFF file whose nominal input and target are numbers."""
    rows = [f"{i % 3},{np.sin(i):.4f},{i % 2}" for i in range(40)]
    head = ["@relation r", "@attribute k {0,1,2}", "@attribute a real", "@attribute y {0,1}"]
    Path("nominal.arff").write_text("\n".join([*head, "@data", *rows, ""]))
    Path("nominal.yaml").write_text("problem: {name: table, file: nominal.arff}\nlearners: klms\n")
    kernsieve("run", "nominal.yaml", "-o", "nominal")
    for name in (".plan.h5", ".lock"):
        Path("nominal", name).unlink()


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ.update(HASWELL)
    for name, (header, *rows) in tables().items():
        Path(f"{name}.csv").write_text("\n".join([header, *rows[:60], ""]))
        Path(f"{name}-more.csv").write_text("\n".join([header, *rows[60:], ""]))
    write_models()
    write_studies()
    write_nominal_study()
