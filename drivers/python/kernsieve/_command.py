"""The `kernsieve` command that pip installs."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "kernsieve")
NOT_COMPILED = (
    "this kernsieve was installed without its compiled part, so it only reads results; to learn, "
    "install it again on Linux with a C compiler (Debian's build-essential)"
)


def main() -> int:
    words = sys.argv[1:]
    if len(words) == 2 and words[0] == "help":
        words = [words[1], "--help"]
    if words and words[0] in ("report", "compare"):
        from .report.main import run

        return run(words[0], words[1:])
    if not os.path.exists(PROGRAM):
        sys.exit(f"kernsieve: {NOT_COMPILED}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too
    os.environ.setdefault("KERNSIEVE_PYTHON", sys.executable)
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])
