/* message.c - write and check the descriptions of extents that travel between nodes. */
#include "adio/collective/message.h"
#include <string.h>

struct sent_run {
    uint32_t offset, length, stride, count;
};

size_t message_encode_runs(char *to, const struct run *runs, size_t count, int64_t origin)
{
    uint32_t run_count = (uint32_t)count;
    memcpy(to, &run_count, sizeof run_count);
    for (size_t i = 0; i < count; i++) {
        const struct run *run = &runs[i];
        struct sent_run sent = {(uint32_t)(run->offset - origin), (uint32_t)run->length,
                                (uint32_t)(run->count > 1 ? run->stride : run->length),
                                (uint32_t)run->count};
        memcpy(to + sizeof run_count + i * sizeof sent, &sent, sizeof sent);
    }
    return sizeof run_count + count * sizeof(struct sent_run);
}

/* Extents must ascend without overlap, which also bounds the bytes that a run list can claim. */
static bool append_run(struct run_list *list, const struct sent_run *sent,
                       const struct message_limits *limits)
{
    uint64_t alignment_mask = ((uint64_t)1 << limits->shift) - 1;
    uint64_t span = (uint64_t)(sent->count - 1) * sent->stride + sent->length;
    int64_t offset;
    if (!sent->count || !sent->length || sent->stride < sent->length ||
        ((sent->offset | sent->length | sent->stride) & alignment_mask) ||
        __builtin_add_overflow(limits->origin, sent->offset, &offset) || offset < list->high ||
        offset >= limits->high || span > (uint64_t)(limits->high - offset))
        return false;
    list->runs[list->count++] = (struct run){offset, sent->length, sent->stride, sent->count};
    list->high = offset + (int64_t)span;
    list->bytes += (int64_t)sent->length * sent->count;
    return true;
}

bool message_read(const char **next, const char *end, const struct message_limits *limits,
                  struct run_list *list)
{
    struct sent_run sent;
    uint32_t count;
    if ((size_t)(end - *next) < sizeof count)
        return false;
    memcpy(&count, *next, sizeof count);
    *next += sizeof count;
    if (!count || count > RUN_LIST_CAPACITY || (size_t)(end - *next) < count * sizeof sent)
        return false;
    list->count = 0;
    list->bytes = 0;
    list->high = limits->low;
    for (uint32_t i = 0; i < count; i++, *next += sizeof sent) {
        memcpy(&sent, *next, sizeof sent);
        if (!append_run(list, &sent, limits))
            return false;
    }
    list->low = list->runs[0].offset;
    list->data = limits->carries_data ? *next : NULL;
    if (limits->carries_data && list->bytes > end - *next)
        return false;
    *next += limits->carries_data ? list->bytes : 0;
    return true;
}
