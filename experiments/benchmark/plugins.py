"""Plug-ins beside their built-in twins."""

import re
from functools import partial

import bench
from bench import CENSUS, CENSUS_ROWS, EXPERIMENTS, FOLDER, Measured, Study, row

EXAMPLES = EXPERIMENTS.parent / "drivers" / "examples" / "plugins"


def main() -> None:
    page = (EXPERIMENTS.parent / "docs" / "guides" / "plugins.md").read_text()
    (FOLDER / "my_klms.c").write_text(re.findall(r"```c\n(.*?)```", page, re.DOTALL)[0])
    errors = []

    def seconds(learner: Study, *plugins: str) -> float:
        study = {"plugins": list(plugins), "problem": CENSUS, "learners": learner | {"sigma": 4}}
        measured = bench.run(study | {"record": {"every": CENSUS_ROWS}})
        errors.append(Measured.last("test_mse"))
        return measured.last("train_seconds")

    bench.table("Plug-in, on the census", "Seconds", "Built in", "Ratio")
    for title, path, own, twin in [
        ("KLMS in C", FOLDER / "my_klms.c", "my_klms", "klms"),
        ("QKLMS in C", EXAMPLES / "mine.c", "mine", "qklms"),
        ("QKLMS in Python", EXAMPLES / "mine.py", "mine", "qklms"),
    ]:
        plugged, built_in = bench.alternate(
            partial(seconds, {"name": own}, str(path)),
            partial(seconds, {"name": twin}),
            rounds=7 if path.suffix == ".c" else 1,
        )
        bench.require_same(f"The test MSE of {title}", errors[-1], errors[-2], 1e-9)
        row(title, plugged, built_in, plugged / built_in)
