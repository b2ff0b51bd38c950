/*
 * datatype_decode.c - decode a datatype handle into its typemap, one constructor at a time.
 *
 * A displacement in extents scales with the representation; one in bytes does not. In the native
 * representation every type's bounds are queried from the MPI library, because libraries differ on
 * padding and on empty blocks.
 *
 * A constructor takes a few hundred bytes, and an entry of a list 16 to 32. Open MPI hides that
 * struct fields share a type, so there each field is decoded.
 */
#include "mpi-io/datatype_decode.h"
#include "mpi-io/datarep.h"
#include "mpi-io/datatype_cache.h"
#include "mpi-io/datatype_predefined.h"
#include <errno.h>

struct decoder {
    const struct datarep *datarep;
    enum cache_policy policy;
    struct error *error;
    int depth;         /* of the constructor being decoded */
    int max_depth;     /* the maximum depth of its children */
    int64_t arguments; /* of all constructors so far */
};

/* Functions here return an errno value, or ERROR_ALREADY_SET if they have set decoder->error. */
enum { ERROR_ALREADY_SET = -1, ERROR_TOO_DEEP = ELOOP };

static int decode_type(struct decoder *decoder, MPI_Datatype type, struct typemap *typemap);

static int64_t read_count(struct contents *contents)
{
    return int_array_get(contents_read_counts(contents, 1), 0);
}

static int64_t read_address(struct contents *contents)
{
    return int_array_get(contents_read_addresses(contents, 1), 0);
}

static int fail_with_overflow(struct typemap *typemap)
{
    typemap_release(typemap);
    return EOVERFLOW;
}

/* Each of these turns the typemap of a constructor's one child into that of the new type. */

static int apply_vector(struct contents *contents, bool in_bytes, struct typemap *typemap)
{
    int64_t extent = typemap_get_extent(typemap);
    int64_t count = read_count(contents);
    int64_t length = read_count(contents);
    int64_t stride = in_bytes ? read_address(contents) : read_count(contents);

    if (count > 1 && !in_bytes && __builtin_mul_overflow(stride, extent, &stride))
        return fail_with_overflow(typemap);
    int errnum = typemap_repeat(typemap, count > 0 ? length : 0, extent);
    return errnum ? errnum : typemap_repeat(typemap, count, stride);
}

/* A long list's offsets overwrite the constructor's arguments, which halves the peak memory. */
static void begin_list(struct typemap_builder *builder, struct contents *contents, int64_t count)
{
    typemap_begin(builder, (size_t)count, contents->wide);
    contents->wide = NULL;
}

static int apply_indexed(struct contents *contents, bool in_bytes, bool one_length,
                         struct typemap *typemap)
{
    struct typemap child = *typemap;
    struct typemap_builder builder;
    int64_t extent = typemap_get_extent(&child);
    int64_t count = read_count(contents);
    struct int_array lengths = contents_read_counts(contents, one_length ? 1 : count);
    int64_t length = one_length ? int_array_get(lengths, 0) : 0;
    struct int_array displacements =
        in_bytes ? contents_read_addresses(contents, count) : contents_read_counts(contents, count);

    begin_list(&builder, contents, count);
    for (int64_t i = 0; i < count && !builder.layout.errnum; i++) {
        int64_t offset = int_array_get(displacements, i);
        length = one_length ? length : int_array_get(lengths, i);
        if (length > 0 && !in_bytes && __builtin_mul_overflow(offset, extent, &offset))
            builder.errnum = EOVERFLOW;
        typemap_add(&builder, &child, offset, length, extent);
    }
    int errnum = typemap_finish(&builder, typemap);
    typemap_release(&child);
    return errnum;
}

/* Selects `length` of a dimension's `size` indices from `start` on, repeated every `period`. */
struct selection {
    int64_t size, start, length, period;
};

