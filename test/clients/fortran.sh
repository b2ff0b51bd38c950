#!/bin/sh
# Each Fortran binding reaches Brio, linked and preloaded. So does the Fortran example.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
[ -n "${MPI_FORTRAN_BINDINGS:-}" ] || skip "no Fortran compiler for ${MPI_NAME:?}"
libraries=$(dirname "$BRIO_LIBRARY")

check_files() {
    od -An -v -td4 native.dat | expect_sequence 2000
    cmp native.dat unconverted.dat
    od -An -v -td8 -w8 wide.dat | awk '{ print $1 - 5000000000 }' | expect_sequence 2000
    rm ./*.dat
}

has_large_count() {
    printf 'use mpi_f08, only: MPI_Register_datarep_c\nend\n' >probe.f90
    "${MPIFC:?}" -o probe probe.f90 2>/dev/null
}

for binding in $MPI_FORTRAN_BINDINGS; do
    large=
    case $binding in
    mpif.h) macro=MPIF_H ;;
    mpi) macro=USE_MPI ;;
    mpi_f08) macro=USE_MPI_F08 && has_large_count && large=-DLARGE_COUNT ;;
    esac
    echo "$binding $large"
    "${MPIFC:?}" -w -c -D"$macro" ${large:+"$large"} "$top_srcdir/test/clients/fortran.F90"
    "$MPIFC" -o unlinked fortran.o
    "$MPIFC" -o linked fortran.o -L"$libraries" -Wl,-rpath,"$libraries" -lbrio
    run_preloaded 2 ./unlinked
    check_files
    "$LAUNCH" 2 env LD_PRELOAD="$runtime" ./linked
    check_files
done

if has_large_count; then
    "$MPIFC" -o large_count "$top_srcdir/test/clients/large_count.f90"
    run_preloaded 1 ./large_count
    expect_recorded_io counts.dat write collective
    od -An -v -td4 counts.dat | expect_sequence 24
fi

case " $MPI_FORTRAN_BINDINGS " in *' mpi '*)
    "$MPIFC" -w -o matrix "$top_srcdir/examples/matrix.f90"
    run_preloaded 2 ./matrix | grep 'correct, served by Brio'
    od -An -v -tf8 --endian=big matrix.dat | expect_sequence 12000
    ;;
esac
