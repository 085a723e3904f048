"""Writes small tables, and shows what the program makes of them."""

import csv
import io

import numpy as np
from harness import kernsieve, sets


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def write(lab, contents):
    path = lab.path(".csv")
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def study(lab, table, **settings):
    """Of a file, or of its contents: one row trains, and the others are stored as read."""
    path = write(lab, table) if isinstance(table, str | bytes) else table
    problem = {"name": "table", "file": path.name, "train": 1, "shuffle": False, "scale": "none"}
    return {"problem": problem | settings, "learners": "klms", "record": {"snapshot": True}}


def rows_after_the_first(lab, table, **settings):
    results = lab.run(study(lab, table, **settings))
    return np.column_stack(
        [results[f"snapshots/config_0/test_{name}"] for name in ("inputs", "targets")]
    )


def fit(lab, table, **settings):
    model = lab.path(".h5")
    path = write(lab, table) if isinstance(table, str) else table
    lab.done = kernsieve("fit", path, "-o", model, *sets(settings))
    return model


def predict(lab, model, text, **settings):
    lab.done = kernsieve("predict", model, write(lab, text), *sets(settings))
    header, *lines = lab.done.stdout.splitlines()
    assert header == "prediction"
    return lines


def columns_file(lab, **columns):
    """NaN is written as an empty cell."""
    rows = zip(*(np.asarray(column, object) for column in columns.values()), strict=True)
    cells = [["" if cell != cell else cell for cell in row] for row in rows]
    return write(lab, written([list(columns), *cells]))


def named(prefix, matrix):
    return {f"{prefix}{i + 1}": column for i, column in enumerate(np.asarray(matrix).T)}


def answers(lab, model, table, *options):
    """The columns that `predict` prints, as numbers if they all are."""
    lab.done = kernsieve("predict", model, table, *options)
    header, *rows = csv.reader(io.StringIO(lab.done.stdout))
    columns = {}
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        try:
            columns[name] = np.array(cells, float)
        except ValueError:
            columns[name] = np.array(cells)
    return columns
