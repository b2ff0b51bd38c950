#include "test/mpi/oracle/transfer.h"
#include "test/mpi/harness.h"
#include <stdlib.h>

enum { GUARD = 64 };

struct buffer buffer_make(const struct plan *plan, const struct share *share)
{
    const struct typemap *map = share->memory;
    struct random random = {share->data_seed};
    int64_t last = share->count > 0 ? (share->count - 1) * map->extent : 0;
    int64_t before = GUARD + (one_in(&random, 2) ? random_below(&random, GUARD) : 0);
    struct buffer buffer = {.size = before + map->high - map->low + llabs(last) + GUARD,
                            .origin = before - map->low - (last < 0 ? last : 0)};
    buffer.block = allocate(buffer.size);
    random_fill(&random, buffer.block, buffer.size);
    if (plan->write && plan->representation != NATIVE)
        for (int64_t i = 0; i < share->count * map->count; i++)
            item_randomise(map->items[i % map->count].kind, &random,
                           buffer.block + (buffer.origin + typemap_offset(map, i)));
    return buffer;
}

/* A position in a view. */
struct cursor {
    const struct typemap *filetype;
    int64_t tile; /* its offset in the file */
    int64_t item;
    int64_t used; /* bytes of the item */
};

static int64_t cursor_get_offset(const struct cursor *cursor)
{
    return cursor->tile + cursor->filetype->items[cursor->item].offset + cursor->used;
}

/* Advances over at most `size` contiguous bytes, and returns their count. */
static int64_t cursor_advance(struct cursor *cursor, int64_t size)
{
    const struct typemap *map = cursor->filetype;
    int64_t remaining =
        kind_size(map->items[cursor->item].kind, map->representation) - cursor->used;
    if (size < remaining) {
        cursor->used += size;
        return size;
    }
    cursor->used = 0;
    if (++cursor->item == map->count) {
        cursor->item = 0;
        cursor->tile += map->extent;
    }
    return remaining;
}

static struct cursor make_cursor(const struct share *share, int64_t position)
{
    const struct typemap *map = share->filetype;
    struct cursor cursor = {map, share->displacement + position / map->size * map->extent, 0, 0};
    for (int64_t remaining = position % map->size; remaining > 0;)
        remaining -= cursor_advance(&cursor, remaining);
    return cursor;
}

int64_t oracle_offset(const struct share *share, int64_t position)
{
    struct cursor cursor = make_cursor(share, position);
    return cursor_get_offset(&cursor);
}

void oracle_write(const struct plan *plan, const struct share *share, struct image *image)
{
    if (share->size == 0)
        return;
    const struct typemap *map = share->memory;
    struct buffer buffer = buffer_make(plan, share);
    struct cursor cursor = make_cursor(share, share->start * plan->etype->size);
    for (int64_t i = 0; i < share->count * map->count; i++) {
        enum kind kind = map->items[i % map->count].kind;
        unsigned char bytes[ITEM_SIZE_LIMIT];
        item_encode(kind, plan->representation,
                    buffer.block + (buffer.origin + typemap_offset(map, i)), bytes);
        for (int64_t done = 0, size = kind_size(kind, plan->representation); done < size;) {
            int64_t offset = cursor_get_offset(&cursor);
            int64_t length = cursor_advance(&cursor, size - done);
            image_write(image, offset, bytes + done, length);
            done += length;
        }
    }
    free(buffer.block);
}

/* Returns how many of the next `size` bytes of the view the file has. */
static int64_t read_view(const struct image *image, struct cursor *cursor, unsigned char *bytes,
                         int64_t size)
{
    int64_t done = 0;
    while (done < size) {
        int64_t offset = cursor_get_offset(cursor);
        int64_t length = cursor_advance(cursor, size - done);
        int64_t found = image_read(image, offset, bytes + done, length);
        done += found;
        if (found < length)
            break;
    }
    return done;
}

struct count_range oracle_read(const struct plan *plan, const struct share *share, int first,
                               int count, const struct image *image, struct buffer *expected,
                               const struct buffer *actual)
{
    struct count_range range = {0, 0};
    if (share->size == 0)
        return range;
    const struct typemap *map = share->memory;
    struct cursor cursor =
        make_cursor(share, share->start * plan->etype->size + share->size / share->count * first);
    for (int64_t i = first * map->count; i < (first + count) * map->count; i++) {
        enum kind kind = map->items[i % map->count].kind;
        int64_t at = expected->origin + typemap_offset(map, i);
        int size = kind_size(kind, NATIVE);
        int file_size = kind_size(kind, plan->representation);
        unsigned char bytes[ITEM_SIZE_LIMIT];
        int64_t found = read_view(image, &cursor, bytes, file_size);
        if (found < file_size) {
            if (found == 0)
                break;
            /* End of file splits this item. A view that overlaps itself may contain it again. */
            memcpy(expected->block + at, actual->block + at, (size_t)size);
            range.max += plan->representation == NATIVE ? found : 0;
            continue;
        }
        int defined_bytes = item_decode(kind, plan->representation, bytes, expected->block + at);
        memcpy(expected->block + at + defined_bytes, actual->block + at + defined_bytes,
               (size_t)(size - defined_bytes));
        range.min += size;
        range.max += size;
    }
    return range;
}
