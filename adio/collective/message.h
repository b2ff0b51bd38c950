/*
 * message.h - what a node sends an aggregator: where its extents lie, and in a write their data.
 *
 * A message is a series of run lists. A run list is a count, that many runs of four 32-bit numbers
 * with offsets from the start of the file domain, and then the runs' packed bytes if data is
 * carried. Nothing here calls MPI.
 */
#ifndef ADIO_MESSAGE_H
#define ADIO_MESSAGE_H

#include "adio/layout/layout.h"

enum {
    RUN_BYTES = 16,
    RUN_LIST_CAPACITY = 512,
    RUN_LIST_OVERHEAD = 4 + RUN_BYTES * RUN_LIST_CAPACITY
};

struct run_list {
    struct run runs[RUN_LIST_CAPACITY];
    size_t count;
    int64_t low, high, bytes;
    const char *data; /* NULL if none is carried */
};

/* Writes the description of runs that lie within 4 GiB of `origin`, and returns its size. */
size_t message_encode_runs(char *to, const struct run *runs, size_t count, int64_t origin);

/* The bounds of a valid message. */
struct message_limits {
    int64_t origin;    /* of the domain */
    int64_t low, high; /* all extents lie in here */
    unsigned shift;    /* and on multiples of 2^shift */
    bool carries_data;
};

/* Reads the run list at *next and moves *next past it. Returns false if it is malformed. */
bool message_read(const char **next, const char *end, const struct message_limits *limits,
                  struct run_list *list);

#endif
