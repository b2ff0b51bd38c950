#!/bin/sh
# The case of stack.c, through shared memory, and by messages with the report on.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 mpi/stack --threads
export BRIO_REPORT="$scratch/report.json"
job 2 mpi/stack --threads --hint brio_shared_memory=false
