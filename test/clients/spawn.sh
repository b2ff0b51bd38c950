#!/bin/sh
# Processes that are spawned under brio run have Brio and its hints, and share files with the parent.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
"${MPICC:?}" -w -o 'a=b' "$top_srcdir/test/clients/spawn.c"
mkdir programs
cp a=b programs/child

# Open MPI 4 reaches another job only over TCP.
export OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo LAUNCH_TIMEOUT=60
if ! "${LAUNCH:?}" 2 env LD_PRELOAD="$runtime" BRIO_HINTS='cb_nodes=1 # a comment' \
    "${top_builddir:?}/tools/brio" run --hint ind_wr_buffer_size=8k ./a=b >output 2>&1; then
    # MPICH over UCX, as in Debian, cannot spawn at all.
    "$LAUNCH" 1 ./a=b 2>&1 | grep -q 'Error in spawn call' && skip "${MPI_NAME:?} cannot spawn"
    fail "$(cat output)"
fi
od -An -v -td4 3-ranks.dat | expect_sequence 3
od -An -v -td4 4-ranks.dat | expect_sequence 4
