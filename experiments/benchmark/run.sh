#!/usr/bin/env bash
# Installs the peers, builds, and measures. Usage: run.sh [SECTION]...  It takes over an hour.
# docs/performance.md names the sections.
# Leave the machine idle.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=cmake/setup.sh
source "$here/../../cmake/setup.sh"

install_packages libdlib-dev time ferret-datasets
install_python catboost gpboost river --requirement "$ROOT/tests/requirements.txt"
build release
cmake --build "$BUILD" --target calls probe replay >/dev/null
# The peer gets every advantage: this processor's instructions, and OpenBLAS.
c++ -O3 -march=native -DNDEBUG -DDLIB_USE_BLAS -DDLIB_NO_GUI_SUPPORT "$here/dlib_krls.cpp" \
    -ldlib -lopenblas -o "$BUILD/dlib_krls"

allow_local_mpi
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 KERNSIEVE_BUILD=$BUILD PYTHONPATH=$BUILD/python
export KERNSIEVE_PYTHON=$VENV/bin/python
exec "$VENV/bin/python" "$here/main.py" "$@"
