/*
 * property.c - random views, buffers, calls and hints, checked against a naive oracle.
 *
 * A case makes a file with POSIX calls, writes to it and reads it through MPI-IO in a few random
 * steps, compares it with the oracle's image, and reads it again read-only. The seed, the case's
 * number and the number of ranks decide everything.
 */
#include "test/faults/redirect.h"
#include "test/mpi/harness.h"
#include "test/mpi/oracle/transfer.h"
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CALLS = 3, CASE_SECONDS = 300 };

static struct {
    uint64_t seed;
    int first, cases;
    int64_t max_scale; /* of a case's scale, for filesystems with a round trip per extent */
    bool verbose, threads;
    const char *directory;
} options = {.seed = 1, .cases = 100, .max_scale = INT64_MAX};

struct test_run {
    struct random random;
    char name[PATH_MAX];
    MPI_File file;
    struct image image;
    int64_t scale;
    bool far, atomic;
};

static int64_t steps_run, bytes_transferred;

/* ---- The user's representation ---- */

static const struct typemap *converted_type;
static uintptr_t converted_bottom; /* the origin of a buffer given as MPI_BOTTOM */

static int convert(void *buffer, int count, unsigned char *file, MPI_Offset position, bool write)
{
    uintptr_t origin = converted_bottom ? converted_bottom : (uintptr_t)buffer;
    for (int64_t i = position; i < position + count; i++) {
        enum kind kind = converted_type->items[i % converted_type->count].kind;
        unsigned char *item = (void *)(origin + (uintptr_t)typemap_offset(converted_type, i));
        if (write)
            item_encode(kind, USER, item, file);
        else
            (void)item_decode(kind, USER, file, item);
        file += kind_size(kind, USER);
    }
    return MPI_SUCCESS;
}

static int convert_read(void *buffer, MPI_Datatype type, int count, void *file, MPI_Offset position,
                        void *state)
{
    (void)type, (void)state;
    return convert(buffer, count, file, position, false);
}

static int convert_write(void *buffer, MPI_Datatype type, int count, void *file,
                         MPI_Offset position, void *state)
{
    (void)type, (void)state;
    return convert(buffer, count, file, position, true);
}

static int get_converted_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    int size;
    (void)state;
    MPI_Type_size(type, &size);
    *extent = size + 1;
    return MPI_SUCCESS;
}

/* ---- One step ---- */

/* A rank's transfer, split into calls that are consecutive in the buffer and in the view. */
struct batch {
    const struct plan *plan;
    const struct share *share;
    struct buffer buffer;
    int calls;
    int first[MAX_CALLS + 1]; /* copies of the memory type before each call */
    struct call call[MAX_CALLS];
    bool bottom;
};

static void prepare_call(struct batch *batch, int index, MPI_File file, bool large)
{
    const struct share *share = batch->share;
    int first = batch->first[index];
    int count = batch->first[index + 1] - first;
    int64_t skipped = first ? share->size / share->count * first / batch->plan->etype->size : 0;
    uintptr_t address = (uintptr_t)batch->buffer.block +
                        (uintptr_t)(batch->buffer.origin + first * share->memory->extent);
    struct call *call = &batch->call[index];
    *call = (struct call){.access = batch->plan->access,
                          .write = batch->plan->write,
                          .large = large,
                          .file = file,
                          .offset = share->start + skipped,
                          .buffer = (void *)address,
                          .count = count,
                          .type = share->memory->type};
    converted_type = share->memory;
    converted_bottom = batch->bottom ? address : 0;
    if (batch->bottom) {
        MPI_Aint absolute;
        MPI_Get_address(call->buffer, &absolute);
        MPI_Type_create_hindexed(1, &count, &absolute, share->memory->type, &call->type);
        MPI_Type_commit(&call->type);
        call->buffer = MPI_BOTTOM;
        call->count = 1;
    }
}

