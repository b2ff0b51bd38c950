#!/bin/sh
# One transfer of more than 2 GiB.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 mpi/behaviour --only 2_gib
