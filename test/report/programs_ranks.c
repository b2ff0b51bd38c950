/* programs_ranks.c - programs for the checks of how the work is shared between the ranks. */
#include "test/report/programs.h"
#include <string.h>
#include <unistd.h>

enum { SHARE = 3 << 20, DELAY_MICROSECONDS = 600000 };

static void run_one_rank(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    for (int part = 0; part < ranks; part++)
        if (rank == (fixed ? part : 0))
            write_at(file, (int64_t)part * SHARE, SHARE);
    close_file(&file);
}

static void run_uneven_data(bool fixed)
{
    int64_t last = fixed ? SHARE : 4 * SHARE;
    MPI_File file = open_data(NEW_FILE, "");
    write_at(file, (int64_t)rank * SHARE, rank == ranks - 1 ? last : SHARE);
    close_file(&file);
}

static void run_late_rank(bool fixed)
{
    useconds_t delay = !fixed && rank == 1 ? DELAY_MICROSECONDS / 2 : 0;
    usleep(delay);
    MPI_File file = open_data(NEW_FILE, "");
    usleep(delay);
    write_at_all(file, rank * KIB, KIB);
    close_file(&file);
}

/* A conversion function is the one way for a program to make a rank's own I/O slow. */
static int convert_slowly(void *user, MPI_Datatype type, int count, void *packed,
                          MPI_Offset position, void *state)
{
    (void)type, (void)state;
    if (rank == 1 && position == 0)
        usleep(DELAY_MICROSECONDS);
    memcpy(packed, (char *)user + position, (size_t)count);
    return MPI_SUCCESS;
}

static int get_unit_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type, (void)state;
    *extent = 1;
    return MPI_SUCCESS;
}

static void run_slow_rank(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    if (!fixed) {
        OK(MPI_Register_datarep("slow", MPI_CONVERSION_FN_NULL, convert_slowly, get_unit_extent,
                                NULL));
        OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "slow", MPI_INFO_NULL));
    }
    OK(MPI_File_write_at(file, rank * KIB, buffer, KIB, MPI_CHAR, MPI_STATUS_IGNORE));
    barrier();
    close_file(&file);
}

static void run_same_data(bool fixed)
{
    MPI_File file = open_input(SHARE, "");
    (fixed ? read_at_all : read_at)(file, 0, SHARE);
    close_file(&file);
}

const struct program rank_programs[] = {
    {"one-rank", run_one_rank},   {"uneven-data", run_uneven_data}, {"late-rank", run_late_rank},
    {"slow-rank", run_slow_rank}, {"same-data", run_same_data},     {0},
};
