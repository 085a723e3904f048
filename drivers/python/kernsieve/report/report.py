"""`kernsieve report`."""

import argparse
import sys
from pathlib import Path

from . import across, folder, overview, page, reach
from .comparison import compare
from .errors import BadInput
from .figures import canvas, curves, fits, forest, ranks, sweeps, tradeoffs
from .metrics import is_error
from .model import report as model
from .model.inspection import is_model, text_of_file
from .options import WIDTHS
from .results import Results
from .summary import Summary
from .text import counted

MOST_IN_FULL = 21


def _sections(summary: Summary, options: argparse.Namespace) -> dict[str, list[page.Item]]:
    comparison = None if options.baseline is None else compare(summary.results, options)
    standings = across.standings(summary)
    growing = summary.costs["test_seconds"], "support_vectors"
    costs = [name for name in growing if name != summary.metric]
    others = [name for name in summary.results.metrics if name not in (summary.metric, *costs)]
    minor: list[page.Item] = [
        f"With over {MOST_IN_FULL} configurations, only the main curves are drawn. "
        "--metric or --only gives the others."
    ]
    if len(summary.configs) <= MOST_IN_FULL:
        minor = [*curves.draw(summary, others)]
    sections: dict[str, list[page.Item]] = {
        "Summary": [overview.final_values(summary)],
        "Failed runs": [overview.outcomes(summary) or "No run failed, and none is missing."],
        "Across problems": [standings.table(), *ranks.draw(standings)] if standings else [],
        "Comparison": [comparison.table(options.db), *forest.draw(comparison)]
        if comparison
        else [],
        "Learning curves": [*curves.draw(summary, [summary.metric])],
        "Time to a level": [*filter(None, [reach.table(summary, options.level)])],
        "Tuning": [*filter(None, [overview.choices(summary)])],
        "Growth": [*curves.draw(summary, costs)],
        "Parameters": [*sweeps.draw(summary)],
        "Error against cost": [*tradeoffs.draw(summary)] if is_error(summary.metric) else [],
        "Fitted functions": [*fits.draw(summary)],
        "Other metrics": minor if others else [],
        "Provenance": [
            overview.provenance(summary),
            *(
                page.Listing("The study, with its defaults filled in.", file.study)
                for file in summary.results.files
            ),
        ],
    }
    return {heading: items for heading, items in sections.items() if items}


def _of_model(options: argparse.Namespace) -> Path:
    path, *others = options.results
    if others:
        raise BadInput("a report is of one model, or else of result files")
    output = options.output or path.with_name(f"{path.stem}-report")
    folder.check(output, {page.INDEX})
    return model.write(text_of_file(path, options.plugin or []), output, options.width)


def _of_results(options: argparse.Namespace) -> Path:
    if not options.output:
        raise BadInput("a report of results needs -o/--output; see `kernsieve report --help`")
    results, inches = Results(*options.results), WIDTHS[options.width]
    folder.check(options.output, {page.INDEX})  # before the slow part
    summary = Summary(results, options)
    with canvas.style(inches):
        sections = _sections(summary, options)
    warnings = list(overview.warnings(summary))
    runs = int(results.is_planned[summary.configs].sum())
    scope = f"{counted(len(summary.configs), 'configuration')}, {counted(runs, 'run')}"
    for warning in warnings:
        print(warning, file=sys.stderr)
    return page.write(options.output, results.title, scope, warnings, sections, inches)


def run(options: argparse.Namespace) -> None:
    write = _of_model if any(map(is_model, options.results)) else _of_results
    print(f"Wrote {write(options)}", file=sys.stderr)