/* Adds one dimension: the typemap's extent grows from one index to all `s.size` indices. */
static int apply_dimension(struct selection s, struct typemap *typemap)
{
    int64_t step = typemap_get_extent(typemap);
    int64_t extent;
    if (__builtin_mul_overflow(step, s.size, &extent))
        return fail_with_overflow(typemap);

    int64_t rest = s.length > 0 && s.start < s.size ? s.size - s.start : 0;
    int64_t whole = rest > 0 && rest >= s.length ? (rest - s.length) / s.period + 1 : 0;
    int64_t remainder = rest > 0 && whole <= (rest - 1) / s.period ? rest - whole * s.period : 0;
    struct typemap child = *typemap;
    struct typemap block = typemap_retain(&child);
    struct typemap_builder builder;
    int errnum = typemap_repeat(&block, whole > 0 ? s.length : 0, step);

    *typemap = (struct typemap){0};
    if (!errnum) {
        typemap_begin(&builder, remainder > 0 ? 2 : 1, NULL);
        if (whole > 0)
            typemap_add(&builder, &block, s.start * step, whole, whole > 1 ? s.period * step : 0);
        if (remainder > 0)
            typemap_add(&builder, &child, (s.size - remainder) * step, remainder, step);
        errnum = typemap_finish(&builder, typemap);
    }
    typemap_release(&block);
    typemap_release(&child);
    return errnum ? errnum : typemap_resize(typemap, 0, extent);
}

/* Returns the dimension at `position` in order of increasing stride. */
static int get_dimension(int order, int dimensions, int position)
{
    return order == MPI_ORDER_C ? dimensions - 1 - position : position;
}

static int apply_subarray(struct contents *contents, struct typemap *typemap)
{
    int dimensions = *contents_read_integers(contents, 1);
    struct int_array sizes = contents_read_counts(contents, dimensions);
    struct int_array lengths = contents_read_counts(contents, dimensions);
    struct int_array starts = contents_read_counts(contents, dimensions);
    int order = *contents_read_integers(contents, 1);
    int errnum = 0;

    for (int i = 0; i < dimensions && !errnum; i++) {
        int d = get_dimension(order, dimensions, i);
        errnum =
            apply_dimension((struct selection){int_array_get(sizes, d), int_array_get(starts, d),
                                               int_array_get(lengths, d), INT64_MAX},
                            typemap);
    }
    return errnum;
}

/* Expresses any distribution as a block-cyclic one. */
static struct selection get_selection(int64_t size, int distribution, int argument, int processes,
                                      int coordinate)
{
    struct selection s = {.size = size, .length = argument};
    if (distribution == MPI_DISTRIBUTE_NONE ||
        (distribution == MPI_DISTRIBUTE_BLOCK && argument == MPI_DISTRIBUTE_DFLT_DARG))
        s.length = size / processes + (size % processes != 0);
    else if (argument == MPI_DISTRIBUTE_DFLT_DARG)
        s.length = 1;
    if (__builtin_mul_overflow(s.length, coordinate, &s.start))
        s.start = size;
    if (__builtin_mul_overflow(s.length, processes, &s.period))
        s.period = INT64_MAX;
    return s;
}

static int apply_darray(struct contents *contents, struct typemap *typemap)
{
    const int *head = contents_read_integers(contents, 3);
    int rank = head[1];
    int dimensions = head[2];
    struct int_array sizes = contents_read_counts(contents, dimensions);
    const int *distributions = contents_read_integers(contents, dimensions);
    const int *arguments = contents_read_integers(contents, dimensions);
    const int *processes = contents_read_integers(contents, dimensions);
    int order = *contents_read_integers(contents, 1);
    int errnum = 0;

    for (int i = 0; i < dimensions && !errnum; i++) {
        int d = get_dimension(order, dimensions, i);
        int coordinate = rank; /* the process grid is row-major in either order */
        for (int later = dimensions - 1; later > d; later--)
            coordinate /= processes[later];
        /*
         * An undistributed dimension should have one process. With more, MPI libraries use a block
         * distribution in C order, and replicate the dimension in Fortran order.
         */
        bool whole = distributions[d] == MPI_DISTRIBUTE_NONE && order == MPI_ORDER_FORTRAN;
        int process_count = whole ? 1 : processes[d];
        errnum =
            apply_dimension(get_selection(int_array_get(sizes, d), distributions[d], arguments[d],
                                          process_count, coordinate % process_count),
                            typemap);
    }
    return errnum;
}

