/* programs_calls.c - programs for the checks of the size and the order of reads and writes. */
#include "test/report/programs.h"

enum { EXTENT = 256, CALLS = 400 };

/* A real application communicates after each step, which flushes any cache. */
static void end_step(void)
{
    barrier();
}

static void interleave(MPI_File file, bool is_write, bool fixed)
{
    int64_t calls = CALLS * scale;
    if (fixed) {
        interleaved_view(file, EXTENT, rank, ranks);
        (is_write ? write_at_all : read_at_all)(file, 0, calls * EXTENT);
    }
    for (int64_t i = 0; !fixed && i < calls; i++) {
        (is_write ? write_at : read_at)(file, (i * ranks + rank) * EXTENT, EXTENT);
        end_step();
    }
    close_file(&file);
}

static void run_interleaved_writes(bool fixed)
{
    interleave(open_data(NEW_FILE, ""), true, fixed);
}

static void run_interleaved_reads(bool fixed)
{
    interleave(open_input((int64_t)CALLS * scale * ranks * EXTENT, ""), false, fixed);
}

static void transfer_block(MPI_File file, bool is_write, bool fixed)
{
    int64_t block = (int64_t)CALLS * scale * EXTENT, size = fixed ? block : EXTENT;
    for (int64_t done = 0; done < block; done += size) {
        (is_write ? write_at : read_at)(file, rank * block + done, size);
        end_step();
    }
    close_file(&file);
}

static void run_small_writes(bool fixed)
{
    transfer_block(open_data(NEW_FILE, ""), true, fixed);
}

static void run_small_reads(bool fixed)
{
    transfer_block(open_input((int64_t)CALLS * scale * ranks * EXTENT, ""), false, fixed);
}

static void run_scattered_reads(bool fixed)
{
    enum { GAP = 4096, STEP = 171 /* has no factor in common with CALLS */ };
    int64_t block = (int64_t)CALLS * GAP;
    MPI_File file = open_input(ranks * block, "");
    if (fixed) {
        interleaved_view(file, EXTENT, 0, GAP / EXTENT);
        read_at(file, (int64_t)rank * CALLS * EXTENT, CALLS * EXTENT);
    }
    for (int64_t i = 0; !fixed && i < CALLS; i++)
        read_at(file, rank * block + i * STEP % CALLS * GAP, EXTENT);
    close_file(&file);
}

static void run_small_collectives(bool fixed)
{
    int64_t all = (int64_t)CALLS * scale * EXTENT, size = fixed ? all : EXTENT;
    MPI_File file = open_data(NEW_FILE, "");
    interleaved_view(file, EXTENT, rank, ranks);
    for (int64_t done = 0; done < all; done += size)
        write_at_all(file, done, size);
    close_file(&file);
}

/* The default driver of a local filesystem would write the extents through one mapping. */
static void run_holes(bool fixed)
{
    MPI_File file = open_data(NEW_FILE | (fixed ? MPI_MODE_UNIQUE_OPEN : 0), "brio_driver=nfs");
    interleaved_view(file, EXTENT, 2 * rank, 2 * ranks);
    write_at_all(file, 0, (int64_t)CALLS * scale * EXTENT);
    close_file(&file);
}

static void run_shared_pointer(bool fixed)
{
    MPI_File file = open_data(NEW_FILE, "");
    if (fixed)
        OK(MPI_File_write_ordered(file, buffer, CALLS * scale * EXTENT, MPI_BYTE,
                                  MPI_STATUS_IGNORE));
    for (int i = 0; !fixed && i < CALLS * scale; i++)
        OK(MPI_File_write_shared(file, buffer, EXTENT, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
}

static void run_conversion(bool fixed)
{
    enum { COUNT = 1 << 19 };
    MPI_File file = open_data(NEW_FILE, "");
    OK(MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, fixed ? "native" : "external32",
                         MPI_INFO_NULL));
    OK(MPI_File_write_at_all(file, (MPI_Offset)rank * COUNT, buffer, COUNT, MPI_DOUBLE,
                             MPI_STATUS_IGNORE));
    close_file(&file);
}

const struct program call_programs[] = {
    {"interleaved-writes", run_interleaved_writes},
    {"interleaved-reads", run_interleaved_reads},
    {"small-writes", run_small_writes},
    {"small-reads", run_small_reads},
    {"scattered-reads", run_scattered_reads},
    {"small-collectives", run_small_collectives},
    {"holes", run_holes},
    {"shared-pointer", run_shared_pointer},
    {"conversion", run_conversion},
    {0},
};
