/* constructors.c - random nested datatypes, compared with MPI_Pack. */
#include "test/unit/datatypes.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCKS = 4 }; /* blocks or dimensions in one constructor */

/* A constructor's arguments, in every width. */
struct list {
    int narrow[MAX_BLOCKS];
    MPI_Aint address[MAX_BLOCKS];
    MPI_Count large[MAX_BLOCKS];
};

static void set_list_value(struct list *list, int index, int64_t value)
{
    list->large[index] = list->address[index] = list->narrow[index] = (int)value;
}

static struct list random_list(int64_t low, int64_t high, int64_t scale)
{
    struct list list;
    for (int i = 0; i < MAX_BLOCKS; i++)
        set_list_value(&list, i, scale * random_in(low, high));
    return list;
}

/* Calls either form of a constructor. N and A pick the width of a count list and an address list.
 */
#define N(list) _Generic(width, int : (list).narrow, default : (list).large)
#define A(list) _Generic(width, int : (list).address, default : (list).large)
#define CALL_AS(type, function, ...) \
    do {                             \
        type width = 0;              \
        (void)width;                 \
        function(__VA_ARGS__);       \
    } while (0)
#ifdef HAVE_MPI_LARGE_COUNT
#define CONSTRUCT(function, ...)                           \
    do {                                                   \
        if (random_in(0, 2))                               \
            CALL_AS(int, function, __VA_ARGS__);           \
        else                                               \
            CALL_AS(MPI_Count, function##_c, __VA_ARGS__); \
    } while (0)
#else
#define CONSTRUCT(function, ...) CALL_AS(int, function, __VA_ARGS__)
#endif

/* How a type is made. The same seed gives the same type over any `basic`, if it is portable. */
struct recipe {
    bool portable;
    MPI_Datatype basic;
};

static MPI_Datatype random_type(struct recipe recipe, int depth);

static void release(MPI_Datatype type, int depth)
{
    if (depth > 0)
        MPI_Type_free(&type);
}

static MPI_Datatype random_subarray(MPI_Datatype child)
{
    struct list sizes = random_list(1, 4, 1);
    struct list lengths;
    struct list starts;
    int dimensions = (int)random_in(1, 3);
    int order = random_in(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Datatype type;

    for (int i = 0; i < MAX_BLOCKS; i++) {
        set_list_value(&lengths, i, random_in(1, sizes.narrow[i]));
        set_list_value(&starts, i, random_in(0, sizes.narrow[i] - lengths.narrow[i]));
    }
    CONSTRUCT(MPI_Type_create_subarray, dimensions, N(sizes), N(lengths), N(starts), order, child,
              &type);
    return type;
}

static MPI_Datatype random_darray(MPI_Datatype child)
{
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int dimensions = (int)random_in(1, 3);
    struct list sizes = random_list(1, dimensions == 1 ? 23 : 7, 1);
    int order = random_in(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int distributions[MAX_BLOCKS];
    int arguments[MAX_BLOCKS];
    int processes[MAX_BLOCKS];
    int all = 1;
    MPI_Datatype type;

    for (int i = 0; i < dimensions; i++) {
        distributions[i] = kinds[random_in(0, 2)];
        all *= processes[i] = (int)random_in(1, 3);
        arguments[i] = (int)random_in(1, 3);
        if (distributions[i] == MPI_DISTRIBUTE_BLOCK)
            arguments[i] += (sizes.narrow[i] - 1) / processes[i];
        if (random_in(0, 1))
            arguments[i] = MPI_DISTRIBUTE_DFLT_DARG;
    }
    int rank = (int)random_in(0, all - 1);
    CONSTRUCT(MPI_Type_create_darray, all, rank, dimensions, N(sizes), distributions, arguments,
              processes, order, child, &type);
    return type;
}

static MPI_Datatype random_portable(MPI_Datatype child)
{
    int count = (int)random_in(1, MAX_BLOCKS);
    int length = (int)random_in(1, 3);
    int stride = (int)random_in(-4, 6);
    struct list lengths = random_list(0, 3, 1);
    struct list displacements = random_list(-4, 9, 1);
    MPI_Datatype type;

    set_list_value(&lengths, (int)random_in(0, count - 1), length);
    switch (random_in(0, 6)) {
    case 0:
        MPI_Type_dup(child, &type);
        break;
    case 1:
        CONSTRUCT(MPI_Type_contiguous, count, child, &type);
        break;
    case 2: /* Open MPI mistakes a stride of -1 byte for "one extent" */
        CONSTRUCT(MPI_Type_vector, count, length, stride == -1 ? -2 : stride, child, &type);
        break;
    case 3:
        CONSTRUCT(MPI_Type_indexed, count, N(lengths), N(displacements), child, &type);
        break;
    case 4:
        CONSTRUCT(MPI_Type_create_indexed_block, count, length, N(displacements), child, &type);
        break;
    case 5:
        return random_subarray(child);
    default:
        return random_darray(child);
    }
    return type;
}

static MPI_Datatype random_in_bytes(struct recipe recipe, MPI_Datatype child, int depth)
{
    int count = (int)random_in(1, MAX_BLOCKS);
    int length = (int)random_in(1, 3);
    struct list lengths = random_list(0, 3, 1);
    struct list displacements = random_list(-20, 40, 2);
    MPI_Datatype type;

    set_list_value(&lengths, (int)random_in(0, count - 1), length);
    switch (random_in(0, 4)) {
    case 0:
        CONSTRUCT(MPI_Type_create_hvector, count, length, displacements.address[0], child, &type);
        break;
    case 1:
        CONSTRUCT(MPI_Type_create_hindexed, count, N(lengths), A(displacements), child, &type);
        break;
    case 2:
        CONSTRUCT(MPI_Type_create_hindexed_block, count, length, A(displacements), child, &type);
        break;
    case 3:
        CONSTRUCT(MPI_Type_create_resized, child, displacements.address[0], 2 * length * count,
                  &type);
        break;
    default: {
        MPI_Datatype other = random_type(recipe, depth - 1);
        MPI_Datatype fields[MAX_BLOCKS] = {child, other, other, child};
        CONSTRUCT(MPI_Type_create_struct, count, N(lengths), A(displacements), fields, &type);
        release(other, depth - 1);
    }
    }
    return type;
}

static MPI_Datatype random_type(struct recipe recipe, int depth)
{
    const MPI_Datatype basics[] = {MPI_CHAR,      MPI_SHORT,      MPI_INT, MPI_DOUBLE,
                                   MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_2INT};
    if (depth == 0)
        return recipe.portable ? recipe.basic : basics[random_in(0, 6)];

    MPI_Datatype child = random_type(recipe, depth - 1);
    MPI_Datatype type;
    int size = 0;
    /* MPI libraries pack empty types wrongly, so those have a test of their own. */
    while (size == 0) {
        type = recipe.portable || random_in(0, 1) ? random_portable(child)
                                                  : random_in_bytes(recipe, child, depth);
        MPI_Type_size(type, &size);
        if (size == 0)
            MPI_Type_free(&type);
    }
    release(child, depth - 1);
    return type;
}

static void check_packing(void)
{
    int depth = (int)random_in(1, 3);
    int count = (int)random_in(1, 3);
    MPI_Datatype type = committed(random_type((struct recipe){.portable = false}, depth));
    struct stream stream = open_stream(&count, count, type, "native");
    struct layout_shape shape;
    int size;
    int position = 0;

    MPI_Type_size(type, &size);
    REQUIRE(stream.size == (int64_t)count * size);
    REQUIRE(tiling_get_shape(&stream.memory, 0, stream.size, &shape));
    stream_close(&stream);

    char *memory = random_bytes((size_t)(shape.high - shape.low));
    char *buffer = (char *)((uintptr_t)memory - (uintptr_t)shape.low);
    char *expected = zeroed_bytes((size_t)shape.size);
    char *packed = zeroed_bytes((size_t)shape.size);
    MPI_Pack(buffer, count, type, expected, count * size, &position, MPI_COMM_SELF);
    stream = open_stream(buffer, count, type, "native");
    MPI_Type_free(&type); /* the stream outlives it */
    REQUIRE(stream_export(&stream, 0, stream.size, NULL, 0, (uintptr_t)packed) == 0);
    REQUIRE(memcmp(packed, expected, (size_t)stream.size) == 0);
    stream_close(&stream);
    free(memory);
    free(expected);
    free(packed);
}

START_TEST(random_types_match_mpi_pack)
{
    for_each_seed(4000, check_packing);
}

static struct file_type get_file_type(MPI_Datatype type, const char *datarep)
{
    struct error error = {0};
    struct file_type result;
    REQUIRE(datatype_get_file_type(type, "filetype", datarep_find(datarep), &result, &error) ==
            MPI_SUCCESS);
    MPI_Type_free(&type);
    return result;
}

static struct file_type get_portable_file_type(MPI_Datatype basic, const char *datarep)
{
    seed_random((uint64_t)current_seed);
    return get_file_type(committed(random_type((struct recipe){true, basic}, 1 + current_seed % 3)),
                         datarep);
}

/* A portable type of longs has the same layout in external32 as that type of ints in memory. */
static void check_scaling(void)
{
    struct file_type scaled = get_portable_file_type(MPI_LONG, "external32");
    struct file_type model = get_portable_file_type(MPI_INT32_T, "native");
    int64_t size = layout_get_shape(model.layout)->size;

    REQUIRE(layout_get_shape(scaled.layout)->size == size && scaled.extent == model.extent);
    for (int64_t position = 0; position < size; position += 4)
        REQUIRE(tiling_get_offset(&(struct tiling){scaled.layout, 0, 0}, position) ==
                tiling_get_offset(&(struct tiling){model.layout, 0, 0}, position));
    layout_release(scaled.layout);
    layout_release(model.layout);
}

START_TEST(portable_types_scale)
{
    for_each_seed(1000, check_scaling);
}

static void require_run(struct file_type type, struct run expected)
{
    struct run run = {0};
    int64_t size = layout_get_shape(type.layout)->size;
    int64_t described;
    tiling_get_runs(&(struct tiling){type.layout, 0, type.extent}, 0, size, &run, 1, &described);
    ck_assert_int_eq(described, size);
    ck_assert_mem_eq(&run, &expected, sizeof run);
    layout_release(type.layout);
}

START_TEST(byte_displacements_do_not_scale)
{
    MPI_Datatype type;
    MPI_Datatype resized;
    MPI_Type_create_hvector(3, 2, 40, MPI_LONG, &type);
    ck_assert_int_eq(get_file_extent("external32", type), 88);
    MPI_Type_create_resized(type, -8, 200, &resized);
    ck_assert_int_eq(get_file_extent("external32", resized), 200);
    require_run(get_file_type(committed(type), "external32"), (struct run){0, 8, 40, 3});

    /* Explicit bounds override those of the other field's data; nothing is padded. */
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 500},
                           (MPI_Datatype[]){resized, MPI_CHAR}, &type);
    ck_assert_int_eq(get_file_extent("external32", type), 200);
    MPI_Type_free(&type);
    MPI_Type_free(&resized);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
    ck_assert_int_eq(get_file_extent("external32", type), 9);
    MPI_Type_free(&type);
}

START_TEST(empty_types_and_blocks)
{
    MPI_Datatype empty[5];
    MPI_Datatype type;
    MPI_Type_contiguous(0, MPI_INT, &empty[0]);
    MPI_Type_vector(2, 0, 2, MPI_INT, &empty[1]);
    MPI_Type_create_hindexed(0, (int[]){0}, (MPI_Aint[]){0}, MPI_INT, &empty[2]);
    MPI_Type_create_struct(0, (int[]){0}, (MPI_Aint[]){0}, (MPI_Datatype[]){MPI_INT}, &empty[3]);
    MPI_Type_create_darray(4, 3, 1, (int[]){2}, (int[]){MPI_DISTRIBUTE_BLOCK},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){4}, MPI_ORDER_C, MPI_INT,
                           &empty[4]);
    for (int i = 0; i < 5; i++) {
        MPI_Type_create_struct(2, (int[]){3, 2}, (MPI_Aint[]){0, 12},
                               (MPI_Datatype[]){empty[i], MPI_INT}, &type);
        require_run(get_file_type(committed(type), "native"), (struct run){12, 8, 8, 1});

        struct stream stream = open_stream(NULL, 7, committed(empty[i]), "external32");
        ck_assert_int_eq(stream.size, 0);
        stream_close(&stream);
        require_run(get_file_type(empty[i], "native"), (struct run){0});
    }
}

