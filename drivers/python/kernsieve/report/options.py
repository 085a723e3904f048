"""The command lines."""

import argparse
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .errors import BadInput
from .text import percent

DESCRIPTIONS = {
    "report": "Write index.html, each figure as PDF, PNG and CSV, and each table as CSV and LaTeX.",
    "compare": "Set each configuration against a baseline, paired by trial. Lower is better.",
}


WIDTHS = {"column": 3.25, "page": 6.75}  # inches, which fit the usual two-column templates


@dataclass(frozen=True)
class Over:
    """The steps that a run's score is taken over."""

    text: str = "last"
    tail: int = 0
    window: tuple[int, int] | None = None  # after the first step, up to the second

    @property
    def is_last(self) -> bool:
        return self.text == "last"

    @property
    def is_mean(self) -> bool:
        return self.text == "mean"

    @property
    def words(self) -> str:
        if self.window:
            return f"averaged over steps {self.window[0] + 1:,} to {self.window[1]:,}"
        if self.tail:
            return f"averaged over the last {self.tail:,} steps"
        return "at the last step" if self.is_last else "averaged over steps"


@dataclass(frozen=True)
class Margin:
    """The relative differences that do not matter. In decibels, the two are not equally large."""

    below: float = 0.05
    above: float = 0.05
    db: float | None = None

    @property
    def words(self) -> str:
        return percent(self.above) if self.db is None else f"{self.db:g} dB"


def _over(text: str) -> Over:
    if match := re.fullmatch(r"last|mean|tail:([1-9][0-9]{0,11})", text):
        return Over(text, int(match[1] or 0))
    if (match := re.fullmatch(r"([0-9]{1,12}):([0-9]{1,12})", text)) and int(match[1]) < int(
        match[2]
    ):
        return Over(text, window=(int(match[1]), int(match[2])))
    raise argparse.ArgumentTypeError(
        f"'{text}' is not last, mean, a tail such as tail:500, or a window such as 300:500"
    )


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _margin(text: str) -> Margin:
    if not text.lower().endswith("db"):
        return Margin(_share(text), _share(text))
    if not 0 <= (db := _float(text[:-2])) <= 100:
        raise argparse.ArgumentTypeError(f"'{text}' is not from 0 to 100 decibels, such as 0.5dB")
    return Margin(1 - 10 ** (-db / 10), 10 ** (db / 10) - 1, db)


def _budgets(text: str) -> list[float]:
    budgets = [_float(word) for word in text.split(",")]
    if not all(0 < budget < math.inf for budget in budgets):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of costs, such as 100,1e3,1e4")
    return sorted(set(budgets))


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
    share = _float(text[:-1]) / 100 if text.endswith("%") else _float(text)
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
            "--style",
            metavar="FILE",
            action="append",
            default=[],
            help="a Matplotlib style, which may also set limits, smoothing and bands",
        )
        add(
            "--cost",
            metavar="NAME",
            help="of the frontier: operations, time, size or any metric "
            "(default: operations, else time)",
        )
        add(
            "--budgets",
            metavar="COSTS",
            type=_budgets,
            help="at which to name the best learner, as in 100,1e3,1e4 "
            "(default: round costs across the study's range)",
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
        help="last, mean, or a steady state such as tail:500 or 300:500 (default: last)",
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
        type=_margin,
        default=Margin(),
        help="the largest difference that does not matter, such as 0.5dB (default: 5%%)",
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
