#!/usr/bin/env bash
# Builds a manylinux wheel that holds every library but MPI. Needs micromamba, and no compiler.
# Usage: wheel.sh [FOLDER [PYTHON]]
# The folder is out/ by default. The wheel serves Python 3.11 and later, unless PYTHON is 3.10.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
out=${1:-$root/out}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tools=$work/tools

pin() {
    grep -oP "^$1: \[\"\K[^\"]+" "$root/cmake/conda/variants.yaml"
}

glibc=$(pin c_stdlib_version)
micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    {gcc,gxx}"_impl_linux-64=$(pin c_compiler_version)" "sysroot_linux-64=$glibc" \
    cmake ninja pkg-config "python=${2:-3.11}" pip wheel scikit-build-core auditwheel patchelf \
    "hdf5=$(pin hdf5)=nompi*" "openblas=$(pin openblas)=pthreads*" \
    sleef libutf8proc yaml zlib openssl fast_float

# Nothing of this machine's own toolchain may reach the build.
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_ARGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PYTHONPATH
export PATH=$tools/bin:$PATH CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CMAKE_PREFIX_PATH=$tools PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig

pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" \
    --config-settings wheel.py-api=cp311 \
    --config-settings cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MPI=ON "$root"
# This copies the libraries in, under names that no other package's copy has. It fails if one of
# them needs a later C library.
auditwheel repair --plat "manylinux_${glibc/./_}_x86_64" --only-plat --wheel-dir "$work/whole" \
    "$work"/plain/*.whl
wheel unpack --dest "$work/unpacked" "$work"/whole/*.whl >/dev/null
python "$root/drivers/python/licences.py" "$tools" "$work"/unpacked/*
mkdir -p "$out"
wheel pack --dest-dir "$out" "$work"/unpacked/*
