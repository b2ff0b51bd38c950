/* copy.c - copy the bytes of layouts, selecting a kernel for each pattern of extents. */
#include "adio/layout/kernels.h"
#include "adio/layout/node.h"
#include "adio/layout/walk.h"

enum {
    BOUNCE_SIZE = 8192,       /* shorter extents use a bounce buffer in the L1 cache */
    STACK_BUFFER_SIZE = 4096, /* of that buffer */
    LONG_EXTENT_BYTES = 256,  /* minimum mean length for a copy without that buffer */
    MIN_STREAMED_REPEATS = 32,
    RUN_BATCH = 32,
    COLUMN_HEIGHT = 16, /* minimum repeats for a column-by-column copy */
    COLUMN_BYTES = 8192 /* maximum span of those columns, to stay in the cache */
};

struct copier {
    struct visitor visitor;
    uintptr_t base;
    char *packed;
    bool gathering;
    enum copy_mode mode;
};

static void run_kernel(const struct strided_copy *copy, enum copy_mode mode)
{
    (mode == COPY_STREAMING ? kernels->stream : kernels->copy)(copy);
}

/* Copies one extent out of each of `repeats` repeats of a pattern, from repeat `first` on. */
static void copy_column(const struct copier *copier, const struct pattern *pattern, size_t index,
                        int64_t first, int64_t repeats)
{
    int64_t size = pattern_get_size(pattern);
    int64_t length = pattern_get_length(pattern, index);
    char *strided = compute_address(copier->base, pattern->offset + first * pattern->stride +
                                                      pattern_get_offset(pattern, index));
    char *packed = copier->packed + first * size + (pattern->starts[index] - pattern->starts[0]);
    struct strided_copy copy =
        copier->gathering
            ? (struct strided_copy){packed, strided, size, pattern->stride, length, repeats}
            : (struct strided_copy){strided, packed, pattern->stride, size, length, repeats};
    run_kernel(&copy, copier->mode);
}

static void copy_by_columns(const struct copier *copier, const struct pattern *pattern,
                            int64_t height)
{
    for (int64_t r = 0; r < pattern->repeats; r += height)
        for (size_t i = 0; i < pattern->count; i++)
            copy_column(copier, pattern, i, r, min64(height, pattern->repeats - r));
}

static void copy_by_rows(const struct copier *copier, const struct pattern *pattern)
{
    for (int64_t r = 0; r < pattern->repeats; r++) {
        uintptr_t first = copier->base + (uintptr_t)(pattern->offset + r * pattern->stride);
        struct extent_list list = {first - (uintptr_t)pattern->offsets[0], pattern->offsets,
                                   pattern->starts, pattern->count};
        char *packed = copier->packed + r * pattern_get_size(pattern);
        if (copier->gathering)
            kernels->gather(&list, packed);
        else
            kernels->scatter(&list, packed);
    }
}

/* Returns the number of repeats to copy column by column; 0 if rows are faster. */
static int64_t get_column_height(const struct copier *copier, const struct pattern *pattern)
{
    int64_t size = pattern_get_size(pattern);
    if (copier->mode == COPY_STREAMING &&
        size / MIN_STREAMED_EXTENT_BYTES >= (int64_t)pattern->count)
        return 1;
    if (pattern->repeats < COLUMN_HEIGHT || pattern->stride < size ||
        pattern->stride > COLUMN_BYTES / COLUMN_HEIGHT)
        return 0;
    return COLUMN_BYTES / pattern->stride;
}

static bool copy_pattern(struct visitor *visitor, const struct pattern *pattern)
{
    struct copier *copier = (struct copier *)visitor;
    int64_t height = pattern->count == 1 ? pattern->repeats : get_column_height(copier, pattern);

    if (height > 0)
        copy_by_columns(copier, pattern, height);
    else
        copy_by_rows(copier, pattern);
    copier->packed += pattern->repeats * pattern_get_size(pattern);
    return true;
}

static void gather(struct copy_endpoint from, int64_t size, char *packed, enum copy_mode mode)
{
    struct copier copier = {{copy_pattern}, from.base, packed, true, mode};
    tiling_walk(from.tiling, from.position, size, &copier.visitor);
}

static void scatter(struct copy_endpoint to, int64_t size, const char *packed, enum copy_mode mode)
{
    struct copier copier = {{copy_pattern}, to.base, (char *)packed, false, mode};
    tiling_walk(to.tiling, to.position, size, &copier.visitor);
}

static void copy_bytes(char *to, const char *from, int64_t size, enum copy_mode mode)
{
    run_kernel(&(struct strided_copy){to, from, size, size, size, 1}, mode);
}

/* Whether the mean length of a tiling's extents is at least `length`. */
static bool has_mean_length(const struct tiling *tiling, int64_t length)
{
    return tiling->layout->shape.size / length >= tiling->layout->shape.extent_count;
}

/* Whether the streaming kernel can pack a range directly: long extents, or a long loop. */
static bool can_stream_directly(struct copy_endpoint from, const char *packed)
{
    const struct layout *node = from.tiling->layout;
    int64_t repeats = INT64_MAX;

    for (; node->count == 1 && node->common.child; node = node->common.child)
        repeats = node->shape.extent_count / node->common.child->shape.extent_count;
    return has_mean_length(from.tiling, BOUNCE_SIZE) ||
           (node_is_contiguous(node) && repeats >= MIN_STREAMED_REPEATS &&
            can_stream_contiguously(compute_address((uintptr_t)packed, -from.position),
                                    node->shape.size));
}

