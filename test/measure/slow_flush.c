/* slow_flush.c - a burst of small writes, whose flush in MPI_Barrier takes 1 s. */
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_bool is_delay_pending;

ssize_t pwritev(int fd, const struct iovec *vectors, int count, off_t offset)
{
    if (atomic_exchange(&is_delay_pending, false))
        sleep(1);
    return syscall(SYS_pwritev, fd, vectors, count, offset, 0L);
}

ssize_t pwrite(int fd, const void *buffer, size_t length, off_t offset)
{
    return pwritev(fd, &(struct iovec){(void *)buffer, length}, 1, offset);
}

int main(int argc, char **argv)
{
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "burst.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    /* The burst may not have begun yet. The MPI's own MPI-IO never has one. */
    bool has_flushed = false;
    for (int attempt = 0; attempt < 20 && !has_flushed; attempt++) {
        for (int i = 0; i < 1000; i++)
            MPI_File_write(file, &i, 1, MPI_INT, MPI_STATUS_IGNORE);
        is_delay_pending = true;
        MPI_Barrier(MPI_COMM_WORLD);
        has_flushed = !atomic_exchange(&is_delay_pending, false);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
