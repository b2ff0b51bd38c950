/* table.c - grant a lock's ranges in FIFO order. */
#include "adio/lock/table.h"
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"

static void push_entry(struct lock_entry **list, struct lock_entry *entry)
{
    entry->next = *list;
    *list = entry;
}

void lock_table_add(struct lock_table *table, int rank, struct lock_range range)
{
    struct lock_entry *entry = &table->entries[rank];
    *entry = (struct lock_entry){.interval = {range.low, range.high, ++table->added_count},
                                 .ahead_limit = range.ahead_limit,
                                 .is_exclusive = range.is_exclusive};
    interval_tree_insert(&table->trees[range.is_exclusive], &entry->interval);
    push_entry(&table->candidates, entry);
}

void lock_table_remove(struct lock_table *table, int rank)
{
    struct lock_entry *entry = &table->entries[rank];
    ASSERT(entry->is_granted);
    interval_tree_remove(&table->trees[entry->is_exclusive], &entry->interval);
    entry->is_granted = false;
    table->granted_count--;
    for (struct lock_entry *waiter; (waiter = entry->waiters);) {
        entry->waiters = waiter->next;
        push_entry(&table->candidates, waiter);
    }
}

/* Later entries also limit the extension, since some of them may be granted already. */
static void extend_entry(struct lock_table *table, struct lock_entry *entry)
{
    struct interval *interval = &entry->interval;
    int64_t high = entry->ahead_limit;
    interval_tree_remove(&table->trees[entry->is_exclusive], interval);
    for (int index = !entry->is_exclusive; index < 2; index++) {
        const struct interval *other =
            interval_tree_find_lowest(&table->trees[index], interval->low, high);
        high = other ? other->low : high;
    }
    interval->high = max64(interval->high, high);
    interval_tree_insert(&table->trees[entry->is_exclusive], interval);
}

int lock_table_grant_next(struct lock_table *table)
{
    for (struct lock_entry *entry; (entry = table->candidates);) {
        struct interval *blocker = NULL;
        table->candidates = entry->next;
        for (int index = !entry->is_exclusive; index < 2; index++)
            interval_tree_find_predecessor(&table->trees[index], &entry->interval, &blocker);
        if (blocker) {
            push_entry(&((struct lock_entry *)blocker)->waiters, entry);
            continue;
        }
        if (entry->ahead_limit > entry->interval.high)
            extend_entry(table, entry);
        entry->is_granted = true;
        table->granted_count++;
        return (int)(entry - table->entries);
    }
    return -1;
}