static void prepare_batch(struct batch *batch, const struct plan *plan, struct test_run *test_run)
{
    struct random *random = &test_run->random;
    const struct share *share = &plan->shares[rank];
    bool ordered = plan->access->pointer == SHARED && plan->access->collective;
    *batch = (struct batch){.plan = plan, .share = share, .buffer = buffer_make(plan, share)};
    batch->calls = ordered || one_in(random, 2) ? 1 : random_between(random, 2, MAX_CALLS);
    struct random local_random = {random_next(random) + (uint64_t)rank};
    batch->bottom = one_in(&local_random, 6) && (plan->representation != USER || batch->calls == 1);
    for (int i = 1; i < batch->calls; i++)
        batch->first[i] = random_between(&local_random, batch->first[i - 1], share->count);
    batch->first[batch->calls] = share->count;
    for (int i = 0; i < batch->calls; i++)
        prepare_call(batch, i, test_run->file, one_in(&local_random, 3));
}

/* Nonblocking calls are all outstanding together, and are completed in reverse order. */
static void run_calls(struct batch *batch)
{
    bool is_nonblocking = batch->plan->access->completion == NONBLOCKING;
    for (int i = 0; i < batch->calls; i++) {
        OK(is_nonblocking ? call_start(&batch->call[i]) : call_run(&batch->call[i]));
        if (batch->bottom)
            MPI_Type_free(&batch->call[i].type);
    }
    for (int i = batch->calls - 1; is_nonblocking && i >= 0; i--)
        OK(call_finish(&batch->call[i]));
}

static void run_batch(struct batch *batch, MPI_File file)
{
    const struct plan *plan = batch->plan;
    int64_t etypes = batch->share->size / plan->etype->size;
    if (plan->access->pointer != SHARED) {
        bool individual = plan->access->pointer == INDIVIDUAL;
        if (individual)
            OK(MPI_File_seek(file, batch->share->start, MPI_SEEK_SET));
        run_calls(batch);
        EQUAL(individual ? batch->share->start + etypes : 0, get_individual_position(file));
        return;
    }
    int64_t start = plan->shares[plan->access->collective ? 0 : plan->turns[0]].start;
    OK(MPI_File_seek_shared(file, start, MPI_SEEK_SET));
    for (int i = 0; i < ranks; i++) {
        if (plan->turns[i] == rank || (plan->access->collective && i == 0))
            run_calls(batch);
        barrier();
        if (plan->access->collective)
            break;
    }
    for (int r = 0; r < ranks; r++)
        start += plan->shares[r].size / plan->etype->size;
    EQUAL(start, get_shared_position(file));
    barrier();
}

static void check_batch(const struct batch *batch, const struct image *image)
{
    const struct share *share = batch->share;
    struct buffer expected = buffer_make(batch->plan, share);
    for (int i = 0; i < batch->calls; i++) {
        int count = batch->first[i + 1] - batch->first[i];
        struct count_range range = {count * share->memory->size, count * share->memory->size};
        if (!batch->plan->write)
            range = oracle_read(batch->plan, share, batch->first[i], count, image, &expected,
                                &batch->buffer);
        int64_t counted = get_byte_count(&batch->call[i].status);
        if (counted < range.min || counted > range.max)
            FAIL("the status of call %d counts %" PRId64 " bytes, not %" PRId64, i, counted,
                 range.max);
    }
    SAME_BYTES(expected.block, batch->buffer.block, expected.size);
    free(expected.block);
}

static void set_view(const struct plan *plan, MPI_File file)
{
    const struct share *share = &plan->shares[rank];
    OK(MPI_File_set_view(file, share->displacement, plan->etype->type, share->filetype->type,
                         representation_names[plan->representation], MPI_INFO_NULL));
    if (share->size == 0)
        return;
    MPI_Aint extent;
    MPI_Offset offset;
    OK(MPI_File_get_type_extent(file, share->filetype->type, &extent));
    EQUAL(share->filetype->extent, extent);
    OK(MPI_File_get_byte_offset(file, share->start, &offset));
    EQUAL(oracle_offset(share, share->start * plan->etype->size), offset);
}

static void describe_step(const struct batch *batch)
{
    const struct share *share = batch->share;
    char text[1024];
    (void)snprintf(text, sizeof text,
                   "%d of %s, %s, %" PRId64 " bytes from %" PRId64 ", view %" PRId64
                   " + %s, buffer %d of %s%s",
                   batch->calls, call_name(&batch->call[0]),
                   representation_names[batch->plan->representation], share->size, share->start,
                   share->displacement, share->filetype->text, share->count, share->memory->text,
                   batch->bottom ? " at MPI_BOTTOM" : "");
    set_detail("%s", text);
    if (options.verbose)
        (void)fprintf(stderr, "  rank %d: %s\n", rank, text);
}

