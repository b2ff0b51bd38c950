/*
 * spawn.c - parents and the children that they spawn write one file together.
 *
 * The first generation is spawned by a name that only the info's path leads to, and the second
 * with MPI_Comm_spawn_multiple, one of its two commands without arguments.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int condition, const char *description)
{
    if (!condition) {
        fprintf(stderr, "FAIL: %s\n", description);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int has_hint(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int found;
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &found);
    return found && (!expected || strcmp(value, expected) == 0);
}

static void write_shared_file(MPI_Comm intercomm, int is_child)
{
    MPI_Comm all;
    MPI_File file;
    MPI_Info info;
    char name[32];
    int rank, size;
    MPI_Intercomm_merge(intercomm, is_child, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    snprintf(name, sizeof name, "%d-ranks.dat", size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(all, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_get_info(file, &info);
    require(has_hint(info, "brio_version", NULL), "every process uses Brio");
    require(has_hint(info, "ind_wr_buffer_size", "8192"), "every process has the hint");
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Info_free(&info);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&intercomm);
}

static void spawn_children(char *self)
{
    MPI_Comm children;
    MPI_Info info;
    char *arguments[] = {"a b", "c=d", NULL}, *none[] = {NULL};
    MPI_Info_create(&info);
    MPI_Info_set(info, "path", "programs");
    MPI_Comm_spawn("child", arguments, 1, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    write_shared_file(children, 0);
    MPI_Comm_spawn_multiple(2, (char *[]){self, self}, (char **[]){arguments, none}, (int[]){1, 1},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, MPI_COMM_WORLD,
                            &children, MPI_ERRCODES_IGNORE);
    write_shared_file(children, 0);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (parent == MPI_COMM_NULL) {
        spawn_children(argv[0]);
    } else {
        require(rank == 0 ? argc == 3 && !strcmp(argv[1], "a b") && !strcmp(argv[2], "c=d")
                          : argc == 1,
                "a child has the arguments that it was given");
        write_shared_file(parent, 1);
    }
    MPI_Finalize();
    return 0;
}
