#!/bin/sh
# The libraries export what packaging/symbols.txt lists, and replace every MPI-IO name.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"

list_exports() {
    nm --defined-only --extern-only "$@" | awk 'NF == 3 { print $3 }' | sort -u
}

# The preprocessor keeps the lines for this MPI library, and adds the PMPI_ aliases.
"$MPICC" -E -P -x c -I"$top_srcdir" -include "$top_builddir/config.h" \
    "$top_srcdir/packaging/symbols.txt" | xargs -n 1 | sort -u >listed

# libbrio.so.1 has the names for other MPIs too.
list_exports -D "$library" >selector
printf '%s\n' MPI_File_read_c MPI_File_toint mpi_register_datarep_ | sort -u - listed |
    comm -23 - selector >missing
expect_lines missing

# libbrio.so.1 needs the calls that start MPI only to load a build early enough.
optional='^(P?MPI_(Init|Init_thread|Session_init)|brio_next_definition|brio_record_unintercepted_call)$'
grep -Ev "$optional" listed >required
list_exports -D "$core" | tee shared | grep -Ev "$optional" | diff required - ||
    fail "libbrio-core.so (>) differs from packaging/symbols.txt (<)"

readelf -V "$library" >versions
expect_no_match versions 'Version definition'

if [ "$static" = yes ]; then
    { grep -Eiv 'mpi|^brio_|^__asan_' selector && echo brio_set_libc_hook && cat shared; } | sort >expected
    expect_match expected '^fopen$'
    list_exports "$libdir/libbrio.a" | diff expected - || fail "libbrio.a (>) differs from the build (<)"
    # A profiler in a static link can replace only weak names.
    nm "$libdir/libbrio.a" >kinds
    expect_match kinds ' W MPI_File_open$'
    expect_no_match kinds ' T MPI_'
fi

mpi_library=$(find_mpi_library "$top_builddir/examples/ghost3d")
list_exports -D "$mpi_library" | grep -E '^P?MPIX?_(File_|Register_datarep)' >mpi-names
[ "$(wc -l <mpi-names)" -ge 120 ] || fail "$mpi_library has under 120 MPI-IO names"
comm -23 mpi-names shared >not-replaced
expect_lines not-replaced
