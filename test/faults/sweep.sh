#!/bin/sh
# The Nth system call and the Nth allocation fail.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 faults/sweep --skip routed "$@"
job 2 faults/sweep --threads --only lock_manager "$@"
