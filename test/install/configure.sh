#!/bin/sh
# configure names the package that is missing.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"

# A configured source tree rejects out-of-tree builds, so these use a copy of what configure reads.
mkdir source source/include hidden
for part in configure build-aux scripts include/brio.h; do
    cp -R "$top_srcdir/$part" "source/$part"
done
chmod -R u+w source

expect_status 1 source/configure --quiet MPICC=no-such-mpicc
expect_match err 'no-such-mpicc'
expect_match err 'libmpich-dev.*libopenmpi-dev'

echo '#error not installed' | tee hidden/liburing.h >hidden/libaio.h
expect_status 1 source/configure --quiet -C MPICC="$MPICC" MPIFC=no CPPFLAGS=-Ihidden
expect_match err 'liburing-dev.*--without-liburing'
expect_status 1 source/configure --quiet -C MPICC="$MPICC" MPIFC=no CPPFLAGS=-Ihidden --without-liburing
expect_match err 'libaio-dev.*--without-libaio'
