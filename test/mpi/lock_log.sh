#!/bin/sh
# BRIO_DEBUG=lock names each back end, and logs grants, leases and the lock server's shutdown.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

log=$scratch/stderr
trap '[ $? = 0 ] || tail -n 30 "$log"; rm -rf "$scratch"' EXIT
expect_line() {
    grep -Eq "^brio: rank .* lock: $1" "$log" || { echo "FAIL: no log line matches '$1'"; exit 1; }
}

export BRIO_DEBUG=lock
job 2 mpi/behaviour --threads --only '^lease_of' 2>"$log"
for backend in lock_file fcntl server; do
    expect_line "file=file backend=$backend ranks=2 nodes=2 "
    for lock in atomic pointer; do
        expect_line "file=file lock=$lock granted: backend=$backend low=0 .* wait_us=.* from_lease=0"
    done
done
expect_line 'file=file lock=pointer granted: .* from_lease=1'
expect_line 'file=file lock=pointer lease begins: '
expect_line 'file=file lock=pointer lease ends: reason="idle"'

job 2 mpi/lifetime shutdown 2>"$log"
expect_line 'shutdown: .* manager_count=1'
expect_line 'file=log lock=pointer server has shut down: backend=fcntl'
