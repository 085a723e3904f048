"""Trial 0's fitted function and its centres, for one input or two."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from ..errors import BadInput
from ..result_file import Array, Snapshot
from ..summary import Summary
from ..tables import as_csv
from ..text import counted
from . import canvas, domain, panels

MOST_FITS = {1: 12, 2: 6}  # by the number of inputs
MOST_POINTS = 20000
VIEWS = ("targets", "fit", "error")

TARGET: dict[str, Any] = {"color": "black", "marker": ".", "markersize": 3, "linestyle": ""}
FIT: dict[str, Any] = {"color": canvas.COLOURS[1]}
RUG: dict[str, Any] = {"color": canvas.COLOURS[2], "marker": "|", "ms": 7, "mew": 0.5, "ls": ""}


def _thin(snapshot: Snapshot) -> Snapshot:
    rows = np.random.default_rng(0).permutation(len(snapshot.inputs))[:MOST_POINTS]
    rows = rows[np.argsort(snapshot.inputs[rows, 0], kind="stable")]
    return Snapshot(
        snapshot.inputs[rows], snapshot.targets[rows], snapshot.predictions[rows], snapshot.centres
    )


def _data(labels: Sequence[str], snapshots: dict[int, Snapshot]) -> str:
    """A row for each test input that is drawn, and one for each centre."""
    rows: list[Sequence[object]] = []
    for config, own in snapshots.items():
        points = np.column_stack([own.inputs, own.targets, own.predictions]).tolist()
        rows += [(labels[config], "test", *row) for row in points]
        rows += [(labels[config], "centre", *row, "", "") for row in own.centres.tolist()]
    inputs = [f"input_{i + 1}" for i in range(own.inputs.shape[1])]
    return as_csv(("configuration", "point", *inputs, "target", "prediction"), rows)


def _title(label: str, snapshot: Snapshot) -> str:
    return label + f", {counted(len(snapshot.centres), 'centre')}" * bool(len(snapshot.centres))


def _legend(snapshot: Snapshot) -> list[canvas.Entry]:
    tested = [("test targets", TARGET), ("fitted function", FIT)] * bool(len(snapshot.inputs))
    return tested + [("centres", RUG)] * bool(len(snapshot.centres))


def _line(axes: Axes, snapshot: Snapshot) -> None:
    x, centres = snapshot.inputs[:, 0], snapshot.centres[:, 0]
    axes.plot(x, snapshot.targets, **TARGET, rasterized=len(x) > 2000)
    axes.plot(x, snapshot.predictions, **FIT)
    axes.plot(centres, np.full(len(centres), 0.03), **RUG, transform=axes.get_xaxis_transform())
    axes.margins(y=0.12)
    axes.yaxis.set_major_formatter(canvas.tick_labels())


def _lines(summary: Summary, snapshots: dict[int, Snapshot], note: str) -> Iterator[canvas.Picture]:
    labels = summary.results.labels
    titles = [_title(labels[i], snapshot) for i, snapshot in snapshots.items()]
    figures, grid = canvas.grid(titles, list(map(_legend, snapshots.values())), "Input", "Output")
    for axes, snapshot in zip(grid, snapshots.values(), strict=True):
        _line(axes, snapshot)
    caption = "The final model of trial 0, at the test inputs."
    return canvas.finish_all(figures, "fit", caption, note, data=_data(labels, snapshots))


def _paint(axes: Axes, points: Array, mesh: Array, values: Array, colours: ScalarMappable) -> None:
    """Points that no triangle reaches are drawn as dots."""
    look: dict[str, Any] = {"cmap": colours.cmap, "norm": colours.norm, "rasterized": True}
    if len(mesh):
        axes.tripcolor(
            Triangulation(points[:, 0], points[:, 1], mesh), values, shading="gouraud", **look
        )
    alone = np.setdiff1d(np.arange(len(points)), mesh)
    size = 4 if len(points) > 500 else 14
    axes.scatter(points[alone, 0], points[alone, 1], size, values[alone], linewidths=0, **look)


def _surface(axes: Axes, snapshot: Snapshot, mesh: Array, view: str) -> ScalarMappable:
    """Returns the colours, for a bar."""
    points, centres = snapshot.inputs, snapshot.centres
    error = snapshot.predictions - snapshot.targets
    both = np.concatenate([snapshot.targets, snapshot.predictions]) if len(points) else np.zeros(1)
    colours = ScalarMappable(Normalize(both.min(), both.max()), "viridis")
    if view == "error":
        largest = abs(error).max(initial=0) or 1
        colours = ScalarMappable(Normalize(-largest, largest), "coolwarm")
    axes.grid(False)
    axes.locator_params(nbins=4)
    if len(points):
        values = {"targets": snapshot.targets, "fit": snapshot.predictions, "error": error}[view]
        _paint(axes, points, mesh, values, colours)
    if view == "fit":
        side = min(axes.bbox.size) / axes.figure.dpi
        size = float(np.clip(350 * side**2 / max(len(centres), 1), 0.6, 8))
        axes.scatter(centres[:, 0], centres[:, 1], size, "white", edgecolors="black", lw=size / 20)
    axes.update_datalim(centres)  # the same frame in all views
    axes.use_sticky_edges = False
    axes.margins(0.03)
    spans = np.ptp(np.concatenate([points, centres]), axis=0)
    if spans.max() < 2 * spans.min():
        axes.set_aspect("equal")
    return colours


def _surfaces(labels: Sequence[str], config: int, snapshot: Snapshot, note: str) -> canvas.Picture:
    mesh, title = (
        domain.triangles(snapshot.inputs),
        canvas.wrap(labels[config], canvas.width() - 0.6),
    )
    abreast = 3 if canvas.width() > 6 else 1
    cell, head = canvas.width() / abreast, 0.1 + canvas.line_inches() * canvas.lines_of(title)
    side = min(cell - 1.1, 1.9)
    figure = Figure((canvas.width(), head + 3 // abreast * (side + 0.65)))
    figure.text(0.01, 1 - 0.06 / figure.get_figheight(), title, va="top", size=canvas.small())
    names = canvas.lettered(["Test targets", _title("Fit", snapshot), "Fit minus target"])
    for index, (name, view) in enumerate(zip(names, VIEWS, strict=True)):
        row, column = divmod(index, abreast)
        left, top = column * cell + 0.52, head + 0.22 + row * (side + 0.65)
        axes = canvas.place(figure, left, top, side, side)
        axes.set(title=name, xlabel="Input 1", ylabel="" if column else "Input 2")
        colours = _surface(axes, snapshot, mesh, view)
        if len(snapshot.inputs):
            bar = canvas.place(figure, left + side + 0.04, top, 0.07, side)
            figure.colorbar(colours, bar, format=canvas.tick_labels(), ticks=MaxNLocator(6))
    caption = f"The final model of trial 0 of {labels[config]}, between neighbouring test inputs."
    data = _data(labels, {config: snapshot})
    return canvas.finish(figure, f"fit-{config}", caption, note, data=data)


def paint(axes: Axes, summary: Summary, view: str) -> None:
    results = summary.results
    found = [i for inputs in MOST_FITS for i in results.with_snapshots(summary.configs, inputs)]
    if len(found) != 1 or view not in VIEWS:
        raise BadInput(
            f"a fit needs a view among {', '.join(VIEWS)}, and one configuration with a snapshot "
            f"of one input or two; there are {len(found)}"
        )
    snapshot = _thin(results.snapshot(found[0]))
    axes.set_title(_title(results.labels[found[0]], snapshot))
    if snapshot.inputs.shape[1] == 1:
        _line(axes, snapshot)
        axes.set(xlabel="Input", ylabel="Output")
        canvas.add_legend(axes, _legend(snapshot), **canvas.INSIDE)
    else:
        colours = _surface(axes, snapshot, domain.triangles(snapshot.inputs), view)
        axes.set(xlabel="Input 1", ylabel="Input 2")
        axes.figure.colorbar(colours, ax=axes)


def draw(summary: Summary) -> Iterator[canvas.Picture]:
    results = summary.results
    for inputs, most in MOST_FITS.items():
        drawable = results.with_snapshots(summary.configs, inputs)
        chosen = summary.best(drawable, most)
        snapshots = {i: _thin(results.snapshot(i)) for i in chosen}
        note = panels.left_out(len(chosen), len(drawable), "configurations")
        if inputs == 2:
            yield from (_surfaces(results.labels, i, snapshots[i], note) for i in chosen)
        elif snapshots:
            yield from _lines(summary, snapshots, note)
