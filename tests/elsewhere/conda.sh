#!/usr/bin/env bash
# Runs the whole suite against conda-forge's Open MPI 5 and HDF5 2. Needs micromamba.
# Usage: tests/elsewhere/conda.sh [CTEST OPTION]...
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"
prefix=$ROOT/build-conda-libraries
BUILD=$ROOT/build-conda

install_test_packages
[[ -d $prefix ]] ||
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge 'openmpi=5' 'hdf5=2'
# The wrappers would otherwise call conda's compiler.
OMPI_CC=cc HDF5_CC=cc cmake -S "$ROOT" -B "$BUILD" --log-level=WARNING -DKERNSIEVE_WERROR=ON \
    "-DCMAKE_PREFIX_PATH=$prefix" "-DMPI_HOME=$prefix" "-DPython3_EXECUTABLE=$VENV/bin/python"
cmake --build "$BUILD" --parallel "$(nproc)" >/dev/null
"$BUILD/kernsieve" --version | grep 'HDF5 2\.'
"$prefix/bin/mpirun" --version | grep 'Open MPI) 5\.'
ldd "$BUILD/kernsieve" | grep "$prefix/lib/libmpi\."
ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
