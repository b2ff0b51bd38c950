/* datatype_predefined.c - the predefined types, in each data representation. */
#include "mpi-io/datatype_predefined.h"
#include "mpi-io/datarep.h"
#include <float.h>
#include <string.h>

enum family { UNKNOWN, BITS, SIGNED, UNSIGNED, LOGICAL, LONG_DOUBLE };

/* An item in external32: `parts` values of `size` bytes each. */
struct external {
    enum family family;
    int size, parts;
};

/* The standard's table of external32 sizes. A type that an MPI lacks is null, or undefined. */
static const struct {
    MPI_Datatype type;
    struct external external;
} basic_types[] = {
    {MPI_BYTE, {BITS, 1, 1}},
    {MPI_PACKED, {BITS, 1, 1}},
    {MPI_CHAR, {BITS, 1, 1}},
    {MPI_SIGNED_CHAR, {BITS, 1, 1}},
    {MPI_UNSIGNED_CHAR, {BITS, 1, 1}},
    {MPI_CHARACTER, {BITS, 1, 1}},
    {MPI_WCHAR, {UNSIGNED, 2, 1}},
    {MPI_SHORT, {SIGNED, 2, 1}},
    {MPI_UNSIGNED_SHORT, {UNSIGNED, 2, 1}},
    {MPI_INT, {SIGNED, 4, 1}},
    {MPI_UNSIGNED, {UNSIGNED, 4, 1}},
    {MPI_LONG, {SIGNED, 4, 1}},
    {MPI_UNSIGNED_LONG, {UNSIGNED, 4, 1}},
    {MPI_LONG_LONG_INT, {SIGNED, 8, 1}},
    {MPI_UNSIGNED_LONG_LONG, {UNSIGNED, 8, 1}},
    {MPI_INT8_T, {SIGNED, 1, 1}},
    {MPI_INT16_T, {SIGNED, 2, 1}},
    {MPI_INT32_T, {SIGNED, 4, 1}},
    {MPI_INT64_T, {SIGNED, 8, 1}},
    {MPI_UINT8_T, {UNSIGNED, 1, 1}},
    {MPI_UINT16_T, {UNSIGNED, 2, 1}},
    {MPI_UINT32_T, {UNSIGNED, 4, 1}},
    {MPI_UINT64_T, {UNSIGNED, 8, 1}},
    {MPI_AINT, {SIGNED, 8, 1}},
    {MPI_OFFSET, {SIGNED, 8, 1}},
    {MPI_COUNT, {SIGNED, 8, 1}},
    {MPI_INTEGER, {SIGNED, 4, 1}},
    {MPI_C_BOOL, {LOGICAL, 1, 1}},
    {MPI_CXX_BOOL, {LOGICAL, 1, 1}},
    {MPI_LOGICAL, {LOGICAL, 4, 1}},
    {MPI_FLOAT, {BITS, 4, 1}},
    {MPI_DOUBLE, {BITS, 8, 1}},
    {MPI_LONG_DOUBLE, {LONG_DOUBLE, 16, 1}},
    {MPI_REAL, {BITS, 4, 1}},
    {MPI_DOUBLE_PRECISION, {BITS, 8, 1}},
    {MPI_C_FLOAT_COMPLEX, {BITS, 4, 2}},
    {MPI_C_COMPLEX, {BITS, 4, 2}},
    {MPI_C_DOUBLE_COMPLEX, {BITS, 8, 2}},
    {MPI_C_LONG_DOUBLE_COMPLEX, {LONG_DOUBLE, 16, 2}},
    {MPI_CXX_FLOAT_COMPLEX, {BITS, 4, 2}},
    {MPI_CXX_DOUBLE_COMPLEX, {BITS, 8, 2}},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, {LONG_DOUBLE, 16, 2}},
    {MPI_COMPLEX, {BITS, 4, 2}},
    {MPI_DOUBLE_COMPLEX, {BITS, 8, 2}},
#ifdef MPI_INTEGER1
    {MPI_INTEGER1, {SIGNED, 1, 1}},
#endif
#ifdef MPI_INTEGER2
    {MPI_INTEGER2, {SIGNED, 2, 1}},
#endif
#ifdef MPI_INTEGER4
    {MPI_INTEGER4, {SIGNED, 4, 1}},
#endif
#ifdef MPI_INTEGER8
    {MPI_INTEGER8, {SIGNED, 8, 1}},
#endif
#ifdef MPI_INTEGER16
    {MPI_INTEGER16, {SIGNED, 16, 1}},
