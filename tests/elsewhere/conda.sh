#!/usr/bin/env bash
# Runs the whole suite against conda-forge's Open MPI 5 and HDF5 2. Needs micromamba.
# Usage: tests/elsewhere/conda.sh [CTEST OPTION]...
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"
# Outside the checkout, whose folders CMake leaves out of an installed search path.
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/kernsieve/conda
BUILD=$ROOT/build-conda

install_test_packages
# Python comes from there too, or it would load the system's older libcrypto first.
[[ -d $prefix ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
    'openmpi=5' 'hdf5=2' 'python=3.11' pip
"$prefix/bin/pip" install --quiet --requirement "$ROOT/tests/requirements.txt"
# The wrappers would otherwise call conda's compiler.
OMPI_CC=cc HDF5_CC=cc cmake -S "$ROOT" -B "$BUILD" --log-level=WARNING -DKERNSIEVE_WERROR=ON \
    "-DCMAKE_PREFIX_PATH=$prefix" "-DMPI_HOME=$prefix" "-DPython3_EXECUTABLE=$prefix/bin/python"
cmake --build "$BUILD" --parallel "$(nproc)" >/dev/null
"$BUILD/kernsieve" --version | grep 'HDF5 2\.'
"$prefix/bin/mpirun" --version | grep 'Open MPI) 5\.'
ldd "$BUILD/kernsieve" | grep "$prefix/lib/libmpi\."
ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
