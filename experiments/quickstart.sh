#!/usr/bin/env bash
# Installs what it needs, builds, runs both papers' main experiments into out/, and reports.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"
cd "$ROOT"

install_packages python3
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

echo $'\n== Are random features as good as the growing sum?' >&2
install_python --requirement drivers/python/kernsieve/report/requirements.txt
"$kernsieve" compare out/sine --baseline klms --over mean

echo $'\n== Reports' >&2
"$kernsieve" report "out/$data" -o "out/$data/report"
"$kernsieve" report out/sine -o out/sine/report --baseline klms --over mean

echo $'\n'"The program is $kernsieve. Open out/sine/report/index.html in a browser." >&2
