"""The command lines."""

import argparse
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .errors import BadInput

DESCRIPTIONS = {
    "report": "Write index.html, each figure as PDF and PNG, and each table as CSV and LaTeX.",
    "compare": "Set each configuration against a baseline, paired by trial. Lower is better.",
}


WIDTHS = {"column": 3.25, "page": 6.75}  # inches, which fit the usual two-column templates


@dataclass(frozen=True)
class Over:
    """The steps that a run's score is taken over."""

    text: str = "last"
    tail: int = 0

    @property
    def is_last(self) -> bool:
        return self.text == "last"

    @property
    def is_mean(self) -> bool:
        return self.text == "mean"

    @property
    def words(self) -> str:
        if self.tail:
            return f"averaged over the last {self.tail:,} steps"
        return "at the last step" if self.is_last else "averaged over steps"


def _over(text: str) -> Over:
    if not (match := re.fullmatch(r"last|mean|tail:([1-9][0-9]{0,11})", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not last, mean, or a tail such as tail:500")
    return Over(text, int(match[1] or 0))


def _level(text: str) -> float:
    number = text.lower().removesuffix("db")
    try:
        level = float(number) if number == text.lower() else 10 ** (float(number) / 10)
    except (ValueError, OverflowError):
        level = math.nan
    if not 0 <= level < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not an error such as 0.05, or such as -13dB")
    return level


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
    add(
        "results",
        metavar="RESULTS",
        type=Path,
        nargs="+",
        help="result files, or the folders of studies"
        + ("; or a model file" * (command == "report")),
    )
    if command == "report":
        add(
            "-o",
            "--output",
            metavar="DIR",
            type=Path,
            help="the report's folder (default for MODEL.h5: MODEL-report)",
        )
        add(
            "--width",
            choices=WIDTHS,
            default="page",
            help="of the figures and LaTeX tables, in a paper of two columns (default: page)",
        )
        add(
            "--level",
            type=_level,
            help="the error to count steps and seconds to, as in --level=-13dB "
            "(default: twice the best on each problem)",
        )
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
    add(
        "--over",
        metavar="STEPS",
        type=_over,
        default=Over(),
        help="last, mean, or the steady state such as tail:500 (default: last)",
    )
    add("--plugin", action="append", help=argparse.SUPPRESS)  # every command takes it
    add("--db", action="store_true", help="show mean squared errors in decibels")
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
        "--given-data",
        action="store_true",
        help="judge on these very data, though the trials share them",
    )
    add(
        "--simultaneous",
        action="store_true",
        help="widen the intervals so that all verdicts hold together (Bonferroni)",
    )
    return parser.parse_intermixed_args(words)
