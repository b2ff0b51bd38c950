/*
 * table.h - the lock server's table of the ranges that ranks hold or wait for.
 *
 * An entry waits only for earlier ones that it conflicts with, so none starves. It is examined when
 * it is added, and again when the latest of those is removed.
 */
#ifndef ADIO_LOCK_TABLE_H
#define ADIO_LOCK_TABLE_H

#include "adio/lock/interval_tree.h"

/* [low, high), and as much of [high, ahead_limit) as conflicts with no other entry. */
struct lock_range {
    int64_t low, high, ahead_limit;
    bool is_exclusive;
};

#define WHOLE_FILE_RANGE(is_exclusive) ((struct lock_range){0, INT64_MAX, INT64_MAX, is_exclusive})

struct lock_entry {
    struct interval interval;
    int64_t ahead_limit;
    bool is_exclusive, is_granted;
    struct lock_entry *waiters; /* that this entry blocks */
    struct lock_entry *next;    /* among another entry's waiters, or the table's candidates */
};

/* Starts zeroed, except for `entries`, which has a zeroed element for each rank. */
struct lock_table {
    struct lock_entry *entries;
    struct interval_tree trees[2]; /* indexed by is_exclusive */
    struct lock_entry *candidates; /* waiting entries that are yet to be examined */
    uint64_t added_count;
    int granted_count;
};

/* A rank adds one range, and removes it once it is granted. */
void lock_table_add(struct lock_table *table, int rank, struct lock_range range);
void lock_table_remove(struct lock_table *table, int rank);

/* Grants an entry and returns its rank, or -1 if all must wait. It may raise interval.high. */
int lock_table_grant_next(struct lock_table *table);

#endif
