"""The command lines."""

import argparse
import math
from pathlib import Path
from typing import NoReturn

from .errors import BadInput

DESCRIPTIONS = {
    "report": "Write index.html, each figure as PDF and PNG, and each table as CSV and LaTeX.",
    "compare": "Set each configuration against a baseline, paired by trial. Lower is better.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see `{self.prog} --help`")


def _share(text: str) -> float:
    """A bare 5 could mean 5% or 500%, so shares must be below 1."""
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a percentage below 100%, such as 5%, or a fraction, such as 0.05"
        )
    return share


def _confidence(text: str) -> float:
    if (share := _share(text)) < 0.5:
        raise argparse.ArgumentTypeError(f"'{text}' is below 50%; the usual level is 95%")
    return share


def parse(command: str, words: list[str]) -> argparse.Namespace:
    parser = _Parser(f"kernsieve {command}", description=DESCRIPTIONS[command], allow_abbrev=False)
    add = parser.add_argument
    add("results", metavar="RESULTS", type=Path, help="a result file, or the folder of a study")
    if command == "report":
        add("-o", "--output", metavar="DIR", type=Path, required=True, help="the report's folder")
    else:
        add("--json", action="store_true", help="print JSON in place of the table")
    add(
        "--metric",
        metavar="NAME",
        help="what to judge by (default: test_error_rate, else test_mse, else train_mse)",
    )
    add(
        "--only",
        metavar="PATTERN",
        action="append",
        default=[],
        help="keep the configurations whose label matches, as in 'rff_klms*'; may be repeated",
    )
    add(
        "--confidence",
        metavar="LEVEL",
        type=_confidence,
        default=0.95,
        help="of every interval (default: 95%%)",
    )
    add = parser.add_argument_group("comparison").add_argument
    add(
        "--baseline",
        metavar="LABEL",
        required=command == "compare",
        help="the configuration to compare with; without its problem.KEY=VALUE words, "
        "that learner on each problem",
    )
    add(
        "--margin",
        type=_share,
        default=0.05,
        help="the largest relative difference that does not matter (default: 5%%)",
    )
    add(
        "--over",
        choices=["last", "mean"],
        default="last",
        help="take the last step, or the mean over steps (default: last)",
    )
    add(
        "--simultaneous",
        action="store_true",
        help="widen the intervals so that all verdicts hold together (Bonferroni)",
    )
    return parser.parse_args(words)
