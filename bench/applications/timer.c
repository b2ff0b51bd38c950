/*
 * timer.c - preloaded into each rank of an application, before Brio.
 *
 * It prints "timer IMPLEMENTATION SECONDS": who closed the rank's first file ("brio", "host" or
 * "none"), and the time from the end of MPI_Init to the start of MPI_Finalize.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static double start_time;
static const char *implementation;

static void start_timer(void)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    start_time = PMPI_Wtime();
}

static void print_result(void)
{
    (void)fprintf(stderr, "\ntimer %s %f\n", implementation ? implementation : "none",
                  PMPI_Wtime() - start_time);
}

static void detect_implementation(MPI_File file)
{
    MPI_Info info;
    int length, is_brio = 0;
    if (PMPI_File_get_info(file, &info) != MPI_SUCCESS)
        return;
    PMPI_Info_get_valuelen(info, "brio_version", &length, &is_brio);
    PMPI_Info_free(&info);
    implementation = is_brio ? "brio" : "host";
}

/* Open MPI's Fortran layer calls the PMPI_ names. A later wrapper may call this one again. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists and statements
#define WRAP(name, parameters, arguments, before, after)                          \
    int PMPI_##name parameters                                                    \
    {                                                                             \
        static int call_count;                                                    \
        int is_first = !call_count++;                                             \
        if (is_first)                                                             \
            before;                                                               \
        int code = ((int(*) parameters)dlsym(RTLD_NEXT, "PMPI_" #name))arguments; \
        if (is_first)                                                             \
            after;                                                                \
        return code;                                                              \
    }                                                                             \
    int MPI_##name parameters                                                     \
    {                                                                             \
        return PMPI_##name arguments;                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(Init, (int *argc, char ***argv), (argc, argv), (void)0, start_timer())
WRAP(Init_thread, (int *argc, char ***argv, int required, int *provided),
     (argc, argv, required, provided), (void)0, start_timer())
WRAP(File_close, (MPI_File *fh), (fh), detect_implementation(*fh), (void)0)
WRAP(Finalize, (void), (), print_result(), (void)0)
// clang-format on
