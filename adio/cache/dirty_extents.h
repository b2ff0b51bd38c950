/*
 * dirty_extents.h - buffered writes: exact byte ranges, with their data packed.
 *
 * The file is divided into blocks, and each block with data has a log of strided runs. Appending to
 * a log is fast. A log is sorted only before it is written, and later writes then replace earlier
 * ones.
 *
 * Nothing here locks. A signal handler that interrupts these functions may read `blocks`, `runs`
 * and `data`: an append publishes its run last, and every other change blocks signals. So
 * does a write's use of malloc, which a handler that calls MPI_Abort needs too.
 */
#ifndef ADIO_DIRTY_EXTENTS_H
#define ADIO_DIRTY_EXTENTS_H

#include "adio/base/arithmetic.h"
#include "adio/layout/layout.h"

enum { DIRTY_BLOCK_SIZE = MIB };

struct dirty_block {
    int64_t low, high; /* of its extents */
    int64_t extent_count;
    bool is_sorted; /* the extents ascend and do not overlap */
    bool is_shared; /* has been in a `struct dirty_extents`, so any thread may have allocated it */
    struct run *runs;
    size_t run_count, run_capacity;
    char *data;
    size_t size, data_capacity;
};

/* Starts zeroed. */
struct dirty_extents {
    struct dirty_block **blocks; /* in offset order */
    size_t block_count, block_capacity;
};

/* The memory that the process's buffered writes use, or will use during their flush. */
int64_t dirty_get_memory(void);

/*
 * Returns how many bytes of `packed` it stored: all, unless memory is short. Adds the number of new
 * extents to *extent_count; a write that continues the previous one makes none.
 */
int64_t dirty_add_runs(struct dirty_extents *dirty, const struct run *runs, size_t count,
                       const char *packed, int64_t *extent_count);

/* Returns the index of the first block that ends after `offset`, or dirty->block_count. */
size_t dirty_find_block(const struct dirty_extents *dirty, int64_t offset);

/* One past the last byte, or 0. */
int64_t dirty_get_end(const struct dirty_extents *dirty);

int64_t dirty_count_extents(const struct dirty_extents *dirty);
int64_t dirty_count_bytes(const struct dirty_extents *dirty);

/* Sorts every block, which coalesces adjacent extents. Returns false if memory is short. */
bool dirty_sort_blocks(struct dirty_extents *dirty);

/*
 * Removes the `max_extents` lowest extents of block `index`, and returns them as a sorted block for
 * the caller to free. If memory is short it returns the whole block, perhaps unsorted. The caller
 * has blocked signals.
 */
struct dirty_block *dirty_remove_head(struct dirty_extents *dirty, size_t index,
                                      int64_t max_extents);

/* Makes layouts of the extents' offsets and of their addresses: both NULL if memory is short. */
void dirty_make_layouts(struct dirty_extents *dirty, struct layout **file, struct layout **memory);

void dirty_clear(struct dirty_extents *dirty);

/*
 * Whether the block may have bytes in [low, high). If one extent has the latest version of all of
 * them, *data is their address; else it is NULL.
 */
bool dirty_block_overlaps(const struct dirty_block *block, int64_t low, int64_t high,
                          const char **data);

void dirty_block_free(struct dirty_block *block);

/*
 * Makes this thread retire memory in place of freeing it. free would lock the arena of the thread
 * that allocated it, which may be waiting for this one in a signal handler that interrupted malloc.
 */
void dirty_set_deferred_frees(bool is_enabled);

/* Other threads do this before they allocate. */
void dirty_free_retired_memory(void);

#endif
