/* inject_faults.c - linked into a copy of brio-conform, to inject the fault that INJECTED_FAULT
 * names. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_injected(const char *fault)
{
    const char *chosen = getenv("INJECTED_FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

/* The writes of ints that the fault "cache" buffers until the file is closed. */
static struct {
    MPI_Offset offset;
    int count, values[128];
} buffered[32];
static int buffered_count;

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void *buffer, int count,
                      MPI_Datatype type, MPI_Status *status)
{
    if (!is_injected("cache"))
        return PMPI_File_write_at(file, offset + is_injected("corrupt"), buffer, count, type,
                                  status);
    buffered[buffered_count].offset = offset;
    buffered[buffered_count].count = count;
    memcpy(buffered[buffered_count++].values, buffer, (size_t)count * sizeof(int));
    return MPI_Status_set_elements(status, type, count);
}

int MPI_File_close(MPI_File *file)
{
    for (int i = 0; i < buffered_count; i++)
        PMPI_File_write_at(*file, buffered[i].offset, buffered[i].values, buffered[i].count,
                           MPI_INT, MPI_STATUS_IGNORE);
    buffered_count = 0;
    return PMPI_File_close(file);
}

int MPI_File_delete(const char *name, MPI_Info info)
{
    return is_injected("corrupt") ? MPI_ERR_IO : PMPI_File_delete(name, info);
}

int MPI_File_preallocate(MPI_File file, MPI_Offset size)
{
    if (is_injected("kill"))
        (void)raise(SIGTERM);
    while (is_injected("hang") || is_injected("kill"))
        pause();
    if (is_injected("abort"))
        MPI_Abort(MPI_COMM_WORLD, 1);
    return PMPI_File_preallocate(file, size);
}

/* Grants every lock. */
int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_OFD_SETLK && is_injected("locks"))
        return 0;
    return (int)syscall(SYS_fcntl, fd, command, argument);
}
