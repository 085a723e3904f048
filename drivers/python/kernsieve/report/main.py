"""The entry points. Help and usage errors work without the dependencies."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

from . import dependencies, options
from .errors import Failure
from .text import one_line


def _dispatch(command: str, words: list[str]) -> None:
    arguments = options.parse(command, words)
    if missing := dependencies.missing():
        raise Failure(
            f"{command} lacks Python packages; install them with: "
            + dependencies.install_command(missing)
        )
    # Locks fail on some cluster file systems, and a result file never changes.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin
    if "numpy" not in sys.modules:  # so the process is ours
        # Nearly all that imports and figures make stays in use, and searching it is slow.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    import_module(f".{command}", __package__).run(arguments)


def run(command: str, words: list[str]) -> int:
    try:
        _dispatch(command, words)
    except (Failure, OSError, ImportError, MemoryError) as error:
        print(f"kernsieve: {one_line(str(error) or 'out of memory')}", file=sys.stderr)
        return error.status if isinstance(error, Failure) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def report() -> int:
    return run("report", sys.argv[1:])


def compare() -> int:
    return run("compare", sys.argv[1:])
