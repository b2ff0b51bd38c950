/*
 * observe.h - records Brio's own messages, reads and writes.
 *
 * It also keeps the rank BRIO_TEST_RANK_WITHOUT_SEGMENT from attaching shared memory.
 */
#ifndef TEST_OBSERVE_H
#define TEST_OBSERVE_H

#include "test/mpi/cases.h"

extern struct observed {
    int64_t reads, bytes_read, writes, bytes_written, max_call_bytes;
    int64_t messages; /* all that Brio sends */
    int64_t routed_messages, synchronous_messages;
    int rounds, max_per_round, in_this_round, round_tag; /* of messages to aggregators */
    int communicators;                                   /* made */
    void (*on_call)(int64_t offset, int64_t size);       /* may be NULL */
} observed;

/* Opens "file" so that all its I/O can be seen, and resets the observations. */
MPI_File open_observed(MPI_Comm comm, int amode, const char *hints);
void reset_observations(void);

int node_count(void);

extern const struct test_case round_cases[], hole_cases[], route_cases[];

#endif