#endif
#ifdef MPI_LOGICAL1
    {MPI_LOGICAL1, {LOGICAL, 1, 1}},
#endif
#ifdef MPI_LOGICAL2
    {MPI_LOGICAL2, {LOGICAL, 2, 1}},
#endif
#ifdef MPI_LOGICAL4
    {MPI_LOGICAL4, {LOGICAL, 4, 1}},
#endif
#ifdef MPI_LOGICAL8
    {MPI_LOGICAL8, {LOGICAL, 8, 1}},
#endif
#ifdef MPI_LOGICAL16
    {MPI_LOGICAL16, {LOGICAL, 16, 1}},
#endif
#ifdef MPI_REAL2
    {MPI_REAL2, {BITS, 2, 1}},
#endif
#ifdef MPI_REAL4
    {MPI_REAL4, {BITS, 4, 1}},
#endif
#ifdef MPI_REAL8
    {MPI_REAL8, {BITS, 8, 1}},
#endif
#ifdef MPI_REAL16
    {MPI_REAL16, {BITS, 16, 1}},
#endif
#ifdef MPI_COMPLEX4
    {MPI_COMPLEX4, {BITS, 2, 2}},
#endif
#ifdef MPI_COMPLEX8
    {MPI_COMPLEX8, {BITS, 4, 2}},
#endif
#ifdef MPI_COMPLEX16
    {MPI_COMPLEX16, {BITS, 8, 2}},
#endif
#ifdef MPI_COMPLEX32
    {MPI_COMPLEX32, {BITS, 16, 2}},
#endif
#ifdef MPIX_C_FLOAT16
    {MPIX_C_FLOAT16, {BITS, 2, 1}},
#endif
#ifdef MPIX_BFLOAT16
    {MPIX_BFLOAT16, {BITS, 2, 1}},
#endif
};

