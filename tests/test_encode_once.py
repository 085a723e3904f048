"""A table with texts keeps its encoded rows between runs, and a team all but their inputs."""

import numpy as np
from harness import assert_same_bits, kernsieve, read


def write_table(path, rows, seed):
    random = np.random.default_rng(seed)
    days = np.datetime64("2020-01-01") + random.integers(0, 900, rows)
    kinds, x = random.choice(["red", "green", "blue"], rows), random.random(rows)
    y = x + (kinds == "red") + 0.1 * random.random(rows)
    lines = [",".join(map(str, row)) for row in zip(days, kinds, x, y, strict=True)]
    path.write_text("\n".join(["day,kind,x,y", *lines]))
    return str(path)


def test_kept_rows_equal_fresh_ones(lab):
    table = {"name": "table", "file": write_table(lab.folder / "a.csv", 700, 1), "shuffle": True}
    study = {
        "trials": 3,
        "problems": [
            table | {"label": "noisy", "noise_variance": 0.1},
            table | {"label": "folds", "folds": 3, "ignore": ["day"]},
            table | {"label": "apart", "test_file": write_table(lab.folder / "b.csv", 50, 2)},
        ],
        "learners": {"name": "greedy", "max_steps": [10, 20]},
    }
    kept, sharded = lab.run(study), lab.path()
    kernsieve("run", lab.study(study), "-o", sharded, "--ranks-per-trial", 2, ranks=2)
    assert_same_bits(kept, read(sharded))
    # With one configuration for each problem, no earlier one has used its rows.
    fresh = lab.run(study | {"learners": {"name": "greedy", "max_steps": 20}})
    assert np.array_equal(kept["test_mse"][1::2, :, -1], fresh["test_mse"][:, :, -1])