static int apply_resized(struct contents *contents, struct typemap *typemap)
{
    struct int_array bounds = contents_read_addresses(contents, 2);
    return typemap_resize(typemap, int_array_get(bounds, 0), int_array_get(bounds, 1));
}

/* Not inlined, so that its locals do not enlarge each stack frame of the recursive decoder. */
__attribute__((noinline)) static int apply_combiner(int combiner, struct contents *contents,
                                                    struct typemap *typemap)
{
    switch (combiner) {
    case MPI_COMBINER_DUP:
        return 0;
    case MPI_COMBINER_CONTIGUOUS:
        return typemap_repeat(typemap, read_count(contents), typemap_get_extent(typemap));
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return apply_vector(contents, combiner == MPI_COMBINER_HVECTOR, typemap);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
        return apply_indexed(contents, combiner == MPI_COMBINER_HINDEXED, false, typemap);
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        return apply_indexed(contents, combiner == MPI_COMBINER_HINDEXED_BLOCK, true, typemap);
    case MPI_COMBINER_SUBARRAY:
        return apply_subarray(contents, typemap);
    case MPI_COMBINER_DARRAY:
        return apply_darray(contents, typemap);
    case MPI_COMBINER_RESIZED:
        return apply_resized(contents, typemap);
    default:
        typemap_release(typemap);
        return EINVAL;
    }
}

/* Replaces one struct field's typemap by the next's. Fields of equal types share one layout. */
static int decode_field(struct decoder *decoder, MPI_Datatype type, struct typemap *field)
{
    struct typemap previous = *field;
    int errnum = decode_type(decoder, type, field);

    if (MPI_LIBRARY_COPIES_CHILDREN && !errnum && layout_matches(previous.layout, field->layout)) {
        layout_release(field->layout);
        field->layout = layout_retain(previous.layout);
    }
    typemap_release(&previous);
    return errnum;
}

static int decode_struct(struct decoder *decoder, struct contents *contents,
                         struct typemap *typemap)
{
    struct typemap_builder builder;
    struct typemap field = {0};
    MPI_Datatype decoded = MPI_DATATYPE_NULL;
    int64_t count = read_count(contents);
    struct int_array lengths = contents_read_counts(contents, count);
    struct int_array offsets = contents_read_addresses(contents, count);

    begin_list(&builder, contents, count);
    for (int64_t i = 0; i < count && !builder.errnum && !builder.layout.errnum; i++) {
        int64_t length = int_array_get(lengths, i);
        if (length > 0 && contents->types[i] != decoded) {
            decoded = contents->types[i];
            builder.errnum = decode_field(decoder, decoded, &field);
        }
        if (!builder.errnum)
            typemap_add(&builder, &field, int_array_get(offsets, i), length,
                        typemap_get_extent(&field));
    }
    typemap_release(&field);
    return typemap_finish(&builder, typemap);
}

bool datatype_is_predefined(MPI_Datatype type)
{
    struct envelope envelope;
    return typemap_cache_find_named(type, datarep_get_native()) ||
           !mpi_library_get_type_envelope(type, &envelope) || envelope_is_predefined(&envelope);
}

static int decode_derived(struct decoder *decoder, MPI_Datatype type,
                          const struct envelope *envelope, struct typemap *typemap)
{
    struct contents contents;
    int errnum = mpi_library_get_type_contents(type, envelope, &contents);
    if (errnum)
        return errnum;

    if (envelope->combiner == MPI_COMBINER_STRUCT)
        errnum = decode_struct(decoder, &contents, typemap);
    else if (contents.type_count != 1)
        errnum = EINVAL;
    else if ((errnum = decode_type(decoder, contents.types[0], typemap)) == 0)
        errnum = apply_combiner(envelope->combiner, &contents, typemap);

    for (int64_t i = 0; i < contents.type_count; i++)
        if (!datatype_is_predefined(contents.types[i]))
            PMPI_Type_free(&contents.types[i]);
    contents_free(&contents);
    return errnum;
}

