/*
 * inline_record.h - the fast path of an ordered write, for records such as those of a log.
 *
 * On one node a short record travels in its rank's mailbox during the prefix sum of the
 * shared pointer. If
 * all of them did, one rank concatenates and writes them, and there is no plan and no staging area.
 */
#ifndef ADIO_INLINE_RECORD_H
#define ADIO_INLINE_RECORD_H

#include <stdbool.h>
#include <stdint.h>

struct transfer;

/* A view without holes. The origin is -1 if a rank's record is not inline, or the views differ. */
struct inline_record {
    int64_t origin, etype_size;
};

/* The space that the prefix sum's own record takes in a mailbox, before the inline bytes. */
enum { INLINE_RECORD_OFFSET = 24 };

/* Just before the prefix sum. */
struct inline_record inline_record_submit(const struct transfer *transfer, int64_t origin,
                                          int64_t etype_size);
void inline_record_combine(struct inline_record *lower, const struct inline_record *higher);

/* Just after it: all ranks mark their transfers for inline_record_write, or none does. */
void inline_record_adopt(struct transfer *transfer, const struct inline_record *all,
                         int64_t first_etype, int64_t etypes);

/* Collective. */
void inline_record_write(struct transfer *transfer);

#endif
