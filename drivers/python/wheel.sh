#!/usr/bin/env bash
# Builds a wheel that holds every library it needs, and no MPI. Usage: wheel.sh [FOLDER]
# It runs on any Linux whose C library is as new as this machine's. The folder is out/ by default.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"

# shellcheck disable=SC2119 # it needs none beyond those of the build
install_packages
install_python auditwheel patchelf
plain=$(mktemp -d)
trap 'rm -r "$plain"' EXIT
"$VENV/bin/pip" wheel --quiet --no-deps --wheel-dir "$plain" --config-settings wheel.py-api=cp311 \
    --config-settings cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MPI=ON "$ROOT"
PATH=$VENV/bin:$PATH auditwheel repair --wheel-dir "${1:-$ROOT/out}" "$plain"/*.whl
