/* arguments.c - a bad argument gets its class, on every rank of a collective, and changes nothing.
 */
#include "brio.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FILE_BYTES = 4096, INTS = 8, DISPLACEMENT = 16, INDIVIDUAL_START = 3, SHARED_START = 5 };
enum { EVERY_RANK = -1 };

/* A file with known contents, view and pointers. */
static MPI_File open_known(int amode, const char *hints)
{
    unsigned char *contents = new_pattern(FILE_BYTES, 0);
    if (rank == 0)
        put_file("file", contents, FILE_BYTES);
    free(contents);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, "file", amode, hints);
    OK(MPI_File_set_view(file, DISPLACEMENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    OK(MPI_File_seek(file, INDIVIDUAL_START, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, SHARED_START, MPI_SEEK_SET));
    return file;
}

static void check_unchanged(MPI_File file)
{
    MPI_Offset displacement;
    MPI_Datatype etype;
    MPI_Datatype filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    int atomic;
    OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
    EQUAL(DISPLACEMENT, displacement);
    CHECK(etype == MPI_INT && filetype == MPI_INT && strcmp(datarep, "native") == 0);
    OK(MPI_File_get_atomicity(file, &atomic));
    EQUAL(0, atomic);
    EQUAL(INDIVIDUAL_START, get_individual_position(file));
    EQUAL(SHARED_START, get_shared_position(file));
    unsigned char *contents = new_pattern(FILE_BYTES, 0);
    FILE_EQUALS("file", contents, FILE_BYTES);
    free(contents);
}

static void close_known(MPI_File file)
{
    check_unchanged(file);
    close_file(&file);
    barrier();
}

/* ---- Handles ---- */

static void try_queries(MPI_File bad)
{
    MPI_Offset offset;
    MPI_Aint extent;
    MPI_Group group;
    MPI_Info info;
    MPI_Datatype type;
    char text[MPI_MAX_DATAREP_STRING];
    struct brio_stats stats;
    int value;
    CLASS(MPI_ERR_FILE, MPI_File_get_size(bad, &offset));
    CLASS(MPI_ERR_FILE, MPI_File_get_group(bad, &group));
    CLASS(MPI_ERR_FILE, MPI_File_get_amode(bad, &value));
    CLASS(MPI_ERR_FILE, MPI_File_get_info(bad, &info));
    CLASS(MPI_ERR_FILE, MPI_File_get_view(bad, &offset, &type, &type, text));
    CLASS(MPI_ERR_FILE, MPI_File_get_position(bad, &offset));
    CLASS(MPI_ERR_FILE, MPI_File_get_position_shared(bad, &offset));
    CLASS(MPI_ERR_FILE, MPI_File_get_byte_offset(bad, 0, &offset));
    CLASS(MPI_ERR_FILE, MPI_File_get_type_extent(bad, MPI_INT, &extent));
    CLASS(MPI_ERR_FILE, MPI_File_get_atomicity(bad, &value));
    CLASS(MPI_ERR_FILE, brio_file_stats(bad, &stats, sizeof stats));
    if (bad != MPI_FILE_NULL)
        CLASS(MPI_ERR_FILE, MPI_File_get_errhandler(bad, &(MPI_Errhandler){MPI_ERRHANDLER_NULL}));
}

static void try_changes(MPI_File bad)
{
    int data = 0;
    for (int i = 0; i < 4 * ACCESSES; i++) {
        struct call call = {&accesses[i / 4], i & 1,      i & 2,          bad,
                            .buffer = &data,  .count = 1, .type = MPI_INT};
        CLASS(MPI_ERR_FILE, call_start(&call));
        if (call.access->completion == SPLIT)
            CLASS(MPI_ERR_FILE, call_finish(&call));
    }
    CLASS(MPI_ERR_FILE, MPI_File_set_size(bad, 0));
    CLASS(MPI_ERR_FILE, MPI_File_preallocate(bad, 1));
    CLASS(MPI_ERR_FILE, MPI_File_set_info(bad, MPI_INFO_NULL));
    CLASS(MPI_ERR_FILE, MPI_File_set_view(bad, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CLASS(MPI_ERR_FILE, MPI_File_seek(bad, 0, MPI_SEEK_SET));
    CLASS(MPI_ERR_FILE, MPI_File_seek_shared(bad, 0, MPI_SEEK_SET));
    CLASS(MPI_ERR_FILE, MPI_File_set_atomicity(bad, 1));
    CLASS(MPI_ERR_FILE, MPI_File_sync(bad));
    if (bad != MPI_FILE_NULL)
        CLASS(MPI_ERR_FILE, MPI_File_set_errhandler(bad, MPI_ERRORS_RETURN));
    CLASS(MPI_ERR_FILE, MPI_File_close(&bad));
}

static void bad_handles(void)
{
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    MPI_File other = open_file(MPI_COMM_WORLD, "other", NEW_FILE, "");
    MPI_File closed = other;
    close_file(&other);
    int64_t zeros[64] = {0};
    const MPI_File bad[] = {MPI_FILE_NULL,           closed,
                            (MPI_File)(void *)zeros, (MPI_File)(uintptr_t)0xdeadbeef0,
                            (MPI_File)UINTPTR_MAX,   (MPI_File)(uintptr_t)1};
    for (int i = 0; i < LENGTH(bad); i++) {
        set_detail("handle %d", i);
        try_queries(bad[i]);
        try_changes(bad[i]);
    }
    close_known(file);
}

static void bad_result_pointers(void)
{
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    int data = 0;
    CLASS(MPI_ERR_ARG, MPI_File_get_size(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_group(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_amode(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_info(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_view(file, NULL, NULL, NULL, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_position(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_position_shared(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_byte_offset(file, 0, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_type_extent(file, MPI_INT, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_atomicity(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_get_errhandler(file, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_iwrite(file, &data, 1, MPI_INT, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_iwrite_all(file, &data, 1, MPI_INT, NULL));
    CLASS(MPI_ERR_ARG, MPI_File_open(MPI_COMM_WORLD, "file", MPI_MODE_RDWR, MPI_INFO_NULL, NULL));
    CHECK(MPI_File_close(NULL) != MPI_SUCCESS);
    close_known(file);
}

/* ---- Data access ---- */

struct invalid_arguments {
    const char *name;
    int class;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Offset offset; /* if nonzero, the case applies only to explicit offsets */
    bool null_buffer;
};

static void check_invalid_access(MPI_File file, struct call call,
                                 const struct invalid_arguments *invalid, int failing_rank)
{
    int data[INTS] = {0};
    bool is_failing_rank = failing_rank == EVERY_RANK || failing_rank == rank;
    call.file = file;
    call.buffer = is_failing_rank && invalid->null_buffer ? NULL : data;
    call.count = is_failing_rank ? invalid->count : INTS;
    call.type = is_failing_rank ? invalid->type : MPI_INT;
    call.offset = is_failing_rank && invalid->offset ? invalid->offset : INTS * rank;
    set_detail("%s, %s on rank %d", call_name(&call), invalid->name, failing_rank);
    CLASS(invalid->class, is_failing_rank ? call_start(&call) : call_run(&call));
    if (call.access->completion == NONBLOCKING)
        CHECK(call.request == MPI_REQUEST_NULL);
    SAME_BYTES((int[INTS]){0}, data, sizeof data);
    /* The other ranks' pointers advanced when their calls started. */
    if (failing_rank != EVERY_RANK && call.access->completion != BLOCKING && !is_failing_rank)
        OK(MPI_File_seek(file, INDIVIDUAL_START, MPI_SEEK_SET));
    check_unchanged(file);
}

static void check_invalid_accesses(int failing_rank, const char *hints)
{
    MPI_Datatype uncommitted;
    MPI_Datatype huge_type;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)1 << 61, &huge_type);
    MPI_Type_commit(&huge_type);
    const struct invalid_arguments invalid_arguments[] = {
        {"negative count", MPI_ERR_COUNT, -1, MPI_INT, 0, false},
        {"null type", MPI_ERR_TYPE, 1, MPI_DATATYPE_NULL, 0, false},
        {"uncommitted type", MPI_ERR_TYPE, 1, uncommitted, 0, false},
        {"part of an etype", MPI_ERR_TYPE, 3, MPI_SHORT, 0, false},
        {"overflowing extent", MPI_ERR_COUNT, INTS, huge_type, 0, false},
        {"null buffer", MPI_ERR_BUFFER, INTS, MPI_INT, 0, true},
        {"negative offset", MPI_ERR_ARG, INTS, MPI_INT, -1, false},
        {"overflowing offset", MPI_ERR_ARG, INTS, MPI_INT, INT64_MAX / 2, false},
        {"overflowing end", MPI_ERR_ARG, INTS, MPI_INT, INT64_MAX / 4 - INTS, false},
    };
    MPI_File file = open_known(MPI_MODE_RDWR, hints);
    for (int i = 0; i < 2 * ACCESSES; i++) {
        for (int f = 0; f < LENGTH(invalid_arguments); f++) {
            struct call call = {.access = &accesses[i / 2], .write = i % 2, .large = f % 2};
            if ((failing_rank == EVERY_RANK || call.access->collective) &&
                (!invalid_arguments[f].offset || call.access->pointer == EXPLICIT))
                check_invalid_access(file, call, &invalid_arguments[f], failing_rank);
        }
    }
    close_known(file);
    MPI_Type_free(&uncommitted);
    MPI_Type_free(&huge_type);
}

static void bad_access_on_all_ranks(void)
{
    check_invalid_accesses(EVERY_RANK, "");
}

static void bad_access_on_one_rank(void)
{
    check_invalid_accesses(0, "");
    check_invalid_accesses(ranks - 1, "romio_cb_write=enable romio_cb_read=enable");
}

static void bad_access_for_the_mode(void)
{
    for (int write = 0; write < 2; write++) {
        struct invalid_arguments invalid = {
            "the wrong mode", write ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS, INTS, MPI_INT, 0, false};
        MPI_File file = open_known(write ? MPI_MODE_RDONLY : MPI_MODE_WRONLY, "");
        for (int i = 0; i < ACCESSES; i++)
            check_invalid_access(file, (struct call){.access = &accesses[i], .write = write},
                                 &invalid, EVERY_RANK);
        close_known(file);
    }
}

#define CHECK_MESSAGE(call, text) (CHECK((call) != MPI_SUCCESS), CONTAINS(brio_last_error(), text))

static void messages_name_the_parameter_and_value(void)
{
    MPI_File file = open_known(MPI_MODE_RDWR, ""), other;
    MPI_Status *status = MPI_STATUS_IGNORE;
    MPI_Errhandler handler;
    int data = 0;
    CHECK_MESSAGE(MPI_File_read(file, &data, -1, MPI_INT, status), "count is -1");
    CHECK_MESSAGE(MPI_File_read(file, NULL, 1, MPI_INT, status), "buf is NULL");
    CHECK_MESSAGE(MPI_File_read_at(file, -7, &data, 1, MPI_INT, status), "offset is -7");
    CHECK_MESSAGE(MPI_File_read(file, &data, 3, MPI_CHAR, status), "3, not a multiple of etype");
    CHECK_MESSAGE(MPI_File_seek(file, -9, MPI_SEEK_CUR), "offset -9 from position 3");
    CHECK_MESSAGE(MPI_File_get_errhandler(file, NULL), "errhandler is NULL");
    CHECK_MESSAGE(MPI_File_create_errhandler(NULL, &handler), "file_errhandler_fn is NULL");
    CHECK_MESSAGE(MPI_File_set_view(file, -8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                  "disp is -8");
    CHECK_MESSAGE(MPI_File_set_view(file, 0, MPI_INT, MPI_DATATYPE_NULL, "native", MPI_INFO_NULL),
                  "filetype is MPI_DATATYPE_NULL");
    CHECK_MESSAGE(try_open(MPI_COMM_WORLD, "file", 0, "", &other), "amode 0x0");
    close_known(file);
}

static void bad_split_calls(void)
{
    int data[INTS];
    MPI_Status status;
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    CLASS(MPI_ERR_IO, MPI_File_read_all_end(file, data, &status));
    OK(MPI_File_read_at_all_begin(file, 0, data, INTS, MPI_INT));
    CLASS(MPI_ERR_IO, MPI_File_write_all_begin(file, data, INTS, MPI_INT));
    CLASS(MPI_ERR_IO, MPI_File_write_ordered_end(file, data, &status));
    OK(MPI_File_read_at_all_end(file, data, &status));
    EQUAL(sizeof data, get_byte_count(&status));
    EQUAL(get_pattern_byte(DISPLACEMENT, 0), *(unsigned char *)data);
    CLASS(MPI_ERR_IO, MPI_File_read_at_all_end(file, data, &status));
    close_known(file);
}

static void bad_seeks(void)
{
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    MPI_Offset offset;
    int (*const seeks[])(MPI_File, MPI_Offset, int) = {MPI_File_seek, MPI_File_seek_shared};
    for (int i = 0; i < LENGTH(seeks); i++) {
        CLASS(MPI_ERR_ARG, seeks[i](file, 0, 12345));
        CLASS(MPI_ERR_ARG, seeks[i](file, -1, MPI_SEEK_SET));
        CLASS(MPI_ERR_ARG, seeks[i](file, -SHARED_START - 1, MPI_SEEK_CUR));
        CLASS(MPI_ERR_ARG, seeks[i](file, -FILE_BYTES, MPI_SEEK_END));
        CLASS(MPI_ERR_ARG, seeks[i](file, INT64_MAX, MPI_SEEK_CUR));
        CLASS(MPI_ERR_ARG, seeks[i](file, INT64_MAX, MPI_SEEK_END));
        check_unchanged(file);
    }
    CLASS(MPI_ERR_ARG, MPI_File_get_byte_offset(file, -1, &offset));
    CLASS(MPI_ERR_ARG, MPI_File_get_byte_offset(file, INT64_MAX / 2, &offset));
    close_known(file);
}

/* ---- Views and the other collective calls ---- */

static MPI_Datatype create_int_pair(MPI_Aint first, MPI_Aint second, MPI_Aint extent)
{
    MPI_Datatype pair;
    MPI_Datatype resized;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){first, second}, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, extent, &resized);
    MPI_Type_free(&pair);
    return committed(resized);
}

static void bad_views(void)
{
    MPI_Datatype types[] = {create_int_pair(8, 0, 16), create_int_pair(-4, 0, 16),
                            create_int_pair(4, 4, 16), MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    MPI_Type_contiguous(2, MPI_INT, &types[3]);
    MPI_Type_contiguous(0, MPI_INT, &types[4]);
    MPI_Type_commit(&types[4]);
    const struct {
        int class;
        MPI_Offset displacement;
        MPI_Datatype etype, filetype;
        const char *datarep;
    } views[] = {
        {MPI_ERR_TYPE, 0, MPI_INT, types[0], "native"}, /* decreasing */
        {MPI_ERR_TYPE, 0, MPI_INT, types[1], "native"}, /* negative */
        {MPI_ERR_TYPE, 0, MPI_INT, types[2], "native"}, /* overlapping */
        {MPI_ERR_TYPE, 0, MPI_INT, types[3], "native"}, /* uncommitted */
        {MPI_ERR_TYPE, 0, types[4], MPI_INT, "native"}, /* an empty etype */
        {MPI_ERR_TYPE, 0, MPI_INT, MPI_SHORT, "native"},
        {MPI_ERR_TYPE, 0, MPI_INT, MPI_DATATYPE_NULL, "native"},
        {MPI_ERR_TYPE, 0, MPI_DATATYPE_NULL, MPI_INT, "native"},
        {MPI_ERR_ARG, -8, MPI_INT, MPI_INT, "native"},
        {MPI_ERR_ARG, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native"},
        {MPI_ERR_UNSUPPORTED_DATAREP, 0, MPI_INT, MPI_INT, "unregistered"},
    };
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    for (int i = 0; i < 2 * LENGTH(views); i++) {
        int v = i / 2;
        set_detail("view %d, on %s", v, i % 2 ? "one rank" : "all ranks");
        if (i % 2 == 0 || rank == v % ranks)
            CLASS(views[v].class,
                  MPI_File_set_view(file, views[v].displacement, views[v].etype, views[v].filetype,
                                    views[v].datarep, MPI_INFO_NULL));
        else
            CLASS(views[v].class,
                  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
        check_unchanged(file);
    }
    close_known(file);
    for (int i = 0; i < LENGTH(types); i++)
        MPI_Type_free(&types[i]);
}

static void bad_control_on_one_rank(void)
{
    MPI_File file = open_known(MPI_MODE_RDWR, "");
    for (int failing_rank = 0; failing_rank < ranks; failing_rank++) {
        bool is_failing_rank = rank == failing_rank;
        CLASS(MPI_ERR_ARG, MPI_File_set_size(file, is_failing_rank ? -1 : 10));
        CLASS(MPI_ERR_ARG, MPI_File_preallocate(file, is_failing_rank ? -1 : 2 * FILE_BYTES));
        CLASS(MPI_ERR_ARG, MPI_File_seek_shared(file, 0, is_failing_rank ? 12345 : MPI_SEEK_SET));
        CLASS(MPI_ERR_NOT_SAME, MPI_File_set_size(file, 10 + is_failing_rank));
        CLASS(MPI_ERR_NOT_SAME, MPI_File_preallocate(file, 2 * FILE_BYTES + is_failing_rank));
        CLASS(MPI_ERR_NOT_SAME, MPI_File_seek_shared(file, is_failing_rank, MPI_SEEK_SET));
        CLASS(MPI_ERR_NOT_SAME,
              MPI_File_seek_shared(file, 0, is_failing_rank ? MPI_SEEK_END : MPI_SEEK_SET));
        CLASS(MPI_ERR_NOT_SAME, MPI_File_set_atomicity(file, is_failing_rank));
        CLASS(MPI_ERR_NOT_SAME,
              MPI_File_set_view(file, 0, MPI_INT, MPI_INT,
                                is_failing_rank ? "external32" : "native", MPI_INFO_NULL));
        check_unchanged(file);
    }
    close_known(file);
}

static void bad_opens(void)
{
    MPI_File file;
    for (int failing_rank = 0; failing_rank < ranks; failing_rank++) {
        bool is_failing_rank = rank == failing_rank;
        CLASS(MPI_ERR_AMODE, try_open(MPI_COMM_WORLD, "new",
                                      is_failing_rank ? MPI_MODE_CREATE : NEW_FILE, "", &file));
        CHECK(file == MPI_FILE_NULL);
        CLASS(MPI_ERR_NOT_SAME,
              try_open(MPI_COMM_WORLD, "new", NEW_FILE | (is_failing_rank ? MPI_MODE_APPEND : 0),
                       "", &file));
        CLASS(MPI_ERR_BAD_FILE,
              try_open(MPI_COMM_WORLD, is_failing_rank ? NULL : "new", NEW_FILE, "", &file));
        CLASS(MPI_ERR_NO_SUCH_FILE, try_open(MPI_COMM_WORLD, is_failing_rank ? "absent/new" : "new",
                                             NEW_FILE, "", &file));
        barrier();
        EQUAL(0, count_entries("."));
        barrier();
    }
    CLASS(MPI_ERR_COMM, try_open(MPI_COMM_NULL, "new", NEW_FILE, "", &file));
    MPI_Comm half;
    MPI_Comm inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0, 0, &inter);
    CLASS(MPI_ERR_COMM, try_open(inter, "new", NEW_FILE, "", &file));
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    EQUAL(0, count_entries("."));
}

static void failed_exclusive_open_keeps_the_file(void)
{
    struct rlimit before;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_write_at_all(file, 0, "kept", rank == 0 ? 4 : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    EQUAL(0, getrlimit(RLIMIT_NOFILE, &before));
    int lowest_free = dup(STDERR_FILENO);
    EQUAL(0, close(lowest_free));
    EQUAL(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, before.rlim_max}));
    int code = try_open(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_EXCL, "", &file);
    EQUAL(0, setrlimit(RLIMIT_NOFILE, &before));
    CLASS(MPI_ERR_IO, code);
    FILE_EQUALS("file", "kept", 4);
}

static void idle_rank_with_an_empty_etype(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(rank == 0 ? 4 : 0, MPI_CHAR, &type);
    type = committed(type);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_view(file, 0, type, type, "native", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, "data", 1, type, MPI_STATUS_IGNORE));
    close_file(&file);
    MPI_Type_free(&type);
    FILE_EQUALS("file", "data", 4);
}

static void failed_request_rolls_back_the_pointer(void)
{
    MPI_Request request;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_shared_memory=true");
    int code = MPI_File_iwrite_all(file, "data", rank == 1 ? -1 : 4, MPI_BYTE, &request);
    CLASS(MPI_ERR_COUNT, rank == 1 ? code : MPI_Wait(&request, MPI_STATUS_IGNORE));
    EQUAL(0, get_individual_position(file));
    close_file(&file);
}

/* Applications reuse a status, and the standard lets only some calls change its MPI_ERROR. */
static void used_status_gets_only_its_count(void)
{
    static const int counts[] = {0, 0, 3, 3, INTS, 3, 0};
    int data[INTS];
    MPI_File file = open_known(MPI_MODE_RDONLY, "");
    for (int i = 0; i < LENGTH(counts); i++) {
        MPI_Status status = {.MPI_SOURCE = i, .MPI_TAG = i + 1, .MPI_ERROR = i + 2};
        int cancelled;
        MPI_Status_set_elements_x(&status, MPI_BYTE, 5 * GIB);
        MPI_Status_set_cancelled(&status, 1);
        OK(MPI_File_read_at(file, 0, data, counts[i], MPI_INT, &status));
        EQUAL((size_t)counts[i] * sizeof(int), get_byte_count(&status));
        MPI_Test_cancelled(&status, &cancelled);
        EQUAL(0, cancelled);
        CHECK(status.MPI_SOURCE == i && status.MPI_TAG == i + 1 && status.MPI_ERROR == i + 2);
    }
    close_known(file);
}

const struct test_case argument_cases[] = {
    CASE(bad_handles, 1),
    CASE(bad_result_pointers, 1),
    CASE(bad_access_on_all_ranks, 1),
    CASE(bad_access_on_one_rank, 2),
    CASE(bad_access_for_the_mode, 1),
    CASE(messages_name_the_parameter_and_value, 1),
    CASE(bad_split_calls, 1),
    CASE(bad_seeks, 1),
    CASE(bad_views, 1),
    CASE(bad_control_on_one_rank, 2),
    CASE(bad_opens, 2),
    CASE(failed_exclusive_open_keeps_the_file, 1),
    CASE(idle_rank_with_an_empty_etype, 2),
    CASE(failed_request_rolls_back_the_pointer, 2),
    CASE(used_status_gets_only_its_count, 1),
    {0},
};
