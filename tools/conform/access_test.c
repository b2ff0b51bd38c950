/*
 * access_test.c - run any form of access through a view and verify the outcome.
 *
 * Each test run has a region of the file, and makes two calls so that the second shows where the
 * first ended. The int at index i of the file has the value i, so a misplaced one identifies its
 * origin.
 */
#include "tools/conform/access_test.h"
#include "tools/conform/checks/common.h"
#include <arpa/inet.h>

enum { CALLS = 2, MAX_EXTRA_INTS = 10, UNTOUCHED = -1 };

struct test_run {
    const struct test_config *config;
    const struct shape *shape;
    enum form form;
    int base; /* index of the region's first int */
};

static bool is_shared(const struct test_run *test_run)
{
    return get_form_pointer(test_run->form) == SHARED_POINTER;
}

/* With gaps, the last of several ranks has nothing to transfer in the first call. */
static int count_in_call(const struct test_run *test_run, int rank, int call)
{
    if (test_run->shape->block && call == 0 && rank > 0 && rank == job.last)
        return 0;
    return test_run->shape->count + 3 * (rank % 4) + call;
}

/* The offset of a rank's call in its view. Independent shared calls run serially, the highest rank
 * first. */
static int get_view_offset(const struct test_run *test_run, int rank, int call)
{
    int offset = 0;
    for (int other = 0; other < job.ranks; other++) {
        bool same_view = is_shared(test_run) || other == rank;
        bool ahead = test_run->form >= ORDERED ? other < rank : other > rank;
        for (int earlier = 0; same_view && earlier < call + ahead && earlier < CALLS; earlier++)
            offset += count_in_call(test_run, other, earlier);
    }
    return offset;
}

static int get_block_length(const struct test_run *test_run)
{
    int view_length =
        CALLS * (test_run->shape->count + MAX_EXTRA_INTS) * (is_shared(test_run) ? job.ranks : 1);
    return test_run->shape->block ? test_run->shape->block : view_length;
}

/* A slot for each view, and one that no rank may access. */
static int get_slot_count(const struct test_run *test_run)
{
    return (is_shared(test_run) ? 1 : job.ranks) + 1;
}

static int get_file_index(const struct test_run *test_run, int rank, int offset)
{
    int block = get_block_length(test_run), slot = is_shared(test_run) ? 0 : rank;
    return test_run->base + (offset / block * get_slot_count(test_run) + slot) * block +
           offset % block;
}

static int get_region_length(const struct shape *shape)
{
    return 2 * job.ranks * (CALLS * (shape->count + MAX_EXTRA_INTS) + shape->block);
}

static int count_test_runs(const struct test_config *config)
{
    int shapes = 0;
    while (config->shapes[shapes].name)
        shapes++;
    return shapes * config->forms;
}

static struct test_run get_test_run(const struct test_config *config, int index)
{
    struct test_run test_run = {config, &config->shapes[index / config->forms],
                                config->first_form + (unsigned)(index % config->forms), 0};
    for (int i = 0; i < index && !config->past_the_end; i++)
        test_run.base += get_region_length(&config->shapes[i / config->forms]);
    return test_run;
}

static int get_file_length(const struct test_config *config)
{
    if (config->past_the_end) /* within the first call of some ranks, before that of others */
        return job.ranks * config->shapes->count * 2 / 3 + 1;
    return get_test_run(config, count_test_runs(config)).base;
}

static int to_file_order(const struct test_config *config, int value)
{
    return config->external32 ? (int)htonl((uint32_t)value) : value;
}

static void set_test_view(MPI_File file, const struct test_run *test_run)
{
    const struct shape *shape = test_run->shape;
    MPI_Datatype filetype = MPI_INT;
    int start = get_file_index(test_run, job.rank, 0);
    if (shape->block) {
        filetype = make_slot_type(MPI_INT, shape->block, is_shared(test_run) ? 0 : job.rank,
                                  get_slot_count(test_run));
        start = test_run->base;
    }
    OK(MPI_File_set_view(file, (MPI_Offset)start * 4, MPI_INT, filetype,
                         test_run->config->external32 ? "external32" : "native",
                         shape->hints ? make_info(shape->hints) : MPI_INFO_NULL));
}

static void perform_serialised(const struct access *access, MPI_Status *status)
{
    bool is_serialised = access->form == SHARED || access->form == SHARED_NONBLOCKING;
    if (is_serialised)
        begin_serial_section();
    expect_success("the call", perform_access(access, status));
    if (is_serialised)
        end_serial_section();
}

