/* dirty_extents.c - the log of buffered writes of each block of a file. */
#include "adio/cache/dirty_extents.h"
#include "adio/base/buffer.h"
#include "adio/base/signals.h"
#include "adio/layout/build.h"
#include "adio/layout/coverage.h"
#include "adio/layout/runs.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* More than a block uses, so that the bound on memory keeps the list of blocks short too. */
    BLOCK_CHARGE = KIB,
    RUN_CHARGE = 3 * sizeof(struct run), /* with its copies in a sort and in a collective flush */
    MAX_SEARCHED_RUNS = 256
};

static _Atomic int64_t memory_in_use;

static _Thread_local bool defers_frees;
static void *_Atomic retired_memory; /* a list, linked through the first word of each allocation */

void dirty_set_deferred_frees(bool is_enabled)
{
    defers_frees = is_enabled;
}

static void free_memory(void *memory)
{
    if (!defers_frees || !memory) {
        free(memory);
        return;
    }
    void *head = retired_memory;
    do
        *(void **)memory = head;
    while (!atomic_compare_exchange_weak(&retired_memory, &head, memory));
}

void dirty_free_retired_memory(void)
{
    for (void *memory = atomic_exchange(&retired_memory, NULL), *next; memory; memory = next) {
        next = *(void **)memory;
        free(memory);
    }
}

int64_t dirty_get_memory(void)
{
    return memory_in_use;
}

/* Makes the capacity of *array at least `needed` items. Each counts as `charge` bytes of memory. */
static bool reserve_items(void *array, size_t *capacity, size_t needed, size_t item_size,
                          size_t charge)
{
    enum { MIN_ARRAY_BYTES = 256 };
    if (needed <= *capacity)
        return true;
    size_t new_capacity = (size_t)max64(
        (int64_t)needed, max64(2 * (int64_t)*capacity, MIN_ARRAY_BYTES / (int64_t)item_size));
    if (item_size == 1 && needed <= DIRTY_BLOCK_SIZE && new_capacity > DIRTY_BLOCK_SIZE)
        new_capacity = DIRTY_BLOCK_SIZE;
    BLOCK_SIGNALS_IN_SCOPE();
    if (!defers_frees)
        dirty_free_retired_memory();
    void *grown = realloc(*(void **)array, new_capacity * item_size);
    if (!grown)
        return false;
    memory_in_use += (int64_t)((new_capacity - *capacity) * charge);
    *(void **)array = grown;
    *capacity = new_capacity;
    return true;
}

static struct dirty_block *create_block(void)
{
    BLOCK_SIGNALS_IN_SCOPE();
    struct dirty_block *block = malloc(sizeof *block);
    if (block) {
        *block = (struct dirty_block){.low = INT64_MAX, .is_sorted = true};
        memory_in_use += BLOCK_CHARGE;
    }
    return block;
}

void dirty_block_free(struct dirty_block *block)
{
    if (!block)
        return;
    BLOCK_SIGNALS_IN_SCOPE();
    memory_in_use -=
        (int64_t)(BLOCK_CHARGE + block->run_capacity * RUN_CHARGE + block->data_capacity);
    void (*release)(void *) = block->is_shared ? free_memory : free;
    release(block->runs);
    release(block->data);
    release(block);
}

static int64_t get_run_end(const struct run *run)
{
    return run->offset + (run->count - 1) * run->stride + run->length;
}

static size_t get_run_bytes(const struct run *run)
{
    return (size_t)(run->count * run->length);
}

static bool extend_last_run(struct dirty_block *block, const struct run *run)
{
    if (!block->run_count)
        return false;
    struct run *last = &block->runs[block->run_count - 1], joined = *last;
    if (run->offset < get_run_end(last) || !run_try_extend(&joined, run))
        return false;
    block->extent_count += joined.count - last->count;
    last->stride = joined.stride; /* changes only while the count is 1, when it has no effect */
    atomic_signal_fence(memory_order_release);
    last->length = joined.length; /* at most one of these two changes */
    last->count = joined.count;
    return true;
}

