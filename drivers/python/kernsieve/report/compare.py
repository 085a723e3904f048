"""`kernsieve compare`."""

import argparse
import json
import math
import os
import sys
from dataclasses import asdict
from typing import Any

from .comparison import compare
from .errors import Failure
from .results import Results


def _with_nulls(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON has neither NaN nor infinity."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in fields
    }


def run(options: argparse.Namespace) -> None:
    comparison = compare(Results(*options.results), options)
    if options.json:
        fields = asdict(comparison, dict_factory=_with_nulls) | {
            "over": options.over.text,
            "margin": options.margin.above,
            "margin_db": options.margin.db,
        }
        del fields["words"]
        output = json.dumps(fields, indent=2)
    else:
        output = comparison.table(options.db).as_text()
    try:
        print(output, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit fails once more
        if not isinstance(error, BrokenPipeError):  # as under `| head`
            raise Failure(f"cannot write to standard output: {error.strerror}") from None
