#!/bin/sh
# The checks for a real GPU on the mock. `make check-gpu` uses the real driver.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

export CUDA_DRIVER="${top_builddir:?}/test/gpu/.libs/libcuda.so"
job 2 gpu/hardware --skip two_contexts "$@"
