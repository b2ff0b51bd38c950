/* interval_tree.h - numbered intervals in a treap, ordered by `low`. It allocates nothing. */
#ifndef ADIO_INTERVAL_TREE_H
#define ADIO_INTERVAL_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct interval {
    int64_t low, high;
    uint64_t sequence_number; /* unique in its tree */

    struct interval *children[2];
    int64_t max_high; /* these three are of its subtree */
    uint64_t min_sequence_number, max_sequence_number;
};

/* Starts zeroed. */
struct interval_tree {
    struct interval *root;
    uint64_t visit_count; /* nodes that all operations have visited, for tests */
};

void interval_tree_insert(struct interval_tree *tree, struct interval *interval);
void interval_tree_remove(struct interval_tree *tree, const struct interval *interval);

/* Of the intervals that overlap [low, high), returns the one that starts first, or NULL. */
struct interval *interval_tree_find_lowest(struct interval_tree *tree, int64_t low, int64_t high);

/*
 * Finds the interval with the highest sequence number below `query`'s that overlaps it. Stores it
 * in *result, unless that already points to one with a higher number.
 */
void interval_tree_find_predecessor(struct interval_tree *tree, const struct interval *query,
                                    struct interval **result);

#endif
