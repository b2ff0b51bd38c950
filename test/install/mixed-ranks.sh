#!/bin/sh
# A job that opens a file with Brio on only some of its ranks ends, with a message that names one.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
export LAUNCH_TIMEOUT=30
cat >split.c <<'END'
/* Ranks 0 and 1 open a file, and rank 1 is late. Any other rank does no I/O. */
#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    int rank;
    MPI_Comm comm;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2, rank, &comm);
    if (rank == 1 && argc > 1)
        usleep(1300000);
    if (rank < 2 && (MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ||
                     MPI_File_close(&file)))
        return 1;
    return MPI_Finalize();
}
END
"$MPICC" -o split split.c

# expect_diagnosis PATTERN ARGUMENT...: for the launcher.
expect_diagnosis() {
    pattern=$1 status=0
    shift
    "$LAUNCH" 1 "$@" >out 2>err || status=$?
    cat out err
    case $status in 0 | 124) fail "the status is $status" ;; esac
    expect_match err "^brio: MPI_File_open cannot complete: $pattern"
}

expect_diagnosis 'rank 1 has Brio, but rank 0 .* has not loaded it' \
    sh -c './split; exit' : -n 1 "$brio" run ./split
expect_diagnosis 'rank 0 has Brio, but rank 1 .* has BRIO_DISABLE set' \
    "$brio" run ./split : -n 1 env BRIO_DISABLE=1 "$brio" run ./split

echo "== A late rank, and one without Brio outside the file's communicator, are no error"
expect_status 0 "$LAUNCH" 2 "$brio" run ./split late : -n 1 ./split
expect_no_match err brio:
