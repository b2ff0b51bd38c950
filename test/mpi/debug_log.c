/*
 * debug_log.c - calls whose log debug_log.sh checks.
 *
 *   debug_log CALL HINTS DIRECTORY
 *
 * The last rank arrives more than a minute late at CALL: open, write_all, iwrite_all, sync or none.
 * So does rank 1 at the sync. At "staggered_open" rank 0 is also half a minute late, and at
 * "partly_logged_open" rank 1 runs without BRIO_DEBUG. With "staging" or "routed" the last rank
 * stalls in the middle of a write.
 */
#include "adio/base/launcher_rank.h"
#include "test/mpi/harness.h"
#include <string.h>
#include <unistd.h>

enum { DELAY_SECONDS = 63, EXTENT_BYTES = 40, RANK_BYTES = 100 * EXTENT_BYTES };

static const char *delayed_call;

static void delay_last_rank(const char *call)
{
    if ((rank == ranks - 1 || (rank == 1 && strcmp(call, "sync") == 0)) &&
        strcmp(call, delayed_call) == 0)
        (void)sleep(DELAY_SECONDS);
}

static int convert_bytes(void *memory, MPI_Datatype type, int count, void *file_bytes,
                         MPI_Offset position, void *state)
{
    (void)type, (void)state;
    delay_last_rank("staging");
    delay_last_rank("routed");
    delayed_call = "none";
    memcpy(file_bytes, (char *)memory + position, (size_t)count);
    return MPI_SUCCESS;
}

static int get_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type, (void)state;
    *extent = 1;
    return MPI_SUCCESS;
}

static void write_converted(MPI_File file, const char *data)
{
    OK(MPI_Register_datarep("delayed", MPI_CONVERSION_FN_NULL, convert_bytes, get_extent, NULL));
    OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "delayed", MPI_INFO_NULL));
    OK(MPI_File_write_at_all(file, (MPI_Offset)rank * RANK_BYTES, data, RANK_BYTES, MPI_CHAR,
                             MPI_STATUS_IGNORE));
}

int main(int argc, char **argv)
{
    static char data[RANK_BYTES];
    MPI_Request request;
    MPI_File file;
    CHECK(argc == 4 && chdir(argv[3]) == 0);
    delayed_call = argv[1];
    if (strcmp(delayed_call, "partly_logged_open") == 0 && launcher_get_rank() == 1 &&
        getenv("BRIO_DEBUG")) /* Brio reads it when it is loaded */
        CHECK(unsetenv("BRIO_DEBUG") == 0 && execv("/proc/self/exe", argv) == 0);
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    MPI_Info info = make_hints(argv[2]);
    if (rank == 0 && strcmp(delayed_call, "staggered_open") == 0)
        (void)sleep(DELAY_SECONDS / 2);
    if (strstr(delayed_call, "open"))
        delay_last_rank(delayed_call);
    OK(MPI_File_open(MPI_COMM_WORLD, delayed_call, NEW_FILE, info, &file));
    OK(MPI_File_write_at(file, rank, data, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    delay_last_rank("write_all");
    OK(MPI_File_write_all(file, data, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    delay_last_rank("iwrite_all");
    OK(MPI_File_iwrite_all(file, data, RANK_BYTES, MPI_BYTE, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    delay_last_rank("sync");
    OK(MPI_File_sync(file));
    OK(MPI_File_read_at(file, 0, data, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    if (strcmp(delayed_call, "staging") == 0 || strcmp(delayed_call, "routed") == 0)
        write_converted(file, data);
    OK(MPI_File_close(&file));
    if (info != MPI_INFO_NULL)
        OK(MPI_Info_free(&info));
    return MPI_Finalize();
}
