#!/bin/sh
# What scripts/sanitize runs under ThreadSanitizer: the application's threads, and Brio's own.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

for hint in brio_shared_memory=true brio_shared_memory=false; do
    job 2 mpi/behaviour --threads --hint $hint --skip thousands \
        --only '^(threads|requests|waits|finishes_during|lease|lock_manager)'
    job 2 mpi/property --threads --hint $hint --cases 8
done
CASES=2 job 2 cache/cache --threads --only 'random|idle_burst|aggregated_at_a_sync|threads'
