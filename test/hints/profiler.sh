#!/bin/sh
# A PMPI profiler that is preloaded before Brio intercepts the application's calls, and not Brio's.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"

# Every function has a PMPI_ name to forward to, and Brio refers to none by the name that is profiled.
nm -D --defined-only "${BRIO_CORE:?}" | awk '{ print $3 }' >defined
grep '^MPIX\?_' defined | sed 's/^/P/' >pmpi_names
grep -qx PMPI_File_open pmpi_names
! grep -vxFf defined pmpi_names || fail "these profiling names are missing"
! readelf -rW "${BRIO_CORE:?}" | grep -E ' MPI_[A-Z][a-z]' || fail "Brio calls these by their MPI_ names"

profiler=$scratch/profiler.so
"${MPICC:?}" -shared -fPIC -o "$profiler" "$top_srcdir/test/hints/profiler.c"
run_preloaded 2 "${top_builddir:?}/examples/producer" >output
expect_recorded_io producer.dat write collective
sed -n 's/^profiled //p' output | uniq -c | xargs >seen
echo 1 File_set_errhandler 1 File_open 1 File_set_size 1 File_set_view 8 File_write_at_all \
    1 File_close | diff - seen
