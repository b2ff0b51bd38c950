#!/bin/sh
# Parallel HDF5 on Brio. The serial h5dump, which uses no MPI, checks the files.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
require_package "hdf5-${MPI_FAMILY:?}" libhdf5.so
command -v h5dump >/dev/null || skip "needs h5dump"
build_client "hdf5-$MPI_FAMILY" hdf5

run_client() {
    run_preloaded 2 ./hdf5
    for mode in collective independent; do
        for storage in contiguous chunked; do
            expect_recorded_io "$storage-$mode.h5" write "$mode"
            expect_recorded_io "$storage-$mode.h5" read "$mode"
        done
        expect_recorded_io "compressed-$mode.h5" write collective
        expect_recorded_io "compressed-$mode.h5" read "[a-z]*" # how depends on the version of HDF5
    done
    expect_recorded_io left-open.h5 write collective
    h5dump -p -H compressed-collective.h5 | grep -q DEFLATE
    for file in *.h5; do
        h5dump -d data -y -o numbers "$file" >/dev/null
        expect_sequence 4800 <numbers
        rm "$file"
    done
}
run_with_and_without_builtin_io run_client
