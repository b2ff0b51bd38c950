/*
 * shared_pointer.h - the file pointer that all ranks share, counted in etypes. It is a base plus a
 * sum, so that ordered access needs no lock.
 */
#ifndef ADIO_SHARED_POINTER_H
#define ADIO_SHARED_POINTER_H

#include "adio/collective/inline_record.h"
#include "adio/file/file.h"

/* Local: returns the position, and advances the pointer by `amount`, which may be 0. */
int shared_pointer_advance(struct adio_file *file, int64_t amount, int64_t *old_position,
                           struct error *error);

/* After the blocking transfer at that position. Its round trips are not idle time. */
void shared_pointer_end_transfer(struct adio_file *file, int64_t size);

/* Local: undoes a shared_pointer_advance, unless some call has moved the pointer since. */
void shared_pointer_undo_advance(struct adio_file *file, int64_t old_position, int64_t amount);

/*
 * Collective: the position after every rank's earlier calls. Pass
 * shared_pointer_get_local_sum as the `sum` of a reduction, and its result to these two.
 */
int64_t shared_pointer_get_local_sum(const struct adio_file *file);
int64_t shared_pointer_get_position(const struct adio_file *file, int64_t sum);
void shared_pointer_set(struct adio_file *file, int64_t sum, int64_t position);

struct prefix_sum {
    int64_t amount;                     /* input: this rank's */
    struct inline_record inline_record; /* input: this rank's; output: all ranks' */
    int64_t start, local_start, total;  /* output: rank 0's and this rank's position; all amounts */
};

/* Collective: each rank gets the next `amount` etypes, in rank order, and the pointer advances. */
int shared_pointer_prefix_sum(struct adio_file *file, struct prefix_sum *sum, struct error *error);

/* Collective: undoes a prefix sum, unless some rank's later call has moved the pointer since. */
void shared_pointer_undo_prefix_sum(struct adio_file *file, int64_t start, int64_t total);

#endif
