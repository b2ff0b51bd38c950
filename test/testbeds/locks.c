/* locks.c - atomic mode on a mount whose locks leave the page cache as it is. */
#include "test/testbeds/scenario.h"

/* The reads come too slowly to keep a lease, and find the last round's page in the cache. */
static void overwrite_alternately(void)
{
    enum { ROUNDS = 4 };
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_write_at(file, job.rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file)); /* by now the nfs driver holds a lock of its own on every rank */
    OK(MPI_File_set_atomicity(file, 1));
    for (int round = 1; round <= ROUNDS; round++) {
        int value = -1;
        if (job.rank == (round % 2 ? job.last : 0))
            OK(MPI_File_write_at(file, 0, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        barrier();
        (void)usleep(100000);
        OK(MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        expect_equal("the latest int", round, value);
        barrier();
    }
    OK(MPI_File_close(&file));
}

const struct check lock_checks[] = {
    SCENARIO("overwrite-alternately", overwrite_alternately),
    {0},
};
