#!/usr/bin/env bash
# Cross-builds for 64-bit Arm, without MPI, and runs the unit tests under QEMU. Needs Debian.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"
BUILD=$ROOT/build-arm
system=$ROOT/build-arm-libraries
libraries=$system/usr/lib/aarch64-linux-gnu

# With a state of its own, so that the machine's packages stay as they are.
apt_for_arm() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root \
        -o "Dir::State=$system/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$system/apt" "$@"
}

install_packages {gcc,g++}-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
if [[ ! -d $libraries ]]; then
    mkdir -p "$system"/apt/{lists,archives}/partial
    apt_for_arm update
    apt_for_arm install --yes --download-only --no-install-recommends libc6-dev libopenblas-dev \
        liblapacke-dev libsleef-dev libutf8proc-dev libhdf5-dev \
        libyaml-dev zlib1g-dev libssl-dev libcmocka-dev libfast-float-dev
    for package in "$system"/apt/archives/*.deb; do
        dpkg --extract "$package" "$system"
    done
    find "$system" -type l -lname '/*' -printf '%l\0%p\0' |
        while IFS= read -rd '' target && IFS= read -rd '' link; do
            ln -sfn "$system$target" "$link"
        done
fi

# Debian's alternatives are not set up there, so OpenBLAS has no openblas.pc, as on Fedora.
search=$libraries/openblas-pthread:$libraries:$system/lib/aarch64-linux-gnu
hdf5=$libraries/hdf5/serial
PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$libraries/pkgconfig \
    cmake -S "$ROOT" -B "$BUILD" --log-level=ERROR -DKERNSIEVE_WERROR=ON \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 "-DCMAKE_SYSROOT=$system" \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE}=ONLY \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_DISABLE_FIND_PACKAGE_{MPI,Python3}=ON "-DHDF5_ROOT=$hdf5" \
    -DHDF5_C_COMPILER_EXECUTABLE=false "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,$search" \
    "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-cpu;cortex-a72;-L;$system;-E;LD_LIBRARY_PATH=$search"
cmake --build "$BUILD" --parallel "$(nproc)" >/dev/null
# The checkpoints are not the library's, and their test is too long to emulate.
ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    -R '^unit/' -E checkpoints "$@"
