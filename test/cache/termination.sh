#!/bin/sh
# A process that ends abnormally during a burst ends, and loses no write that has returned.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"
export LAUNCH_TIMEOUT=60
# shellcheck disable=SC3045 # dash and bash have this option
ulimit -c 0

# terminate MODE FILE
terminate() {
    echo "-- $1"
    status=0
    case $1 in mpi_*) ranks=2 ;; *) ranks=1 ;; esac
    "${LAUNCH:?}" $ranks "${top_builddir:?}/test/cache/termination" "$@" >"$scratch/output" 2>&1 || status=$?
    case $status in 0 | 124 | 137) ;; *) grep -q FAIL "$scratch/output" || return 0 ;; esac
    cat "$scratch/output"
    echo "FAIL: mode $1: status $status"
    exit 1
}

for mode in return _exit exec mpi_abort mpi_error sigterm abort_in_thread bad_buffer sigalrm \
    double_free raise_in_handler exit_in_handler mpi_abort_in_handler; do
    terminate $mode "$scratch/$mode"
    count=$(od -An -td4 "$scratch/$mode.count")
    [ "$count" -ge 5000 ]
    seq -f %07.0f 0 $((count - 1)) | cmp -n $((8 * count)) - "$scratch/$mode"
done

ln -s /dev/full "$scratch/full"
for mode in full_disk exec_on_full_disk; do
    terminate $mode "$scratch/full"
    grep "^brio: data was lost .*'$scratch/full'.*No space" "$scratch/output"
done
