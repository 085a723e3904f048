#!/usr/bin/env bash
# Installs what the tests need, builds, and runs CTest. Usage: tests/run.sh [PRESET [CMAKE OPTION]...]
# Tests on real data look for it under KERNSIEVE_DATA, and are skipped without it.
# The long suites run only if KERNSIEVE_LONG_TESTS is set. KERNSIEVE_SKIP is a pattern of suites to skip.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"
if [[ -n ${KERNSIEVE_DATA:-} ]]; then
    KERNSIEVE_DATA=$(realpath "$KERNSIEVE_DATA")
fi

install_test_packages
build "${1:-release}" "${@:2}" "-DPython3_EXECUTABLE=$VENV/bin/python"
options=(--parallel "$(nproc)" --output-on-failure --no-tests=error)
[[ -n ${KERNSIEVE_LONG_TESTS:-} ]] || options+=(--label-exclude long)
[[ -z ${KERNSIEVE_SKIP:-} ]] || options+=(--exclude-regex "$KERNSIEVE_SKIP")
ctest --test-dir "$BUILD" "${options[@]}"
