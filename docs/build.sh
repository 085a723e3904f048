#!/usr/bin/env bash
# Builds the manual as a site in build/site. Any warning, such as a broken link, is an error.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

install_packages
install_python --requirement "$ROOT/docs/requirements.txt" \
    --requirement "$ROOT/tests/requirements.txt"
build release -DPython3_EXECUTABLE="$VENV/bin/python"

rm -rf "$BUILD/site"
KERNSIEVE_BUILD=$BUILD "$VENV/bin/sphinx-build" --quiet --fail-on-warning --fresh-env \
    --doctree-dir "$BUILD/doctrees" "$ROOT/docs" "$BUILD/site"
echo "Open $BUILD/site/index.html"
