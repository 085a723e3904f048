# shellcheck shell=bash
# Set-up steps that the quickstart, the tests and the benchmark share. Source this file.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/build-venv

BUILD_PACKAGES=(build-essential cmake pkg-config curl ca-certificates libopenmpi-dev openmpi-bin
    libhdf5-dev libopenblas-dev liblapacke-dev libsleef-dev libyaml-dev zlib1g-dev
    libssl-dev libutf8proc-dev libfast-float-dev python3-venv python3-dev)

# Installs those of the build's packages, and of the named ones, that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here; assuming that the libraries are present." >&2
        return
    fi
    local package missing=() as_root=()
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages into the checkout's own environment.
install_python() {
    [[ -x $VENV/bin/pip ]] || python3 -m venv "$VENV"
    "$VENV/bin/pip" install --quiet "$@"
}

install_test_packages() {
    install_packages libcmocka-dev hdf5-tools git strace time shellcheck gfortran
    install_python --requirement "$ROOT/tests/requirements.txt"
}

# build PRESET [CMAKE OPTION]... leaves the folder's path in BUILD.
build() {
    local preset=$1
    shift
    BUILD=$ROOT/build
    [[ $preset == release ]] || BUILD+=-$preset
    (cd "$ROOT" && cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null)
    echo "Building in $BUILD" >&2
    cmake --build "$BUILD" --parallel "$(nproc)" >/dev/null
}

# For jobs on this machine alone: any number of ranks, as any user, over loopback.
allow_local_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
}
