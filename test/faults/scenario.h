/* scenario.h - one file from open to close, and its invariants after any fault. */
#ifndef TEST_SCENARIO_H
#define TEST_SCENARIO_H

#include "test/faults/inject.h"
#include "test/mpi/access.h"

#define SCENARIO_FILE "file"

enum step { OPEN, PREPARE, VIEW, WRITE, SYNC, REWIND, READ, QUERY, RESIZE, CLOSE, STEPS };

enum shape {
    WHOLE,     /* one extent for each rank */
    COARSE,    /* extents of a few pages */
    FINE,      /* extents of a few bytes */
    CONVERTED, /* coarse, in external32, from a strided buffer */
    SHAPES
};

struct scenario {
    const struct access *access;
    enum shape shape;
    char hints[256];
    bool atomic;
    bool overlaps;         /* all ranks write the same extents */
    bool creates;          /* there is no file yet */
    bool new_communicator; /* so that the open has to make all that Brio keeps for one */
    bool has_write_behind; /* so the sync may be the call that reports a failed write */
    bool transfers_only;   /* faults are injected only from WRITE to READ */
};

/*
 * Collective. Runs the scenario with the prepared fault, and checks every guarantee except the
 * absence of leaks. Returns whether the fault was injected on any rank.
 */
bool scenario_run(const struct scenario *scenario, const struct fault *fault);

#endif