START_TEST(absolute_addresses)
{
    static int first = 11;
    int second = 22;
    int packed[2];
    MPI_Aint addresses[2];
    MPI_Datatype type;

    MPI_Get_address(&second, &addresses[0]);
    MPI_Get_address(&first, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
    struct stream stream = open_stream(MPI_BOTTOM, 1, committed(type), "native");
    stream_export(&stream, 0, sizeof packed, NULL, 0, (uintptr_t)packed);
    ck_assert(packed[0] == 22 && packed[1] == 11);
    stream_close(&stream);
    MPI_Type_free(&type);
}

#if defined MPICH_VERSION && defined MPI_LB
START_TEST(bound_markers)
{
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 8, 40},
                           (MPI_Datatype[]){MPI_LB, MPI_LONG, MPI_UB}, &type);
    ck_assert_int_eq(get_file_extent("native", type), 44);
    ck_assert_int_eq(get_file_extent("external32", type), 44);
    require_run(get_file_type(committed(type), "external32"), (struct run){8, 4, 4, 1});
}
#endif

#ifdef HAVE_MPI_LARGE_COUNT
START_TEST(counts_beyond_an_int)
{
    const MPI_Count many = (MPI_Count)3 << 32;
    MPI_Datatype type;
    MPI_Type_vector_c(many, 1, 2, MPI_LONG, &type);
    require_run(get_file_type(committed(type), "external32"), (struct run){0, 4, 8, many});
}
#endif

void add_constructor_tests(TCase *tests)
{
    tcase_add_test(tests, random_types_match_mpi_pack);
    tcase_add_test(tests, portable_types_scale);
    tcase_add_test(tests, byte_displacements_do_not_scale);
    tcase_add_test(tests, empty_types_and_blocks);
    tcase_add_test(tests, absolute_addresses);
#if defined MPICH_VERSION && defined MPI_LB
    tcase_add_test(tests, bound_markers);
#endif
#ifdef HAVE_MPI_LARGE_COUNT
    tcase_add_test(tests, counts_beyond_an_int);
#endif
}
