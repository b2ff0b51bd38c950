#!/bin/sh
# Files in MPI_Finalize and in a session, and the fatal error handler.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 mpi/lifetime freed
job 2 mpi/lifetime finalize
job 3 mpi/lifetime shutdown
job 2 mpi/lifetime unclosed
rm "$scratch/abandoned"
[ -z "$(find "$scratch" -name '.brio-*')" ]
for mode in open write wait sync close close-twice longjmp left-open; do
    job 2 mpi/finalize_in_handler $mode 2>"$scratch/output" || { cat "$scratch/output"; exit 1; }
    [ "$(grep -c 'closing a file left open.*No space' "$scratch/output")" -eq 2 ]
done
if grep -q '^#define HAVE_MPI_SESSIONS' "$top_builddir/config.h"; then
    job 2 mpi/lifetime session
fi
if job 1 mpi/lifetime fatal >"$scratch/output" 2>&1; then
    echo "FAIL: the job outlived MPI_ERRORS_ARE_FATAL" >&2
    exit 1
fi
cat "$scratch/output"
grep -q 'no-such-input' "$scratch/output"
