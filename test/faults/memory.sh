#!/bin/sh
# Memory stays flat.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 faults/memory "$@"
