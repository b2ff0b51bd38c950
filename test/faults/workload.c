#include "test/faults/workload.h"
#include "test/mpi/access.h"
#include "test/mpi/harness.h"
#include <stdlib.h>

enum { RANK_BYTES = 96 * 1024 };

static void write_and_read(MPI_File file, const struct access *access, int extent_size)
{
    int64_t size = (int64_t)RANK_BYTES * ranks;
    bool shared = access->pointer == SHARED;
    unsigned char *whole = new_pattern(size, extent_size + (int)(access - accesses));
    unsigned char *local_data =
        extract_interleaved(whole, size, shared ? RANK_BYTES : extent_size, rank, ranks);
    unsigned char *actual = allocate(RANK_BYTES);
    for (int write = 1; write >= 0; write--) {
        struct call call = {
            access,     write,           false, file, 0, write ? local_data : actual,
            RANK_BYTES, .type = MPI_BYTE};
        set_detail("%s of extents of %d bytes", call_name(&call), extent_size);
        interleaved_view(file, extent_size, shared ? 0 : rank, shared ? 1 : ranks);
        OK(call_run(&call));
        EQUAL(RANK_BYTES, get_byte_count(&call.status));
    }
    SAME_BYTES(local_data, actual, RANK_BYTES);
    barrier();
    FILE_EQUALS("file", whole, size);
    barrier();
    free(whole);
    free(local_data);
    free(actual);
}

const char *run_workload(const char *hints)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_File file = open_file(comm, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    OK(MPI_File_preallocate(file, RANK_BYTES));
    EQUAL(RANK_BYTES, file_size("file"));
    for (int i = 0; i < 2 * ACCESSES; i++) {
        if (i == 2 * IALL)
            OK(MPI_File_set_atomicity(file, 1));
        if (accesses[i / 2].collective || accesses[i / 2].pointer != SHARED)
            write_and_read(file, &accesses[i / 2], i % 2 ? 48 : RANK_BYTES);
    }
    const char *queue = get_hint_value(file, "brio_queue");
    close_file(&file);
    MPI_Comm_free(&comm);
    barrier();
    return queue;
}
