/*
 * programs_hints.c - programs for the checks of hints and striping.
 *
 * Those that count stripes need Lustre: its mock if MOCK is set, or the working directory.
 */
#include "test/report/programs.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXTENT = 256, EXTENT_COUNT = 400 };

static MPI_File open_striped(const char *stem, int number, const char *hints)
{
    char name[FILENAME_MAX];
    const char *mock_root = getenv("MOCK");
    snprintf(name, sizeof name, "%s%s%s%d", mock_root ? mock_root : "", mock_root ? "/lustre/" : "",
             stem, number);
    return open_file(MPI_COMM_WORLD, name, NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
}

static void run_few_stripes(bool fixed)
{
    MPI_File file = open_striped("large", fixed, fixed ? "striping_factor=2" : "striping_factor=1");
    write_at(file, (int64_t)rank * 2 * BUFFER_SIZE, 64 * KIB);
    close_file(&file);
}

static void run_many_stripes(bool fixed)
{
    for (int i = 0; i < 8; i++) {
        MPI_File file =
            open_striped(fixed ? "narrow" : "wide", i,
                         fixed ? "striping_factor=1" : "striping_factor=16 overstriping_ratio=4");
        write_at_all(file, rank * KIB, KIB);
        close_file(&file);
    }
}

static void run_unaligned_writes(bool fixed)
{
    int64_t header = fixed ? 64 * KIB : 2 * KIB;
    MPI_File file = open_data(NEW_FILE, "striping_unit=64K");
    for (int64_t i = 0; i < 8; i++)
        write_at(file, header + (i * ranks + rank) * 64 * KIB, 64 * KIB);
    close_file(&file);
}

static void run_ignored_hints(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, fixed ? "cb_nodes=1" : "cb_nodes=one");
    close_file(&file);
}

static void write_interleaved(const char *hints, int64_t size)
{
    MPI_File file = open_data(NEW_FILE, hints);
    interleaved_view(file, EXTENT, rank, ranks);
    write_at_all(file, 0, size);
    close_file(&file);
}

static void run_no_aggregation(bool fixed)
{
    write_interleaved(fixed ? "" : "romio_cb_write=disable",
                      (int64_t)EXTENT_COUNT * scale * EXTENT);
}

static void run_small_buffer(bool fixed)
{
    write_interleaved(fixed ? "" : "cb_buffer_size=4K", MIB);
}

static void run_no_sieving(bool fixed)
{
    int64_t size = (int64_t)EXTENT_COUNT * EXTENT;
    MPI_File file = open_input(2 * size * ranks, fixed ? "" : "romio_ds_read=disable");
    interleaved_view(file, EXTENT, 0, 2);
    read_at(file, rank * size, size);
    close_file(&file);
}

/* checks.sh skips this one if the file "no-direct" exists. */
static void run_small_direct_calls(bool fixed)
{
    enum { CALLS = 60, SIZE = 4096 };
    MPI_File file = open_input((int64_t)ranks * CALLS * SIZE, fixed ? "" : "direct_read=true");
    if (!fixed && rank == 0 && strcmp(get_hint_value(file, "direct_read"), "true") != 0)
        put_file("no-direct", "", 0);
    for (int64_t i = 0; i < CALLS; i++)
        read_at(file, (rank * CALLS + i) * SIZE, SIZE);
    close_file(&file);
}

const struct program hint_programs[] = {
    {"few-stripes", run_few_stripes},
    {"many-stripes", run_many_stripes},
    {"unaligned-writes", run_unaligned_writes},
    {"ignored-hints", run_ignored_hints},
    {"no-aggregation", run_no_aggregation},
    {"small-buffer", run_small_buffer},
    {"no-sieving", run_no_sieving},
    {"small-direct-calls", run_small_direct_calls},
    {0},
};
