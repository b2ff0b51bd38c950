/* datatype_typemap.c - operations on typemaps. No padding is added: files have no alignment. */
#include "mpi-io/datatype_typemap.h"
#include <errno.h>

struct typemap typemap_retain(const struct typemap *typemap)
{
    layout_retain(typemap->layout);
    signature_retain(typemap->series.signature);
    return *typemap;
}

void typemap_release(struct typemap *typemap)
{
    layout_release(typemap->layout);
    signature_release(typemap->series.signature);
    *typemap = (struct typemap){0};
}

int typemap_create_bytes(int64_t size, const struct element *element, struct typemap *result)
{
    enum bound_kind kind = size > 0 ? BOUND_DATA : BOUND_NONE;
    *result = (struct typemap){.lower = {kind, 0}, .upper = {kind, size}};

    int errnum = layout_create_bytes(size, &result->layout);
    if (!errnum && element) {
        result->series.count = 1;
        errnum = signature_create_for_element(element, &result->series.signature);
    }
    if (errnum)
        typemap_release(result);
    return errnum;
}

int typemap_resize(struct typemap *typemap, int64_t lower, int64_t extent)
{
    typemap->lower = typemap->upper = (struct bound){BOUND_MARKER, lower};
    if (!__builtin_add_overflow(lower, extent, &typemap->upper.offset))
        return 0;
    typemap_release(typemap);
    return EOVERFLOW;
}

void typemap_begin(struct typemap_builder *builder, size_t capacity, int64_t *storage)
{
    *builder = (struct typemap_builder){0};
    layout_begin(&builder->layout, capacity, storage);
}

/* Extends *bound to include `child`, displaced by `shift`. Returns false on overflow. */
static bool extend_bound(struct bound *bound, struct bound child, int64_t shift, bool upwards)
{
    if (child.kind == BOUND_NONE || child.kind < bound->kind)
        return true;
    if (__builtin_add_overflow(child.offset, shift, &child.offset))
        return false;
    if (child.kind > bound->kind ||
        (upwards ? child.offset > bound->offset : child.offset < bound->offset))
        *bound = child;
    return true;
}

void typemap_add(struct typemap_builder *builder, const struct typemap *child, int64_t offset,
                 int64_t count, int64_t stride)
{
    int64_t last;
    if (count <= 0)
        return;
    if (__builtin_mul_overflow(count - 1, stride, &last) ||
        __builtin_add_overflow(last, offset, &last) ||
        !extend_bound(&builder->lower, child->lower, stride < 0 ? last : offset, false) ||
        !extend_bound(&builder->upper, child->upper, stride < 0 ? offset : last, true))
        builder->errnum = EOVERFLOW;
    layout_add(&builder->layout, child->layout, offset, count, stride);
    if (child->series.signature)
        series_add(&builder->series, child->series, count);
}

int typemap_finish(struct typemap_builder *builder, struct typemap *result)
{
    int64_t extent;
    *result = (struct typemap){.lower = builder->lower, .upper = builder->upper};

    int layout_failure = layout_finish(&builder->layout, &result->layout);
    int series_failure = series_finish(&builder->series, &result->series);
    int errnum = layout_failure ? layout_failure : series_failure;
    if (!errnum && __builtin_sub_overflow(result->upper.offset, result->lower.offset, &extent))
        errnum = EOVERFLOW;
    if (builder->errnum)
        errnum = builder->errnum;
    if (errnum)
        typemap_release(result);
    return errnum;
}

int typemap_repeat(struct typemap *typemap, int64_t count, int64_t stride)
{
    struct typemap_builder builder;
    if (count == 1)
        return 0;

    struct typemap child = *typemap;
    typemap_begin(&builder, 1, NULL);
    typemap_add(&builder, &child, 0, count, stride);
    int errnum = typemap_finish(&builder, typemap);
    typemap_release(&child);
    return errnum;
}
