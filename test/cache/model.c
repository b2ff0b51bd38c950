/*
 * model.c - random programs of several ranks and handles, against an array of bytes.
 *
 * A program is a series of phases, and one kind of MPI call orders each before the next. In a phase
 * the file is divided into cells, each assigned to one rank or to none. A rank writes only its
 * cells, and may read any; its cells and the unassigned ones must match the model. Every rank
 * generates every rank's calls, so each has the whole model. SEED and CASES override the defaults.
 */
#include "test/cache/burst.h"
#include "test/cache/orderings.h"
#include "test/mpi/cases.h"
#include "test/mpi/oracle/random.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 3 << 20, MAX_EXTENT_COUNT = 24 };
enum handle { SHARED, PRIVATE, UNCACHED, READ_ONLY, HANDLE_COUNT };

struct program {
    MPI_File files[HANDLE_COUNT];
    unsigned char *model;
    int64_t limit, size;
    int64_t cell_size;
    int owner_count; /* the writers of a phase, plus one for unassigned cells */
};

/* A rank, or one of its threads, in one phase. */
struct writer {
    struct program *program;
    struct random random;
    int owner;
    bool is_local; /* if not, it only updates the model */
    bool may_set_views;
    int64_t size; /* of the file, as far as this writer has extended it */
    unsigned char *buffer;
};

static void write_extent(MPI_File file, int64_t offset, const void *data, int size)
{
    MPI_Request request;
    if (offset % 5) {
        OK(MPI_File_write_at(file, offset, data, size, MPI_BYTE, MPI_STATUS_IGNORE));
        return;
    }
    OK(MPI_File_iwrite_at(file, offset, data, size, MPI_BYTE, &request));
    wait_with_yield(&request);
}

static void write_through_view(MPI_File file, int64_t offset, const void *data, int count,
                               int length, int64_t stride)
{
    MPI_Datatype type;
    OK(MPI_Type_create_hvector(count, length, stride, MPI_BYTE, &type));
    OK(MPI_File_set_view(file, offset, MPI_BYTE, type = committed(type), "native", MPI_INFO_NULL));
    OK(MPI_File_write(file, data, count * length, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&type));
}

/* The same part of several of the writer's cells. */
static void write_random_extents(struct writer *writer)
{
    struct program *program = writer->program;
    struct random *random = &writer->random;
    int64_t stride = program->cell_size * program->owner_count, rows = program->limit / stride;
    int length =
        one_in(random, 2) ? (int)program->cell_size : random_size(random, program->cell_size);
    int count = random_size(random, rows < MAX_EXTENT_COUNT ? rows : MAX_EXTENT_COUNT);
    int64_t offset = random_below(random, rows - count + 1) * stride +
                     writer->owner * program->cell_size +
                     random_below(random, program->cell_size - length + 1);
    enum handle handle = one_in(random, 8) ? UNCACHED : (enum handle)random_below(random, 2);
    bool by_view = one_in(random, 2) && handle != SHARED && writer->may_set_views;
    random_fill(random, writer->buffer, (int64_t)count * length);
    if (writer->is_local && handle != UNCACHED && offset % 4)
        begin_burst(program->files[handle], offset);
    if (writer->is_local && by_view)
        write_through_view(program->files[handle], offset, writer->buffer, count, length, stride);
    for (int i = 0; i < count; i++) {
        const unsigned char *extent = writer->buffer + (size_t)i * length;
        memcpy(program->model + offset + i * stride, extent, (size_t)length);
        if (writer->is_local && !by_view)
            write_extent(program->files[handle], offset + i * stride, extent, length);
    }
    int64_t end = offset + (count - 1) * stride + length;
    writer->size = end > writer->size ? end : writer->size;
}

