/*
 * signature.h - the sequence of a datatype's basic items, without their displacements.
 *
 * A layout turns a buffer into packed bytes; a signature gives the types of those bytes, for
 * conversion. It is a tree of repeats as small as the type's description, and reference-counted
 * like a layout. Errors are ENOMEM, EOVERFLOW and those of element_convert.
 */
#ifndef ADIO_SIGNATURE_H
#define ADIO_SIGNATURE_H

#include "adio/datarep/element.h"

struct signature;

/* The size of a range of whole items, or the position of an item boundary. */
struct item_totals {
    int64_t items;
    int64_t memory; /* bytes when packed */
    int64_t file;
};

/* Properties of all items of a signature. */
struct signature_traits {
    int64_t max_item_size; /* in the file */
    bool same_sizes;       /* in memory and in the file */
    bool unchanged;        /* by conversion */
};

/* `count` repeats of a signature. It is NULL if there are no items. */
struct series {
    struct signature *signature;
    int64_t count;
};

int signature_create_for_element(const struct element *element, struct signature **result);
struct signature *signature_retain(struct signature *signature); /* these two accept NULL */
void signature_release(struct signature *signature);

const struct item_totals *signature_get_totals(const struct signature *signature);
const struct signature_traits *signature_get_traits(const struct signature *signature);

/* Concatenates series. Must be zero-initialized. */
struct series_builder {
    struct series last;         /* which may still grow */
    struct signature *sequence; /* those before it, if any */
    size_t capacity;
    int errnum; /* the first error; later calls do nothing */
};

void series_add(struct series_builder *builder, struct series series, int64_t times);
/* Must follow series_add, even after a failure. The caller releases result->signature. */
int series_finish(struct series_builder *builder, struct series *result);

/* The item boundaries at or below, and at or above, byte `file` of a signature that repeats. */
struct item_totals signature_round_down(const struct signature *signature, int64_t file);
struct item_totals signature_round_up(const struct signature *signature, int64_t file);

/* Converts the items between two boundaries, from or to packed bytes that start at the first. */
int signature_convert(const struct signature *signature, enum conversion_direction direction,
                      int64_t file_start, int64_t file_end, char *memory, char *file,
                      enum copy_mode mode);

#endif
