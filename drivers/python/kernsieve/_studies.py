"""Runs a study with the package's own command."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np
import xarray as xr

from ._command import NOT_COMPILED, PROGRAM
from ._results import Path, open_results

# A notebook that srun or mpirun started has these, but its child is no rank.
_LAUNCHERS = ("OMPI_COMM_WORLD_", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_NUM_TASKS")
_FAILURES = {2: ValueError, 75: TimeoutError}


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range | Mapping):
        return list(value) if isinstance(value, range) else dict(value)
    raise TypeError(
        f"a study cannot hold a {type(value).__name__}; write a table to a file, and give its name"
    )


def _as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _relay(lines: IO[str]) -> str:
    """Notebooks show sys.stderr, and not a child's. Returns the last line."""
    line = ""
    for line in lines:
        print(line, end="", file=sys.stderr)
    return line.strip().removeprefix("kernsieve: ")


def _call(words: list[str], feed: str) -> None:
    environment = {key: text for key, text in os.environ.items() if not key.startswith(_LAUNCHERS)}
    environment.setdefault("KERNSIEVE_PYTHON", sys.executable)
    with tempfile.TemporaryFile() as standard_input:
        standard_input.write(feed.encode())
        standard_input.seek(0)
        # In a session of its own it gets just our one SIGINT; a second would end it unsaved.
        with subprocess.Popen(
            [PROGRAM, *words],
            stdin=standard_input,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            errors="replace",
            start_new_session=True,
        ) as process:
            assert process.stderr
            try:
                message = _relay(process.stderr)
            except BaseException:
                process.send_signal(signal.SIGINT)
                _relay(process.stderr)
                process.wait()
                raise
    if process.returncode < 0:
        raise RuntimeError(f"the study was ended by signal {-process.returncode}; run it to resume")
    if process.returncode:
        raise _FAILURES.get(process.returncode, RuntimeError)(message)


def run(
    study: Mapping[str, Any] | Path,
    folder: Path,
    *,
    overrides: Mapping[str, Any] | None = None,
    max_time: float | str | None = None,
    drop_stale: bool = False,
    plugins: Sequence[Path] | Path = (),
    threads: int = 1,
) -> xr.Dataset:
    """Run or resume a study in `folder`, as `kernsieve run` does, and return its results.

    `study` is a study file, or a dict with the same keys, whose tables are found from the working
    folder. `overrides` are those of --set, such as {"trials": 5}. At `max_time`, in seconds, it
    saves what is finished and raises TimeoutError. Ctrl-C also saves. `plugins` are the files of
    --plugin, and `threads` is --threads.
    """
    if not os.path.exists(PROGRAM):
        raise ImportError(NOT_COMPILED)
    words = ["run", f"--output={os.fspath(folder)}", f"--threads={threads}"]
    words += [f"--set={key}={_as_yaml(value)}" for key, value in (overrides or {}).items()]
    paths = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    words += [f"--plugin={os.fspath(path)}" for path in paths]
    if max_time is not None:
        words.append(f"--max-time={max_time}{'' if isinstance(max_time, str) else 's'}")
    if drop_stale:
        words.append("--drop-stale")
    if isinstance(study, Mapping):
        _call([*words, "-"], _as_yaml(study))
    else:
        os.stat(study)
        _call([*words, os.path.abspath(study)], "")
    return open_results(folder)
