/* lifetime.c - caching, retaining and rejecting datatypes. */
#include "mpi-io/datatype_decode.h"
#include "mpi-io/mpi_library/types.h"
#include "test/unit/datatypes.h"
#include <pthread.h>
#include <string.h>

static char buffer[64];

START_TEST(bad_arguments_get_their_class)
{
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    ck_assert_int_eq(get_file_extent("native", type), 12); /* cached now, and still not committed */
    ck_assert_int_eq(get_open_error(buffer, 1, type, "native"), MPI_ERR_TYPE);
    ck_assert_int_eq(get_open_error(buffer, 1, MPI_DATATYPE_NULL, "native"), MPI_ERR_TYPE);
    MPI_Type_commit(&type);
    ck_assert_int_eq(get_open_error(NULL, 1, type, "native"), MPI_ERR_BUFFER);
    ck_assert_int_eq(get_open_error(NULL, 1, MPI_INT, "native"), MPI_ERR_BUFFER);
    ck_assert_int_eq(get_open_error(buffer, INT64_MAX / 2, MPI_INT, "native"), MPI_ERR_COUNT);
    ck_assert_int_eq(get_open_error(buffer, INT64_MAX / 9, type, "external32"), MPI_ERR_COUNT);
    MPI_Type_free(&type);
}

START_TEST(type_is_decoded_once_and_a_reused_handle_again)
{
    for (int count = 1; count < 9; count++) {
        MPI_Datatype type;
        MPI_Type_vector(count, 1, 2, MPI_CHAR, &type);
        struct stream first = open_stream(buffer, 1, committed(type), "native");
        struct stream second = open_stream(buffer, 1, type, "native");
        ck_assert(first.size == count && first.layout == second.layout);
        stream_close(&first);
        stream_close(&second);
        MPI_Type_free(&type);
        if (count == 4)
            datatype_free_cache_keyval();
    }
}

static bool filetype_is_cached(MPI_Datatype type)
{
    struct error error = {0};
    struct file_type first;
    struct file_type second;
    REQUIRE(datatype_get_file_type(committed(type), "filetype", datarep_get_native(), &first,
                                   &error) == MPI_SUCCESS);
    REQUIRE(datatype_get_file_type(type, "filetype", datarep_get_native(), &second, &error) ==
            MPI_SUCCESS);
    bool kept = first.layout == second.layout;
    layout_release(first.layout);
    layout_release(second.layout);
    MPI_Type_free(&type);
    return kept;
}

START_TEST(only_a_large_filetype_is_cached)
{
    int squares[100];
    MPI_Datatype type;
    for (int i = 0; i < 100; i++)
        squares[i] = i * i;
    MPI_Type_create_indexed_block(100, 1, squares, MPI_INT, &type);
    ck_assert(filetype_is_cached(type));
    MPI_Type_vector(100, 1, 2, MPI_INT, &type);
    ck_assert(!filetype_is_cached(type));
}

START_TEST(predefined_type_needs_no_reference)
{
    struct stream stream = open_stream(buffer, 3, MPI_INT, "native");
    stream_close(&stream);
    stream = open_stream(buffer, 3, MPI_INT, "native");
    ck_assert(!stream.layout && !stream.converter && stream.contiguous == buffer &&
              stream.size == 12);
}

START_TEST(retained_type_survives_being_freed)
{
    const int values[] = {1, 2, 3, 4, 5};
    struct error error = {0};
    struct retained_type retained;
    MPI_Datatype type;
    MPI_Datatype other;

    MPI_Type_vector(3, 1, 2, MPI_INT, &type);
    ck_assert_int_eq(datatype_retain(committed(type), &retained, &error), MPI_SUCCESS);
    MPI_Type_free(&type);
    MPI_Type_contiguous(9, MPI_CHAR, &other); /* would reuse the handle */
    for (int i = 0; i < 3; i++) {
        int packed[3];
        int position = 0;
        ck_assert_int_eq(datatype_copy_retained(&retained, &type, &error), MPI_SUCCESS);
        if (i == 2)
            datatype_release(&retained);
        MPI_Pack(values, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF);
        ck_assert(packed[0] == 1 && packed[1] == 3 && packed[2] == 5);
        MPI_Type_free(&type);
    }
    MPI_Type_free(&other);

    ck_assert_int_eq(datatype_retain(MPI_DOUBLE_INT, &retained, &error), MPI_SUCCESS);
    ck_assert_int_eq(datatype_copy_retained(&retained, &type, &error), MPI_SUCCESS);
    ck_assert(type == MPI_DOUBLE_INT);
    datatype_release(&retained);
}

