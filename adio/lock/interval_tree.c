/* interval_tree.c - numbered intervals in a treap, whose priorities are hashes of the numbers. */
#include "adio/lock/interval_tree.h"
#include "adio/base/arithmetic.h"
#include <stddef.h>

enum { LEFT, RIGHT };

static uint64_t get_priority(const struct interval *node)
{
    uint64_t hash = node->sequence_number * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9U;
}

/* Returns the child of `node` under which `interval` belongs. */
static int get_side(const struct interval *node, const struct interval *interval)
{
    return interval->low == node->low ? interval->sequence_number > node->sequence_number
                                      : interval->low > node->low;
}

static struct interval *update_node(struct interval_tree *tree, struct interval *node)
{
    tree->visit_count++;
    node->max_high = node->high;
    node->min_sequence_number = node->max_sequence_number = node->sequence_number;
    for (int side = LEFT; side <= RIGHT; side++) {
        const struct interval *child = node->children[side];
        if (!child)
            continue;
        node->max_high = max64(node->max_high, child->max_high);
        if (child->min_sequence_number < node->min_sequence_number)
            node->min_sequence_number = child->min_sequence_number;
        if (child->max_sequence_number > node->max_sequence_number)
            node->max_sequence_number = child->max_sequence_number;
    }
    return node;
}

/* These three return the subtree's new root. */
static struct interval *insert_node(struct interval_tree *tree, struct interval *node,
                                    struct interval *interval)
{
    if (!node)
        return update_node(tree, interval);
    int side = get_side(node, interval);
    struct interval *child = insert_node(tree, node->children[side], interval);
    node->children[side] = child;
    if (get_priority(child) <= get_priority(node))
        return update_node(tree, node);
    node->children[side] = child->children[!side];
    child->children[!side] = update_node(tree, node);
    return update_node(tree, child);
}

static struct interval *merge_subtrees(struct interval_tree *tree, struct interval *left,
                                       struct interval *right)
{
    if (!left || !right)
        return left ? left : right;
    if (get_priority(left) > get_priority(right)) {
        left->children[RIGHT] = merge_subtrees(tree, left->children[RIGHT], right);
        return update_node(tree, left);
    }
    right->children[LEFT] = merge_subtrees(tree, left, right->children[LEFT]);
    return update_node(tree, right);
}

static struct interval *remove_node(struct interval_tree *tree, struct interval *node,
                                    const struct interval *interval)
{
    if (node == interval)
        return merge_subtrees(tree, node->children[LEFT], node->children[RIGHT]);
    int side = get_side(node, interval);
    node->children[side] = remove_node(tree, node->children[side], interval);
    return update_node(tree, node);
}

void interval_tree_insert(struct interval_tree *tree, struct interval *interval)
{
    interval->children[LEFT] = interval->children[RIGHT] = NULL;
    tree->root = insert_node(tree, tree->root, interval);
}

void interval_tree_remove(struct interval_tree *tree, const struct interval *interval)
{
    tree->root = remove_node(tree, tree->root, interval);
}

/* Only the first interval that ends after `low` can be the result. */
struct interval *interval_tree_find_lowest(struct interval_tree *tree, int64_t low, int64_t high)
{
    for (struct interval *node = tree->root; node; tree->visit_count++) {
        bool is_left = node->children[LEFT] && node->children[LEFT]->max_high > low;
        if (!is_left && node->high > low)
            return node->low < high ? node : NULL;
        node = node->children[is_left ? LEFT : RIGHT];
    }
    return NULL;
}

/* The right subtree goes first, since among equal intervals it has the higher numbers. */
static void search_subtree(struct interval_tree *tree, struct interval *node,
                           const struct interval *query, struct interval **result)
{
    for (; node && node->max_high > query->low &&
           node->min_sequence_number < query->sequence_number &&
           (!*result || node->max_sequence_number > (*result)->sequence_number);
         node = node->children[LEFT]) {
        tree->visit_count++;
        if (node->low >= query->high)
            continue;
        search_subtree(tree, node->children[RIGHT], query, result);
        if (node->high > query->low && node->sequence_number < query->sequence_number &&
            (!*result || node->sequence_number > (*result)->sequence_number))
            *result = node;
    }
}

void interval_tree_find_predecessor(struct interval_tree *tree, const struct interval *query,
                                    struct interval **result)
{
    search_subtree(tree, tree->root, query, result);
}
