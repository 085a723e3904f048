"""What is known of a metric by its name. A plug-in's may have any name."""

from collections.abc import Iterable

# In the order that a report shows them.
_TITLES = {
    "test_error_rate": "Test error rate",
    "test_mse": "Test MSE",
    "train_mse": "Training MSE",
    "online_mse": "Online MSE",
    "test_max_error": "Largest test error",
    "train_max_error": "Largest training error",
    "bit_error_rate": "Bit error rate",
    "excess_mse": "Excess MSE",
    "normalised_mse": "Normalised MSE",
    "regret": "Regret",
    "disagreement": "Disagreement",
    "max_power": "Largest power function",
    "fill_distance": "Fill distance",
    "test_cpu_seconds": "Prediction CPU time (s)",
    "test_seconds": "Prediction time (s)",
    "support_vectors": "Support vectors",
    "operations": "Operations",
    "train_cpu_seconds": "Training CPU time (s)",
    "train_seconds": "Training time (s)",
    "stored_samples": "Stored samples",
    "updates": "Updates",
    "rkhs_norm": "RKHS norm",
}

# The error of predicting the training mean, or the commonest class.
BASELINES = {
    "test_mse": ("baseline_mse", "predicting the mean"),
    "test_error_rate": ("baseline_error_rate", "predicting the commonest class"),
}
CUMULATIVE = ("operations", "train_cpu_seconds", "train_seconds")
COSTS = (
    *CUMULATIVE,
    "test_cpu_seconds",
    "test_seconds",
    "support_vectors",
    "stored_samples",
    "updates",
)
# Nearly every run has these, so their being in a file shows no interest in them.
ROUTINE = (*COSTS, *list(_TITLES)[:6], "rkhs_norm")


def in_order(metrics: Iterable[str]) -> list[str]:
    given = dict.fromkeys(metrics)
    return list(dict.fromkeys([*(name for name in _TITLES if name in given), *given]))


def title(metric: str) -> str:
    return _TITLES.get(metric, metric)


def in_sentence(metric: str) -> str:
    text = title(metric).removesuffix(" (s)")
    return text[0].lower() + text[1:] if metric in _TITLES and text[1].islower() else text


def on_processor(timing: str) -> str:
    """The name of the processor time that goes with a wall time."""
    return timing.removesuffix("seconds") + "cpu_seconds"


def is_error(metric: str) -> bool:
    return "mse" in metric or "error" in metric


def is_of_test_rows(metric: str) -> bool:
    return metric.startswith("test_") or metric in ("bit_error_rate", "normalised_mse")


def is_power(metric: str) -> bool:
    """Whether decibels apply to it."""
    return metric.lower().endswith("mse") or metric == "disagreement"
