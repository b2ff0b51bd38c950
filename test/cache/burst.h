/* burst.h - make Brio buffer the next write. */
#ifndef TEST_BURST_H
#define TEST_BURST_H

#include "brio.h"
#include "test/mpi/harness.h"

#define CACHED "brio_write_behind=true"

static inline int64_t count_filesystem_calls(MPI_File file)
{
    struct brio_stats stats;
    OK(brio_file_stats(file, &stats, sizeof stats));
    return (int64_t)stats.filesystem_calls;
}

/* Repeatedly writes a byte at `offset`, which the caller then overwrites. */
static inline void begin_burst(MPI_File file, MPI_Offset offset)
{
    for (int i = 0; i < 16; i++)
        OK(MPI_File_write_at(file, offset, "\xee", 1, MPI_BYTE, MPI_STATUS_IGNORE));
}

/*
 * Returns once a write of the caller's next bytes, at `offset` on, has been buffered. A rank that
 * was descheduled may have ended its burst.
 */
static inline void write_buffered(MPI_File file, MPI_Offset offset, const void *data, int size)
{
    for (int64_t call_count = -1; call_count != count_filesystem_calls(file);) {
        begin_burst(file, offset);
        call_count = count_filesystem_calls(file);
        OK(MPI_File_write_at(file, offset, data, size, MPI_BYTE, MPI_STATUS_IGNORE));
    }
}

#endif
