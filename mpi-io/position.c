/* position.c - the calls that seek and query the file pointers. */
#include "adio/comm/wait.h"
#include "adio/file/collective_flush.h"
#include "adio/file/shared_pointer.h"
#include "mpi-io/checks.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <inttypes.h>

static bool check_whence(int whence, struct error *error)
{
    return whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END ||
           !error_set(error, MPI_ERR_ARG,
                      "whence is %d, not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
}

static int compute_seek_target(struct file *file, int64_t current, int64_t offset, int whence,
                               int64_t *target, struct error *error)
{
    int64_t from = whence == MPI_SEEK_CUR ? current : 0, size;
    if (whence == MPI_SEEK_END && (cache_get_file_size(&file->adio.cache, &size, error) ||
                                   view_get_end_offset(&file->view, size, &from, error)))
        return error->class;
    if (__builtin_add_overflow(from, offset, target))
        return error_set(error, MPI_ERR_ARG,
                         "offset %" PRId64 " from position %" PRId64 " overflows 64 bits", offset,
                         from);
    if (*target < 0)
        return error_set(error, MPI_ERR_ARG,
                         "offset %" PRId64 " from position %" PRId64 " is negative", offset, from);
    return view_get_byte_offset(&file->view, *target, &size, error);
}

int PMPI_File_seek(MPI_File handle, MPI_Offset offset, int whence)
{
    struct error error;
    int64_t target = 0;
    struct file *file = handle_enter(handle, &error);
    if (file && check_not_sequential(file, &error) && check_whence(whence, &error) &&
        compute_seek_target(file, file->position, offset, whence, &target, &error) == MPI_SUCCESS)
        file->position = target;
    return errhandler_raise(handle, "MPI_File_seek", &error);
}
PROFILED(MPI_File_seek);

/* The root rank computes the position, since only it is guaranteed to have the file open. */
static void seek_shared(struct file *file, int64_t offset, int whence, struct error *error)
{
    struct adio_file *adio = &file->adio;
    struct reduction current = {.error = error, .sum = shared_pointer_get_local_sum(adio)};
    struct reduction target = {.error = error};
    if (check_not_sequential(file, error) && check_whence(whence, error) && whence == MPI_SEEK_SET)
        check_not_negative(offset, "offset", error);
    if (require_same_value(&adio->comm, offset, "offset", error) ||
        require_same_value(&adio->comm, whence, "whence", error) || reduce(&adio->comm, &current))
        return;
    visibility_acquire_for_group(adio->comm.context);
    if (adio->comm.context->rank == adio->storage.root)
        compute_seek_target(file, shared_pointer_get_position(adio, current.sum), offset, whence,
                            &target.sum, error);
    if (reduce(&adio->comm, &target) == MPI_SUCCESS)
        shared_pointer_set(adio, current.sum, target.sum);
}

int PMPI_File_seek_shared(MPI_File handle, MPI_Offset offset, int whence)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        file_quiesce(&file->adio, false, &error);
        seek_shared(file, offset, whence, &error);
        file_end_collective(&file->adio, true);
    }
    return errhandler_raise(handle, "MPI_File_seek_shared", &error);
}
PROFILED(MPI_File_seek_shared);

int PMPI_File_get_position(MPI_File handle, MPI_Offset *offset)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(offset, "offset", &error) && check_not_sequential(file, &error))
        *offset = file->position;
    return errhandler_raise(handle, "MPI_File_get_position", &error);
}
PROFILED(MPI_File_get_position);

int PMPI_File_get_position_shared(MPI_File handle, MPI_Offset *offset)
{
    struct error error;
    int64_t position = 0;
    struct file *file = handle_enter(handle, &error);
    if (file && check_pointer(offset, "offset", &error) && check_not_sequential(file, &error) &&
        shared_pointer_advance(&file->adio, 0, &position, &error) == MPI_SUCCESS)
        *offset = position;
    return errhandler_raise(handle, "MPI_File_get_position_shared", &error);
}
PROFILED(MPI_File_get_position_shared);

int PMPI_File_get_byte_offset(MPI_File handle, MPI_Offset offset, MPI_Offset *displacement)
{
    struct error error;
    int64_t byte;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(displacement, "disp", &error) &&
        check_not_negative(offset, "offset", &error) &&
        view_get_byte_offset(&file->view, offset, &byte, &error) == MPI_SUCCESS)
        *displacement = byte;
    return errhandler_raise(handle, "MPI_File_get_byte_offset", &error);
}
PROFILED(MPI_File_get_byte_offset);
