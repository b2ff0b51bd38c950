#!/bin/sh
# Random cases on 1 to 4 ranks. SEED picks other cases, and SCALE multiplies their number.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

seed=${SEED:-1} scale=${SCALE:-1}
job 1 mpi/property --seed "$seed" --cases $((40 * scale))
job 2 mpi/property --seed $((seed + 1)) --cases $((80 * scale))
job 2 mpi/property --seed $((seed + 2)) --cases $((20 * scale)) --threads --driver failsafe
job 3 mpi/property --seed $((seed + 3)) --cases $((30 * scale))
job 4 mpi/property --seed $((seed + 4)) --cases $((30 * scale))