static void make_call(MPI_File file, const struct test_run *test_run, int call)
{
    const struct test_config *config = test_run->config;
    const int count = count_in_call(test_run, job.rank, call),
              step = test_run->shape->block ? 2 : 1;
    const int offset = get_view_offset(test_run, job.rank, call), end = get_file_length(config);
    int *expected = make_ints(count * step, UNTOUCHED, 0),
        *buffer = make_ints(count * step, UNTOUCHED, 0);
    int present = 0;
    for (int at = 0; present < count && get_file_index(test_run, job.rank, offset + present) < end;
         at += step)
        expected[at] = get_file_index(test_run, job.rank, offset + present++);
    if (config->writes)
        memcpy(buffer, expected, (size_t)(count * step) * sizeof(int));

    MPI_Status status = {0};
    MPI_Datatype type = step == 1 ? MPI_INT : make_resized(MPI_INT, 0, 2 * sizeof(int));
    perform_serialised(&(struct access){test_run->form, config->writes, config->large_count, file,
                                        offset, buffer, count, type},
                       &status);
    expect_equal("count in the status", present, get_count(&status, type));
    expect_ints("buffer", expected, buffer, present * step);
}

static void execute_test_run(MPI_File file, const struct test_run *test_run)
{
    enum pointer pointer = get_form_pointer(test_run->form);
    set_context("%s, %s", get_form_name(test_run->form, test_run->config->writes),
                test_run->shape->name);
    set_test_view(file, test_run);
    /* Explicit offsets go backwards, so that no file pointer could substitute for them. */
    for (int call = 0; call < CALLS; call++)
        make_call(file, test_run, pointer == NO_POINTER ? CALLS - 1 - call : call);
    if (test_run->config->past_the_end)
        return; /* libraries read the standard differently on how far a pointer then moves */
    int end = get_view_offset(test_run, job.rank, CALLS);
    expect_equal("individual pointer", pointer == INDIVIDUAL_POINTER ? end : 0, get_position(file));
    expect_equal("shared pointer", pointer == SHARED_POINTER ? end : 0, get_shared_position(file));
}

static void expect_written(const char *name, const struct test_run *test_run)
{
    const int length = get_region_length(test_run->shape);
    int *expected = make_ints(length, UNTOUCHED, 0);
    for (int rank = 0; rank < job.ranks; rank++) {
        for (int offset = get_view_offset(test_run, rank, CALLS) - 1; offset >= 0; offset--) {
            int index = get_file_index(test_run, rank, offset);
            expected[index - test_run->base] = to_file_order(test_run->config, index);
        }
        if (is_shared(test_run))
            break; /* one view serves all ranks */
    }
    set_context("%s, %s", get_form_name(test_run->form, true), test_run->shape->name);
    expect_file_part(name, (off_t)test_run->base * 4, expected, (size_t)length * sizeof(int));
}

void run_access_tests(const struct test_config *test_config)
{
    const char *name = test_config->writes ? "written" : "read";
    const int length = get_file_length(test_config), count = count_test_runs(test_config);
    int *content = make_ints(length, UNTOUCHED, 0);
    for (int i = 0; i < length && !test_config->writes; i++)
        content[i] = to_file_order(test_config, i);
    create_file_with_bytes(name, content, (size_t)length * sizeof(int));

    MPI_File file = open_file(name, test_config->writes ? MPI_MODE_RDWR : MPI_MODE_RDONLY);
    if (test_config->atomic)
        OK(MPI_File_set_atomicity(file, 1));
    for (int i = 0; i < count; i++) {
        struct test_run test_run = get_test_run(test_config, i);
        execute_test_run(file, &test_run);
    }
    close_file(file);
    for (int i = 0; i < count && test_config->writes; i++) {
        struct test_run test_run = get_test_run(test_config, i);
        require_no_failure();
        expect_written(name, &test_run);
    }
}

void test_every_form(struct test_config config)
{
    static const struct shape interleaved[] = {{"interleaved", 40, 7, NULL}, {0}};
    config.forms = FORM_COUNT;
    config.shapes = interleaved;
    config.writes = true;
    if (!config.past_the_end)
        run_access_tests(&config);
    config.writes = false;
    run_access_tests(&config);
}
