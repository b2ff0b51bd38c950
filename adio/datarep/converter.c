/*
 * converter.c - conversion through a bounded buffer.
 *
 * Items are converted in batches, between their packed form in memory and their form in the file.
 * Either form is accessed in place if it is contiguous, and through a buffer otherwise.
 */
#include "adio/datarep/converter.h"
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include "adio/layout/kernels.h"
#include <errno.h>
#include <search.h>
#include <stdlib.h>

enum {
    BATCH_SIZE = 16 << 10,     /* in the file; both forms of it stay in the cache */
    CALLBACK_SIZE = 256 << 10, /* larger, for fewer application callbacks */
    PACKED_SIZE_FACTOR = 2     /* the packed buffer's size, as a multiple of the other's */
};

/* An item that a read has delivered only partially. */
struct fragment {
    int64_t start;   /* of the item in the stream */
    int64_t missing; /* bytes */
    _Alignas(16) char bytes[];
};

struct converter {
    struct signature *signature;
    struct conversion_hook hook; /* zeroed if there is none */
    int64_t capacity;
    int64_t converted_start, converted_end; /* in a write, the range converted into `buffer` */
    void *fragments;                        /* in a read, a tsearch tree */
    char *packed;
    _Alignas(16) char buffer[];
};

struct batch {
    struct item_totals start, end;
};

int converter_attach(struct stream *stream, struct signature *signature,
                     const struct conversion_hook *hook)
{
    const struct item_totals *each = signature_get_totals(signature);
    int64_t max_item_size = signature_get_traits(signature)->max_item_size;
    int64_t size;
    if (__builtin_mul_overflow(stream->size / each->memory, each->file, &size))
        return EOVERFLOW;

    int64_t capacity = min64(size, hook ? CALLBACK_SIZE : BATCH_SIZE);
    capacity = max64(capacity, max_item_size);
    size_t packed_size = hook ? 0 : (size_t)min64(stream->size, PACKED_SIZE_FACTOR * BATCH_SIZE);
    struct converter *converter = malloc(sizeof *converter + (size_t)capacity + packed_size);
    if (!converter)
        return ENOMEM;
    *converter = (struct converter){.signature = signature_retain(signature),
                                    .hook = hook ? *hook : (struct conversion_hook){0},
                                    .capacity = capacity,
                                    .packed = converter->buffer + capacity};
    stream->converter = converter;
    stream->size = size;
    stream->contiguous = NULL;
    stream->has_callbacks = hook != NULL;
    return 0;
}

void converter_free(struct converter *converter)
{
    signature_release(converter->signature);
    tdestroy(converter->fragments, free);
    free(converter);
}

int64_t converter_get_memory_bytes(const struct converter *converter, int64_t size)
{
    return signature_round_down(converter->signature, size).memory;
}

/* Returns the whole items from position `from` on that end by `limit` and fit both buffers. */
static struct batch plan_batch(const struct converter *converter, int64_t from, int64_t limit)
{
    struct batch batch = {.start = signature_round_down(converter->signature, from)};
    int64_t size = min64(limit - batch.start.file, converter->capacity);

    for (;; size /= 2) {
        batch.end = signature_round_down(converter->signature, batch.start.file + size);
        if (converter->hook.convert ||
            batch.end.memory - batch.start.memory <= PACKED_SIZE_FACTOR * BATCH_SIZE)
            return batch;
    }
}

/* Converts between the application's buffer and the batch's file form at `file`. */
static int convert_batch(struct stream *stream, enum conversion_direction direction,
                         const struct batch *batch, char *file)
{
    struct converter *converter = stream->converter;
    const struct conversion_hook *hook = &converter->hook;
    if (hook->convert)
        return hook->convert(hook, direction, file, batch->end.items - batch->start.items,
                             batch->start.items)
                   ? 0
                   : EILSEQ;

    struct copy_endpoint packed = {.base = (uintptr_t)converter->packed};
    int64_t from = batch->start.memory, size = batch->end.memory - from;
    char *address =
        stream->device ? NULL : endpoint_get_address(stream_get_endpoint(stream, from), size);
    enum copy_mode mode =
        address && direction == TO_MEMORY ? stream_get_import_mode(stream) : COPY_CACHED;

    int errnum = !address && direction == TO_FILE ? stream_pack(stream, from, size, packed) : 0;
    if (!errnum)
        errnum =
            signature_convert(converter->signature, direction, batch->start.file, batch->end.file,
                              address ? address : converter->packed, file, mode);
    if (!address && direction == TO_MEMORY && !errnum)
        errnum = stream_unpack(stream, from, size, packed);
    return errnum;
}

/* The address at which to convert in place, or NULL. Callbacks must not see the engine's buffers.
 */
