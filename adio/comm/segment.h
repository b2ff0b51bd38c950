/*
 * segment.h - the memory that the ranks of one node share, for one context.
 *
 * It holds a few staging areas, each of which one collective transfer at a time borrows, and a
 * file_comm_memory for each open file. It starts as zeros, holds no pointers, and costs only the
 * pages that are touched. An overflow segment holds one more staging area, and nothing for files.
 */
#ifndef ADIO_SEGMENT_H
#define ADIO_SEGMENT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE_ALIGNED __attribute__((aligned(64)))

enum {
    STAGING_AREAS = 4,
    STAGING_BUFFERS = 4,
    STAGING_BUFFER_SIZE = 1 << 20,
    STAGING_SUMMARIES = 2 * STAGING_BUFFERS,
    FILE_COMMS = 128,
    SHARED_LOCK_REQUESTS = 2, /* for atomic mode and the shared pointer */
    RECORD_SIZE = 2536 /* the maximum size of a reduction; the hints are the largest record */
};

/* What a rank has in one step of a transfer: offsets [low, high), and its next chunk with data. */
struct step_summary {
    int64_t low, high, next;
};

struct staging_member {
    _Atomic int64_t contributed; /* steps to which it has contributed */
    struct step_summary summaries[STAGING_SUMMARIES];
} CACHE_LINE_ALIGNED;

struct staging_buffer {
    _Atomic int64_t completed; /* one more than the last step whose I/O is done */
    int64_t end_of_file;       /* in a read, the data is good below this offset */
    atomic_bool marking;       /* a rank is changing the buffer's coverage */
} CACHE_LINE_ALIGNED;

struct staging_area {
    char data[STAGING_BUFFERS][STAGING_BUFFER_SIZE];
    uint64_t coverage[STAGING_BUFFERS][STAGING_BUFFER_SIZE / 64];
    struct staging_buffer buffers[STAGING_BUFFERS];
    struct staging_member members[];
};

/* One rank's part in a reduction, or the combination of several. */
struct contribution {
    int64_t sum;
    int32_t class, rank; /* the lowest rank's error */
    char record[RECORD_SIZE];
};

struct mailbox {
    _Atomic uint64_t sequence_number; /* of the reduction that it belongs to */
    struct contribution contribution;
} CACHE_LINE_ALIGNED;

/* A rank's request for a range of a lock. Lower tickets go first; 0 is no request. */
struct shared_lock_request {
    _Atomic uint64_t ticket;
    _Atomic int64_t low, high;
    atomic_bool writing;
} CACHE_LINE_ALIGNED;

/* A rank can be one reduction ahead of another and no more, so two mailboxes are enough. */
struct file_comm_member {
    struct mailbox mailboxes[2];
    struct shared_lock_request lock_requests[SHARED_LOCK_REQUESTS];
    atomic_int rank; /* in the context */
};

/* What another rank needs to find a segment, and to know that it found the right one. */
struct segment_name {
    int64_t id;
    uint64_t secret;
};

/* The file that the node's leader has open. See file/partial_open.c. */
struct leader_file {
    uint64_t device, inode;
    int pid, fd;
};

struct file_comm_memory {
    _Atomic int64_t lock_value CACHE_LINE_ALIGNED; /* see lock/value.c */
    _Atomic uint64_t tickets CACHE_LINE_ALIGNED;
    int area CACHE_LINE_ALIGNED;  /* that the leader has borrowed for the transfer in progress */
    struct segment_name overflow; /* see staging_pool.h */
    struct leader_file leader_file;
    struct mailbox results[2]; /* from the leader, when there are other nodes */
    struct file_comm_member members[];
};

struct segment;

/* These return NULL on failure. A segment vanishes with its last process. */
struct segment *segment_create(int members, struct segment_name *name);
struct segment *segment_create_overflow(int members, struct segment_name *name);
struct segment *segment_attach(const struct segment_name *name);
void segment_detach(struct segment *segment); /* takes NULL */

size_t staging_area_get_size(int members);
struct staging_area *segment_get_staging_area(struct segment *segment, int index);
struct file_comm_memory *segment_get_file_comm(struct segment *segment, int index);

#endif
