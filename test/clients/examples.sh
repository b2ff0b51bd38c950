#!/bin/sh
# The C examples, with Brio preloaded. fortran.sh and python.sh run the others.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"

run_preloaded 2 "${top_builddir:?}/examples/ghost3d" array >output
grep ' 0 wrong cells, served by Brio' output
[ "$(wc -c <array)" -eq $((192 * 192 * 192 * 8)) ] || fail "the array has the wrong size"
od -An -v -tf8 -N $((192 * 192 * 8 * 2)) array | expect_sequence $((192 * 192 * 2))

run_preloaded 3 "$top_builddir/examples/producer"
expect_recorded_io producer.dat write collective
od -An -v -td8 producer.dat | expect_sequence $((8 * 2 * 4096))
