#!/bin/sh
# The cases of contention.c. With two pollers, their shared locks overlap.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 mpi/contention --threads
job 3 mpi/contention --only flag
