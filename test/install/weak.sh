#!/bin/sh
# Weak references and dlsym find the same MPI functions with Brio as without it.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
with_mpi=$top_srcdir/scripts/with-mpi

nm -D --defined-only "$library" | sed -En 's/.* (P?MPIX?_[A-Z][a-z].*)/NAME(\1)/p' |
    xargs echo '#define NAMES' >names.h
expect_match names.h 'NAME\(MPI_Bcast_c\)'
cc -o late "$sources/late.c" -ldl

# compare_output LAUNCHER PROGRAM...: the output does not depend on `brio run`.
compare_output() {
    launcher=$1
    shift
    $launcher "$@" >expected
    $launcher "$brio" run "$@" >actual
    expect_match expected 'weak 0'
    diff expected actual || fail "Brio (>) changes what '$*' finds"
}

# check_mpi COMPILER LAUNCHER: with MPI loaded at the start, and loaded later.
check_mpi() {
    $1 -include names.h -fPIE -pie -Wl,-z,now -o weak "$sources/weak.c" -ldl
    $1 -include names.h -shared -fPIC -o weak.so "$sources/weak.c"
    compare_output "$2" ./weak
    compare_output "$2" ./late ./weak.so
    expect_match actual '^MPI_File_open: weak 1, dlsym 1$'
}

cc -include names.h -fPIE -pie -DWITHOUT_MPI -o serial "$sources/weak.c"
compare_output env ./serial

check_mpi "$MPICC" "$LAUNCH 1"

# An MPI for which the prefix has no build.
unset LD_LIBRARY_PATH
case $MPI_FAMILY in openmpi) other_mpi=mpich4 ;; *) other_mpi=ompi4 ;; esac
[ -x "$("$with_mpi" $other_mpi which cc)" ] || skip "all else passed, but $other_mpi is not installed"
check_mpi "$with_mpi $other_mpi cc" "$with_mpi $other_mpi run 1"