static const struct pair {
    MPI_Datatype type, first, second;
} pairs[] = {
    {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
    {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
    {MPI_LONG_INT, MPI_LONG, MPI_INT},
    {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
    {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
    {MPI_2INT, MPI_INT, MPI_INT},
    {MPI_2REAL, MPI_REAL, MPI_REAL},
    {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
    {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
#ifdef MPI_2COMPLEX
    {MPI_2COMPLEX, MPI_COMPLEX, MPI_COMPLEX},
#endif
#ifdef MPI_2DOUBLE_COMPLEX
    {MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX},
#endif
};

static const struct pair *find_pair(MPI_Datatype type)
{
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i].type == type)
            return &pairs[i];
    return NULL;
}

static struct external find_named_format(MPI_Datatype type)
{
    for (size_t i = 0; i < sizeof basic_types / sizeof *basic_types; i++)
        if (basic_types[i].type == type)
            return basic_types[i].external;
    return (struct external){UNKNOWN, 0, 1};
}

/* The sizes are the standard's, by decimal precision and range. MPI_UNDEFINED is negative. */
static struct external get_kind_format(MPI_Datatype type, const struct envelope *envelope)
{
    int parts = envelope->combiner == MPI_COMBINER_F90_COMPLEX ? 2 : 1;
    int arguments[2] = {0};
    MPI_Aint no_address;
    MPI_Datatype no_type;

    PMPI_Type_get_contents(type, (int)envelope->integers, 0, 0, arguments, &no_address, &no_type);
    if (envelope->combiner == MPI_COMBINER_F90_INTEGER) {
        int range = arguments[0];
        return (struct external){SIGNED,
                                 range > 18  ? 16
                                 : range > 9 ? 8
                                 : range > 4 ? 4
                                 : range > 2 ? 2
                                             : 1,
                                 1};
    }

    int precision = arguments[0];
    int range = arguments[1];
    if (precision <= 15 && range <= 307)
        return (struct external){BITS, precision > 6 || range > 37 ? 8 : 4, parts};
    /* Fortran selects the least precise kind that suffices, which may be C's long double. */
    bool extended = precision <= LDBL_DIG && range <= -LDBL_MIN_10_EXP;
    return (struct external){extended ? LONG_DOUBLE : BITS, 16, parts};
}

static int64_t get_type_size(MPI_Datatype type)
{
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    return size;
}

static struct element make_element(MPI_Datatype type, struct external external,
                                   const struct datarep *datarep)
{
    struct element element = {ENCODING_BITWISE, external.parts,
                              get_type_size(type) / external.parts, external.size};

    /* "internal" is lossless. Its long has 8 bytes and its wchar_t 4 on every 64-bit Unix. */
    if (datarep->kind == DATAREP_INTERNAL && element.memory_size > element.file_size)
        element.file_size = element.memory_size;
    if (external.family == UNKNOWN)
        element.encoding = ENCODING_OPAQUE;
    else if (external.family == LOGICAL)
        element.encoding = ENCODING_LOGICAL;
    else if (external.family == LONG_DOUBLE && LDBL_MANT_DIG != 113)
        element.encoding = ENCODING_EXTENDED;
    else if (external.family == SIGNED && element.memory_size != element.file_size)
        element.encoding = ENCODING_SIGNED;
    else if (external.family == UNSIGNED && element.memory_size != element.file_size)
        element.encoding = ENCODING_UNSIGNED;
    return element;
}

static int check_allocation(int errnum, struct error *error)
{
    return errnum ? error_no_memory(error) : MPI_SUCCESS;
}

static int create_basic(MPI_Datatype type, struct external external, const struct datarep *datarep,
                        struct typemap *typemap, struct error *error)
{
    if (datarep->kind == DATAREP_NATIVE)
        return check_allocation(typemap_create_bytes(get_type_size(type), NULL, typemap), error);

    struct element element = make_element(type, external, datarep);
    if (!element_is_convertible(&element)) {
        char name[MPI_MAX_OBJECT_NAME] = "";
        int length;
        PMPI_Type_get_name(type, name, &length);
        return error_set(error, MPI_ERR_TYPE,
                         "datatype %s of size %lld is not defined in datarep \"%s\"", name,
                         (long long)get_type_size(type), datarep->name);
    }
    return check_allocation(
        typemap_create_bytes(element.parts * element.file_size, &element, typemap), error);
}

/* A pair may have internal padding in memory, but has none in a file. */
static int create_pair(const struct pair *pair, const struct datarep *datarep,
                       struct typemap *typemap, struct error *error)
{
    struct typemap first = {0};
    struct typemap second = {0};
    int class = create_basic(pair->first, find_named_format(pair->first), datarep, &first, error);

    if (class == MPI_SUCCESS)
        class =
            create_basic(pair->second, find_named_format(pair->second), datarep, &second, error);
    if (class == MPI_SUCCESS) {
        struct typemap_builder builder;
        MPI_Count start = 0;
        MPI_Count end = typemap_get_extent(&first) + typemap_get_extent(&second);
        if (datarep->kind == DATAREP_NATIVE)
            PMPI_Type_get_true_extent_x(pair->type, &start, &end);
        typemap_begin(&builder, 2, NULL);
        typemap_add(&builder, &first, 0, 1, 0);
        typemap_add(&builder, &second, end - typemap_get_extent(&second), 1, 0);
        class = check_allocation(typemap_finish(&builder, typemap), error);
    }
    typemap_release(&first);
    typemap_release(&second);
    return class;
}

/* Some MPI headers no longer define MPI_LB and MPI_UB, but old applications still use them. */
static int create_marker(MPI_Datatype type, struct typemap *typemap, struct error *error)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length;
    if (typemap_create_bytes(0, NULL, typemap))
        return error_no_memory(error);

    PMPI_Type_get_name(type, name, &length);
    typemap->lower.kind = strcmp(name, "MPI_LB") == 0 ? BOUND_MARKER : BOUND_DATA;
    typemap->upper.kind = strcmp(name, "MPI_UB") == 0 ? BOUND_MARKER : BOUND_DATA;
    return MPI_SUCCESS;
}

static int create_registered(MPI_Datatype type, const struct datarep *datarep,
                             struct typemap *typemap, struct error *error)
{
    struct element element = {ENCODING_OPAQUE, 1, get_type_size(type), 0};
    int class = datarep_query_extent(datarep, type, &element.file_size, error);
    return class != MPI_SUCCESS
               ? class
               : check_allocation(typemap_create_bytes(element.file_size, &element, typemap),
                                  error);
}

int typemap_create_predefined(MPI_Datatype type, const struct envelope *envelope,
                              const struct datarep *datarep, struct typemap *typemap,
                              struct error *error)
{
    const struct pair *pair = find_pair(type);

    if (get_type_size(type) == 0)
        return create_marker(type, typemap, error);
    if (datarep->kind == DATAREP_REGISTERED)
        return create_registered(type, datarep, typemap, error);
    if (pair)
        return create_pair(pair, datarep, typemap, error);
    return create_basic(type,
                        envelope->combiner == MPI_COMBINER_NAMED ? find_named_format(type)
                                                                 : get_kind_format(type, envelope),
                        datarep, typemap, error);
}