static void check_read(const struct writer *writer, MPI_File file, int64_t offset, int size)
{
    const struct program *program = writer->program;
    MPI_Status status;
    OK(MPI_File_read_at(file, offset, writer->buffer, size, MPI_BYTE, &status));
    int64_t read_size = get_byte_count(&status);
    CHECK(read_size == size || offset + read_size >= writer->size);
    for (int64_t position = offset; position < offset + read_size; position++) {
        int owner = (int)(position / program->cell_size % program->owner_count);
        if ((owner == writer->owner || owner == program->owner_count - 1) &&
            writer->buffer[position - offset] != program->model[position])
            FAIL("byte %lld is %d, expected %d", (long long)position,
                 writer->buffer[position - offset], program->model[position]);
    }
}

static void read_random_extents(struct writer *writer)
{
    const struct program *program = writer->program;
    struct random *random = &writer->random;
    int size = random_size(random, program->limit / 8), call_count = random_size(random, 6);
    int64_t offset = random_below(random, program->limit - (int64_t)size * call_count);
    MPI_File file = program->files[random_below(random, HANDLE_COUNT)];
    MPI_Offset file_size;
    bool queries_size = one_in(random, 4);
    for (int i = 0; writer->is_local && i < call_count; i++)
        check_read(writer, file, offset + (int64_t)i * size, size);
    if (writer->is_local && queries_size) {
        OK(MPI_File_get_size(file, &file_size));
        CHECK(file_size >= writer->size);
    }
}

static void *run_writer(void *state)
{
    struct writer *writer = state;
    for (int call_count = random_between(&writer->random, 0, 8); call_count > 0; call_count--)
        (one_in(&writer->random, 2) ? write_random_extents : read_random_extents)(writer);
    return NULL;
}

static void run_phase(struct program *program, struct random *random, int threads)
{
    struct writer writers[program->owner_count];
    pthread_t thread_ids[threads];
    int count = 0;
    program->cell_size = random_size(random, program->limit / program->owner_count / 2);
    for (int owner = 0; owner < program->owner_count - 1; owner++) {
        struct writer *writer = &writers[owner];
        *writer = (struct writer){
            program,       {random_next(random)},   owner, owner / threads == rank, threads == 1,
            program->size, allocate(program->limit)};
        if (writer->is_local && threads > 1)
            EQUAL(0, pthread_create(&thread_ids[count++], NULL, run_writer, writer));
        else
            run_writer(writer);
    }
    for (int i = 0; i < count; i++)
        EQUAL(0, pthread_join(thread_ids[i], NULL));
    for (int owner = 0; owner < program->owner_count - 1; owner++) {
        program->size = writers[owner].size > program->size ? writers[owner].size : program->size;
        free(writers[owner].buffer);
    }
}

static void run_program(int seed, int threads)
{
    const char *hints = "brio_write_behind=true brio_write_behind_size=1M";
    struct random random = {(uint64_t)seed};
    struct program program = {.limit = 4096 + random_size(&random, MAX_FILE_BYTES),
                              .cell_size = 1,
                              .owner_count = ranks * threads + 1};
    program.model = allocate(program.limit);
    program.files[SHARED] =
        open_file(MPI_COMM_WORLD, "f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    program.files[PRIVATE] = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, hints);
    program.files[UNCACHED] = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, "brio_write_behind=off");
    program.files[READ_ONLY] = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDONLY, hints);
    for (int phase = 0; phase < ordering_count; phase++) {
        run_phase(&program, &random, threads);
        const struct ordering *ordering = &orderings[(phase + seed) % ordering_count];
        ordering->order();
        set_detail("seed %d, after phase %d, ordered %s", seed, phase, ordering->name);
    }
    struct writer all = {&program, .size = program.size, .buffer = allocate(program.limit)};
    program.owner_count = 1;
    check_read(&all, program.files[READ_ONLY], 0, (int)program.limit);
    for (int handle = HANDLE_COUNT; handle-- > 0;)
        close_file(&program.files[handle]);
    free(all.buffer);
    free(program.model);
}

static int get_setting(const char *name, int fallback)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

static void run_programs(int threads)
{
    int first = get_setting("SEED", 1), count = get_setting("CASES", long_run ? 1000 : 12);
    orderings_begin();
    for (int seed = first; seed < first + count; seed++)
        run_program(seed, threads);
    orderings_end();
}

