"""Everyday calls against their peers, in processor time. Each is the least of several turns."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bench import row, table
from kernsieve import Classifier, Regressor

TERMS, INPUTS, TIMED_ROWS = 600, 8, 900


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def least(*sides: Callable[[], object], turns: int = 5) -> list[float]:
    return list(np.min([[seconds(side) for side in sides] for _ in range(turns)], axis=0))


def full_filter(name: str, settings: dict[str, Any]) -> Callable[[], object]:
    """A call that teaches new rows to a filter which has used up its budget."""
    random = np.random.default_rng(0)
    model = Regressor(name, sigma=2, **settings)

    def learn(count: int) -> None:
        x = random.normal(size=(count, INPUTS))
        model.partial_fit(x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.1, count))

    learn(3 * TERMS)
    return partial(learn, TIMED_ROWS)


def filters() -> None:
    table(f"{TERMS} terms", "Microseconds a row", "Over `rff_rls`")
    peer = full_filter("rff_rls", {"features": TERMS})
    cases: list[tuple[str, dict[str, Any]]] = [
        ("krls_tracker", {"budget": TERMS}),
        ("krls_tracker", {"budget": TERMS, "forgetting": 0.999}),
        ("budget_krls", {"budget": TERMS}),
        ("window_krls", {"window": TERMS}),
        ("multikernel_l2", {"window": TERMS}),
    ]
    for name, settings in cases:
        ours, theirs = least(full_filter(name, settings), peer)
        label = " ".join([f"`{name}`", *(f"{key}={value}" for key, value in settings.items())])
        row(label, 1e6 * ours / TIMED_ROWS, ours / theirs)


def probabilities() -> None:
    table("One row", "Classes", "`predict_proba` over `predict`")
    for classes in (2, 20):
        random = np.random.default_rng(0)
        x = random.normal(size=(3000, 4))
        y = (x @ random.normal(size=(4, classes)) + random.normal(size=(3000, classes))).argmax(1)
        stream = Classifier("rff_klms", sigma=2).partial_fit(x, y, classes=np.arange(classes))
        for name, model in [
            ("Between calls of `partial_fit`", stream),
            ("After `fit` of `rff_klms`", Classifier("rff_klms", sigma=2).fit(x, y)),
            ("After `fit` of `greedy`", Classifier("greedy", sigma=2, max_steps=200).fit(x, y)),
            ("After the default `fit`", Classifier().fit(x[:200], y[:200])),
        ]:
            times = []
            for i in range(40):
                if model is stream:
                    model.partial_fit(x[i : i + 1], y[i : i + 1])
                calls = (model.predict_proba, model.predict)
                times.append([seconds(partial(call, x[:1])) for call in calls])
            ours, theirs = np.median(times, axis=0)
            row(name, classes, ours / theirs)


def wide_tables() -> None:
    table("Default `fit`, 20 rows", "Seconds", "Over 5 columns")
    random = np.random.default_rng(0)
    x, y = random.normal(size=(20, 500)), random.normal(size=20)
    wide, narrow = least(*(partial(Regressor().fit, x[:, :n], y) for n in (500, 5)), turns=2)
    row("500 columns", wide, wide / narrow)


def main() -> None:
    filters()
    probabilities()
    wide_tables()


if __name__ == "__main__":
    main()
