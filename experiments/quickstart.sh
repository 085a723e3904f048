#!/usr/bin/env bash
# Installs the system packages, builds, and runs both papers' main experiments into out/.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"
cd "$ROOT"

install_packages
build release
allow_local_mpi
kernsieve=$BUILD/kernsieve

echo $'\n== Ranks take independent trials' >&2
mpirun --oversubscribe -n 2 "$kernsieve" run experiments/drifting-sine.yaml -o out/sine

echo $'\n== Ranks shard the rows' >&2
data=census
if [[ ! -f ${KERNSIEVE_DATA:-}/574_house_16H.tsv.gz ]] && ! "$kernsieve" fetch census >/dev/null; then
    echo "The census data cannot be had; using generated data instead." >&2
    data=friedman
fi
mpirun --oversubscribe -n 2 "$kernsieve" run "experiments/$data-greedy.yaml" -o "out/$data" \
    --ranks-per-trial 2

echo $'\n'"The program is $kernsieve, and the results are in out/sine and out/$data." >&2
