/*
 * writers.h - exclude a process's other writes to a file during a read-modify-write.
 *
 * All writable handles of a file in the process share one `struct writers`. A read-modify-write
 * begins only if there is one such handle and no independent write is in progress. It never waits
 * for that, since such a write may itself be waiting for other ranks. Later writes and opens wait
 * for the read-modify-write, which does not depend on them.
 */
#ifndef ADIO_WRITERS_H
#define ADIO_WRITERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WRITERS_IN_RMW = -1 };

struct writers {
    atomic_int write_count; /* of the writes in progress, or WRITERS_IN_RMW */
    atomic_int handle_count;
    atomic_int locking_count;        /* of the handles that lock every write; see lock.h */
    atomic_bool has_unknown_handles; /* processes that connected after the open may have some */
    uint64_t inode;
    struct writers *next;
};

/* Registers a writable handle of the file `inode`. Returns NULL if allocation fails. */
struct writers *writers_attach(uint64_t inode);

/* `writers` may be NULL. */
void writers_detach(struct writers *writers);

static inline bool writers_have_other_handles(const struct writers *writers)
{
    return writers && (writers->handle_count > 1 || writers->has_unknown_handles);
}

/* Returns false during a read-modify-write. */
static inline bool writers_enter(struct writers *writers)
{
    int count = atomic_load(&writers->write_count);
    while (count != WRITERS_IN_RMW &&
           !atomic_compare_exchange_weak(&writers->write_count, &count, count + 1)) {
    }
    return count != WRITERS_IN_RMW;
}

static inline void writers_leave(struct writers *writers)
{
    writers->write_count--;
}

/* `entered_count` is 1 if the caller has called writers_enter, and else 0. */
bool writers_begin_rmw(struct writers *writers, int entered_count);
void writers_end_rmw(struct writers *writers, int entered_count);

#endif
