"""Style files: Matplotlib's own, with `kernsieve.` keys for what it does not know."""

import logging
import math
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.colors import to_hex

from ..errors import BadInput

COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
SPARE_COLOURS = (
    "#882255",
    "#999933",
    "#332288",
    "#8C510A",
    "#9933FF",
    "#E7298A",
    "#005A32",
    "#00CCCC",
    "#66CC00",
)
DASHES = (
    "-",
    *(
        (0, d)
        for d in [(5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5), (9, 2), (4, 1, 1, 1, 1, 1)]
    ),
)
MARKERS = "os^DvPX"
TALLEST = 8.4  # inches, which leave a page room for a caption

_OURS: ContextVar[dict[str, Any] | None] = ContextVar("style", default=None)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("it takes a whole number from 1")
    return int(text)


def _bands(text: str) -> str:
    if text not in ("auto", "shaded", "bars", "none"):
        raise ValueError("it takes auto, shaded, bars or none")
    return text


def _inches(text: str) -> float:
    if not 0.5 <= float(text) <= 20:
        raise ValueError("it takes from 0.5 to 20 inches")
    return float(text)


def _limits(text: str) -> tuple[float | None, float | None]:
    ends = [None if word.strip() == "auto" else float(word) for word in text.split(",")]
    given = [end for end in ends if end is not None]
    if len(ends) != 2 or not all(map(math.isfinite, given)) or given != sorted(set(given)):
        raise ValueError("it takes a lower and a higher number, as in -30, 0; either may be auto")
    return ends[0], ends[1]


_READERS: dict[str, Callable[[str], Any]] = {
    "bands": _bands,
    "columns": _count,
    "limits.NAME": _limits,
    "panel_height": _inches,
    "smoothing": _count,
}


def _read(source: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Matplotlib's settings, and ours. Matplotlib itself would only log a wrong line."""
    if not Path(source).is_file():
        if source in matplotlib.style.library:
            return {str(k): v for k, v in matplotlib.style.library[str(source)].items()}, {}
        raise BadInput(f"the style {source} is neither a file nor one of Matplotlib's")
    ours, theirs = {}, []
    for number, line in enumerate(Path(source).read_text("utf-8-sig", "replace").splitlines(), 1):
        key, colon, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        name = key.removeprefix("kernsieve.")
        kind = re.sub(r"^limits\..+", "limits.NAME", name)
        try:
            if key == name and (not key or (colon and key in matplotlib.rcParams)):
                theirs.append(line)
            elif key != name and kind in _READERS:
                ours[name] = _READERS[kind](value)
            else:
                known = ", ".join(f"kernsieve.{each}" for each in _READERS)
                raise ValueError(f"a line is KEY: VALUE, with a key of Matplotlib's or {known}")
        except ValueError as error:
            raise BadInput(f"{source}, line {number}: '{key}': {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "style")).write_text("\n".join(theirs), "utf-8")
        try:
            settings = matplotlib.rc_params_from_file(copy, True, use_default_template=False)
        except (ValueError, TypeError) as error:
            raise BadInput(f"{source}: {error}") from None
    if settings.get("text.usetex"):
        raise BadInput(f"{source}: text.usetex would run labels as LaTeX; use text.parse_math")
    return {str(key): value for key, value in settings.items()}, ours


@contextmanager
def use(inches: float, sources: Sequence[str | Path] = ()) -> Iterator[None]:
    """Sets the user's matplotlibrc aside: with text.usetex, labels would be run as LaTeX."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    theirs: dict[Any, Any] = {"figure.figsize": (inches, TALLEST)}
    ours: dict[str, Any] = {}
    for settings, more in map(_read, [Path(__file__).with_name("default.mplstyle"), *sources]):
        theirs, ours = theirs | settings, ours | more
    # Left in Matplotlib's cycle, markers and dashes would reach every helper line.
    ours["cycle"] = theirs["axes.prop_cycle"].by_key()
    theirs["axes.prop_cycle"] = f"cycler(color={list(COLOURS)})"
    theirs["savefig.bbox"] = "standard"  # or a figure would not keep its width
    token = _OURS.set(ours)
    try:
        with matplotlib.style.context(["default", theirs]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            warnings.filterwarnings("ignore", ".*converting a masked element")  # 3.6, at a NaN bar
            yield
    finally:
        _OURS.reset(token)


def setting(name: str, default: Any = None) -> Any:
    return (_OURS.get() or {}).get(name, default)


def limited() -> list[str]:
    return [key.removeprefix("limits.") for key in _OURS.get() or {} if key.startswith("limits.")]


def look(index: int, turn: int = 0, owner: int | None = None) -> dict[str, Any]:
    """Once the colours are used up, they get other markers and dashes, and every other lap is
    hollow. A turn changes the dashes alone, and an owner lends its marker."""
    cycle = setting("cycle", {})
    colours = cycle.get("color", COLOURS)
    dashes, markers = cycle.get("linestyle", DASHES), cycle.get("marker", MARKERS)
    lap, place = divmod(index, len(colours))
    return {
        "color": colours[place],
        "linestyle": dashes[(place + 2 * lap + turn) % len(dashes)],
        "marker": markers[
            sum(divmod(index if owner is None else owner, len(colours))) % len(markers)
        ],
        "markerfacecolor": "white" if lap % 2 else colours[place],
    }


def recoloured(
    looks: dict[str, dict[str, Any]], panels: Sequence[set[str]]
) -> dict[str, dict[str, Any]]:
    """So that no panel has a colour twice, while there are others. Names that are in the most
    panels keep theirs first, and the rest take the least used."""
    colours = tuple(setting("cycle", {}).get("color", COLOURS))
    is_ours = [to_hex(colour) for colour in colours] == [to_hex(colour) for colour in COLOURS]
    palette = colours + SPARE_COLOURS * is_ours
    chosen: dict[str, Any] = {}

    def is_free(name: str, colour: Any) -> bool:
        near = set().union(*(panel for panel in panels if name in panel))
        return not any(
            chosen[other] == colour and (other in near or shape(other) == shape(name))
            for other in chosen
        )

    def shape(name: str) -> tuple[Any, bool]:
        return looks[name]["marker"], looks[name]["markerfacecolor"] == "white"

    names = sorted(looks, key=lambda name: -sum(name in panel for panel in panels))
    for name in names:
        if is_free(name, looks[name]["color"]):
            chosen[name] = looks[name]["color"]
    for name in (name for name in names if name not in chosen):
        free = (colour for colour in palette if is_free(name, colour))
        chosen[name] = min(free, key=list(chosen.values()).count, default=looks[name]["color"])
    return {
        name: own
        | {"color": chosen[name], "markerfacecolor": "white" if shape(name)[1] else chosen[name]}
        for name, own in looks.items()
    }
