"""`kernsieve report`."""

import argparse
import sys
from collections.abc import Iterator

from . import across, folder, overview, page, reach
from .comparison import compare
from .figures import canvas, curves, fits, forest, ranks, sweeps, tradeoffs
from .latex import as_latex
from .metrics import is_error
from .options import WIDTHS
from .results import Results
from .summary import Summary
from .tables import Table
from .text import counted

INDEX = "index.html"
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


def _files(item: page.Item, inches: float) -> Iterator[tuple[str, bytes]]:
    if isinstance(item, canvas.Picture):
        yield f"{item.name}.pdf", item.pdf
        yield f"{item.name}.png", item.png
    elif isinstance(item, Table):
        yield f"{item.name}.csv", item.as_csv().encode()
        yield f"{item.name}.tex", as_latex(item, inches).encode()


def run(options: argparse.Namespace) -> None:
    results, inches = Results(*options.results), WIDTHS[options.width]
    folder.check(options.output, {INDEX})  # before the slow part
    summary = Summary(results, options)
    with canvas.style(inches):
        sections = _sections(summary, options)
    warnings = list(overview.warnings(summary))
    runs = int(results.is_planned[summary.configs].sum())
    scope = f"{counted(len(summary.configs), 'configuration')}, {counted(runs, 'run')}"
    files = dict(
        file for items in sections.values() for item in items for file in _files(item, inches)
    )
    files[INDEX] = page.render(results.title, scope, warnings, sections).encode()
    folder.write(options.output, files)
    print(*warnings, f"Wrote {options.output / INDEX}", sep="\n", file=sys.stderr)
