# shellcheck shell=sh
# Sourced by the scripts in test/mpi and test/faults. Makes $scratch, which is removed at the end.
set -eu
scratch=$(mktemp -d "${TMPDIR:-/tmp}/brio-test.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

# job RANKS PROGRAM [ARGUMENT]...: runs a program under test/ with $scratch as its last argument.
job() {
    job_ranks=$1 job_program=$2
    shift 2
    echo "-- $job_ranks ranks: $job_program $*"
    "${LAUNCH:?}" "$job_ranks" "${top_builddir:?}/test/$job_program" "$@" "$scratch"
}
