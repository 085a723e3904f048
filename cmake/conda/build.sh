#!/usr/bin/env bash
# Builds the conda package into a folder, out/conda by default. Needs micromamba, and no compiler.
# Usage: build.sh [FOLDER [RATTLER-BUILD OPTION]...]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=${1:-$here/../../out/conda}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

micromamba create --yes --quiet --prefix "$work/tools" --override-channels --channel conda-forge \
    rattler-build
# Reading the version from pyproject.toml counts as experimental.
PATH=$work/tools/bin:$PATH rattler-build build --experimental --recipe "$here/recipe.yaml" \
    --channel conda-forge --output-dir "$out" "${@:2}"