static void run_step(struct test_run *test_run, bool write, bool read_only)
{
    struct random *random = &test_run->random;
    struct plan plan = {
        .write = write, .read_only = read_only, .far = test_run->far, .scale = test_run->scale};
    plan.representation =
        one_in(random, 2) ? NATIVE : (enum representation)random_between(random, INTERNAL, USER);
    plan_make(&plan, random);
    struct batch batch;
    prepare_batch(&batch, &plan, test_run);
    describe_step(&batch);
    set_view(&plan, test_run->file);
    run_batch(&batch, test_run->file);
    check_batch(&batch, &test_run->image);
    for (int r = 0; r < ranks; r++) {
        if (write)
            oracle_write(&plan, &plan.shares[r], &test_run->image);
        bytes_transferred += plan.shares[r].size;
    }
    steps_run++;
    free(batch.buffer.block);
    plan_free(&plan);
}

/* ---- One case ---- */

static void choose_hints(struct test_run *test_run, char *text, size_t size)
{
    static const char *const choices[][4] = {
        {"brio_shared_memory=false", "brio_shared_memory=false"},
        {"brio_queue=io_uring", "brio_queue=libaio", "brio_queue=plain"},
        {"romio_cb_write=enable", "romio_cb_write=enable", "romio_cb_write=disable"},
        {"romio_cb_read=enable", "romio_cb_read=enable", "romio_cb_read=disable"},
        {"romio_ds_write=enable", "romio_ds_write=disable"},
        {"romio_ds_read=enable", "romio_ds_read=disable"},
        {"romio_no_indep_rw=true"},
        {"direct_read=true", "direct_read=true direct_write=true"},
        {"cb_nodes=1", "cb_nodes=2 cb_config_list=*:*", "cb_nodes=3", "cb_config_list=*:2"},
        {"striping_unit=4096 striping_factor=2", "striping_unit=65536 striping_factor=3",
         "striping_unit=12288", "cb_block_size=8192"},
        {"ind_rd_buffer_size=4096 ind_wr_buffer_size=4096", "ind_rd_buffer_size=10000"},
        {"romio_min_fdomain_size=20000"},
        {"brio_exchange_radix=2", "brio_exchange_radix=16"},
    };
    struct random *random = &test_run->random;
    text[0] = '\0';
    if (one_in(random, 6))
        return;
    int used = 0;
    if (!one_in(random, 3))
        used = snprintf(text, size, "cb_buffer_size=%" PRId64,
                        4 * KIB + test_run->scale / 4 + random_size(random, 64 * KIB) - 1);
    for (int i = 0; i < LENGTH(choices); i++) {
        const char *choice = choices[i][random_below(random, LENGTH(choices[i]))];
        if (choice && !one_in(random, 3))
            used += snprintf(text + used, size - (size_t)used, " %s", choice);
    }
}

static void open_with_random_hints(struct test_run *test_run, int amode)
{
    char hints[1024];
    choose_hints(test_run, hints, sizeof hints);
    set_detail("opening with %s", hints);
    if (options.verbose && rank == 0)
        (void)fprintf(stderr, " hints: %s\n", hints);
    test_run->file = open_file(MPI_COMM_WORLD, test_run->name, amode, hints);
    test_run->atomic = one_in(&test_run->random, 5);
    if (test_run->atomic)
        OK(MPI_File_set_atomicity(test_run->file, 1));
}

/* Returns whether there is a file. */
static bool create_initial_file(struct test_run *test_run)
{
    struct random *random = &test_run->random;
    if (one_in(random, 4))
        return false;
    int64_t size = random_below(random, test_run->scale * random_size(random, 32) + 64);
    unsigned char *bytes = allocate(size);
    random_fill(random, bytes, size);
    image_write(&test_run->image, 0, bytes, size);
    if (rank == 0)
        put_file(test_run->name, bytes, size);
    free(bytes);
    barrier();
    return true;
}