static void random_programs(void)
{
    run_programs(1);
}

static void random_programs_with_threads(void)
{
    run_programs(2);
}

/* Each rank changes and extends a page that all have just read, and nothing else happens. */
static void every_ordering_makes_a_write_visible(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, "brio_write_behind=true");
    MPI_Offset size;
    int actual[ranks];
    orderings_begin();
    for (int step = 1; step <= ordering_count; step++) {
        MPI_Offset row = (MPI_Offset)sizeof actual * step,
                   local_offset = (MPI_Offset)sizeof step * rank;
        set_detail("%s", orderings[step - 1].name);
        OK(MPI_File_read_at(file, 0, actual, 1, MPI_INT, MPI_STATUS_IGNORE));
        begin_burst(file, local_offset);
        OK(MPI_File_write_at(file, local_offset, &step, 1, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_write_at(file, row + local_offset, &step, 1, MPI_INT, MPI_STATUS_IGNORE));
        orderings[step - 1].order();
        for (MPI_Offset position = 0; position <= row; position += row) {
            OK(MPI_File_read_at(file, position, actual, ranks, MPI_INT, MPI_STATUS_IGNORE));
            for (int i = 0; i < ranks; i++)
                EQUAL(step, actual[i]);
        }
        OK(MPI_File_get_size(file, &size));
        EQUAL(row + sizeof actual, size);
        barrier();
    }
    orderings_end();
    close_file(&file);
}

/* Only the completion of a receive, or a probe, separates a stale read from the next. */
static void receive_invalidates_read_ahead(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, "brio_write_behind=true");
    for (int step = 1; step <= 4; step++) {
        MPI_Request request = MPI_REQUEST_NULL;
        int actual = 0, done = 0;
        if (rank == 1 && step < 3)
            OK(MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request));
        barrier();
        OK(MPI_File_read_at(file, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
        if (rank == 0) {
            (void)usleep(20000); /* so that the other rank has probably read */
            OK(MPI_File_write_at(file, 0, &step, 1, MPI_INT, MPI_STATUS_IGNORE));
            OK(MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD));
        }
        for (; rank == 1 && !done; sched_yield()) {
            done = step % 2;
            OK(step == 1   ? MPI_Wait(&request, MPI_STATUS_IGNORE)
               : step == 2 ? MPI_Test(&request, &done, MPI_STATUS_IGNORE)
               : step == 3 ? MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
                           : MPI_Iprobe(0, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE));
        }
        OK(MPI_File_read_at(file, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(rank > 1 || actual == step);
        if (rank == 1 && step >= 3)
            OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    close_file(&file);
}

/* The store to the flag orders the ranks, before rank 0 makes any MPI call. */
static void flag_in_a_shared_window_makes_a_write_visible(void)
{
    atomic_int *flag;
    MPI_Win window;
    MPI_Aint size;
    int unit, actual = 0;
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED);
    OK(MPI_Win_allocate_shared(sizeof *flag, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &window));
    OK(MPI_Win_shared_query(window, 0, &size, &unit, &flag));
    *flag = 0;
    barrier();
    OK(MPI_Win_lock_all(MPI_MODE_NOCHECK, window));
    for (int step = 1; step <= 8; step++) {
        if (step % ranks == rank) {
            OK(MPI_File_read_at(file, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
            EQUAL(step - 1, actual);
            begin_burst(file, 0);
            OK(MPI_File_write_at(file, 0, &step, 1, MPI_INT, MPI_STATUS_IGNORE));
            *flag = step;
        }
        while (*flag < step)
            sched_yield();
    }
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
    write_buffered(file, 4 + rank, "x", 1); /* buffering resumes after the epoch */
    close_file(&file);
}

const struct test_case model_cases[] = {CASE(flag_in_a_shared_window_makes_a_write_visible, 2),
                                        CASE(every_ordering_makes_a_write_visible, 1),
                                        CASE(receive_invalidates_read_ahead, 2),
                                        CASE(random_programs, 1),
                                        THREADED_CASE(random_programs_with_threads),
                                        {0}};
