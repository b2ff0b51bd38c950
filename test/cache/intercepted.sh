#!/bin/sh
# Every function in <mpi.h> and <mpi-ext.h> is either defined by Brio, or known not to order two ranks.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"

printf '#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n' | "${MPICC:?}" -E -P -x c - |
    sed -En 's/.*\<PMPIX?_([A-Za-z0-9_]+) *\(.*/\1/p' | sort -u >declared
grep -qx Barrier declared || fail "found no functions in <mpi.h>"

nm -D --defined-only "$(dirname "$BRIO_LIBRARY")"/brio/*/libbrio-core.so >defined
for prefix in MPI PMPI; do
    sed -En "s/.* ${prefix}X?_//p" defined | sort -u | comm -13 - declared >undefined
    if sed '/^#/d; /^$/d; s/.*/(&)(_c|_x)?/' "$top_srcdir/test/cache/unintercepted.txt" |
        grep -vxEf - undefined; then
        fail "add these $prefix calls to mpi-io/intercepted_calls.h or test/cache/unintercepted.txt"
    fi
done
