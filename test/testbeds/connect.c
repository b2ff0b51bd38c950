/* connect.c - a job on node 0 that has a file open when it connects to other processes. */
#include "test/testbeds/scenario.h"
#include <stdlib.h>

/* The shell command stands for a rank of the connected job. */
static void run_on_node_1(const char *command)
{
    const char *line = scratch_printf("cd '%s' && on-node 1 sh -c '%s'", get_path("."), command);
    expect_equal(command, 0, system(line)); // NOLINT(cert-env33-c)
}

static void use_file_after_connect(void)
{
    char actual[4];
    MPI_Comm remote;
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_write_at(file, 0, "abcd", 4, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 0, actual, 4, MPI_BYTE, MPI_STATUS_IGNORE));

    /* Not every MPI can connect, so the root is invalid. Brio prepares before it knows that. */
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    expect_true("the call fails", MPI_Comm_connect("", MPI_INFO_NULL, 1, MPI_COMM_SELF, &remote));
    run_on_node_1("grep -q abcd f && printf ABCD | dd of=f conv=notrunc,fsync status=none");
    OK(MPI_File_read_at(file, 0, actual, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    expect_true("the read has node 1's bytes", memcmp(actual, "ABCD", 4) == 0);
    OK(MPI_File_close(&file));
}

const struct check connect_checks[] = {
    SCENARIO("file-open-before-a-connect", use_file_after_connect),
    {0},
};
