#!/bin/sh
# The cases of edges.c, and atomic mode again with the filesystem's locks, as between nodes.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 edges/edges "$@"
job 2 edges/edges --hint brio_shared_memory=false --only '^atomic|^ordered'