/* Returns where the packed bytes of `run` go, or NULL if memory is short. */
static char *reserve_run(struct dirty_block *block, const struct run *run)
{
    bool reserved =
        reserve_items(&block->runs, &block->run_capacity, block->run_count + 1, sizeof *run,
                      RUN_CHARGE) &&
        reserve_items(&block->data, &block->data_capacity, block->size + get_run_bytes(run), 1, 1);
    return reserved ? block->data + block->size : NULL;
}

/* After the caller has stored the bytes at the address that reserve_run returned. */
static void publish_run(struct dirty_block *block, struct run run)
{
    if (run.count == 1)
        run.stride = run.length;
    atomic_signal_fence(memory_order_release);
    if (!extend_last_run(block, &run)) {
        block->runs[block->run_count] = run;
        atomic_signal_fence(memory_order_release);
        block->run_count++;
        block->extent_count += run.count;
    }
    block->is_sorted &= run.offset >= block->high;
    block->low = min64(block->low, run.offset);
    block->high = max64(block->high, get_run_end(&run));
    block->size += get_run_bytes(&run);
}

static bool append_run(struct dirty_block *block, struct run run, const char *packed)
{
    char *data = reserve_run(block, &run);
    if (!data)
        return false;
    memcpy(data, packed, get_run_bytes(&run));
    publish_run(block, run);
    return true;
}