static char *get_direct_address(const struct converter *converter, struct copy_endpoint endpoint,
                                int64_t size)
{
    return converter->hook.convert ? NULL : endpoint_get_address(endpoint, size);
}

/* Exports up to `size` bytes from position `from`, possibly 0, and adds the count to *done. */
static int export_batch(struct stream *stream, int64_t from, int64_t size,
                        struct copy_endpoint target, int64_t *done)
{
    struct converter *converter = stream->converter;
    if (from >= converter->converted_start && from < converter->converted_end) {
        struct copy_endpoint converted = {NULL, from - converter->converted_start,
                                          (uintptr_t)converter->buffer};
        size = min64(size, converter->converted_end - from);
        endpoint_copy(target, converted, size, COPY_CACHED);
        *done += size;
        return 0;
    }

    char *direct = get_direct_address(converter, target, size);
    struct batch batch = plan_batch(converter, from, from + size);
    if (direct && batch.start.file == from && batch.end.file > from) {
        *done += batch.end.file - from;
        return convert_batch(stream, TO_FILE, &batch, direct);
    }
    if (batch.end.file <= from)
        batch = plan_batch(converter, from, stream->size);

    int errnum = convert_batch(stream, TO_FILE, &batch, converter->buffer);
    converter->converted_start = batch.start.file;
    converter->converted_end = errnum ? batch.start.file : batch.end.file;
    return errnum;
}

static int compare_fragments(const void *first, const void *second)
{
    const struct fragment *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

/* Returns the fragment of `item`, creating it if needed, or NULL if out of memory. */
static struct fragment *get_fragment(struct converter *converter, const struct batch *item)
{
    int64_t size = item->end.file - item->start.file;
    struct fragment *created = malloc(sizeof *created + (size_t)size);
    if (!created)
        return NULL;
    *created = (struct fragment){item->start.file, size};
    struct fragment *const *found = tsearch(created, &converter->fragments, compare_fragments);
    if (!found || *found != created)
        free(created);
    return found ? *found : NULL;
}

/* Buffers the available bytes of the item at `from`, and converts it once it is complete. */
static int import_fragment(struct stream *stream, int64_t from, int64_t size,
                           struct copy_endpoint source, int64_t *done)
{
    struct converter *converter = stream->converter;
    struct batch item = {signature_round_down(converter->signature, from),
                         signature_round_up(converter->signature, from + 1)};
    struct fragment *fragment = get_fragment(converter, &item);
    if (!fragment)
        return ENOMEM;
    size = min64(size, item.end.file - from);
    endpoint_copy((struct copy_endpoint){NULL, from - item.start.file, (uintptr_t)fragment->bytes},
                  source, size, COPY_CACHED);
    *done += size;
    ASSERT(size <= fragment->missing); /* each byte is imported once */
    fragment->missing -= size;
    if (fragment->missing > 0)
        return 0;
    int errnum = convert_batch(stream, TO_MEMORY, &item, fragment->bytes);
    (void)tdelete(fragment, &converter->fragments, compare_fragments);
    free(fragment);
    return errnum;
}

static int import_batch(struct stream *stream, int64_t from, int64_t size,
                        struct copy_endpoint source, int64_t *done)
{
    struct converter *converter = stream->converter;
    struct batch batch = plan_batch(converter, from, from + size);
    if (batch.start.file != from || batch.end.file == from)
        return import_fragment(stream, from, size, source, done);

    size = batch.end.file - from;
    char *direct = get_direct_address(converter, source, size);
    if (!direct)
        endpoint_copy((struct copy_endpoint){.base = (uintptr_t)converter->buffer}, source, size,
                      COPY_CACHED);
    *done += size;
    return convert_batch(stream, TO_MEMORY, &batch, direct ? direct : converter->buffer);
}

int converter_copy(struct stream *stream, enum conversion_direction direction, int64_t from,
                   int64_t size, struct copy_endpoint other)
{
    const struct converter *converter = stream->converter;
    int errnum = 0;
    if (converter->hook.convert && !converter->hook.converts[direction]) {
        if (!signature_get_traits(converter->signature)->same_sizes)
            return EILSEQ;
        return (direction == TO_FILE ? stream_pack : stream_unpack)(stream, from, size, other);
    }
    for (int64_t done = 0; done < size && !errnum;) {
        struct copy_endpoint rest = {other.tiling, other.position + done, other.base};
        errnum = direction == TO_FILE ? export_batch(stream, from + done, size - done, rest, &done)
                                      : import_batch(stream, from + done, size - done, rest, &done);
    }
    if (direction == TO_MEMORY && stream_get_import_mode(stream) == COPY_STREAMING)
        kernels_fence();
    return errnum;
}
