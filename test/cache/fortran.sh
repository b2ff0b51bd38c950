#!/bin/sh
# The calls of each Fortran binding flush the cache.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
[ -n "${MPI_FORTRAN_BINDINGS:-}" ] || skip "no Fortran compiler for ${MPI_NAME:?}"

for binding in $MPI_FORTRAN_BINDINGS; do
    macro=$(echo "USE_$binding" | tr 'a-z.' 'A-Z_' | sed 's/USE_MPIF/MPIF/')
    echo "$binding"
    "${MPIFC:?}" -w -D"$macro" -o ordered "$top_srcdir/test/cache/ordered.F90"
    run_preloaded 2 ./ordered
    rm f
done
