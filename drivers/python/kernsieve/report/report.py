"""`kernsieve report`."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from . import across, costs, folder, labels, overview, page, rates, reach
from .comparison import compare
from .errors import BadInput
from .figures import canvas, convergence, curves, fits, forest, frontier, ranks, style, sweeps
from .figures.chart import Chart, looks_of
from .metrics import COSTS, ROUTINE
from .model import report as model
from .model.inspection import is_model, text_of_file
from .options import WIDTHS
from .results import Results
from .summary import Summary
from .text import counted, number

MOST_IN_FULL = 21

Items = Iterable[page.Item | Chart | None]


def _across(summary: Summary) -> Items:
    if found := across.standings(summary):
        yield across.table(found)
        yield from ranks.draw(found, "ranks")


def _comparison(summary: Summary, options: argparse.Namespace) -> Items:
    if options.baseline is not None:
        comparison = compare(summary.results, options)
        yield comparison.table(options.db)
        yield from forest.draw(comparison, looks_of(summary.results.learners), options.db)


def _best_for_cost(summary: Summary, cost: costs.Cost, budgets: list[float] | None) -> Items:
    yield frontier.chart(summary, cost)
    if len({summary.results.words[i][0] for i in summary.configs}) < 2:
        if budgets:
            raise BadInput("--budgets needs two learners to choose from")
        return
    found = {b: costs.within(summary, cost, b) for b in budgets or costs.budgets(summary, cost)}
    yield costs.table(summary, cost, found) or "No configuration is within these budgets."
    for budget, own in found.items():
        yield from ranks.draw(
            own,
            f"ranks-{number(budget, 6)}",
            f", within a budget of {number(budget, 6)} in {cost.words}",
            costs.describe_choice(summary),
            "It ranks last on a problem where it has none.",
        )


def _convergence(summary: Summary) -> Items:
    if stepped := rates.stepped(summary):
        names = rates.converging(summary)
        yield rates.table(summary, names, summary.best(stepped, curves.MOST_CURVES))
        is_large = len(summary.configs) > MOST_IN_FULL
        for name in names:
            if name == summary.metric or name not in ROUTINE or not is_large:
                yield convergence.chart(summary, name)


def _other_metrics(summary: Summary, drawn: Iterable[str]) -> Items:
    others = [name for name in summary.results.metrics if name not in drawn]
    if len(summary.configs) > MOST_IN_FULL and set(others) & set(ROUTINE):
        yield (
            f"With over {MOST_IN_FULL} configurations, only the main curves are drawn. "
            "--metric or --only gives the others."
        )
        others = [name for name in others if name not in ROUTINE]
    yield from (curves.chart(summary, name) for name in others)


def _rendered(items: Items, names: set[str]) -> Iterator[page.Item]:
    """The names of two metrics may differ only in what a file's name cannot hold."""
    for item in items:
        for each in item.pictures() if isinstance(item, Chart) else filter(None, [item]):
            if isinstance(each, canvas.Picture):
                while each.name in names:
                    each = replace(each, name=f"{each.name}_")
                names.add(each.name)
            yield each


def _sections(
    summary: Summary, cost: costs.Cost | None, options: argparse.Namespace
) -> dict[str, list[page.Item]]:
    growing = summary.costs["test_seconds"], "support_vectors"
    growth = [name for name in growing if name != summary.metric and name in summary.finals]
    sections: dict[str, Items] = {
        "Summary": [overview.final_values(summary)],
        "Failed runs": [overview.outcomes(summary) or "No run failed, and none is missing."],
        "Across problems" if len(summary.by_problem()) > 1 else "Scores": _across(summary),
        "Comparison": _comparison(summary, options),
        "Learning curves": [curves.chart(summary, summary.metric)],
        "Error against cost": _best_for_cost(summary, cost, options.budgets) if cost else [],
        "Convergence": _convergence(summary),
        "Time to a level": [reach.table(summary, options.level)],
        "Tuning": [overview.choices(summary)],
        "Growth": (curves.chart(summary, name) for name in growth),
        "Parameters": sweeps.charts(summary),
        "Fitted functions": fits.draw(summary),
        "Other metrics": _other_metrics(summary, [summary.metric, *growth]),
        "Provenance": [
            overview.provenance(summary),
            *(
                page.Listing("The study, with its defaults filled in.", file.study)
                for file in summary.results.files
            ),
        ],
    }
    names: set[str] = set()
    rendered = {heading: list(_rendered(items, names)) for heading, items in sections.items()}
    return {heading: items for heading, items in rendered.items() if items}


def _idle_limits(results: Results) -> list[str]:
    """A style may serve several studies, so a limit of no axis here is no error."""
    keys = {labels.key(word) for words in results.words for word in words}
    known = {"step", "centres", "cost", *results.metrics, *keys}
    idle = [name for name in style.limited() if name not in known]
    return [f"No axis of these results has kernsieve.limits.{name}." for name in idle]


def _of_model(options: argparse.Namespace) -> Path:
    path, *others = options.results
    if others:
        raise BadInput("a report is of one model, or else of result files")
    if options.style:
        raise BadInput("--style is for reports of results, and not of a model")
    output = options.output or path.with_name(f"{path.stem}-report")
    folder.check(output, {page.INDEX})
    return model.write(text_of_file(path, options.plugin or []), output, options.width)


def _of_results(options: argparse.Namespace) -> Path:
    if not options.output:
        raise BadInput("a report of results needs -o/--output; see `kernsieve report --help`")
    results = Results(*options.results)
    folder.check(options.output, {page.INDEX})  # before the slow part
    summary = Summary(results, options)
    cost = costs.of(summary, options.cost) if options.cost or summary.metric not in COSTS else None
    if options.budgets and not cost:
        raise BadInput(
            "--budgets needs two configurations with a score and a cost; add train_seconds to the "
            "study's record.metrics, or name a recorded metric with --cost"
        )
    warnings = [*overview.warnings(summary), *(cost.warnings if cost else [])]
    with style.use(WIDTHS[options.width], options.style):
        sections, inches = _sections(summary, cost, options), canvas.width()
        warnings += _idle_limits(results)
    runs = int(results.is_planned[summary.configs].sum())
    scope = f"{counted(len(summary.configs), 'configuration')}, {counted(runs, 'run')}"
    for warning in warnings:
        print(warning, file=sys.stderr)
    return page.write(options.output, results.title, scope, warnings, sections, inches)


def run(options: argparse.Namespace) -> None:
    write = _of_model if any(map(is_model, options.results)) else _of_results
    print(f"Wrote {write(options)}", file=sys.stderr)
