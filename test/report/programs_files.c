/* programs_files.c - programs for the checks of opens, syncs, sizes and modes. */
#include "test/report/programs.h"
#include <stdio.h>

enum { RECORD = 8 << 10, FEW_STEPS = 25, STEPS = 120, BLOCK = 1 << 20 };

static void write_step(MPI_File file, int64_t step, int64_t steps)
{
    write_at(file, (rank * steps + step) * RECORD, RECORD);
}

static void run_frequent_syncs(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    for (int step = 0, steps = FEW_STEPS * scale; step < steps; step++) {
        write_step(file, step, steps);
        if (!fixed || step == steps - 1)
            OK(MPI_File_sync(file));
    }
    close_file(&file);
}

static void run_reopening(bool fixed)
{
    MPI_File file = MPI_FILE_NULL;
    for (int step = 0, steps = FEW_STEPS * scale; step < steps; step++) {
        if (!fixed || step == 0)
            file = open_data(NEW_FILE, "");
        write_step(file, step, steps);
        if (!fixed || step == steps - 1)
            close_file(&file);
    }
}

static void run_small_files(bool fixed)
{
    MPI_File file = fixed ? open_data(NEW_FILE, "") : MPI_FILE_NULL;
    for (int step = 0, steps = STEPS / 2 * scale; step < steps; step++) {
        char name[64];
        snprintf(name, sizeof name, "v2-step%d.rank%03d", step, rank);
        if (fixed) {
            write_step(file, step, steps);
            continue;
        }
        file = open_file(MPI_COMM_SELF, name, NEW_FILE, "");
        write_at(file, 0, RECORD);
        close_file(&file);
    }
    if (fixed)
        close_file(&file);
}

static void run_rereading(bool fixed)
{
    MPI_File file = open_input((int64_t)ranks * BLOCK, "");
    for (int pass = 0; pass < (fixed ? 1 : 4); pass++)
        read_at(file, (int64_t)rank * BLOCK, BLOCK);
    close_file(&file);
}

static void run_rewriting(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    for (int pass = 0; pass < (fixed ? 1 : 2); pass++)
        write_at(file, (int64_t)rank * 2 * BLOCK, 2 * BLOCK);
    close_file(&file);
}

static void run_atomic_mode(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    OK(MPI_File_set_atomicity(file, !fixed));
    for (int step = 0, steps = STEPS * scale; step < steps; step++)
        write_step(file, step, steps);
    close_file(&file);
}

static void before_each_step(void (*operate)(MPI_File file, int step), bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    for (int step = 0; step < STEPS; step++) {
        if (!fixed || step == 0)
            operate(file, fixed ? STEPS - 1 : step);
        write_step(file, step, STEPS);
    }
    close_file(&file);
}

static void set_view(MPI_File file, int step)
{
    (void)step;
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
}

static void get_size(MPI_File file, int step)
{
    MPI_Offset size;
    (void)step;
    OK(MPI_File_get_size(file, &size));
}

static void set_size(MPI_File file, int step)
{
    OK(MPI_File_set_size(file, ((MPI_Offset)(ranks - 1) * STEPS + step + 1) * RECORD));
}

static void run_frequent_views(bool fixed)
{
    before_each_step(set_view, fixed);
}

static void run_frequent_sizes(bool fixed)
{
    before_each_step(get_size, fixed);
}

static void run_frequent_resizes(bool fixed)
{
    before_each_step(set_size, fixed);
}

static void run_left_open(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    write_step(file, 0, 1);
    if (fixed)
        close_file(&file);
}

const struct program file_programs[] = {
    {"frequent-syncs", run_frequent_syncs},
    {"reopening", run_reopening},
    {"small-files", run_small_files},
    {"rereading", run_rereading},
    {"rewriting", run_rewriting},
    {"atomic-mode", run_atomic_mode},
    {"frequent-views", run_frequent_views},
    {"frequent-sizes", run_frequent_sizes},
    {"frequent-resizes", run_frequent_resizes},
    {"left-open", run_left_open},
    {0},
};
