#!/bin/sh
# The random cases and the injected faults, with a routed exchange between three nodes.
# SEED picks other random cases, and SCALE multiplies their number.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

export BRIO_TEST_NODE_SIZE=2
job 5 mpi/property --seed "${SEED:-1}" --cases $((8 * ${SCALE:-1})) --hint brio_exchange_radix=2 \
    --hint romio_cb_write=enable --hint romio_cb_read=enable
job 5 faults/sweep --only routed "$@"
