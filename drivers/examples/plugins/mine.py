"""A learner for kernsieve. Any model that follows scikit-learn can be listed in LEARNERS too."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Mine:
    """Quantised KLMS, as a plug-in"""

    def __init__(self, sigma: float = 1.0, step_size: float = 0.2, radius: float = 0.25) -> None:
        self.sigma, self.step_size, self.radius = sigma, step_size, radius
        self.centres: Array = np.empty((0, 0))
        self.weights: Array = np.empty(0)

    def squared_distances(self, x: Array) -> Array:
        """From each row to each centre, in units of sigma."""
        gaps = (x[:, None] - self.centres.reshape(-1, x.shape[1])) / self.sigma
        return np.asarray((gaps**2).sum(axis=2))

    def predict(self, x: Array) -> Array:
        return np.asarray(np.exp(-self.squared_distances(x) / 2) @ self.weights)

    def partial_fit(self, x: Array, y: Array) -> None:
        """Gets one row at a time. A learner that needs all rows has `fit` in its place."""
        squares = self.squared_distances(x)[0]
        change = self.step_size * (y[0] - np.exp(-squares / 2) @ self.weights)
        if squares.min(initial=np.inf) <= self.radius**2:
            self.weights[squares.argmin()] += change
        else:
            self.centres = np.vstack([self.centres.reshape(-1, x.shape[1]), x])
            self.weights = np.append(self.weights, change)

    # The other methods are optional: the model's size, and what `kernsieve fit` saves.

    def size(self) -> int:
        return len(self.weights)

    def get_state(self) -> dict[str, Array]:
        return {"centres": self.centres, "weights": self.weights}

    def set_state(self, state: dict[str, Array]) -> None:
        self.centres, self.weights = state["centres"], state["weights"]


LEARNERS = {"mine": Mine}
# What `tune` searches, on a logarithmic scale.
RANGES = {"mine": {"sigma": (0.1, 10), "step_size": (0.01, 1.5), "radius": (0.05, 2)}}
