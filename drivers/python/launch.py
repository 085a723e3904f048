"""What launcher.sh runs. Unlike `python -m`, a script cannot import from the working folder."""

import sys

from kernsieve.report import dependencies, main

if __name__ == "__main__":
    command = sys.argv[1]
    sys.exit(
        bool(dependencies.missing()) if command == "check" else main.run(command, sys.argv[2:])
    )
