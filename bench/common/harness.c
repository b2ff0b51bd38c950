#include "bench/common/harness.h"
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank, ranks;

void start_mpi(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

bool has_io_error;

void check_io(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS)
        return;
    if (!has_io_error && rank == 0 && MPI_Error_string(code, text, &length) == MPI_SUCCESS)
        warnx("%s", text);
    has_io_error = true;
}

void fail(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    exit(2);
}

void check_errno(bool succeeded, const char *what)
{
    if (!succeeded)
        fail("%s: %s", what, strerror(errno));
}

void *allocate(long count, size_t size)
{
    void *memory = malloc((size_t)count * size + 1);
    check_errno(memory != NULL, "malloc");
    return memory;
}

long parse_number(const char *text, long max_value, const char *what)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > max_value)
        fail("%s must be from 1 to %ld, not '%s'", what, max_value, text);
    return number;
}

double start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

double stop_clock(double start)
{
    double elapsed = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return elapsed;
}

static long read_status_kib(const char *key)
{
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    check_errno(status != NULL, "/proc/self/status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return kib;
}

long reset_peak_memory(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    check_errno(control && fputs("5", control) >= 0 && fclose(control) == 0,
                "/proc/self/clear_refs");
    return read_status_kib("VmRSS:");
}

long get_peak_memory(void)
{
    return read_status_kib("VmHWM:");
}

const char *get_implementation_from_info(MPI_Info info)
{
    char value[MPI_MAX_INFO_VAL];
    int found;
    MPI_Info_get(info, "brio_version", (int)sizeof value - 1, value, &found);
    MPI_Info_free(&info);
    return found ? "brio" : "host";
}

const char *get_implementation(MPI_File file)
{
    MPI_Info info;
    MPI_File_get_info(file, &info);
    return get_implementation_from_info(info);
}
