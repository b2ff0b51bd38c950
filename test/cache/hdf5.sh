#!/bin/sh
# HDF5 cannot observe the cache. The testbeds run the same program on network filesystems.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
require_package "hdf5-${MPI_FAMILY:?}" libhdf5.so
build_client "hdf5-$MPI_FAMILY" ../cache/hdf5
run_preloaded 2 env BRIO_HINTS=brio_write_behind=true ./hdf5 f.h5 400
