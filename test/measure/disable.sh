#!/bin/sh
# BRIO_DISABLE hands all I/O to the MPI library, however Brio is loaded. modules.sh has the module.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
consumer=$sources/consumer

# expect_builtin_io COMMAND...: with BRIO_DISABLE=1, Brio neither does the I/O nor prints anything.
expect_builtin_io() {
    expect_status 0 env BRIO_DISABLE=1 BRIO_REPORT=1 BRIO_DEBUG=all "$LAUNCH" 1 "$@"
    expect_lines out brio_version=none
    expect_no_match err '[Bb]rio'
}

"${MPICC:?}" -c "$consumer/app.c" "$consumer/probe.c"
"$MPICC" -o app app.o probe.o
"$MPICC" -o linked app.o probe.o -Wl,-rpath,"$libdir" -L"$libdir" -lbrio
expect_builtin_io ./linked
expect_builtin_io "$brio" run ./app
expect_builtin_io env BRIO_DISABLE=Yes LD_PRELOAD="$library" ./app
expect_brio_io env BRIO_DISABLE=OFF ./linked

if [ -n "$MPIFC" ]; then
    echo "== Fortran, with an entry point that Brio defines itself"
    "$MPIFC" -o fortran "$consumer/app.f90" -Wl,-rpath,"$libdir" -L"$libdir" -lbrio
    expect_brio_io ./fortran
    expect_builtin_io ./fortran
fi

if [ "$static" = yes ]; then
    echo "== libbrio.a"
    # shellcheck disable=SC2046 # a list of words
    "$MPICC" -o archive app.o probe.o "$libdir/libbrio.a" \
        $(sed -n 's/^Libs.private://p' "$libdir/pkgconfig/brio.pc")
    expect_builtin_io ./archive
    expect_status 0 "$brio" compare --runs 2 --no-verify "$LAUNCH" 1 ./archive
    expect_match out '^1 rank wrote 5 B in 1 call'
fi

if [ "$MPI_FAMILY" = openmpi ]; then
    echo "== A rank on another node gets only the variables that begin with OMPI_"
    expect_status 0 env BRIO_DISABLE=1 LD_PRELOAD="$library" "$LAUNCH" 1 env -u BRIO_DISABLE ./app
    expect_lines out brio_version=none
fi
