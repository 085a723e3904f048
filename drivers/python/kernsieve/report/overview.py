"""The tables and warnings of a report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .metrics import TITLES, TRIVIAL
from .results import DIVERGED, INFEASIBLE, MISSING, OUTCOMES, SINGULAR
from .summary import Summary
from .tables import Column, Table
from .text import counted, number, percent


def _counts(summary: Summary) -> dict[str, list[int]]:
    status = summary.results.status
    return {name: (status == code).sum(axis=1).tolist() for code, name in enumerate(OUTCOMES)}


def _rows(summary: Summary, columns: dict[str, Any], configs: list[int]) -> list[dict[str, Any]]:
    columns = {"config": range(summary.results.configs), "label": summary.results.labels, **columns}
    return [{key: values[i] for key, values in columns.items()} for i in configs]


def warnings(summary: Summary) -> Iterator[str]:
    results = summary.results
    status = results.status[summary.configs]
    counts = np.bincount(status.ravel(), minlength=len(OUTCOMES))
    runs = counted(status.size, "run")
    if failed := counts[DIVERGED] + counts[INFEASIBLE]:
        kinds = (f"{counts[i]:,} {OUTCOMES[i]}" for i in (DIVERGED, INFEASIBLE) if counts[i])
        yield (
            f"{failed:,} of {runs} failed ({', '.join(kinds)}). Means leave them out, "
            "which flatters the configurations that failed."
        )
    if counts[MISSING]:
        yield f"The results are partial: {counts[MISSING]:,} of {runs} missing."
    if counts[SINGULAR]:
        yield (
            f"{counts[SINGULAR]:,} of {runs} ended singular: rounding allowed no more centres "
            "before the tolerance was met. Means include their last models."
        )
    if len(summary.configs) < results.configs:
        yield f"--only keeps {len(summary.configs):,} of {results.configs:,} configurations."


def final_values(summary: Summary) -> Table:
    results, metric = summary.results, summary.metric
    values: dict[str, Any] = {
        "runs": results.usable.sum(axis=1).tolist(),
        "failed": results.failed.sum(axis=1).tolist(),
        "missing": results.missing.sum(axis=1).tolist(),
    }
    is_partial = results.missing[summary.configs].any()
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        Column("runs", "Runs", str),
        Column("failed", "Failed", str),
        Column("missing", "Missing" if is_partial else "", str),
    ]
    costs = [
        name for name in ("support_vectors", "train_seconds", "test_seconds") if summary.has(name)
    ]
    for name in dict.fromkeys([metric, *results.metrics]):
        values[name] = summary.finals[name].mean.tolist()
        values[f"{name}_radius"] = summary.finals[name].radius.tolist()
        has_interval = name == metric and results.trials > 1
        columns += [
            Column(name, TITLES[name] if name in (metric, *costs) else "", number),
            Column(f"{name}_radius", "±" if has_interval else "", lambda x: number(x, 2)),
        ]
        if name in TRIVIAL:
            fact, meaning = TRIVIAL[name]
            values[fact] = summary.trivial[name].tolist()
            columns.append(Column(fact, meaning.capitalize() if name == metric else "", number))
    caption = "Values at each run's last step, as means over the runs counted under Runs."
    if results.trials > 1:
        caption += f" ± gives the {percent(summary.confidence)} confidence interval."
    return Table("summary", caption, columns, _rows(summary, values, summary.configs))


def outcomes(summary: Summary) -> Table | None:
    results = summary.results
    is_troubled = (~results.usable | (results.status == SINGULAR)).any(axis=1)
    configs = [i for i in summary.configs if is_troubled[i]]
    if not configs:
        return None
    trial = results.failed.argmax(axis=1)
    step = results.last_step[np.arange(results.configs), trial]
    first = np.where(results.failed.any(axis=1), [trial, step], np.nan).tolist()
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        *(Column(name, name.capitalize(), str) for name in (*OUTCOMES[1:], OUTCOMES[MISSING])),
        Column("first_failed_trial", "First failed trial", lambda x: number(x, 12)),
        Column("failed_at_step", "At step", lambda x: number(x, 12)),
    ]
    values = {**_counts(summary), "first_failed_trial": first[0], "failed_at_step": first[1]}
    caption = "How the runs ended, for each configuration with a failed, singular or missing run."
    return Table("outcomes", caption, columns, _rows(summary, values, configs))


def provenance(summary: Summary) -> Table:
    # The study's folder would publish a path of the user's machine along with the page.
    rows = [
        {"name": name, "value": value}
        for name, value in summary.results.attributes.items()
        if value and name != "study_folder"
    ]
    columns = [Column("name", "Name"), Column("value", "Value")]
    return Table("provenance", "What computed these results.", columns, rows)
