"""What a notebook shows of a fitted model."""

from html import escape
from typing import Any

MOST_INPUTS = 5


def summary_html(name: str, about: Any) -> str:
    kind = "Error rate" if about["labels"] else "RMSE"
    rows = [("Predicts", ", ".join(about["output_names"][:MOST_INPUTS]))]
    rows.append(("Learner", f"{about['learner']}, of size {about['size']}"))
    if about["choice"]:
        rows.append(("Chose", about["choice"]))
    rows += [(f"{kind}, {key}", f"{error:.4g} {words}") for key, error, words in about["held_out"]]
    if about["shares"]:
        main = sorted(zip(about["shares"], about["input_names"], strict=True), reverse=True)
        rows.append(
            ("Inputs", ", ".join(f"{name} {share:.0%}" for share, name in main[:MOST_INPUTS]))
        )
    cell = 'style="text-align:left"'
    body = "".join(
        f"<tr><th {cell}>{escape(key)}</th><td {cell}>{escape(value)}</td></tr>"
        for key, value in rows
    )
    # The classes keep a notebook from typesetting names with dollar signs.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption {cell}>{escape(name)}</caption>{body}</table>"
    )
