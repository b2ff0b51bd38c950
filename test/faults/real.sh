#!/bin/sh
# Real faults that need no privilege: rejected calls, concurrent truncation, and SIGKILL.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 faults/rejections --skip fast_paths
job 2 faults/rejections --only fast_paths # UCX needs one of these calls for a message to itself
job 2 faults/resource_failures --skip '^full_' "$@"
job 2 faults/killed write || echo "-- the job was killed, as it should be"
"$top_builddir/test/faults/killed" check "$scratch"
