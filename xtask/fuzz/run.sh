#!/usr/bin/env bash
# Fuzzes one target. Further arguments go to libFuzzer.
set -euo pipefail
cd "$(dirname "$0")"
target=${1:?give a target: arrays, models, checkpoints or tables}

RUSTFLAGS=-Cpasses=sancov-module
for option in level=4 inline-8bit-counters pc-table trace-compares; do
    RUSTFLAGS+=" -Cllvm-args=-sanitizer-coverage-$option"
done
export RUSTFLAGS CORPUS=target/corpus/$target RAYON_NUM_THREADS=1
mkdir -p "$CORPUS"
# Naming the platform keeps those flags away from build scripts.
exec cargo run --target host-tuple --bin "$target" -- "$CORPUS" "-artifact_prefix=target/$target-" \
    -max_total_time=600 -timeout=20 -max_len=8192 -rss_limit_mb=1024 -malloc_limit_mb=256 "${@:2}"