/* `levels` structs, each of a byte and the one before. None of them can be folded away. */
static MPI_Datatype create_nested_type(int levels)
{
    MPI_Datatype type = MPI_CHAR;
    for (int level = 0; level < levels; level++) {
        MPI_Datatype inner = type;
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 2},
                               (MPI_Datatype[]){MPI_CHAR, inner}, &type);
        if (level > 0)
            MPI_Type_free(&inner);
    }
    return type;
}

struct job {
    MPI_Datatype type;
    int class;
    int64_t last; /* the offset of the type's last byte */
};

static void *find_last_byte(void *argument)
{
    struct job *job = argument;
    struct error error = {0};
    struct typemap typemap;

    job->class = datatype_decode(job->type, "datatype", datarep_get_native(), CACHE_ALL_TYPES,
                                 &typemap, &error);
    if (job->class == MPI_SUCCESS) {
        struct run run;
        int64_t described;
        tiling_get_runs(&(struct tiling){typemap.layout, 0, 0},
                        layout_get_shape(typemap.layout)->size - 1, 1, &run, 1, &described);
        job->last = run.offset;
        typemap_release(&typemap);
    }
    return NULL;
}

static void run_jobs(struct job *jobs, int count)
{
    pthread_t threads[4];
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 4 << 20);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], &small_stack, find_last_byte, &jobs[i]) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&small_stack);
}

START_TEST(depth_is_limited)
{
    struct job deepest = {.type = create_nested_type(DATATYPE_DEPTH_LIMIT)};
    struct job beyond;
    MPI_Type_contiguous(1, deepest.type, &beyond.type);

    for (int cached = 0; cached < 2; cached++) {
        run_jobs(&beyond, 1);
        ck_assert_int_eq(beyond.class, MPI_ERR_TYPE);
        run_jobs(&deepest, 1);
        ck_assert_int_eq(deepest.class, MPI_SUCCESS);
        ck_assert_int_eq(deepest.last, 2 * DATATYPE_DEPTH_LIMIT);
    }
    MPI_Type_free(&beyond.type);
    MPI_Type_free(&deepest.type);
}

START_TEST(threads_decode_one_type_together)
{
    int threads;
    MPI_Query_thread(&threads);
    for (int round = 0; round < 100; round++) {
        MPI_Datatype type = create_nested_type(20);
        struct job jobs[] = {{.type = type}, {.type = type}, {.type = type}, {.type = type}};
        int count = threads == MPI_THREAD_MULTIPLE ? 4 : 1;
        run_jobs(jobs, count);
        for (int i = 0; i < count; i++)
            REQUIRE(jobs[i].class == MPI_SUCCESS && jobs[i].last == 40);
        MPI_Type_free(&type);
    }
}

/* Each level uses the previous one twice. An MPI that copies children hides the sharing. */
START_TEST(shared_children_are_decoded_once)
{
    const int levels = MPI_LIBRARY_COPIES_CHILDREN ? 10 : 40;
    MPI_Datatype type = MPI_SHORT;
    MPI_Aint extent = 2;

    for (int level = 0; level < levels; level++, extent = 2 * extent + 2) {
        MPI_Datatype inner = type;
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, extent, extent + 2},
                               (MPI_Datatype[]){inner, MPI_CHAR, inner}, &type);
        if (level > 0)
            MPI_Type_free(&inner);
    }
    ck_assert_int_eq(get_file_extent("external32", type), extent);
    MPI_Type_free(&type);
}

START_TEST(overflowing_type_is_rejected)
{
    struct error error = {0};
    MPI_Datatype wide;
    MPI_Datatype type;
    int64_t extent;

    MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)1 << 61, &wide);
    MPI_Type_contiguous(9, wide, &type);
    ck_assert_int_eq(datatype_get_file_extent(type, datarep_get_native(), &extent, &error),
                     MPI_ERR_TYPE);
    ck_assert(strstr(error.text, "overflow"));
    MPI_Type_free(&type);
    MPI_Type_free(&wide);
}

void add_lifetime_tests(TCase *tests)
{
    tcase_add_test(tests, bad_arguments_get_their_class);
    tcase_add_test(tests, type_is_decoded_once_and_a_reused_handle_again);
    tcase_add_test(tests, only_a_large_filetype_is_cached);
    tcase_add_test(tests, predefined_type_needs_no_reference);
    tcase_add_test(tests, retained_type_survives_being_freed);
    tcase_add_test(tests, depth_is_limited);
    tcase_add_test(tests, threads_decode_one_type_together);
    tcase_add_test(tests, shared_children_are_decoded_once);
    tcase_add_test(tests, overflowing_type_is_rejected);
}
