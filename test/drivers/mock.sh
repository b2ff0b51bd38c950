#!/bin/sh
# The Lustre, GPFS and BeeGFS drivers on one node of the mock. "make check-drivers"
# has the rest.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"
# shellcheck source=test/drivers/common.sh
. "$top_srcdir/test/drivers/common.sh"

use_mock "$scratch"
"${LAUNCH:?}" 2 env LD_PRELOAD="$preload" "$top_builddir/test/drivers/layouts"
for kind in lustre gpfs beegfs; do
    LD_PRELOAD=$preload "$top_builddir/tools/brio" info "$scratch/$kind/new" |
        grep -E "^driver: +$kind, chosen by the filesystem's type"
done
