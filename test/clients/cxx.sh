#!/bin/sh
# Error handlers that are set through the C++ bindings run, and may throw.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
mpicxx=$(dirname "${MPICC:?}")/$(basename "$MPICC" | sed s/mpicc/mpicxx/)
export MPICH_CXX="${MPICH_CXX:-g++}" OMPI_CXX="${OMPI_CXX:-g++}"
printf '#include <mpi.h>\nint main() { MPI::Finalize(); }\n' >probe.cpp
"$mpicxx" -w -o probe probe.cpp 2>/dev/null || skip "no C++ bindings for ${MPI_NAME:?}"
"$mpicxx" -w -o cxx "$top_srcdir/test/clients/cxx.cpp"

# print_outcomes ACTION: the expected lines for a handler with that action.
print_outcomes() {
    printf '%s\n' "open: $1 no such file" "inherited: $1 argument" 'unset: returned' "set: $1 argument"
}

run_preloaded 1 ./cxx >output 2>errors || fail "$(cat output errors)"
expect_recorded_io cxx.dat write collective
{
    print_outcomes handled
    print_outcomes 'thrown by the handler'
    # An Open MPI without exceptions, as Debian's is, prints a warning instead of each one.
    if [ "$(grep -c 'MPI 2 C++ exception throwing is disabled' errors)" -eq 3 ]; then
        printf '%s: returned\n' open inherited unset set
    else
        print_outcomes thrown
    fi
} | diff - output
