"""Figures, tables and paired statistics from kernsieve's result files."""
