"""The metrics of a result file, in the order that a report shows them."""

TITLES = {
    "test_error_rate": "Test error rate",
    "test_mse": "Test MSE",
    "train_mse": "Training MSE",
    "online_mse": "Online MSE",
    "test_max_error": "Largest test error",
    "train_max_error": "Largest training error",
    "test_cpu_seconds": "Prediction CPU time (s)",
    "test_seconds": "Prediction time (s)",
    "support_vectors": "Support vectors",
    "train_cpu_seconds": "Training CPU time (s)",
    "train_seconds": "Training time (s)",
    "stored_samples": "Stored samples",
    "updates": "Updates",
    "rkhs_norm": "RKHS norm",
}

# The error of predicting the training mean, or the larger class.
BASELINES = {
    "test_mse": ("baseline_mse", "predicting the mean"),
    "test_error_rate": ("baseline_error_rate", "predicting the larger class"),
}


def on_processor(timing: str) -> str:
    """The name of the processor time that goes with a wall time."""
    return timing.removesuffix("seconds") + "cpu_seconds"


def is_error(metric: str) -> bool:
    return "mse" in metric or "error" in metric


def in_sentence(metric: str) -> str:
    title = TITLES[metric].removesuffix(" (s)")
    return title if title[1].isupper() else title[0].lower() + title[1:]


def is_power(metric: str) -> bool:
    """Whether --db applies to it."""
    return metric.endswith("_mse")
