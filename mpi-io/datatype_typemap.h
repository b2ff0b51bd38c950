/*
 * datatype_typemap.h - a datatype's layout in one data representation, and the operations that
 * build it. Errors are ENOMEM and EOVERFLOW; on failure the result is zeroed.
 */
#ifndef MPIIO_DATATYPE_TYPEMAP_H
#define MPIIO_DATATYPE_TYPEMAP_H

#include "adio/datarep/signature.h"
#include "adio/layout/build.h"

/* A marker (from MPI_Type_create_resized) overrides the data's bounds in every derived type. */
enum bound_kind { BOUND_NONE, BOUND_DATA, BOUND_MARKER };

struct bound {
    enum bound_kind kind;
    int64_t offset;
};

/* Holds a reference to its layout and to its signature. */
struct typemap {
    struct layout *layout;
    struct series series; /* empty in the native representation */
    struct bound lower, upper;
    int depth; /* nesting depth of its constructors */
};

static inline int64_t typemap_get_extent(const struct typemap *typemap)
{
    return typemap->upper.offset - typemap->lower.offset;
}

struct typemap typemap_retain(const struct typemap *typemap);
void typemap_release(struct typemap *typemap); /* accepts a zeroed one; zeroes it */

/* `size` bytes at offset 0, which are one `element` unless that is NULL. */
int typemap_create_bytes(int64_t size, const struct element *element, struct typemap *result);

/* Sets both bounds, as MPI_Type_create_resized does. */
int typemap_resize(struct typemap *typemap, int64_t lower, int64_t extent);

/* Replaces a typemap by `count` copies of it, at offsets 0, stride, 2 * stride and so on. */
int typemap_repeat(struct typemap *typemap, int64_t count, int64_t stride);

/* Builds a typemap block by block, with the rules of layout_begin, layout_add and layout_finish. */
struct typemap_builder {
    struct layout_builder layout;
    struct series_builder series;
    struct bound lower, upper;
    int errnum;
};

void typemap_begin(struct typemap_builder *builder, size_t capacity, int64_t *storage);
void typemap_add(struct typemap_builder *builder, const struct typemap *child, int64_t offset,
                 int64_t count, int64_t stride);
int typemap_finish(struct typemap_builder *builder, struct typemap *result);

#endif
