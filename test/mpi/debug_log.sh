#!/bin/sh
# BRIO_DEBUG logs each decision of its categories, and after a minute the ranks that are missing.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"
export LAUNCH_TIMEOUT=200

# run_logged CALL HINTS: the log goes to $scratch/CALL.log.
run_logged() {
    job 3 mpi/debug_log "$1" "$2" 2>"$scratch/$1.log"
}

expect_line() {
    grep -Eq "^brio: $2" "$scratch/$1.log" || { cat "$scratch/$1.log"; echo "FAIL: no '$2'"; exit 1; }
}

expect_no_line() {
    ! grep -E "^brio: $2" "$scratch/$1.log" || { echo "FAIL: unexpected '$2'"; exit 1; }
}

# These jobs sleep for most of their minute, so they run concurrently.
export BRIO_DEBUG=lock
jobs=
for call in open staggered_open partly_logged_open write_all iwrite_all sync staging routed; do
    hints=
    [ $call != sync ] || hints=brio_shared_memory=false
    [ $call != routed ] || hints='brio_shared_memory=false brio_exchange_radix=3'
    run_logged $call "$hints" &
    jobs="$jobs $!"
    [ "${call%open}" != "$call" ] || sleep 1
done

unset BRIO_DEBUG
run_logged none ''
expect_no_line none ''

export BRIO_DEBUG=' Plan, nonsense'
run_logged none ''
expect_line none "warning: BRIO_DEBUG has the unknown category 'nonsense'"
expect_line none 'rank 2 .* plan: write: file=none bytes=1 low=2 route=fast_path'
expect_line none 'rank 1 .* plan: write begins: file=none collective=1 nonblocking=0 bytes=4000 low=40 .* extents=100 route=two_phase'
expect_line none '.* plan: aggregation: hint=automatic mean_extent=40 is_beneficial=1'
expect_line none '.* plan: plan: file=none route=aggregated ranks=3 nodes=1 bytes=12000 extents=300 '
expect_line none '.* plan: staging: aggregators=3 exchange=0 '
expect_line none '.* plan: write ends: file=none bytes=4000 class=0 duration_us='
expect_line none '.* plan: sieve=1 mean_gap=80 '
expect_no_line none 'rank .* (open|lock|cache|io): '

BRIO_DEBUG=all
run_logged none 'brio_write_behind=true brio_shared_memory=false'
for category in open plan lock cache io; do
    expect_line none "rank 0 thread [0-9]+ [0-9.]+ $category: "
done

for job in $jobs; do
    wait "$job"
done
for call in open staggered_open; do
    expect_line $call ".* of 3 has waited 60 s in MPI_File_open; missing \(or without BRIO_DEBUG\): 2$"
    expect_no_line $call 'rank 2 .* has waited'
done
expect_line open '.* has waited 60 s in MPI_File_open; the first rank that waited names the missing'
expect_line partly_logged_open '.* rank 0 of 3 has waited 60 s in MPI_File_open; missing .*: 1 2$'
[ -z "$(find "$scratch" -name '.brio-open-*')" ] || { echo "FAIL: markers remain"; exit 1; }
for call in write_all iwrite_all; do
    expect_line $call ".* file=$call: rank 1 of 3 has waited 6. s in a collective call; missing: 2$"
done
expect_line sync ".* rank 0 of 3 has waited 6. s .* missing: 1 \(or its subtree\) 2 \(or its subtree\)$"
for rank in 0 1; do
    expect_line routed ".* rank $rank of 3 has waited 6. s .* missing: 2 \(or its peers\)$"
done
expect_line staging ".* rank 0 of 3 has waited 6. s in a collective call; missing: 2$"
