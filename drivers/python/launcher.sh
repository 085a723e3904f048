#!/bin/sh
# Runs `kernsieve @command@` with a Python that has its dependencies. CMake fills in the names.
# An installed launcher holds a relative path, so that the installation can be moved.
package=$(CDPATH='' cd "$(dirname "$(readlink -f "$0")")" && CDPATH='' cd "@package@" && pwd) || exit 1

python=${KERNSIEVE_PYTHON:-python3}
if [ -z "${KERNSIEVE_PYTHON:-}" ]; then
    for candidate in python3 "@checkout_python@" /usr/bin/python3; do
        if "$candidate" -B "$package/launch.py" check 2>/dev/null; then
            python=$candidate
            break
        fi
    done
fi
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    echo "kernsieve: @command@ needs Python 3.10 or newer, which '$python' is not; install one" \
        "(on Debian: sudo apt-get install python3), or name one in KERNSIEVE_PYTHON" >&2
    exit 1
fi
exec "$python" -B "$package/launch.py" @command@ "$@"
