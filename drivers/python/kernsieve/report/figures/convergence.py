"""A batch learner's metric against its centres, on logarithmic axes, with the fitted rate."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from .. import rates
from ..summary import Summary
from . import canvas, curves, scales
from .chart import Chart, Line, Panel, drawn_x

FITTED = {"color": canvas.GREY, "linewidth": 0.6, "zorder": 2.5}


def _scale_x(grid: Sequence[Axes], drawn: Sequence[Panel]) -> None:
    for axes, panel in zip(grid, drawn, strict=True):
        scales.scale([axes], "x", drawn_x([panel]), must_log=True, name="centres")


def chart(summary: Summary, metric: str, may_divide: bool = True) -> Chart | None:
    hands, left_out = curves.choose(summary, metric, rates.stepped(summary), may_divide)
    drawn, slopes = [], defaultdict(list)
    for index, hand in enumerate(hands):
        lines, fitted, kinds = [], [], set()
        for config, name in zip(hand.members, hand.names, strict=True):
            x, are_centres = rates.centres(summary, config)
            kinds.add("Centres" if are_centres else "Step")
            lines.append(Line(name, "curve", x, summary.curve(metric, config)[1], [config]))
            if rate := rates.fit(summary, metric, config):
                span = np.array([rate.first, rate.last])
                fitted.append(Line("fitted rate", "plain", span, rate.at(span), [config], FITTED))
                slope = f"{rate.slope:.2f}".replace("-", "−")
                slopes[name].append(f"{canvas.letter(index)} {slope}" if len(hands) > 1 else slope)
        x_title = kinds.pop() if len(kinds) == 1 else "Centres or steps"
        drawn.append(Panel(hand.title, lines + fitted, x_title, summary.units(hand.members)))
    if not any((line.y.mean > 0).any() for panel in drawn for line in panel.lines):
        return None
    caption = (
        f"{summary.title(metric)} against the number of centres, on logarithmic axes.",
        rates.method(summary),
        summary.spread("any bands or bars"),
        left_out,
    )
    remarks = {name: f", rate {', '.join(own)}" for name, own in slopes.items()}
    return Chart(summary, f"convergence-{metric}", metric, drawn, caption, _scale_x, True, remarks)
