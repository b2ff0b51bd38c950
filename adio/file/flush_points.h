/*
 * flush_points.h - let ranks that have nothing to flush take part in a collective flush.
 *
 * Such a rank cannot know that the others have dirty extents, and cannot react once it is inside
 * the MPI library. So at some synchronizing calls that all of a file's ranks make, every rank waits
 * for the commit: those are flush points. Each costs a reduction, so they are only the first few
 * calls after the open or a flush, and then those whose count is a power of two. If one of those
 * shows that a flush was missed, the series is extended. All ranks count alike.
 */
#ifndef ADIO_FLUSH_POINTS_H
#define ADIO_FLUSH_POINTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct adio_file;

enum { MAX_COMPARED_GROUPS = 4 };

/* Starts zeroed. */
struct flush_points {
    int64_t series_length; /* 0 if the file has no flush points */
    int64_t call_count;    /* since the series began */
    bool has_missed;       /* this rank wrote extents independently since the last flush point */
    bool may_have_threads; /* on any rank; they could make the ranks count differently */
    bool has_timed_out;
    struct compared_group {
        MPI_Group group; /* a reference, so that no other group gets this handle */
        bool has_file_ranks;
    } groups[MAX_COMPARED_GROUPS];
    uint64_t comparison_count; /* the last MAX_COMPARED_GROUPS are in `groups` */
    uint64_t sequence_number;
    struct adio_file *_Atomic next;
};

/* At the end of an open, on all ranks or none. */
void flush_points_start(struct adio_file *file, bool may_have_threads);

/* If so on any rank, later files get none. */
bool flush_points_have_timed_out(void);

/* Before the close. Does nothing for a file without flush points. */
void flush_points_stop(struct adio_file *file);

/*
 * Before a call that blocks until all ranks of `comm` have made it. `has_connected`: the process
 * may have communicators that reach beyond MPI_COMM_WORLD.
 */
void flush_points_enter_call(MPI_Comm comm, bool has_connected, const char *trigger);

#endif