static int query_bounds(MPI_Datatype type, struct typemap *typemap)
{
    MPI_Count lower = 0;
    MPI_Count extent = 0;
    PMPI_Type_get_extent_x(type, &lower, &extent);
    return typemap_resize(typemap, lower, extent);
}

static int decode_uncached(struct decoder *decoder, MPI_Datatype type,
                           const struct envelope *envelope, struct typemap *typemap)
{
    int errnum;
    if (envelope_is_predefined(envelope)) {
        if (typemap_create_predefined(type, envelope, decoder->datarep, typemap, decoder->error) !=
            MPI_SUCCESS)
            return ERROR_ALREADY_SET;
    } else {
        int outer_max_depth = decoder->max_depth;
        if (decoder->depth == DATATYPE_DEPTH_LIMIT)
            return ERROR_TOO_DEEP;
        decoder->max_depth = ++decoder->depth;
        decoder->arguments +=
            envelope->integers + envelope->addresses + envelope->large_counts + envelope->types;
        errnum = decode_derived(decoder, type, envelope, typemap);
        decoder->depth--;
        if (errnum)
            return errnum;
        typemap->depth = decoder->max_depth - decoder->depth;
        decoder->max_depth = outer_max_depth;
    }
    return decoder->datarep->kind == DATAREP_NATIVE ? query_bounds(type, typemap) : 0;
}

static int find_or_decode(struct decoder *decoder, MPI_Datatype type, struct typemap *typemap)
{
    enum { MAX_UNCACHED_ARGUMENTS = 32 };
    bool is_original = decoder->depth == 0 || !MPI_LIBRARY_COPIES_CHILDREN;
    const struct typemap *cached = typemap_cache_find_named(type, decoder->datarep);
    struct envelope envelope;

    if (!cached && is_original)
        cached = typemap_cache_find_derived(type, decoder->datarep);
    if (cached) {
        *typemap = typemap_retain(cached);
        return 0;
    }
    if (!mpi_library_get_type_envelope(type, &envelope))
        return EINVAL;

    int errnum = decode_uncached(decoder, type, &envelope, typemap);
    bool should_cache =
        decoder->policy == CACHE_ALL_TYPES || decoder->arguments > MAX_UNCACHED_ARGUMENTS;
    if (!errnum && envelope.combiner == MPI_COMBINER_NAMED)
        typemap_cache_add_named(type, decoder->datarep, typemap);
    else if (!errnum && is_original && should_cache && !envelope_is_predefined(&envelope))
        typemap_cache_add_derived(type, decoder->datarep, typemap);
    return errnum;
}

static int decode_type(struct decoder *decoder, MPI_Datatype type, struct typemap *typemap)
{
    *typemap = (struct typemap){0};
    int errnum = find_or_decode(decoder, type, typemap);
    if (errnum)
        return errnum;
    if (decoder->depth + typemap->depth > decoder->max_depth)
        decoder->max_depth = decoder->depth + typemap->depth;
    if (decoder->max_depth <= DATATYPE_DEPTH_LIMIT)
        return 0;
    typemap_release(typemap);
    return ERROR_TOO_DEEP;
}

int datatype_decode(MPI_Datatype type, const char *parameter, const struct datarep *datarep,
                    enum cache_policy policy, struct typemap *typemap, struct error *error)
{
    struct decoder decoder = {.datarep = datarep, .policy = policy, .error = error};
    switch (decode_type(&decoder, type, typemap)) {
    case 0:
        return MPI_SUCCESS;
    case ERROR_ALREADY_SET:
        return error->class;
    case ENOMEM:
        return error_no_memory(error);
    case EOVERFLOW:
        return error_set(error, MPI_ERR_TYPE, "size or extent of %s overflows 64 bits", parameter);
    case ERROR_TOO_DEEP:
        return error_set(error, MPI_ERR_TYPE, "%s is nested more than %d constructors deep",
                         parameter, DATATYPE_DEPTH_LIMIT);
    default:
        return error_set(error, MPI_ERR_TYPE, "MPI_Type_get_contents failed for %s", parameter);
    }
}
