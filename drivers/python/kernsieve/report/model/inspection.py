"""What `kernsieve info --json` says of a model."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..._command import NOT_COMPILED, PROGRAM
from ..errors import BadInput, Failure
from ..result_file import Array, unescaped
from ..text import one_line


def is_model(path: Path) -> bool:
    """Anything else is left to the reader of results, which says what is wrong with it."""
    with suppress(OSError, KeyError, RuntimeError):
        if path.is_file():
            with h5py.File(path) as file:
                return unescaped(file.attrs["format"]) == "kernsieve model"
    return False


def text_of_file(path: Path, plugins: list[str]) -> bytes:
    program = (
        os.environ.get("KERNSIEVE_PROGRAM") or shutil.which(PROGRAM) or shutil.which("kernsieve")
    )
    if not program:
        raise Failure(NOT_COMPILED)
    words = [
        program,
        "info",
        "--json",
        *(f"--plugin={name}" for name in plugins),
        str(path.absolute()),
    ]
    done = subprocess.run(words, capture_output=True, check=False)
    if done.returncode != 0:
        raise BadInput(done.stderr.decode(errors="replace").strip().removeprefix("kernsieve: "))
    return done.stdout


def numbers(values: Any) -> Array:
    """JSON's null becomes NaN."""
    return np.array(values, float)


def shortened(name: str, most: int = 28) -> str:
    name = one_line(name)
    return name if len(name) <= most else name[: most - 1] + "…"


class Inspection:
    def __init__(self, text: bytes) -> None:
        self.facts: dict[str, Any] = json.loads(text.decode(errors="replace"))
        self.errors: list[dict[str, Any]] = self.facts["errors"]
        self.inputs: list[dict[str, Any]] = self.facts["main_inputs"]
        self.classes = [shortened(name) for name in self.facts["classes"]]
        self.outputs = [shortened(name) for name in self.facts["outputs"]]
        self.variances = numbers(self.facts["variances"])
        width = 2 + len(self.classes) if self.classes else 1 + 3 * len(self.outputs)
        rows = numbers(self.facts["held_out_rows"]).reshape(-1, width)
        # For each way of holding rows out. hdf5_schemas/model-3.json gives the columns.
        self.held_out = {
            error["name"]: rows[rows[:, 0] == place, 1:]
            for place, error in enumerate(self.errors)
            if (rows[:, 0] == place).any()
        }

    @property
    def responses(self) -> list[int]:
        """The outputs or classes that are drawn. Of two classes, the second says all."""
        return [1] if len(self.classes) == 2 else list(range(len(self.variances)))

    def label(self, response: int) -> str:
        return f"P({self.classes[response]})" if self.classes else self.outputs[response]
