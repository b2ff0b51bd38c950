/*
 * ghost3d [FILE] - ranks write a 3-D array with ghost cells collectively, read it back and check
 * it.
 *
 * This is a plain MPI program. Link it with -lbrio, or start it with `brio run`, and Brio serves
 * it; otherwise the MPI library's own MPI-IO does. FILE is kept. Without it, a file in the current
 * directory is used and removed.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 192, GHOSTS = 1, ROUNDS = 3 };

/* One rank's block of the array. In memory it has a layer of ghost cells on every face. */
struct block {
    int start[3], size[3], padded[3];
    MPI_Datatype in_file, in_memory;
    size_t cells;
};

static void require(int code, const char *what)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &length);
    fprintf(stderr, "ghost3d: %s: %s\n", what, text);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static struct block make_block(int rank, int ranks)
{
    const int whole[3] = {SIDE, SIDE, SIDE};
    const int ghosts[3] = {GHOSTS, GHOSTS, GHOSTS};
    int grid[3] = {0, 0, 0};
    struct block block = {.cells = 1};

    MPI_Dims_create(ranks, 3, grid);
    for (int axis = 2; axis >= 0; axis--) {
        int parts = grid[2 - axis];
        int part = rank % parts;
        rank /= parts;
        block.start[axis] = SIDE * part / parts;
        block.size[axis] = SIDE * (part + 1) / parts - block.start[axis];
        block.padded[axis] = block.size[axis] + 2 * GHOSTS;
        block.cells *= (size_t)block.padded[axis];
    }
    MPI_Type_create_subarray(3, whole, block.size, block.start, MPI_ORDER_C, MPI_DOUBLE,
                             &block.in_file);
    MPI_Type_create_subarray(3, block.padded, block.size, ghosts, MPI_ORDER_C, MPI_DOUBLE,
                             &block.in_memory);
    MPI_Type_commit(&block.in_file);
    MPI_Type_commit(&block.in_memory);
    return block;
}

/* A cell holds its index in the whole array, and a ghost cell holds `ghost`. */
static double value_of(const struct block *block, size_t cell, double ghost)
{
    double index = 0;
    double stride = 1;
    for (int axis = 2; axis >= 0; axis--) {
        int at = (int)(cell % (size_t)block->padded[axis]) - GHOSTS;
        if (at < 0 || at >= block->size[axis])
            return ghost;
        index += (block->start[axis] + at) * stride;
        stride *= SIDE;
        cell /= (size_t)block->padded[axis];
    }
    return index;
}

static MPI_File open_view(const char *name, int mode, const struct block *block)
{
    MPI_File file;
    require(MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file), name);
    require(MPI_File_set_view(file, 0, MPI_DOUBLE, block->in_file, "native", MPI_INFO_NULL), name);
    return file;
}

/* The slowest rank's time for one collective call. */
static double transfer(MPI_File file, int writing, const struct block *block, double *cells)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (writing)
        require(MPI_File_write_at_all(file, 0, cells, 1, block->in_memory, MPI_STATUS_IGNORE),
                "write");
    else
        require(MPI_File_read_at_all(file, 0, cells, 1, block->in_memory, MPI_STATUS_IGNORE),
                "read");
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static double best_transfer(MPI_File file, int writing, const struct block *block, double *cells)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (writing)
            require(MPI_File_set_size(file, 0), "truncate");
        double seconds = transfer(file, writing, block, cells);
        if (round == 0 || seconds < best)
            best = seconds;
    }
    return best;
}

static void name_server(MPI_File file, char *server, size_t size)
{
    char version[32];
    MPI_Info info;
    int found;
    require(MPI_File_get_info(file, &info), "get_info");
    MPI_Info_get(info, "brio_version", sizeof version - 1, version, &found);
    MPI_Info_free(&info);
    if (found)
        snprintf(server, size, "Brio %s", version);
    else
        snprintf(server, size, "the MPI library's own MPI-IO");
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *name = argc > 1 ? argv[1] : "ghost3d.dat";
    int removal = argc > 1 ? 0 : MPI_MODE_DELETE_ON_CLOSE;

    struct block block = make_block(rank, ranks);
    double *written = malloc(block.cells * sizeof *written);
    double *read = calloc(block.cells, sizeof *read);
    require(written && read ? MPI_SUCCESS : MPI_ERR_NO_MEM, "the array");
    for (size_t cell = 0; cell < block.cells; cell++)
        written[cell] = value_of(&block, cell, -1);

    MPI_File file = open_view(name, MPI_MODE_CREATE | MPI_MODE_WRONLY, &block);
    double write_time = best_transfer(file, 1, &block, written);
    require(MPI_File_close(&file), "close");

    char server[64];
    file = open_view(name, MPI_MODE_RDONLY | removal, &block);
    double read_time = best_transfer(file, 0, &block, read);
    name_server(file, server, sizeof server);
    require(MPI_File_close(&file), "close");

    /* The read must have filled every cell and left the ghost cells zero. */
    long wrong = 0;
    for (size_t cell = 0; cell < block.cells; cell++)
        wrong += read[cell] != value_of(&block, cell, 0);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%zu MiB on %d rank%s: write %.1f ms, read %.1f ms, %ld wrong cells, served by %s\n",
               sizeof(double) * SIDE * SIDE * SIDE >> 20, ranks, ranks == 1 ? "" : "s",
               write_time * 1e3, read_time * 1e3, wrong, server);

    MPI_Type_free(&block.in_file);
    MPI_Type_free(&block.in_memory);
    free(written);
    free(read);
    MPI_Finalize();
    return wrong != 0;
}
