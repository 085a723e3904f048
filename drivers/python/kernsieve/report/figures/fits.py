"""Trial 0's fitted function and its centres, for one input or two."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from ..result_file import Array, Snapshot
from ..summary import Summary
from ..text import counted
from . import canvas, domain, panels

MOST_FITS = {1: 12, 2: 6}  # by the number of inputs
MOST_POINTS = 20000

TARGET: dict[str, Any] = {"color": "black", "marker": ".", "markersize": 3, "linestyle": ""}
FIT: dict[str, Any] = {"color": canvas.COLOURS[1]}
RUG: dict[str, Any] = {"color": canvas.COLOURS[2], "marker": "|", "ms": 7, "mew": 0.5, "ls": ""}


def _thin(snapshot: Snapshot) -> Snapshot:
    rows = np.random.default_rng(0).permutation(len(snapshot.inputs))[:MOST_POINTS]
    rows = rows[np.argsort(snapshot.inputs[rows, 0], kind="stable")]
    return Snapshot(
        snapshot.inputs[rows], snapshot.targets[rows], snapshot.predictions[rows], snapshot.centres
    )


def _lines(summary: Summary, snapshots: dict[int, Snapshot], note: str) -> Iterator[canvas.Picture]:
    legends = [
        ([("test targets", TARGET), ("fitted function", FIT)] if len(snapshot.inputs) else [])
        + ([(counted(len(snapshot.centres), "centre"), RUG)] if len(snapshot.centres) else [])
        for snapshot in snapshots.values()
    ]
    titles = [summary.results.labels[i] for i in snapshots]
    figures, grid = canvas.grid(titles, legends, "Input", "Output")
    for axes, snapshot in zip(grid, snapshots.values(), strict=True):
        x, centres = snapshot.inputs[:, 0], snapshot.centres[:, 0]
        axes.plot(x, snapshot.targets, **TARGET, rasterized=len(x) > 2000)
        axes.plot(x, snapshot.predictions, **FIT)
        axes.plot(centres, np.full(len(centres), 0.03), **RUG, transform=axes.get_xaxis_transform())
        axes.margins(y=0.12)
        axes.yaxis.set_major_formatter(canvas.tick_labels())
    return canvas.finish_all(
        figures, "fit", "The final model of trial 0, at the test inputs.", note
    )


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


def _surfaces(label: str, config: int, snapshot: Snapshot, note: str) -> canvas.Picture:
    points, centres = snapshot.inputs, snapshot.centres
    error = snapshot.predictions - snapshot.targets
    both = np.concatenate([snapshot.targets, snapshot.predictions]) if len(points) else np.zeros(1)
    heights = ScalarMappable(Normalize(both.min(), both.max()), "viridis")
    largest = abs(error).max(initial=0) or 1
    views = [
        ("Test targets", snapshot.targets, heights),
        (
            "Fit" + (f" and {counted(len(centres), 'centre')}" if len(centres) else ""),
            snapshot.predictions,
            heights,
        ),
        ("Fit minus target", error, ScalarMappable(Normalize(-largest, largest), "coolwarm")),
    ]
    mesh = domain.triangles(points)
    spans = np.ptp(np.concatenate([points, centres]), axis=0)
    title = canvas.wrap(label, canvas.width() - 0.6)
    abreast = 3 if canvas.width() > 6 else 1
    cell, head = canvas.width() / abreast, 0.1 + canvas.LINE_INCHES * (title.count("\n") + 1)
    side = min(cell - 1.1, 1.9)
    figure = Figure((canvas.width(), head + 3 // abreast * (side + 0.65)))
    figure.text(
        0.01, 1 - 0.06 / figure.get_figheight(), title, va="top", size=canvas.SMALL, weight="bold"
    )
    for index, (name, values, colours) in enumerate(views):
        row, column = divmod(index, abreast)
        left, top = column * cell + 0.52, head + 0.22 + row * (side + 0.65)
        axes = canvas.place(figure, left, top, side, side)
        axes.set(title=name, xlabel="Input 1", ylabel="" if column else "Input 2")
        axes.grid(False)
        axes.locator_params(nbins=4)
        if len(points):
            bar = canvas.place(figure, left + side + 0.04, top, 0.07, side)
            figure.colorbar(colours, bar, format=canvas.tick_labels(), ticks=MaxNLocator(6))
            _paint(axes, points, mesh, values, colours)
        if values is snapshot.predictions:
            size = float(np.clip(350 * side**2 / max(len(centres), 1), 0.6, 8))
            axes.scatter(
                centres[:, 0],
                centres[:, 1],
                size,
                "white",
                edgecolors="black",
                linewidths=size / 20,
            )
        axes.update_datalim(centres)  # the same frame in all three
        axes.use_sticky_edges = False
        axes.margins(0.03)
        if spans.max() < 2 * spans.min():
            axes.set_aspect("equal")
    caption = f"The final model of trial 0 of {label}, between neighbouring test inputs."
    return canvas.finish(figure, f"fit-{config}", caption, note)


def draw(summary: Summary) -> Iterator[canvas.Picture]:
    results = summary.results
    for inputs, most in MOST_FITS.items():
        drawable = results.with_snapshots(summary.configs, inputs)
        chosen = summary.best(drawable, most)
        snapshots = {i: _thin(results.snapshot(i)) for i in chosen}
        note = panels.left_out(len(chosen), len(drawable), "configurations")
        if inputs == 2:
            yield from (_surfaces(results.labels[i], i, snapshots[i], note) for i in chosen)
        elif snapshots:
            yield from _lines(summary, snapshots, note)
