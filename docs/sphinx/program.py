"""What the built program says of itself, through `list` and `--help`."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNSIEVE_BUILD", ROOT / "build"))


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str  # empty if it is required
    help: str
    takes: str
    searched: str  # empty unless `tune` has a range for it


@cache
def output(*words: str) -> str:
    unwrapped = os.environ | {"COLUMNS": "1000", "NO_COLOR": "1"}
    return subprocess.check_output([BUILD / "kernsieve", *words], env=unwrapped, text=True)


def version() -> str:
    return output("--version").split()[1]


def columns(text: str) -> dict[str, str]:
    """The indented lines of two columns. The second may be on the next line."""
    return dict(re.findall(r"^  (\S.*?)(?: {2,}|\n +)(\S.*)$", text, re.MULTILINE))


def listed(heading: str) -> dict[str, str]:
    """The names and summaries under one heading of `kernsieve list`."""
    (section,) = [part for part in output("list").split("\n\n") if part.startswith(heading)]
    return dict(re.findall(r"^  (\S+) +(.*)$", section, re.MULTILINE))


def paper(name: str) -> str:
    return "".join(re.findall(r"^Paper: (.*)$", output("list", name), re.MULTILINE))


def parameters(name: str) -> list[Parameter]:
    pattern = (
        r"^  (\w+) \((?:default (.*)|required)\)\n +(.*)\n +takes (.*)(?:\n +tune searches (.*))?"
    )
    return [Parameter(*found) for found in re.findall(pattern, output("list", name), re.MULTILINE)]


def commands() -> list[str]:
    return re.findall(r"^  ([a-z]+) ", output("--help"), re.MULTILINE)


def environment() -> dict[str, str]:
    return columns(output("--help").partition("Environment:")[2])