static void write_file(struct test_run *test_run)
{
    struct random *random = &test_run->random;
    bool readable = !one_in(random, 3);
    int amode = readable ? MPI_MODE_RDWR : MPI_MODE_WRONLY;
    open_with_random_hints(test_run,
                           create_initial_file(test_run) ? amode : amode | MPI_MODE_CREATE);
    for (int step = 0, steps = random_between(random, 1, 3); step < steps; step++) {
        if (step > 0 && test_run->atomic)
            barrier();
        else if (step > 0)
            sync_barrier_sync(test_run->file);
        run_step(test_run, step == 0 || !readable || one_in(random, 2), false);
    }
    close_file(&test_run->file);
    barrier();
}

static void run_case(int index)
{
    struct test_run test_run = {.random = {options.seed}};
    test_run.random.state = random_next(&test_run.random) + (uint64_t)index;
    test_run.random.state = random_next(&test_run.random);
    struct random *random = &test_run.random;
    test_run.scale =
        one_in(random, 30) ? random_between(random, 100000, 500000) : random_size(random, 30000);
    test_run.scale = (test_run.scale - 1) % options.max_scale + 1;
    test_run.far = one_in(random, 8);
    /* A name that was never looked up, so that no client has a negative dentry for it. */
    (void)snprintf(test_run.name, sizeof test_run.name, "%s/property-%" PRId64 "-%d",
                   options.directory, reduce(rank == 0 ? getpid() : 0, MPI_MAX), index);
    set_context("repeat on %d ranks with --seed %" PRIu64 " --first %d --cases 1 --verbose", ranks,
                options.seed, index);
    set_deadline(CASE_SECONDS);
    if (options.verbose && rank == 0)
        (void)fprintf(stderr, "case %d\n", index);

    write_file(&test_run);
    if (rank == index % ranks)
        image_check(&test_run.image, test_run.name);
    open_with_random_hints(&test_run, MPI_MODE_RDONLY);
    for (int steps = random_between(random, 1, 2); steps > 0; steps--)
        run_step(&test_run, false, true);
    close_file(&test_run.file);
    barrier();
    if (rank == 0)
        EQUAL(0, unlink(test_run.name));
    image_free(&test_run.image);
}

static bool parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"seed", 1, NULL, 's'},    {"cases", 1, NULL, 'c'},   {"first", 1, NULL, 'f'},
        {"driver", 1, NULL, 'd'},  {"hint", 1, NULL, 'h'},    {"verbose", 0, NULL, 'v'},
        {"threads", 0, NULL, 't'}, {"largest", 1, NULL, 'l'}, {0}};
    char pair[64];
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 's':
            options.seed = strtoull(optarg, NULL, 0);
            break;
        case 'c':
            options.cases = (int)strtol(optarg, NULL, 0);
            break;
        case 'f':
            options.first = (int)strtol(optarg, NULL, 0);
            break;
        case 'd':
            (void)snprintf(pair, sizeof pair, "brio_driver=%s", optarg);
            add_common_hint(pair);
            break;
        case 'h':
            add_common_hint(optarg);
            break;
        case 'l':
            options.max_scale = strtoll(optarg, NULL, 0);
            break;
        case 'v':
            options.verbose = true;
            break;
        case 't':
            options.threads = true;
            break;
        default:
            return false;
        }
    }
    options.directory = argv[optind];
    return optind == argc - 1 && options.cases > 0 && options.max_scale > 0;
}

int main(int argc, char **argv)
{
    if (!parse_options(argc, argv)) {
        (void)fputs(
            "usage: property [--seed N] [--first N] [--cases N] [--largest BYTES] [--driver NAME]\n"
            "                [--hint KEY=VALUE]... [--threads] [--verbose] DIRECTORY\n",
            stderr);
        return 2;
    }
    MPI_Init_thread(&argc, &argv, options.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (getenv("BRIO_TEST_NODE_SIZE"))
        redirect_mpi_calls(NULL, 0);
    OK(MPI_Register_datarep(representation_names[USER], convert_read, convert_write,
                            get_converted_extent, NULL));
    for (int i = 0; i < options.cases; i++)
        run_case(options.first + i);
    if (rank == 0)
        printf("property: seed %" PRIu64 ", %d ranks: %d cases passed (%" PRId64
               " transfers, %" PRId64 " MiB)\n",
               options.seed, ranks, options.cases, steps_run, bytes_transferred / MIB);
    MPI_Finalize();
    return 0;
}