size_t dirty_find_block(const struct dirty_extents *dirty, int64_t offset)
{
    size_t low = 0, high = dirty->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dirty->blocks[middle]->high > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool insert_block(struct dirty_extents *dirty, size_t index, struct dirty_block *block)
{
    const size_t item_size = sizeof(struct dirty_block *);
    if (!reserve_items(&dirty->blocks, &dirty->block_capacity, dirty->block_count + 1, item_size,
                       0))
        return false;
    BLOCK_SIGNALS_IN_SCOPE();
    memmove(&dirty->blocks[index + 1], &dirty->blocks[index],
            (dirty->block_count++ - index) * item_size);
    dirty->blocks[index] = block;
    block->is_shared = true;
    return true;
}

/* For a run that lies within one block. Returns the number of new extents, or -1. */
static int64_t add_to_block(struct dirty_extents *dirty, struct run run, const char *packed)
{
    int64_t start = round_down(run.offset, DIRTY_BLOCK_SIZE);
    size_t index = dirty_find_block(dirty, start);
    if (index < dirty->block_count && dirty->blocks[index]->low - start < DIRTY_BLOCK_SIZE) {
        struct dirty_block *block = dirty->blocks[index];
        int64_t previous_count = block->extent_count;
        return append_run(block, run, packed) ? block->extent_count - previous_count : -1;
    }
    struct dirty_block *block = create_block();
    if (block && append_run(block, run, packed) && insert_block(dirty, index, block))
        return run.count;
    dirty_block_free(block);
    return -1;
}

/* The part of a run, after `done` of its bytes, that lies in one block. */
static struct run get_next_part(const struct run *run, int64_t done)
{
    int64_t index = done / run->length, skipped = done % run->length;
    int64_t offset = run->offset + index * run->stride + skipped;
    int64_t remaining = DIRTY_BLOCK_SIZE - offset % DIRTY_BLOCK_SIZE;
    if (skipped || run->length > remaining || run->count == 1)
        return (struct run){offset, min64(run->length - skipped, remaining), 0, 1};
    int64_t count = min64(run->count - index, (remaining - run->length) / run->stride + 1);
    return (struct run){offset, run->length, run->stride, count};
}

int64_t dirty_add_runs(struct dirty_extents *dirty, const struct run *runs, size_t count,
                       const char *packed, int64_t *extent_count)
{
    int64_t stored = 0;
    for (const struct run *run = runs; run < runs + count; run++)
        for (int64_t before = stored; stored - before < run->count * run->length;) {
            struct run part = get_next_part(run, stored - before);
            int64_t new_extents = add_to_block(dirty, part, packed + stored);
            if (new_extents < 0)
                return stored;
            *extent_count += new_extents;
            stored += part.count * part.length;
        }
    return stored;
}

int64_t dirty_get_end(const struct dirty_extents *dirty)
{
    return dirty->block_count ? dirty->blocks[dirty->block_count - 1]->high : 0;
}

int64_t dirty_count_bytes(const struct dirty_extents *dirty)
{
    size_t bytes = 0;
    for (size_t i = 0; i < dirty->block_count; i++)
        bytes += dirty->blocks[i]->size;
    return (int64_t)bytes;
}

int64_t dirty_count_extents(const struct dirty_extents *dirty)
{
    int64_t extent_count = 0;
    for (size_t i = 0; i < dirty->block_count; i++)
        extent_count += dirty->blocks[i]->extent_count;
    return extent_count;
}

static bool gather_covered(struct dirty_block *block, const struct coverage *coverage, int64_t high,
                           uintptr_t base)
{
    enum { RUNS_PER_BATCH = 64 };
    struct run runs[RUNS_PER_BATCH];
    for (int64_t from = coverage->origin; from < high;) {
        size_t count = coverage_get_runs(coverage, &from, high, runs, RUNS_PER_BATCH);
        for (size_t i = 0; i < count; i++) {
            char *data = reserve_run(block, &runs[i]);
            if (!data)
                return false;
            runs_gather(&runs[i], 1, base, data);
            publish_run(block, runs[i]);
        }
    }
    return true;
}

/*
 * Copies `sorted` into the arrays of `block` if it fits, and else exchanges the two. Memory that
 * moved to the flush task's arena would leave as much resident and unused in the application's.
 */
static void replace_log(struct dirty_block *block, struct dirty_block *sorted)
{
    if (sorted->runs && sorted->data && sorted->run_count <= block->run_capacity) {
        memcpy(block->runs, sorted->runs, sorted->run_count * sizeof *sorted->runs);
        memcpy(block->data, sorted->data, sorted->size);
        block->run_count = sorted->run_count;
        block->size = sorted->size;
        block->extent_count = sorted->extent_count;
        block->is_sorted = true;
        return;
    }
    struct dirty_block log = *block;
    *block = *sorted;
    *sorted = log;
    block->is_shared = true;
}

/* Replays the log into an image of the block, and gathers from that the bytes that were written. */
static bool sort_block(struct dirty_block *block)
{
    if (block->is_sorted)
        return true;
    BLOCK_SIGNALS_IN_SCOPE();
    int64_t span = block->high - block->low;
    char *image = buffer_acquire(span);
    struct coverage coverage = {calloc((size_t)span / 64 + 1, sizeof(uint64_t)), block->low, 0};
    struct dirty_block *sorted = create_block();
    uintptr_t base = (uintptr_t)image - (uintptr_t)block->low;
    if (image && coverage.words && sorted) {
        const char *packed = block->data;
        for (const struct run *run = block->runs; run < block->runs + block->run_count; run++) {
            packed += runs_scatter(run, 1, base, packed);
            coverage_mark_runs(&coverage, run, 1);
        }
        if (gather_covered(sorted, &coverage, block->high, base))
            replace_log(block, sorted);
    }
    dirty_block_free(sorted);
    free(coverage.words);
    buffer_release(image, span);
    return block->is_sorted;
}

bool dirty_block_overlaps(const struct dirty_block *block, int64_t low, int64_t high,
                          const char **data)
{
    const char *packed = block->data + block->size;
    *data = NULL;
    if (high <= block->low || low >= block->high)
        return false;
    for (size_t i = block->run_count; i-- > 0;) {
        const struct run *run = &block->runs[i];
        packed -= get_run_bytes(run);
        int64_t past = low - run->offset - run->length;
        int64_t index = past < 0 ? 0 : past / run->stride + 1; /* the first that ends after `low` */
        int64_t start = run->offset + min64(index, run->count - 1) * run->stride;
        bool overlaps = index < run->count && start < high;
        if (overlaps && start <= low && high <= start + run->length)
            *data = packed + index * run->length + (low - start);
        if (overlaps || block->run_count - i == MAX_SEARCHED_RUNS)
            return true;
    }
    return false;
}

bool dirty_sort_blocks(struct dirty_extents *dirty)
{
    for (size_t i = 0; i < dirty->block_count; i++)
        if (!sort_block(dirty->blocks[i]))
            return false;
    return true;
}

/* Moves up to `max_extents` of the first extents of a sorted `block`, which has more, to `head`. */
static void move_head(struct dirty_block *block, struct dirty_block *head, int64_t max_extents)
{
    struct run *run = block->runs;
    size_t moved_bytes = 0;
    for (int64_t moved_count = 0; moved_count < max_extents;) {
        struct run part = *run;
        part.count = min64(run->count, max_extents - moved_count);
        if (!append_run(head, part, block->data + moved_bytes))
            break;
        moved_count += part.count;
        moved_bytes += get_run_bytes(&part);
        block->extent_count -= part.count;
        run->count -= part.count;
        if (run->count)
            run->offset += part.count * run->stride;
        else
            run++;
    }
    block->run_count -= (size_t)(run - block->runs);
    block->size -= moved_bytes;
    memmove(block->runs, run, block->run_count * sizeof *run);
    memmove(block->data, block->data + moved_bytes, block->size);
    block->low = block->runs->offset;
}

struct dirty_block *dirty_remove_head(struct dirty_extents *dirty, size_t index,
                                      int64_t max_extents)
{
    struct dirty_block *block = dirty->blocks[index], *head = NULL;
    if (sort_block(block) && block->extent_count > max_extents && (head = create_block()))
        move_head(block, head, max_extents);
    if (head && head->run_count)
        return head;
    dirty_block_free(head);
    memmove(&dirty->blocks[index], &dirty->blocks[index + 1],
            (--dirty->block_count - index) * sizeof(struct dirty_block *));
    return block;
}

/* A longer run becomes a loop, whose node uses as much memory as that many unrolled extents. */
static int64_t count_layout_blocks(const struct run *run)
{
    enum { MAX_UNROLLED_EXTENTS = 8 };
    return run->count <= MAX_UNROLLED_EXTENTS ? run->count : 1;
}

/* A builder stores its first failure, so only that of the extent is returned. */
static int describe_run(struct layout_builder *builder, struct run run)
{
    struct layout *extent;
    int64_t block_count = count_layout_blocks(&run);
    int errnum = layout_create_bytes(run.length, &extent);
    if (errnum)
        return errnum;
    for (int64_t i = 0; i < block_count; i++)
        layout_add(builder, extent, run.offset + i * run.stride, run.count / block_count,
                   run.stride);
    layout_release(extent);
    return 0;
}

void dirty_make_layouts(struct dirty_extents *dirty, struct layout **file, struct layout **memory)
{
    struct layout_builder in_file, in_memory;
    size_t block_count = 0;
    int errnum = 0;
    *file = *memory = NULL;
    if (!dirty_sort_blocks(dirty))
        return;
    for (size_t i = 0; i < dirty->block_count; i++)
        for (size_t k = 0; k < dirty->blocks[i]->run_count; k++)
            block_count += (size_t)count_layout_blocks(&dirty->blocks[i]->runs[k]);
    layout_begin(&in_file, block_count, NULL);
    layout_begin(&in_memory, dirty->block_count, NULL);
    for (size_t i = 0; i < dirty->block_count && !errnum; i++) {
        const struct dirty_block *block = dirty->blocks[i];
        errnum = describe_run(&in_memory,
                              (struct run){(intptr_t)block->data, (int64_t)block->size, 0, 1});
        for (size_t k = 0; k < block->run_count && !errnum; k++)
            errnum = describe_run(&in_file, block->runs[k]);
    }
    int file_errnum = layout_finish(&in_file, file),
        memory_errnum = layout_finish(&in_memory, memory);
    if (errnum || file_errnum || memory_errnum) {
        layout_release(*file);
        layout_release(*memory);
        *file = *memory = NULL;
    }
}

void dirty_clear(struct dirty_extents *dirty)
{
    if (!dirty->blocks)
        return;
    BLOCK_SIGNALS_IN_SCOPE();
    for (size_t i = 0; i < dirty->block_count; i++)
        dirty_block_free(dirty->blocks[i]);
    free_memory(dirty->blocks);
    *dirty = (struct dirty_extents){0};
}
