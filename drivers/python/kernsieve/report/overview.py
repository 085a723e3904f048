"""The tables and warnings of a report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import labels
from .metrics import BASELINES, ROUTINE, title
from .result_file import DIVERGED, INFEASIBLE, MISSING, OUTCOMES, SINGULAR, Array
from .scores import split_record
from .summary import Summary
from .tables import Column, Table
from .text import counted, decibels, hundredths, in_decibels, number, percent, rounded


def _counts(summary: Summary) -> dict[str, list[int]]:
    status = np.where(summary.results.is_planned, summary.results.status, -1)
    return {name: (status == code).sum(axis=1).tolist() for code, name in enumerate(OUTCOMES)}


def rows_of(summary: Summary, columns: dict[str, Any], configs: list[int]) -> list[dict[str, Any]]:
    columns = {"config": range(summary.results.configs), "label": summary.results.labels, **columns}
    words = summary.results.words
    return [
        {key: values[i] for key, values in columns.items()} | {"filed": labels.filed(words[i])}
        for i in configs
    ]


def warnings(summary: Summary) -> Iterator[str]:
    results = summary.results
    status = results.status[summary.configs][results.is_planned[summary.configs]]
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
    if unscored := summary.unscored[summary.configs].sum():
        yield f"{unscored:,} of {runs} did not record {summary.metric}. Means leave them out."
    if remark := split_record(results, summary.metric, summary.configs, summary.over):
        yield f"{remark.capitalize()}."
    if useless := summary.is_useless[summary.configs].sum():
        yield f"{counted(useless, 'configuration')} did worse than {BASELINES[summary.metric][1]}."
    if len(summary.configs) < results.configs:
        yield f"--only keeps {len(summary.configs):,} of {results.configs:,} configurations."


def _size_text(size: float, features: float) -> str:
    if np.isfinite(features):
        return f"{features:.0f} features"
    return f"{number(size, 3)} centres" if size > 0 else "-"


def _score_columns(summary: Summary, values: dict[str, Any]) -> Iterator[Column]:
    """Of the metric that is judged. The CSV has its last value too, if that is not its score."""
    metric, score = summary.metric, summary.finals[summary.metric]
    kind = "window" if summary.over.window else summary.over.text.partition(":")[0]
    key = metric if summary.over.is_last else f"{metric}_{kind}"
    in_db, has_interval = summary.in_db(metric), summary.results.trials > 1
    values[key], values[f"{key}_radius"] = score.mean.tolist(), score.radius.tolist()
    yield Column(key, "" if in_db else title(metric), lambda x: rounded(x, 4))
    yield Column(f"{key}_radius", "±" if has_interval and not in_db else "", lambda x: number(x, 2))
    if in_db:
        with np.errstate(all="ignore"):
            values[f"{key}_db_radius"] = (10 / np.log(10) * score.radius / score.mean).tolist()
        values[f"{key}_db"] = [decibels(mean) for mean in values[key]]
        yield Column(f"{key}_db", summary.title(metric), hundredths)
        yield Column(f"{key}_db_radius", "±" if has_interval else "", hundredths)


def _last_value_columns(summary: Summary, values: dict[str, Any]) -> Iterator[Column]:
    has_features = np.isfinite(summary.results.features)
    for name in dict.fromkeys([summary.metric, *summary.results.metrics]):
        if name not in values:
            last = summary.lasts[name]
            values[name] = np.where(
                has_features & (name == "support_vectors"), 0, last.mean
            ).tolist()
            values[f"{name}_radius"] = last.radius.tolist()
            is_wanted = name in summary.costs.values() or name not in ROUTINE
            is_shown = is_wanted and name != summary.metric and summary.has(name)
            yield Column(name, title(name) * is_shown, lambda x: number(x, 3), is_minor=True)
            yield Column(f"{name}_radius")
        if name in BASELINES:
            fact, meaning = BASELINES[name]
            values[fact] = summary.baselines[name].tolist()
            shown = in_decibels if summary.in_db(name) else number
            yield Column(
                fact, meaning.capitalize() if name == summary.metric else "", shown, is_minor=True
            )


def final_values(summary: Summary) -> Table:
    results, metric, configs = summary.results, summary.metric, summary.configs
    missing = (results.missing & results.is_planned).sum(axis=1)
    values: dict[str, Any] = {
        "runs": results.usable.sum(axis=1).tolist(),
        "failed": results.failed.sum(axis=1).tolist(),
        "missing": missing.tolist(),
        "features": results.features.tolist(),
        "size": list(map(_size_text, summary.size, results.features)),
        "notes": [
            f"worse than {BASELINES[metric][1]}" if flag else "" for flag in summary.is_useless
        ],
    }
    has_size = metric != "support_vectors" and (summary.size[configs] > 0).any()
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        Column("runs", "Runs", str, is_minor=True),
        Column("failed", "Failed" if results.failed[configs].any() else "", str),
        Column("missing", "Missing" if missing[configs].any() else "", str),
        *_score_columns(summary, values),
        Column("size", "Size" if has_size else "", str, is_minor=True),
        Column("features"),
        *_last_value_columns(summary, values),
        Column("notes", "Notes" if summary.is_useless[configs].any() else "", is_note=True),
    ]
    caption = "Values at each run's last step, as means over the runs."
    if not summary.over.is_last:
        caption += f" {title(metric)} is {summary.over.words}."
    if results.trials > 1:
        caption += f" ± gives the {percent(summary.confidence)} confidence interval"
        caption += ", for these very data." if summary.shares_data() else "."
    return Table("summary", caption, columns, rows_of(summary, values, configs))


def _usual_choice(values: Array, words: list[str]) -> str:
    """The lower median, or the commonest word. NaN is a choice of none."""
    if words:
        return words[np.bincount(values.astype(int)).argmax()]
    middle = np.sort(values)[(len(values) - 1) // 2]
    return "none" if np.isnan(middle) else f"{middle:.10g}"


def choices(summary: Summary) -> Table | None:
    results = summary.results
    seconds = results.fact("tune_seconds")
    is_tuned, processor = np.isfinite(seconds), results.fact("tune_cpu_seconds")
    has_processor = np.isfinite(processor[summary.configs][is_tuned[summary.configs]]).all()
    configs = [i for i in summary.configs if is_tuned[i].any()]
    if not configs:
        return None
    texts: dict[int, list[str]] = {i: [] for i in configs}
    for file in results.files:
        for name in ["sigma_used", *file.attributes.get("tuned", "").split()]:
            values, key = file.fact(name), name.removesuffix("_used")
            for i in (i for i in configs if results.origins[i][0] is file):
                own = values[results.origins[i][1]][is_tuned[i, : file.trials]]
                if np.isfinite(own).any():
                    texts[i].append(f"{key}={_usual_choice(own, file.choices(name))}")
    cells = {
        "choice": {i: ", ".join(words) for i, words in texts.items()},
        "tune_seconds": {i: float(np.nanmean(seconds[i])) for i in configs},
        "tune_cpu_seconds": {i: float(np.mean(processor[i, is_tuned[i]])) for i in configs},
    }
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        Column("choice", "Usual choice"),
        Column("tune_seconds", "" if has_processor else "Tuning time (s)", lambda x: number(x, 3)),
        Column(
            "tune_cpu_seconds",
            "Tuning CPU time (s)" if has_processor else "",
            lambda x: number(x, 3),
        ),
    ]
    caption = "What tuning chose on the training rows: each setting's median or commonest value."
    return Table("tuning", caption, columns, rows_of(summary, cells, configs))


def outcomes(summary: Summary) -> Table | None:
    results = summary.results
    is_troubled = ((~results.usable & results.is_planned) | (results.status == SINGULAR)).any(
        axis=1
    )
    configs = [i for i in summary.configs if is_troubled[i]]
    if not configs:
        return None
    counts, trial = _counts(summary), results.failed.argmax(axis=1)
    step = results.last_step[np.arange(results.configs), trial]
    first = np.where(results.failed.any(axis=1), [trial, step], np.nan).tolist()
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        *(
            Column(name, name.capitalize(), str, is_minor=not any(counts[name]))
            for name in (*OUTCOMES[1:], OUTCOMES[MISSING])
        ),
        Column("first_failed_trial", "First failed trial", lambda x: number(x, 12)),
        Column("failed_at_step", "At step", lambda x: number(x, 12)),
    ]
    values = {**counts, "first_failed_trial": first[0], "failed_at_step": first[1]}
    caption = "How the runs ended, for each configuration with a failed, singular or missing run."
    return Table("outcomes", caption, columns, rows_of(summary, values, configs))


def provenance(summary: Summary) -> Table:
    # The study's folder would publish a path of the user's machine along with the page.
    files = summary.results.files
    names = dict.fromkeys(
        name for file in files for name in file.attributes if name != "study_folder"
    )
    values = {
        name: dict.fromkeys(file.attributes.get(name, "") for file in files) for name in names
    }
    rows = [
        {"name": name, "value": " | ".join(filter(None, each))}
        for name, each in values.items()
        if any(each)
    ]
    columns = [Column("name", "Name"), Column("value", "Value")]
    return Table("provenance", "What computed these results.", columns, rows)
