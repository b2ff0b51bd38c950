/* consistency.c - when one access must see another, and that none may undo another. */
#include "tools/conform/access_test.h"
#include "tools/conform/checks/common.h"

enum { ROUNDS = 4, COUNT = 300, BLOCK = 25 };

/* Races run for a duration, not a fixed count, because filesystems differ widely in speed. */
static bool should_continue_race(int round, double start_time)
{
    return round < ROUNDS || (round < 200 && get_seconds() - start_time < 0.1);
}

static int *make_local_values(int round)
{
    int *values = get_local_indices(COUNT, BLOCK);
    for (int i = 0; i < COUNT; i++)
        values[i] += round;
    return values;
}

static void check_read_after_write(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, BLOCK);
    for (int round = 0; round < ROUNDS; round++) {
        int *values = make_local_values(round), *actual = make_ints(COUNT, -1, 0);
        if (round % 2)
            OK(MPI_File_write_at_all(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        else
            write_ints(file, 0, values, COUNT);
        expect_true("the size covers the write", get_size(file) > get_byte_offset(file, COUNT - 1));
        expect_ints("independent read", values, read_ints(file, 0, COUNT), COUNT);
        OK(MPI_File_read_at_all(file, 0, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        expect_ints("collective read", values, actual, COUNT);
    }
    close_file(file);
    expect_file_ints("f", make_ints(COUNT * job.ranks, ROUNDS - 1, 1), COUNT * job.ranks);
}

/* Each round overwrites what every rank has just read, and so may have in a cache. */
static void exchange_rounds(MPI_File file, void (*separate_accesses)(MPI_File))
{
    const int total = COUNT * job.ranks;
    for (int round = 0; round < ROUNDS; round++) {
        int *actual = make_ints(total, -1, 0);
        set_context("round %d", round);
        set_interleaved_view(file, BLOCK);
        if (round % 2)
            OK(MPI_File_write_all(file, make_local_values(round), COUNT, MPI_INT,
                                  MPI_STATUS_IGNORE));
        else
            write_ints(file, 0, make_local_values(round), COUNT);
        set_int_view(file, MPI_INT);
        separate_accesses(file);
        if (round / 2 % 2)
            OK(MPI_File_read_all(file, actual, total, MPI_INT, MPI_STATUS_IGNORE));
        else
            actual = read_ints(file, 0, total);
        expect_ints("all ranks' data", make_ints(total, round, 1), actual, total);
        separate_accesses(file);
    }
    close_file(file);
    expect_file_ints("f", make_ints(total, ROUNDS - 1, 1), total);
}

static void check_after_sync(void)
{
    exchange_rounds(open_file("f", NEW_FILE), sync_barrier_sync);
}

static void check_growth_after_sync(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, MPI_INT);
    for (int round = 0; round < ROUNDS; round++) {
        const int length = (round + 1) * COUNT;
        if (job.rank == (round * job.last) % job.ranks)
            write_ints(file, length - COUNT, make_ints(COUNT, length - COUNT, 1), COUNT);
        sync_barrier_sync(file);
        expect_ints("data", make_ints(length, 0, 1), read_ints(file, 0, length), length);
        expect_equal("size", length * INT_BYTES, get_size(file));
        sync_barrier_sync(file);
    }
    close_file(file);
    expect_file_ints("f", make_ints(ROUNDS * COUNT, 0, 1), ROUNDS * COUNT);
}

static void check_truncation_after_sync(void)
{
    MPI_Status status = {0};
    create_file_with_ints("f", 5000, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    int *actual = read_ints(file, 0, 5000);
    sync_barrier_sync(file);
    OK(MPI_File_set_size(file, 10 * INT_BYTES));
    sync_barrier_sync(file);
    OK(MPI_File_read_at(file, 0, actual, 5000, MPI_INT, &status));
    expect_equal("ints left to read", 10, get_count(&status, MPI_INT));
    close_file(file);
    expect_file_ints("f", make_ints(10, 0, 1), 10);
}

static void check_sync_stores(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, BLOCK);
    write_ints(file, 0, make_local_values(0), COUNT);
    OK(MPI_File_sync(file));
    expect_file_ints("f", make_ints(COUNT * job.ranks, 0, 1), COUNT * job.ranks);
    close_file(file);
}

static void check_separate_opens(void)
{
    const int total = COUNT * job.ranks;
    create_file_with_ints("f", total, -1, 0);
    MPI_File file = open_on_comm(MPI_COMM_SELF, "f", MPI_MODE_RDWR, NULL);
    for (int round = 0; round < 2; round++) {
        set_interleaved_view(file, BLOCK);
        write_ints(file, 0, make_local_values(round), COUNT);
        set_int_view(file, MPI_INT);
        sync_barrier_sync(file);
        expect_ints("all ranks' data", make_ints(total, round, 1), read_ints(file, 0, total),
                    total);
        sync_barrier_sync(file);
    }
    close_file(file);
    expect_file_ints("f", make_ints(total, 1, 1), total);
}

static void check_after_reopening(void)
{
    const int total = COUNT * job.ranks;
    for (int round = 0; round < 2; round++) {
        MPI_File file = open_file("f", MPI_MODE_CREATE | MPI_MODE_WRONLY);
        set_interleaved_view(file, BLOCK);
        write_ints(file, 0, make_local_values(round), COUNT);
        close_file(file);
        barrier();
        file = open_file("f", MPI_MODE_RDONLY);
        expect_ints("all ranks' data", make_ints(total, round, 1), read_ints(file, 0, total),
                    total);
        close_file(file);
        barrier();
    }
    expect_file_ints("f", make_ints(total, 1, 1), total);
}

/* Each rank first reads the bytes it will write, which brings its neighbours' into its cache. */
static void check_neighbouring_bytes(void)
{
    enum { PER_RANK = 20 };
    const size_t size = (size_t)job.ranks * PER_RANK;
    unsigned char *expected = scratch_alloc(size), old;
    create_file_with_bytes("f", expected, size);
    for (size_t i = 0; i < size; i++)
        expected[i] = (unsigned char)(i % 255 + 1);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    OK(MPI_File_read_at(file, job.rank, &old, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    barrier();
    for (int i = job.rank; i < PER_RANK * job.ranks; i += job.ranks)
        OK(MPI_File_write_at(file, i, &expected[i], 1, MPI_BYTE, MPI_STATUS_IGNORE));
    barrier();
    close_file(file);
    expect_file("f", expected, size);
}

/* Even ranks' strided writes must not write stale bytes into holes that odd ranks write. */
static void check_concurrent_writes_in_holes(void)
{
    enum {
        EXTENT = 64,
        EXTENT_COUNT = 32,
        PER_RANK = EXTENT * EXTENT_COUNT,
        MAX_EXTRA_ROUNDS = 60
    };
    const int tile = PER_RANK * job.ranks, max_rounds = ROUNDS + MAX_EXTRA_ROUNDS * 2 / job.ranks;
    int *expected = make_ints(max_rounds * tile, -1, 0),
        *values = get_local_indices(max_rounds * PER_RANK, EXTENT);
    create_file_with_ints("f", max_rounds * tile, -1, 0);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    set_int_view(file,
                 job.rank % 2 ? MPI_INT : make_slot_type(MPI_INT, EXTENT, job.rank, job.ranks));
    double start_time = get_seconds();
    for (int round = 0; !job_any(round == max_rounds || !should_continue_race(round, start_time));
         round++) {
        if (job.rank % 2 == 0)
            OK(MPI_File_write(file, values, PER_RANK, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; job.rank % 2 && i < PER_RANK; i += EXTENT)
            write_ints(file, values[i], values + i, EXTENT);
        for (int i = round * tile; i < (round + 1) * tile; i++)
            expected[i] = i;
        values += PER_RANK;
    }
    close_file(file);
    expect_file_ints("f", expected, max_rounds * tile);
}

/* MPI_MODE_WRONLY needs no read permission, even to preserve the bytes outside all views. */
static void check_holes_in_unreadable_file(void)
{
    const int slots = job.ranks + 1, total = COUNT * slots;
    int *expected = make_ints(total, 0, 1);
    for (int i = 0; i < total; i++)
        if (i / 3 % slots == job.ranks)
            expected[i] = -1;
    create_file_with_ints("f", total, -1, 0);
    POSIX(job.rank != 0 || chmod(get_path("f"), S_IWUSR) == 0);
    drop_permission_override();
    barrier();
    MPI_File file = open_file("f", MPI_MODE_WRONLY);
    set_int_view(file, make_slot_type(MPI_INT, 3, job.rank, slots));
    int *values = get_slot_indices(COUNT, 3, job.rank, slots);
    OK(MPI_File_write_all(file, values, COUNT / 2, MPI_INT, MPI_STATUS_IGNORE));
    write_ints(file, COUNT / 2, values + COUNT / 2, COUNT / 2);
    close_file(file);
    barrier();
    POSIX(job.rank != job.last || chmod(get_path("f"), S_IRUSR) == 0);
    expect_file_ints("f", expected, total);
}

static MPI_File open_atomic_file(int amode)
{
    MPI_File file = open_file("f", amode);
    OK(MPI_File_set_atomicity(file, 1));
    return file;
}

static void check_atomic_flag(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    for (int on = 1; on >= 0; on--) {
        int reported = -1;
        OK(MPI_File_set_atomicity(file, on));
        OK(MPI_File_get_atomicity(file, &reported));
        expect_equal("atomic mode", on, reported != 0);
    }
    close_file(file);
}

static void separate_by_barrier(MPI_File file)
{
    (void)file;
    barrier();
}

static void check_atomic_visibility(void)
{
    exchange_rounds(open_atomic_file(NEW_FILE), separate_by_barrier);
}

static void check_atomic_every_form(void)
{
    test_every_form((struct test_config){.atomic = true});
}

struct race {
    enum form form;
    bool gaps;
};

/* All write the same ints, each with a value of its own: a read must find one value throughout. */
static void check_atomic_race(void)
{
    enum { EXTENT = 256, INTS = 32 * EXTENT };
    const struct race *race = get_check_argument();
    int *buffer = make_ints(INTS, 0, 0);
    create_file_with_ints("f", 2 * INTS, 0, 0);
    MPI_File file = open_atomic_file(MPI_MODE_RDWR);
    set_int_view(file, race->gaps ? make_slot_type(MPI_INT, EXTENT, 0, 2) : MPI_INT);
    barrier();
    double start_time = get_seconds();
    for (int round = 0;
         race->form == AT_ALL ? round < ROUNDS : should_continue_race(round, start_time); round++) {
        struct access access = {race->form, true, false, file, 0, buffer, INTS, MPI_INT};
        for (int i = 0; i < INTS; i++)
            buffer[i] = round * job.ranks + job.rank + 1;
        expect_success("writing", perform_access(&access, MPI_STATUS_IGNORE));
        access.writes = false;
        expect_success("reading", perform_access(&access, MPI_STATUS_IGNORE));
        expect_true("the value read was written", buffer[0] > 0);
        expect_ints("each int read against the one before", buffer, buffer + 1, INTS - 1);
    }
    close_file(file);
    const int *stored = read_file_bytes("f", 2 * sizeof(int) * INTS);
    for (int i = 0; i < 2 * INTS; i++)
        expect_equal("int in the file", (race->gaps ? i / EXTENT % 2 : i / INTS) ? 0 : *stored,
                     stored[i]);
}

#define RACE(name, form, gaps, summary_text)                                              \
    {                                                                                     \
        name, "14.6.1", check_atomic_race, summary_text, .argument = &(const struct race) \
        {                                                                                 \
            form, gaps                                                                    \
        }                                                                                 \
    }

static const struct check checks[] = {
    CHECK("consistency.own-writes", "14.6.1", check_read_after_write,
          "a rank sees its own writes at once"),
    CHECK("consistency.sync", "14.6.1", check_after_sync,
          "sync-barrier-sync shows overwritten data"),
    CHECK("consistency.growth", "14.6.10", check_growth_after_sync,
          "sync-barrier-sync shows growth"),
    CHECK("consistency.truncation", "14.6.10", check_truncation_after_sync,
          "sync-barrier-sync shows truncation"),
    CHECK("consistency.sync-stores", "14.6.1", check_sync_stores,
          "synced data is in the filesystem"),
    CHECK("consistency.separate-opens", "14.6.1", check_separate_opens,
          "sync-barrier-sync works between separate opens"),
    CHECK("consistency.reopen", "14.6.1", check_after_reopening,
          "closing and opening shows all data"),
    CHECK("consistency.neighbouring-bytes", "14.6.1", check_neighbouring_bytes,
          "writes to adjacent bytes all take effect"),
    CHECK("consistency.holes-being-filled", "14.6.1", check_concurrent_writes_in_holes,
          "a strided write preserves other ranks' writes in its holes"),
    CHECK("consistency.write-only", "14.6.1", check_holes_in_unreadable_file,
          "holes keep their bytes in an unreadable file"),
    CHECK("atomic.flag", "14.6.1", check_atomic_flag,
          "atomic mode can be set, queried and cleared"),
    CHECK("atomic.visibility", "14.6.1", check_atomic_visibility,
          "a barrier alone shows others' writes"),
    CHECK("atomic.every-routine", "14.6.1", check_atomic_every_form,
          "every routine works in atomic mode"),
    RACE("atomic.contiguous", AT, false, "conflicting contiguous accesses appear whole"),
    RACE("atomic.strided", AT, true, "conflicting strided accesses appear whole"),
    RACE("atomic.nonblocking", AT_NONBLOCKING, true,
         "conflicting nonblocking accesses appear whole"),
    RACE("atomic.collective", AT_ALL, true, "conflicting collective accesses appear whole"),
    {0},
};

const struct suite consistency_suite = {"sharing a file: data can be lost, stale or torn", checks};
