"""Online and greedy kernel learning: scikit-learn estimators, and studies with their results."""

from importlib import import_module, util
from typing import TYPE_CHECKING

from ._command import NOT_COMPILED

__all__ = [
    "Classifier",
    "ExtrapolationWarning",
    "Regressor",
    "datasets",
    "load",
    "open_results",
    "plot",
    "run",
    "tidy",
]

if TYPE_CHECKING:
    from . import datasets, plot
    from ._estimators import Classifier, Regressor, load
    from ._gaps import ExtrapolationWarning
    from ._results import open_results, tidy
    from ._studies import run
else:
    # Each is imported on first use: results need no compiled part, and the command no NumPy.
    _HOMES = {"open_results": "._results", "tidy": "._results", "run": "._studies"}

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kernsieve' has no attribute '{name}'")
        if name in ("datasets", "plot"):
            return import_module(f".{name}", __name__)
        if name not in _HOMES and not util.find_spec("._core", __name__):
            raise ImportError(NOT_COMPILED)
        home = _HOMES.get(name, "._gaps" if name == "ExtrapolationWarning" else "._estimators")
        globals()[name] = getattr(import_module(home, __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
