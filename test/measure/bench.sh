#!/bin/sh
# The installed brio-bench: its results, its time limit, and its cleanup.
# shellcheck source=test/measure/common.sh
. "${top_srcdir:?}/test/measure/common.sh"
bench=$bindir/brio-bench
"$MPICC" -shared -fPIC -o faults.so "$top_srcdir/test/measure/faults.c"

expect_no_work_directory() {
    find . -name '*brio-bench.*' >remaining
    expect_lines remaining
}

# Both implementations run, whatever BRIO_DISABLE says.
test_results() {
    mkdir 'data dir'
    expect_status 0 env BRIO_DISABLE=1 "$LAUNCH" 2 "$bench" --mib 2 --runs 2 'data dir' \
        cells-write@512 async-calls-read
    expect_match err '^\[2/2\] .* async-calls-read$'
    expect_match out '^cells-write@512 +4.000 +2( +[0-9.]+){4}'
    expect_match out 'geometric mean of 2 workloads'
    expect_match brio-bench-*.json \
        '"name":"async-calls-read","bytes":4194304,"runs":2,.*"builtin":\{"status":"correct".*"brio":\{"status":"correct"'
    expect_no_work_directory
}

# run_with_fault FAULT ARGUMENT...: see faults.c.
run_with_fault() {
    fault=$1
    shift
    rm -f results.json
    "$LAUNCH" 1 env LD_PRELOAD="$scratch/faults.so" FAULT="$fault" "$bench" --mib 1 --runs 1 \
        --json results.json . small-calls-write slab-write "$@"
}

test_wrong_data() {
    expect_status 1 run_with_fault offset
    expect_match out '^small-calls-write .* wrong data +wrong data$'
    expect_match out 'geometric mean of 1 workload\.'
}

test_error() {
    expect_status 1 run_with_fault error
    expect_match out '^small-calls-write .* failed +failed$'
    expect_match out 'geometric mean of 1 workload\.'
}

# On a busy machine, the first limit may pass before the call that hangs.
test_hang() {
    for seconds in 3 30; do
        ! run_with_fault hang --time $seconds >out || fail "the job succeeded"
        [ ! -e results.json ] || break
    done
    expect_match out "^The time limit passed during small-calls-write on the MPI's own MPI-IO"
    expect_match results.json '"interrupted":true'
    expect_no_work_directory
}

test_usage() {
    echo unchanged >existing.json
    expect_status 2 "$LAUNCH" 1 "$bench" --json existing.json .
    expect_lines existing.json unchanged
    expect_status 2 "$LAUNCH" 2 "$bench" missing
    expect_match err "cannot create a directory in 'missing': No such file"
    expect_status 2 "$bench" . slab
    expect_match err 'no workload is called slab'
    expect_status 2 "$bench" --time 0 .
    expect_status 2 "$bench"
    expect_status 0 "$bench" --list
    expect_match out '^holey-unique-write$'
}

run_cases results wrong_data error hang usage
