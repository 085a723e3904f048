#!/usr/bin/env bash
# Fuzzes the table and study readers side by side, under ASan and UBSan. Usage: run.sh [SECONDS]
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"
seconds=${1:-600}
folder=$ROOT/build-fuzz

install_packages clang libclang-rt-dev
CC=clang CFLAGS=-fsanitize=fuzzer-no-link cmake -S "$ROOT" -B "$folder" --preset sanitize \
    -DKERNSIEVE_FUZZ=ON >/dev/null
cmake --build "$folder" --parallel "$(nproc)" --target fuzz_table fuzz_study >/dev/null

cd "$folder"
mkdir -p table study
cp "$ROOT"/experiments/*.yaml study
head -n 6 "$ROOT/tests/reference/regression.csv" >table/plain
printf 'Title\n\n"";"a b";y;;\r\n1;0,5;NA;;\r\n2;"x""";3;;\r\n' >table/spreadsheet
printf '%% note\n@relation r\n@attribute k {a,b}\n@attribute y real\n@data\na,1\nb,?\n' >table/arff
printf '+1 1:0.5 3:2 # note\n-1 2:1\n' >table/libsvm
printf 'kind x u\nvalue 1 2\nd:x 2 3\nlaplacian 3 4\n' >table/functionals
printf 'Id,day,at,y\n-,d,h,K\n#1,01/02/2020,6:30 PM,"1,234.5"\n,,,\n%%3,2020-02-13T01:00+02:00,1.02.03,2\n' >table/dates
printf '%% x    T (K)\n1 2\n3 4\n' >table/comsol
printf '1 qid:3 1:0.5\n' >table/ranking
fuzzers=()
for reader in table study; do
    "./fuzz_$reader" "$reader" -max_total_time="$seconds" -max_len=4096 -timeout=20 \
        -malloc_limit_mb=4500 -rss_limit_mb=6000 2>"$reader.log" &
    fuzzers+=($!)
done
status=0
for fuzzer in "${fuzzers[@]}"; do
    wait "$fuzzer" || status=1
done
tail -n 3 table.log study.log
exit "$status"
