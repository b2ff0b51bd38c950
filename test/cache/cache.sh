#!/bin/sh
# The cache on a local disk, where the hint enables it. The testbeds run it on network filesystems.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 cache/cache "$@"
"$LAUNCH" 2 "$top_builddir/test/cache/dlsym" "$scratch/dlsym"
export SEED=100 CASES=4
job 3 cache/cache --threads --hint brio_shared_memory=false --only 'random|aggregated_at_a_sync|single_rank|threads'
job 3 cache/cache --only 'group|aggregat|collective_flush|early|series|reduction|idle_rank'
