"""Numbers and phrases as people read them."""

import math
import re

# Controls could drive a terminal or LaTeX, and lone surrogates cannot be written.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "-"
    if 10**digits <= abs(value) < 1e6:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")


def rounded(value: float, digits: int = 3) -> str:
    """With its zeros, so that a column's figures are alike."""
    text = f"{value:#.{digits}g}"
    return number(value, digits) if "e" in text or math.isnan(value) else text.rstrip(".")


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def signed_percent(share: float) -> str:
    if not math.isfinite(share):
        return number(share)
    return (
        format(100 * share, "+.2f" if abs(share) < 1 else "+.0f" if abs(share) < 1e3 else "+.1e")
        + "%"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decibels(power: float) -> float:
    return 10 * math.log10(power) if power > 0 else -math.inf if power == 0 else math.nan


def hundredths(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"


def in_decibels(power: float) -> str:
    return hundredths(decibels(power))