int64_t runs_gather(const struct run *runs, size_t count, uintptr_t base, void *packed)
{
    return kernels->copy_runs(runs, count, base, packed, true);
}

int64_t runs_scatter(const struct run *runs, size_t count, uintptr_t base, const void *packed)
{
    return kernels->copy_runs(runs, count, base, (char *)packed, false);
}

/* A target without a tiling is stored in whole cache lines, as streaming stores require. */
static void copy_through_bounce(struct copy_endpoint to, struct copy_endpoint from, int64_t size,
                                enum copy_mode mode)
{
    _Alignas(LINE) char bounce[STACK_BUFFER_SIZE];
    while (size > 0) {
        char *target = to.tiling ? NULL : compute_address(to.base, to.position);
        int64_t part = min64(size, STACK_BUFFER_SIZE - (int64_t)((uintptr_t)target % LINE));
        gather(from, part, bounce, COPY_CACHED);
        if (to.tiling)
            scatter(to, part, bounce, mode);
        else
            copy_bytes(target, bounce, part, mode);
        from.position += part;
        to.position += part;
        size -= part;
    }
}

/* One side of a direct copy, as runs. `used` bytes of the first extent of runs[next] are done. */
struct run_reader {
    struct copy_endpoint endpoint;
    int64_t unread, used;
    size_t next, count;
    struct run runs[RUN_BATCH];
};

static const struct run *get_current_run(struct run_reader *reader)
{
    if (reader->next == reader->count) {
        int64_t described;
        reader->next = 0;
        reader->count = tiling_get_runs(reader->endpoint.tiling, reader->endpoint.position,
                                        reader->unread, reader->runs, RUN_BATCH, &described);
        reader->endpoint.position += described;
        reader->unread -= described;
    }
    return &reader->runs[reader->next];
}

/* How many steps of `length` bytes the current run has left, and the stride between them. */
static int64_t count_remaining_steps(const struct run_reader *reader, int64_t length,
                                     int64_t *stride)
{
    const struct run *run = &reader->runs[reader->next];
    bool is_whole_extent = length == run->length;
    *stride = is_whole_extent ? run->stride : length;
    return is_whole_extent ? run->count : (run->length - reader->used) / length;
}

static void advance_reader(struct run_reader *reader, int64_t length, int64_t steps)
{
    struct run *run = &reader->runs[reader->next];
    if (length < run->length) {
        reader->used += length * steps;
        if (reader->used < run->length)
            return;
        reader->used = 0;
        steps = 1;
    }
    run->count -= steps;
    if (run->count > 0)
        run->offset += steps * run->stride;
    else
        reader->next++;
}

static void copy_directly(struct copy_endpoint to, struct copy_endpoint from, int64_t size,
                          enum copy_mode mode)
{
    struct run_reader target = {.endpoint = to, .unread = size};
    struct run_reader source = {.endpoint = from, .unread = size};

    while (size > 0) {
        const struct run *to_run = get_current_run(&target);
        const struct run *from_run = get_current_run(&source);
        struct strided_copy copy = {
            .to = compute_address(to.base, to_run->offset + target.used),
            .from = compute_address(from.base, from_run->offset + source.used),
            .length = min64(to_run->length - target.used, from_run->length - source.used)};

        copy.count = min64(count_remaining_steps(&target, copy.length, &copy.to_stride),
                           count_remaining_steps(&source, copy.length, &copy.from_stride));
        run_kernel(&copy, mode);
        advance_reader(&target, copy.length, copy.count);
        advance_reader(&source, copy.length, copy.count);
        size -= copy.length * copy.count;
    }
}

char *endpoint_get_address(struct copy_endpoint endpoint, int64_t size)
{
    const struct tiling *tiling = endpoint.tiling;
    if (!tiling)
        return compute_address(endpoint.base, endpoint.position);

    const struct layout *node = tiling->layout;
    if (node_is_contiguous(node) &&
        (tiling->extent == node->shape.size || endpoint.position + size <= node->shape.size))
        return compute_address(endpoint.base,
                               tiling->origin + node->offsets[0] + endpoint.position);
    return NULL;
}

void endpoint_copy(struct copy_endpoint to, struct copy_endpoint from, int64_t size,
                   enum copy_mode mode)
{
    if (size == 0)
        return;

    char *target = endpoint_get_address(to, size);
    const char *source = endpoint_get_address(from, size);
    bool is_target_contiguous = target || !to.tiling;
    bool is_source_contiguous = source || !from.tiling;

    if (is_target_contiguous && is_source_contiguous)
        copy_bytes(target, source, size, mode);
    else if (is_source_contiguous)
        scatter(to, size, source, mode);
    else if (is_target_contiguous && mode == COPY_STREAMING && !can_stream_directly(from, target))
        copy_through_bounce((struct copy_endpoint){.base = (uintptr_t)target}, from, size, mode);
    else if (is_target_contiguous)
        gather(from, size, target, mode);
    else if (has_mean_length(to.tiling, LONG_EXTENT_BYTES) &&
             has_mean_length(from.tiling, LONG_EXTENT_BYTES))
        copy_directly(to, from, size, mode);
    else
        copy_through_bounce(to, from, size, mode);
    if (mode == COPY_STREAMING)
        kernels_fence();
}
