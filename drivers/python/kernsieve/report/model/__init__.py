"""The report on a fitted model."""
