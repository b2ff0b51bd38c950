#!/bin/sh
# The cases of collective.c on one node, on two, and on two of which one has no shared memory.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 collective/collective --skip '^(nodes|mixed|threads|routes)' "$@"
job 2 collective/collective --threads --only ^threads "$@"
export BRIO_TEST_NODE_SIZE=2
job 4 collective/collective --skip '^(single|mixed|threads|routes)' "$@"
export BRIO_TEST_NODE_SIZE=3 BRIO_TEST_RANK_WITHOUT_SEGMENT=4
job 5 collective/collective --threads --only '^(mixed|atomic|threads|nodes_assign|routes|random)' "$@"
